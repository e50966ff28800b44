#include "itemsim/ids.hpp"

#include "base/hashing.hpp"

namespace itemsim {

std::uint64_t id_hash(std::string_view id) {
  std::uint64_t hash = kEmptyIdHash;
  for (const char byte : id) hash = extend_id_hash(hash, byte);
  return hash;
}

std::optional<std::int32_t> Ids::find(std::string_view id) const {
  std::int32_t low = 0;
  for (std::int32_t high = size(); low < high;) {
    const std::int32_t middle = low + (high - low) / 2;
    if (id_before((*this)[middle], id)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  if (low < size() && (*this)[low] == id) return low;
  return std::nullopt;
}

Array<std::int32_t> Ids::positions_in(const Ids& other) const {
  Array<std::int32_t> positions(size());
  std::int32_t there = 0;
  for (std::int32_t here = 0; here < size(); ++here) {
    while (there < other.size() && id_before(other[there], (*this)[here])) ++there;
    positions[here] = there < other.size() && other[there] == (*this)[here] ? there : -1;
  }
  return positions;
}

}  // namespace itemsim
