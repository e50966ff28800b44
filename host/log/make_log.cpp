#include <fmt/core.h>
#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <functional>
#include <numeric>

#include "base/parallel.hpp"
#include "base/stage.hpp"
#include "itemsim/log.hpp"
#include "log/counts.hpp"
#include "log/grouping.hpp"

namespace itemsim {
namespace {

// Orders one user's rows by item. One for each thread.
class ItemSorter {
 public:
  // Returns the number of distinct items.
  std::int64_t sort(Rows& rows, std::int64_t begin, std::int64_t end) {
    const std::span items(rows.items.data() + begin, rows.items.data() + end);
    if (std::ranges::adjacent_find(items, std::greater_equal()) == items.end()) return end - begin;
    if (rows.ratings.empty() && rows.times.empty()) {
      sort_numbers(items);
    } else {
      if (items.size() > UINT32_MAX) throw InputError("a user with ratings can have at most 4294967295 rows");
      keys_.resize(items.size());
      for (std::int64_t at = 0; at < end - begin; ++at) keys_[at] = std::int64_t{items[at]} << 32 | at;
      sort_numbers(std::span(keys_));
      for (std::int64_t& key : keys_) key &= UINT32_MAX;
      shuffler_.reorder(rows, begin, keys_);
    }
    std::int64_t distinct = 1;
    for (std::size_t at = 1; at < items.size(); ++at) distinct += static_cast<int>(items[at] != items[at - 1]);
    return distinct;
  }

 private:
  template <class Number>
  void sort_numbers(std::span<Number> numbers) const {
    if (numbers.size() <= 6) {
      std::ranges::sort(numbers);
    } else {
      sorter_(numbers.data(), numbers.size(), hwy::SortAscending());
    }
  }

  RowShuffler shuffler_;
  hwy::Sorter sorter_;
  Array<std::int64_t> keys_;
};

// The rating of a pair whose rows are `begin` to `end`.
double merged_rating(Rows& rows, std::int64_t begin, std::int64_t end, Repeats repeats) {
  if (rows.ratings.empty()) return static_cast<double>(end - begin);
  if (repeats == Repeats::sum) {
    const double sum = sum_ratings({rows.ratings.data() + begin, rows.ratings.data() + end});
    if (std::isfinite(sum)) return sum;
    throw InputError(
        fmt::format("the sum of the repeated ratings of item '{}' is not finite", (*rows.item_ids)[rows.items[begin]]));
  }
  std::pair<double, double> latest(-HUGE_VAL, -HUGE_VAL);
  for (std::int64_t at = begin; at < end; ++at) {
    const bool timed = !rows.times.empty() && !std::isnan(rows.times[at]);
    latest = std::max(latest, {timed ? rows.times[at] : -HUGE_VAL, rows.ratings[at]});
  }
  return latest.second;
}

// Fills a matrix whose offsets hold each user's number of distinct items.
void merge_repeats(Rows& rows, const Array<std::int64_t>& starts, Repeats repeats, int threads, Matrix& matrix) {
  std::partial_sum(matrix.offsets.begin(), matrix.offsets.end(), matrix.offsets.begin());
  matrix.columns.resize(matrix.offsets.back());
  if (repeats == Repeats::sum || !rows.ratings.empty()) matrix.ratings.resize(matrix.columns.size());
  if (repeats == Repeats::sum) matrix.row_counts.resize(matrix.users);
  parallel_segments(starts.data(), matrix.users, threads, [&](std::int64_t user, int /*worker*/) {
    if (repeats == Repeats::sum) matrix.row_counts[user] = starts[user + 1] - starts[user];
    std::int64_t entry = matrix.offsets[user];
    for (std::int64_t begin = starts[user], end = begin; begin < starts[user + 1]; begin = end, ++entry) {
      while (end < starts[user + 1] && rows.items[end] == rows.items[begin]) ++end;
      matrix.columns[entry] = rows.items[begin];
      if (!matrix.ratings.empty()) matrix.ratings[entry] = merged_rating(rows, begin, end, repeats);
    }
  });
}

}  // namespace

Log make_log(Rows rows, Repeats repeats, const Execution& execution) {
  drop_uncounted_pairs(rows, execution);
  const int threads = threads_for_rows(rows.size(), thread_count(execution));
  Stage stage(execution, "group", 2);
  if (repeats == Repeats::sum || rows.ratings.empty()) rows.times = Array<double>();
  Array<std::int64_t> starts = group_by_user(rows, threads);
  const std::int64_t row_count = rows.size();
  rows.users = Array<std::int32_t>();
  stage.advance(1);

  Log log{rows.user_ids, rows.item_ids, {rows.user_ids->size(), rows.item_ids->size()}, rows.lacks_ratings};
  Matrix& matrix = log.matrix;
  matrix.offsets.resize(starts.size());
  std::vector<ItemSorter> sorters(threads);
  std::atomic<bool> repeated = false;
  parallel_segments(starts.data(), matrix.users, threads, [&](std::int64_t user, int worker) {
    const std::int64_t distinct = matrix.offsets[user + 1] = sorters[worker].sort(rows, starts[user], starts[user + 1]);
    if (distinct != starts[user + 1] - starts[user] && !repeated) repeated = true;
  });
  stage.advance(1);

  if (repeated) {
    merge_repeats(rows, starts, repeats, threads, matrix);
    note(execution, fmt::format("{} repeated rows: {}", row_count - matrix.offsets.back(),
                                repeats == Repeats::sum ? "their ratings are added up (see --repeats)"
                                                        : "only each pair's latest row counts"));
  } else {
    matrix.offsets = std::move(starts);
    matrix.columns = std::move(rows.items);
    matrix.ratings = std::move(rows.ratings);
  }
  return log;
}

}  // namespace itemsim
