#pragma once

#include <cstdint>
#include <vector>

#include "itemsim/tune.hpp"

namespace itemsim::eval {

// One computation of neighbours, which serves each of the rising `ks`. The last is `params.k`.
struct Computation {
  SimilarityParams params;
  std::vector<std::int64_t> ks;
};

// The settings are every computation with each of its ks, each scoring and each history.
struct SearchSpace {
  std::vector<Computation> computations;
  std::vector<Scoring> scorings;
  std::vector<History> histories;
};

// `has_ratings` says whether the training log has any.
SearchSpace search_space(const TuneParams& params, bool has_ratings);

}  // namespace itemsim::eval
