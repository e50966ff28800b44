#include "itemsim/lists.hpp"

#include <algorithm>

namespace itemsim {

std::int64_t Lists::entries() const {
  std::int64_t total = 0;
  for (const auto list : lists_) total += std::ssize(list);
  return total;
}

bool operator==(const Lists& left, const Lists& right) {
  return std::ranges::equal(left.lists_, right.lists_, std::ranges::equal);
}

}  // namespace itemsim
