#pragma once

#include <cstdint>

#include "itemsim/array.hpp"

namespace itemsim::eval {

// A bit for each item. Whoever inserts items erases them again, which is cheaper than clearing.
class ItemBits {
 public:
  explicit ItemBits(std::int32_t items) : words_(items / 64 + 1, 0) {}

  void insert(std::int32_t item) { words_[item / 64] |= bit(item); }
  void erase(std::int32_t item) { words_[item / 64] &= ~bit(item); }
  [[nodiscard]] bool contains(std::int32_t item) const { return (words_[item / 64] & bit(item)) != 0; }

 private:
  static std::uint64_t bit(std::int32_t item) { return std::uint64_t{1} << (item & 63); }

  Array<std::uint64_t> words_;
};

}  // namespace itemsim::eval
