// The inner loops of keeping a row's best, for the vector instructions that the processor has.
#pragma once

#include <cstddef>
#include <cstdint>

#include "model/column_order.hpp"

namespace itemsim::cpu {

inline constexpr int kPadding = 64;       // elements that a kernel may touch past the end of an array
inline constexpr int kWidestVector = 16;  // floats

// Columns whose sums may be among the best, and have yet to be scored.
struct Candidates {
  std::int32_t* columns;
  float* sums;
};

struct ScoredItems {
  float* scores;
  const std::int32_t* items;
  std::int64_t count;
};

struct Narrowed {
  std::size_t count;
  Key least;
};

struct SelectKernels {
  // Scores the candidates, writes the keys from `least` up and returns their number.
  std::size_t (*make_keys)(Candidates candidates, int count, const RankedItem* columns, const Scorer& scorer, Key least,
                           Key* out);

  // Of more than `most` distinct keys, moves the best `fewest` to `most` to the front.
  Narrowed (*narrow)(Key* keys, std::size_t count, std::size_t fewest, std::size_t most);

  // For scores that are all known beforehand, which two passes sift sooner than a Selector does. Keeps the
  // `n` best positive ones, all that tie with them, and usually few others. Moves them to the front, writes
  // their items to `chosen` and returns their number. An infinite score becomes the largest float.
  std::int64_t (*shortlist)(ScoredItems scored, std::int64_t n, std::int32_t* chosen);
};

const SelectKernels& select_kernels();

}  // namespace itemsim::cpu
