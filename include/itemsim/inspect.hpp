#pragma once

#include <cstdint>
#include <vector>

#include "itemsim/execution.hpp"
#include "itemsim/matrix.hpp"
#include "itemsim/similarity.hpp"

namespace itemsim {

/// How many distinct items the users have, or how many users the items have.
struct Degrees {
  struct Member {
    std::int32_t index;
    std::int64_t degree;
  };

  std::int64_t members = 0;  ///< those of degree 1 or more; the other figures are theirs
  std::int64_t median = 0;
  std::vector<std::int64_t> histogram;  ///< bin b counts the degrees from 2^b to 2^(b+1) - 1
  std::vector<Member> heaviest;         ///< largest first, equal ones in id order
};

struct Inspection {
  std::int64_t rows = 0;  ///< repeats included
  std::int64_t pairs = 0;
  double lowest_rating = 1;  ///< of a pair, so repeats are merged
  double highest_rating = 1;
  Degrees users;
  Degrees items;
  Estimate itemcf;  ///< with the default options
  Estimate swing;
};

/// Describes a matrix, with its `heaviest` users and items.
Inspection inspect(const MatrixView& matrix, std::int32_t heaviest = 5, const Execution& execution = {});

}  // namespace itemsim
