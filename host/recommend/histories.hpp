// The histories that lists are ranked for, and what each of their items weighs.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "itemsim/recommend.hpp"

namespace itemsim::eval {

// Distinct items, rising.
struct WeightedItems {
  std::span<const std::int32_t> items;
  const double* weights = nullptr;  // null means 1 everywhere

  [[nodiscard]] double weight(std::size_t at) const { return weights == nullptr ? 1 : weights[at]; }
};

// One history's rows, oldest first. A negative item is unknown: it takes its step, and weighs nothing.
struct Timeline {
  std::span<const std::int32_t> items;
  const double* steps = nullptr;  // adjacent rows with equal numbers are one step; null means a step a row
  const double* times = nullptr;
  const double* ratings = nullptr;  // null means 1 everywhere
};

// Gives a timeline's items their weights, by rating and recency. One for each thread.
class Weigher {
 public:
  // The result lasts until the next call. Where seen items are kept, it may lack those that weigh nothing.
  WeightedItems weigh(const Timeline& timeline, const Ranking& ranking);
  // For a basket, which has a step an item and no ratings.
  WeightedItems weigh_basket(std::span<const std::int32_t> basket, const Ranking& ranking);

 private:
  void weigh_rows(const Timeline& timeline, const Ranking& ranking);

  Array<std::uint64_t> keys_;  // an item, then an index into `row_weights_`
  Array<double> row_weights_;
  Array<std::int32_t> items_;
  Array<double> weights_;
};

// Histories that each hold the first rows of a user. The arrays of rows are as in a Timeline.
struct Prefixes {
  struct Range {
    std::int64_t begin;
    std::int64_t end;
  };
  Array<Range> ranges;  // one a history
  Array<std::int32_t> items;
  Array<double> steps;
  Array<double> times;
  Array<double> ratings;
};

// A matrix's rows, or else prefixes that have its columns.
struct HistorySet {
  MatrixView matrix;
  Ranking ranking;
  const Prefixes* prefixes = nullptr;

  [[nodiscard]] std::int32_t size() const {
    return prefixes != nullptr ? static_cast<std::int32_t>(prefixes->ranges.size()) : matrix.users;
  }
  // A history's items, which may repeat.
  [[nodiscard]] std::span<const std::int32_t> seen(std::int32_t history) const;
  // Those of them that are not recommended.
  [[nodiscard]] std::span<const std::int32_t> hidden(std::int32_t history) const {
    return ranking.keeps_seen() ? std::span<const std::int32_t>() : seen(history);
  }
  [[nodiscard]] WeightedItems weighted(std::int32_t history, Weigher& weigher) const;
};

// The numbers that a Timeline takes for `steps`, from an event on.
const double* steps_of(const EventsView& events, std::int64_t first);

// Throws an InputError unless the matrix has events. `asker` is the option that needs them.
void require_events(const MatrixView& matrix, std::string_view asker);
// Throws an InputError unless it has the order and the times that the ranking needs.
void require_recency(const MatrixView& matrix, const Ranking& ranking);
// Throws an OptionError unless the ranking can do without times.
void require_fit_for_baskets(const Ranking& ranking);

}  // namespace itemsim::eval
