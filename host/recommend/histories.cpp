#include "recommend/histories.hpp"

#include <algorithm>

#include "base/message.hpp"
#include "base/portable_math.hpp"
#include "base/sort.hpp"

namespace itemsim::eval {
namespace {

constexpr double kLeastRecency = 1e-6;
constexpr double kHalfLivesThatCount = 20;  // 2^-20 is below kLeastRecency
constexpr int kIndexBits = 32;

const double* from(std::span<const double> column, std::int64_t first) {
  return column.empty() ? nullptr : column.data() + first;
}

}  // namespace

void Weigher::weigh_rows(const Timeline& timeline, const Ranking& ranking) {
  const auto& [items, steps, times, ratings] = timeline;
  const std::int64_t rows = std::ssize(items);
  const double decay = ranking.history_decay.value_or(1);
  // Under --next, a training row may be later than a test row.
  const double latest = ranking.history_half_life && rows > 0 ? *std::max_element(times, times + rows) : 0;
  const bool is_rated = ratings != nullptr && ranking.history == History::rating;
  keys_.clear();
  row_weights_.clear();
  double by_steps = 1;
  for (std::int64_t row = rows - 1; row >= 0; --row) {
    if (row + 1 < rows && (steps == nullptr || steps[row] != steps[row + 1])) by_steps *= decay;
    if (by_steps < kLeastRecency) {
      if (ranking.keeps_seen()) break;
      by_steps = 0;
    }
    if (items[row] < 0) continue;
    double recency = by_steps;
    if (ranking.history_half_life) {
      recency *= portable_exp2(-std::min((latest - times[row]) / *ranking.history_half_life, kHalfLivesThatCount));
    }
    keys_.push_back(static_cast<std::uint64_t>(items[row]) << kIndexBits | keys_.size());
    row_weights_.push_back(recency < kLeastRecency ? 0 : recency * (is_rated ? ratings[row] : 1));
  }
}

WeightedItems Weigher::weigh(const Timeline& timeline, const Ranking& ranking) {
  weigh_rows(timeline, ranking);
  sort_rising(keys_.data(), keys_.size());
  items_.clear();
  weights_.clear();
  for (const std::uint64_t key : keys_) {
    const auto item = static_cast<std::int32_t>(key >> kIndexBits);
    const double weight = row_weights_[static_cast<std::uint32_t>(key)];
    if (items_.empty() || items_.back() != item) {
      items_.push_back(item);
      weights_.push_back(weight);
    } else {
      weights_.back() =
          ranking.history == History::binary ? std::max(weights_.back(), weight) : weights_.back() + weight;
    }
  }
  return {items_, weights_.data()};
}

WeightedItems Weigher::weigh_basket(std::span<const std::int32_t> basket, const Ranking& ranking) {
  Ranking as_counted = ranking;
  // Unless an option makes it a session, a basket is a set.
  if (!ranking.history_decay && !ranking.keeps_seen()) as_counted.history = History::binary;
  return weigh({basket}, as_counted);
}

std::span<const std::int32_t> HistorySet::seen(std::int32_t history) const {
  if (prefixes == nullptr) return matrix.items_of(history);
  const auto [begin, end] = prefixes->ranges[history];
  return std::span(prefixes->items).subspan(begin, end - begin);
}

WeightedItems HistorySet::weighted(std::int32_t history, Weigher& weigher) const {
  if (prefixes != nullptr) {
    const std::int64_t first = prefixes->ranges[history].begin;
    return weigher.weigh(
        {seen(history), from(prefixes->steps, first), from(prefixes->times, first), from(prefixes->ratings, first)},
        ranking);
  }
  if (!ranking.needs_order()) {
    return {seen(history),
            ranking.history == History::rating ? from(matrix.ratings, matrix.offsets[history]) : nullptr};
  }
  const EventsView& events = matrix.events;
  const std::int64_t first = events.offsets[history];
  return weigher.weigh({events.items.subspan(first, events.offsets[history + 1] - first), steps_of(events, first),
                        from(events.times, first), from(events.ratings, first)},
                       ranking);
}

const double* steps_of(const EventsView& events, std::int64_t first) {
  return events.rows_are_steps ? nullptr : from(events.times, first);
}

void require_events(const MatrixView& matrix, std::string_view asker) {
  if (!matrix.events.offsets.empty()) return;
  throw InputError(
      message("{} needs the order of each user's rows, which the log lacks; give it times or `--order file`, and read "
              "it with its order kept",
              spelled_option(asker)));
}

void require_recency(const MatrixView& matrix, const Ranking& ranking) {
  if (!ranking.needs_order()) return;
  require_events(matrix, ranking.history_half_life ? "--history-half-life" : "--history-decay");
  const EventsView& events = matrix.events;
  if (!ranking.history_half_life || events.items.empty()) return;
  if (events.times.empty()) throw InputError(spelled("`--history-half-life` needs times, and the log has none"));
  if (events.times_lack_unit) {
    throw InputError(spelled(
        "`--history-half-life` needs dates or Unix times; if the log's times are other numbers, give `--time-unit`"));
  }
}

void require_fit_for_baskets(const Ranking& ranking) {
  if (!ranking.history_half_life) return;
  throw OptionError(spelled("`--history-half-life` needs times, and a basket has none; use `--history-decay`"));
}

}  // namespace itemsim::eval
