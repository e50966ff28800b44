#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "itemsim/recommend.hpp"

namespace itemsim::eval {

// `users`, who all have a history, by their most popular item. In that order the lists that one user
// reads are often in the cache from the user before.
Array<std::int32_t> alike_together(const MatrixView& histories, std::span<const std::int32_t> users, int threads);

// Ranks for several k at about the cost of the largest. Each step adds the entries that the next k
// brings to the sums of the step before. Sums only rise, so an item can enter a user's best n only
// as its sum crosses the n-th best so far, and no step has to scan the sums.
class GrowingLists {
 public:
  using Consumer = std::function<void(std::int32_t user, std::size_t step, std::span<const Entry> best, int worker)>;

  // `ks` rise. `neighbors` must outlive this.
  GrowingLists(const Lists& neighbors, std::span<const std::int64_t> ks, Scoring scoring, int threads);

  // Gives each user's best `n` unseen items for each k. No rating may be negative.
  void rank(const MatrixView& histories, std::span<const std::int32_t> users, std::int64_t n,
            const Execution& execution, const Consumer& consume) const;

 private:
  class Worker;

  std::vector<Lists> steps_;  // row i is what item i in a history adds at that step
  Array<float> largest_;      // of each item's rows
};

}  // namespace itemsim::eval
