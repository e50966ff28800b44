#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "itemsim/array.hpp"

namespace itemsim {

/// Id order: shorter first, then by bytes. For plain integers that is numeric order.
inline bool id_before(std::string_view left, std::string_view right) {
  return left.size() != right.size() ? left.size() < right.size() : left < right;
}

/// The hash by which Swing's cap picks users. It is the same on every machine and in every release.
std::uint64_t id_hash(std::string_view id);

/// Distinct ids in id order, packed as Arrow packs strings. An id's position is its index.
struct Ids {
  Array<char> bytes;
  Array<std::int64_t> offsets{0};

  [[nodiscard]] std::int32_t size() const { return static_cast<std::int32_t>(offsets.size() - 1); }
  std::string_view operator[](std::int32_t index) const {
    return {bytes.data() + offsets[index], static_cast<std::size_t>(offsets[index + 1] - offsets[index])};
  }
  [[nodiscard]] std::optional<std::int32_t> find(std::string_view id) const;
  /// For each id here, its index in `other`, or -1.
  [[nodiscard]] Array<std::int32_t> positions_in(const Ids& other) const;
};

}  // namespace itemsim
