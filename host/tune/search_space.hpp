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

// The settings are every computation with each of its ks, and each ranking.
struct SearchSpace {
  std::vector<Computation> computations;
  std::vector<Ranking> rankings;  // those of one scoring stand together
};

// `has_ratings` says whether the training log has any.
SearchSpace search_space(const TuneParams& params, bool has_ratings);

}  // namespace itemsim::eval
