#pragma once

#include <cstddef>
#include <new>
#include <utility>
#include <vector>

namespace itemsim {

namespace detail {
void* allocate_bytes(std::size_t bytes);
void release_bytes(void* memory, std::size_t bytes) noexcept;

/// Puts large arrays on huge pages and leaves new elements unset, so that the threads that fill an
/// array are the first to touch it.
template <class T>
struct BulkAllocator {
  using value_type = T;

  BulkAllocator() = default;
  template <class U>
  BulkAllocator(const BulkAllocator<U>& /*other*/) noexcept {}  // NOLINT: allocators convert

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_bytes(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t count) noexcept { release_bytes(memory, count * sizeof(T)); }

  template <class U, class... Arguments>
  void construct(U* place, Arguments&&... arguments) {
    if constexpr (sizeof...(Arguments) == 0) {
      ::new (static_cast<void*>(place)) U;
    } else {
      ::new (static_cast<void*>(place)) U(std::forward<Arguments>(arguments)...);
    }
  }

  friend bool operator==(BulkAllocator /*left*/, BulkAllocator /*right*/) { return true; }
};
}  // namespace detail

/// A std::vector whose numbers are not zeroed: write `Array<int>(n, 0)` for zeros.
template <class T>
using Array = std::vector<T, detail::BulkAllocator<T>>;

}  // namespace itemsim
