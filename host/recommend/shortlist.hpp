#pragma once

#include <cstdint>

namespace itemsim::eval {

// Elements that `shortlist` may touch past the end of each array.
inline constexpr std::int64_t kShortlistPadding = 16;

struct Candidates {
  float* scores;
  const std::int32_t* items;
  std::int64_t count;
};

// Keeps the `n` best positive scores, all that tie with them, and usually few others. Moves
// them to the front, writes their items to `chosen` and returns their number. An infinite score
// becomes the largest float.
std::int64_t shortlist(Candidates candidates, std::int64_t n, std::int32_t* chosen);

}  // namespace itemsim::eval
