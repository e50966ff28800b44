#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "itemsim/array.hpp"

namespace itemsim {

// Hands one thread pieces of large blocks. The pieces stay where they are until the arena goes.
template <class T>
class Arena {
 public:
  // Room for `count` elements, which stays free until `keep`.
  T* room(std::size_t count) {
    if (free_.size() < count) {
      const std::size_t bytes = kBlockBytes[std::min(blocks_.size(), kBlockBytes.size() - 1)];
      free_ = blocks_.emplace_back(std::max(count, bytes / sizeof(T)));
    }
    return free_.data();
  }
  void keep(std::size_t count) { free_ = free_.subspan(count); }

  T* take(std::size_t count) {
    T* piece = room(count);
    keep(count);
    return piece;
  }

 private:
  // Small logs stay off huge pages, which take long to clear.
  static constexpr std::array<std::size_t, 3> kBlockBytes{1 << 15, 1 << 19, 1 << 22};

  std::vector<Array<T>> blocks_;
  std::span<T> free_;
};

}  // namespace itemsim
