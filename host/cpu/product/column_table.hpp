#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "base/hashing.hpp"
#include "cpu/select/kernels.hpp"
#include "itemsim/array.hpp"

namespace itemsim::cpu {

// Sums for the few columns that one row touches, packed in the order in which they first came.
// A slot holds a running count of insertions, so old slots read as empty and nothing is cleared.
class ColumnTable {
 public:
  // A copy of the table's state that the compiler can keep in registers.
  class Adder {
   public:
    // Returns the column's position. The only branch is the rare collision.
    std::uint32_t add(std::int32_t column, std::int64_t term) {
      columns_[size_] = column;
      sums_[size_] = 0;
      std::uint32_t slot = static_cast<std::uint32_t>(column) * kSpreadingFactor >> shift_;
      std::uint32_t position = std::min(slots_[slot] - base_, size_);
      while (__builtin_expect(columns_[position] != column, 0) != 0) {
        slot = (slot + 1) & (UINT32_MAX >> shift_);
        position = std::min(slots_[slot] - base_, size_);
      }
      slots_[slot] = base_ + position;
      sums_[position] = static_cast<std::int64_t>(static_cast<std::uint64_t>(sums_[position]) + term);
      size_ += position == size_ ? 1 : 0;
      return position;
    }

   private:
    friend class ColumnTable;
    std::uint32_t* slots_ = nullptr;
    std::int32_t* columns_ = nullptr;
    std::int64_t* sums_ = nullptr;
    std::uint32_t base_ = 1;
    std::uint32_t size_ = 0;
    int shift_ = 31;
  };

  void clear(std::int64_t expected) {
    forget_slots();
    state_.size_ = 0;
    make_room(expected);
  }

  // Room for `more` columns. Hand the adder back with `commit`.
  Adder adder(std::int64_t more) {
    if (state_.size_ + more > capacity_) grow(state_.size_ + more);
    return state_;
  }
  void commit(const Adder& adder) { state_.size_ = adder.size_; }

  void erase(std::int32_t column) {
    Adder one = adder(1);
    const std::uint32_t position = one.add(column, 0);
    commit(one);
    sums_[position] = 0;
  }

  [[nodiscard]] std::int64_t size() const { return state_.size_; }
  [[nodiscard]] const std::int32_t* columns() const { return columns_.data(); }
  std::int64_t* sums() { return sums_.data(); }

 private:
  void forget_slots() {
    state_.base_ += state_.size_;
    if (state_.base_ > INT32_MAX) {
      std::ranges::fill(slots_, 0);
      state_.base_ = 1;
    }
  }

  // Small tables are kept emptier, because a collision costs more than the cache that they take.
  void make_room(std::int64_t columns) {
    constexpr std::int64_t kSmallTable = 1 << 15;  // columns
    constexpr std::int64_t kFewestSlots = 1 << 12;
    const std::int64_t wanted =
        std::clamp(columns * (columns < kSmallTable ? 8 : 3), kFewestSlots, std::int64_t{1} << 32);
    const int bits = std::bit_width(static_cast<std::uint64_t>(wanted - 1));
    state_.shift_ = 32 - bits;
    capacity_ = std::int64_t{1} << (bits - 1);
    if (std::ssize(slots_) >= 2 * capacity_) return;
    slots_.resize(2 * capacity_, 0);
    columns_.resize(capacity_ + kPadding);
    sums_.resize(capacity_ + kPadding);
    state_.slots_ = slots_.data();
    state_.columns_ = columns_.data();
    state_.sums_ = sums_.data();
  }

  void grow(std::int64_t columns) {
    forget_slots();
    const std::uint32_t size = std::exchange(state_.size_, 0);
    make_room(columns);
    for (std::uint32_t at = 0; at < size; ++at) state_.add(columns_[at], sums_[at]);
  }

  Array<std::uint32_t> slots_;
  Array<std::int32_t> columns_;
  Array<std::int64_t> sums_;
  std::int64_t capacity_ = 0;
  Adder state_;
};

}  // namespace itemsim::cpu
