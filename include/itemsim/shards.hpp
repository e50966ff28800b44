#pragma once

#include <cstdint>
#include <span>

#include "itemsim/array.hpp"
#include "itemsim/execution.hpp"
#include "itemsim/matrix.hpp"
#include "itemsim/params.hpp"

namespace itemsim {

/// Facts about a whole log, counted after the user limits have dropped users.
struct Totals {
  std::int64_t users = 0;            ///< those who have a row
  std::int64_t items = 0;            ///< those that have a row
  std::int64_t longest_history = 0;  ///< the most distinct items that one user has
  bool negative_ratings = false;     ///< whether a pair's rating is below 0; false for binary values
  double rating_total = 0;           ///< `rating_total` of every item's rating sum; 0 for binary values
};

/// All that an item's list needs from users who do not have the item. With these, a matrix that
/// holds only the whole histories of some items' users gives those items the whole log's lists.
/// The arrays follow the columns of the matrix that they are used with, which may be any subset of
/// the log's items, in id order. Co-visitation needs only `counts`.
struct Statistics {
  Totals totals;
  Array<std::int64_t> counts;  ///< each item's users; for co-visitation with Pairs::all, its rows
  Array<double> rating_sums;   ///< empty for binary values
  Array<double> norms;         ///< each item's sum of squared values; empty for binary values
};

/// Counts a matrix. An item's count and rating sum are the whole log's, to the bit, if the matrix has
/// all of the item's users. So is its norm if, besides, `whole` gives the whole log's totals.
Statistics statistics(const MatrixView& matrix, const SimilarityParams& params, const Execution& execution = {},
                      const Totals* whole = nullptr);

/// Adds up items' rating sums. The result depends neither on their order nor on zeros among them.
double rating_total(std::span<const double> rating_sums);

/// Gives each item a shard from 0 to `shards` - 1, so that all get about equal work. `products` is
/// the total length of the histories of the item's users, and `counts` is their number.
Array<std::int32_t> assign_shards(std::span<const std::int64_t> products, std::span<const std::int64_t> counts,
                                  const SimilarityParams& params, std::int32_t shards);

/// The columns of one shard, counted from 0, for `SimilarityParams::only_items`. Rising.
Array<std::int32_t> shard_items(const MatrixView& matrix, const SimilarityParams& params, std::int32_t shard,
                                std::int32_t shards, const Execution& execution = {});

}  // namespace itemsim
