#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <functional>
#include <numeric>

#include "base/parallel.hpp"
#include "base/sort.hpp"
#include "base/stage.hpp"
#include "itemsim/log.hpp"
#include "itemsim/spelling.hpp"
#include "log/counts.hpp"
#include "log/edit_rows.hpp"
#include "log/grouping.hpp"
#include "log/steps.hpp"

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
      sort_indices(items);
    } else {
      if (items.size() > UINT32_MAX) throw InputError("a user with ratings can have at most 4294967295 rows");
      keys_.resize(items.size());
      for (std::int64_t at = 0; at < end - begin; ++at) keys_[at] = std::int64_t{items[at]} << 32 | at;
      sort_indices(std::span(keys_));
      for (std::int64_t& key : keys_) key &= UINT32_MAX;
      shuffler_.reorder(rows, begin, keys_);
    }
    std::int64_t distinct = 1;
    for (std::size_t at = 1; at < items.size(); ++at) distinct += static_cast<int>(items[at] != items[at - 1]);
    return distinct;
  }

 private:
  RowShuffler shuffler_;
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
void merge_repeats(Rows& rows, const Array<std::int64_t>& starts, const LogOptions& options, int threads,
                   Matrix& matrix) {
  const Repeats repeats = options.repeats;
  std::partial_sum(matrix.offsets.begin(), matrix.offsets.end(), matrix.offsets.begin());
  matrix.columns.resize(matrix.offsets.back());
  if (options.keep_ratings && (repeats == Repeats::sum || !rows.ratings.empty()))
    matrix.ratings.resize(matrix.columns.size());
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

// Of rows that are grouped by user, which it uses up.
Matrix merged_matrix(Rows& rows, Array<std::int64_t> starts, const LogOptions& options, int threads) {
  Matrix matrix{rows.user_ids->size(), rows.item_ids->size()};
  matrix.offsets.resize(starts.size());
  std::vector<ItemSorter> sorters(threads);
  std::atomic<bool> repeated = false;
  parallel_segments(starts.data(), matrix.users, threads, [&](std::int64_t user, int worker) {
    const std::int64_t distinct = matrix.offsets[user + 1] = sorters[worker].sort(rows, starts[user], starts[user + 1]);
    if (distinct != starts[user + 1] - starts[user] && !repeated) repeated = true;
  });
  if (repeated) {
    merge_repeats(rows, starts, options, threads, matrix);
  } else {
    matrix.offsets = std::move(starts);
    matrix.columns = std::move(rows.items);
    matrix.ratings = std::move(rows.ratings);
  }
  return matrix;
}

// Of sorted rows, which lose their times.
Events take_events(Rows& rows, const Array<std::int64_t>& starts, int threads) {
  Events events{starts,
                converted<std::int32_t, std::int32_t>(rows.items, threads),
                std::exchange(rows.times, {}),
                converted<double, double>(rows.ratings, threads),
                rows.steps == Steps::each_row,
                rows.times_lack_unit};
  if (rows.steps == Steps::each_user) {
    events.times.assign(events.items.size(), 0);
    events.times_lack_unit = true;
  }
  return events;
}

}  // namespace

Log make_log(Rows rows, const LogOptions& options, const Execution& execution) {
  const int threads = threads_for_rows(rows.size(), thread_count(execution));
  Stage stage(execution, "group", 2);
  if (!options.need_times()) rows.times = Array<double>();
  if (options.last_steps) keep_last_steps(rows, *options.last_steps, execution);
  drop_uncounted_pairs(rows, execution);
  if (options.min_rating) drop_low_pairs(rows, options.repeats, *options.min_rating, execution);
  if (!options.keep_ratings) rows.ratings = Array<double>();
  const std::int64_t row_count = rows.size();
  const bool latest_rating_counts = options.repeats == Repeats::last && !rows.ratings.empty();
  const bool keeps_order = options.keep_order && (!options.order_is_optional || has_order(rows, execution));
  const bool in_steps = keeps_order || (latest_rating_counts && rows.steps == Steps::each_row);
  if (!in_steps && !latest_rating_counts) rows.times = Array<double>();
  Array<std::int64_t> starts = in_steps ? sort_into_steps(rows, threads) : group_by_user(rows, threads);
  if (in_steps) require_order(rows, keeps_order ? "this setting" : spelled("`--repeats last`"), threads);
  if (in_steps && options.repeats == Repeats::last) {
    keep_rows(rows, latest_rows_of_pairs(rows, starts, threads), threads);
    starts = user_offsets(rows, threads);
  }
  rows.users = Array<std::int32_t>();
  stage.advance(1);

  Events events = keeps_order ? take_events(rows, starts, threads) : Events();
  Log log{rows.user_ids, rows.item_ids, merged_matrix(rows, std::move(starts), options, threads), rows.lacks_ratings};
  log.matrix.events = std::move(events);
  stage.advance(1);
  if (const std::int64_t repeated = row_count - log.matrix.offsets.back(); repeated > 0) {
    note(execution, fmt::format("{} repeated rows: {}", repeated,
                                options.repeats == Repeats::last ? "only each pair's latest row counts"
                                : keeps_order ? spelled("each keeps its place in the order (see `--repeats`)")
                                              : spelled("their ratings are added up (see `--repeats`)")));
  }
  return log;
}

Log make_log(Rows rows, Repeats repeats, const Execution& execution) {
  return make_log(std::move(rows), LogOptions{repeats}, execution);
}

}  // namespace itemsim
