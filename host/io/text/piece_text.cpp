#include "io/text/piece_text.hpp"

#include "base/parallel.hpp"

namespace itemsim {
namespace {

constexpr std::size_t kUsualExtraBytes = 8;  // a slot's length, and quotes and separators

static_assert(kCopyStep <= kCacheLine / 2, "a slot is copied in one step");

// Ids are ordered by length, so all but a few long ones fit.
std::size_t slot_bytes_for(const Ids& ids) {
  constexpr std::int32_t kIdsALongOne = 16;
  const std::size_t usual = ids.size() == 0 ? 0 : ids[ids.size() - 1 - ids.size() / kIdsALongOne].size();
  return usual + kUsualExtraBytes <= kCacheLine / 2 ? kCacheLine / 2 : kCacheLine;
}

}  // namespace

SpelledIds::SpelledIds(const Ids& ids, int threads, const std::function<void(std::string&, std::string_view)>& spell)
    : slot_bytes_(slot_bytes_for(ids)), slots_(ids.size() * slot_bytes_), long_texts_(threads) {
  constexpr std::int64_t kGrain = 1 << 12;
  std::vector<std::size_t> longest(ids.size() / kGrain + 1);
  parallel_ranges(ids.size(), kGrain, threads, [&](std::int64_t begin, std::int64_t end, int worker) {
    std::string text;
    std::size_t most = 0;
    for (auto index = static_cast<std::int32_t>(begin); index < end; ++index) {
      text.clear();
      spell(text, ids[index]);
      most = std::max(most, text.size());
      char* slot = &slots_[index * slot_bytes_];
      const bool fits = text.size() < slot_bytes_;
      slot[slot_bytes_ - 1] = static_cast<char>(fits ? text.size() : kElsewhere);
      char* place = fits ? slot : long_texts_[worker].take(text.size());
      const std::string_view kept(place, put(place, text));
      if (!fits) std::memcpy(slot, &kept, sizeof(std::string_view));
    }
    longest[begin / kGrain] = most;
  });
  longest_ = std::ranges::max(longest);
}

}  // namespace itemsim
