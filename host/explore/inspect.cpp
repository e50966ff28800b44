#include "itemsim/inspect.hpp"

#include <algorithm>
#include <numeric>

#include "base/parallel.hpp"
#include "recommend/popular.hpp"

namespace itemsim {
namespace {

Degrees degrees_of(std::span<const std::int64_t> offsets, std::int32_t heaviest, int threads) {
  const Array<std::int32_t> order = eval::longest_first(offsets, threads);
  const auto degree = [&](std::int32_t member) { return offsets[member + 1] - offsets[member]; };
  Degrees degrees{.members = std::ssize(order)};
  if (order.empty()) return degrees;
  degrees.median = degree(order[order.size() / 2]);
  for (auto end = order.end(); end != order.begin();) {
    const std::int64_t next_bin = std::int64_t{2} << degrees.histogram.size();
    const auto begin =
        std::partition_point(order.begin(), end, [&](std::int32_t at) { return degree(at) >= next_bin; });
    degrees.histogram.push_back(std::exchange(end, begin) - begin);
  }
  for (std::int64_t rank = 0; rank < std::min<std::int64_t>(heaviest, degrees.members); ++rank) {
    degrees.heaviest.push_back({order[rank], degree(order[rank])});
  }
  return degrees;
}

}  // namespace

Inspection inspect(const MatrixView& matrix, std::int32_t heaviest, const Execution& execution) {
  if (heaviest < 0) throw OptionError("--heaviest must not be negative");
  const int threads = thread_count(execution);
  Inspection inspection;
  // The estimates come first because they check the matrix.
  inspection.itemcf = estimate(matrix, {}, execution);
  inspection.swing = estimate(matrix, {.measure = Measure::swing}, execution);
  inspection.pairs = matrix.entries();
  inspection.rows =
      matrix.row_counts.empty() ? matrix.entries() : std::reduce(matrix.row_counts.begin(), matrix.row_counts.end());
  if (!matrix.ratings.empty()) {
    const auto [lowest, highest] = std::ranges::minmax(matrix.ratings);
    inspection.lowest_rating = lowest;
    inspection.highest_rating = highest;
  }
  inspection.users = degrees_of(matrix.offsets, heaviest, threads);
  inspection.items = degrees_of(eval::column_offsets(matrix, threads), heaviest, threads);
  return inspection;
}

}  // namespace itemsim
