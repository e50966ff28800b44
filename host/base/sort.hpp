// Sorting that suits short lists as well as long ones.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

namespace itemsim {

namespace detail {
void vector_sort(std::uint32_t* values, std::size_t count, bool falling);
void vector_sort(std::uint64_t* values, std::size_t count, bool falling);
}  // namespace detail

bool sorts_with_vectors();

// T is std::uint32_t or std::uint64_t.
template <class T>
void sort_rising(T* values, std::size_t count) {
  constexpr std::size_t kHandful = 7;
  if (count > kHandful) return detail::vector_sort(values, count, false);
  // An insertion sort whose branches depend only on the count.
  for (std::size_t next = 1; next < count; ++next) {
    T sinking = values[next];
    for (std::size_t at = next; at > 0; --at) {
      const T before = values[at - 1];
      values[at] = before < sinking ? sinking : before;
      sinking = before < sinking ? before : sinking;
    }
    values[0] = sinking;
  }
}

template <class T>
void sort_falling(T* values, std::size_t count) {
  detail::vector_sort(values, count, true);
}

// Sorts numbers that are not negative.
template <class Index>
void sort_indices(std::span<Index> indices) {
  sort_rising(reinterpret_cast<std::make_unsigned_t<Index>*>(indices.data()), indices.size());
}

}  // namespace itemsim
