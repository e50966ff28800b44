// The top k of one row of co-visitation.
#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "base/memory.hpp"
#include "base/prefetch.hpp"
#include "base/stage.hpp"
#include "cpu/product/offers.hpp"
#include "model/covisit/model.hpp"

namespace itemsim::cpu {

class alignas(64) CovisitWorker {
 public:
  // Advances the stage by the pairs that it adds.
  CovisitWorker(const CovisitRows<HostBackend>& rows, const float* strip_factors, std::int64_t k, Stage& stage)
      : rows_(rows), strip_factors_(strip_factors), stage_(stage), selector_(k, rows.columns) {}

  // Valid until the next call.
  std::span<const Key> best_of(std::int32_t item) {
    int exponent = rows_.first_exponent(item);
    for (;;) {
      add_up(item, exponent);
      const int next = exponent < rows_.fine_exponent ? rows_.next_exponent(exponent, largest_sum()) : exponent;
      if (std::exchange(exponent, next) == next) break;
    }
    selector_.start(rows_.scorer(item, exponent), rows_.formula.least);
    offer_table(kernels_, table_, strip_factors_, selector_);
    return selector_.finish();
  }

 private:
  // The last user who added to a sum.
  struct Giver {
    std::uint64_t largest;  // of that user's terms
    std::int32_t user;
    std::uint32_t users;  // so far
  };

  void add_up(std::int32_t item, int exponent) {
    constexpr std::uint64_t kMostExpected = 1 << 16;  // a larger table grows as it must
    table_.clear(static_cast<std::int64_t>(std::min(rows_.products[item] + 1, kMostExpected)));
    if (rows_.tells_users_apart()) {
      add_terms<true>(item, power_of_two(exponent));
    } else {
      add_terms<false>(item, power_of_two(exponent));
    }
    for (std::int64_t at = 0; rows_.formula.min_shared_users > 1 && at < table_.size(); ++at) {
      if (givers_[at].users < rows_.formula.min_shared_users) table_.sums()[at] = 0;
    }
    table_.erase(rows_.ranks[item]);
  }

  template <bool kByUser>
  void add_terms(std::int32_t item, double scale) {
    constexpr std::int64_t kPairsAReport = 1 << 16;
    const CovisitRows<HostBackend> rows = rows_;  // which no store can change
    for (std::int64_t at = rows.items.offsets[item], end = rows.items.offsets[item + 1]; at < end; ++at) {
      fetch_ahead(at);
      const Occurrence own = rows.occurrences[at];
      const Window window = rows.window(item, at);
      const std::int32_t length = window.end - window.begin;
      ColumnTable::Adder adder = table_.adder(length);
      Giver* givers = kByUser ? grow_to(givers_, adder.size() + length) : nullptr;
      rows.for_each_term(
          own, window, 1, scale, [&](std::int64_t /*position*/, std::int32_t column, std::uint64_t term) {
            if constexpr (kByUser) {
              givers[adder.size()] = {0, -1, 0};
              const std::uint32_t place = adder.find(column);
              const Giver last = givers[place];
              const bool is_same = last.user == own.user;
              const std::uint64_t largest =
                  last.largest & (0 - static_cast<std::uint64_t>(is_same));  // too random for a branch
              adder.add_at(place, rows.gain(term, largest));
              givers[place] = {greater(term, largest), own.user, last.users + static_cast<std::uint32_t>(!is_same)};
            } else {
              adder.add(column, term);
            }
          });
      table_.commit(adder);
      if ((unreported_ += length - 1) > kPairsAReport)
        stage_.advance(static_cast<double>(std::exchange(unreported_, 0)));
    }
  }

  // Each window is somewhere else in memory. Rows are computed in order, so this may run into the next.
  void fetch_ahead(std::int64_t at) const {
    constexpr int kAhead = 8;
    constexpr int kEventsALine = 64 / sizeof(Event);
    const Occurrence coming = rows_.occurrences[std::min(at + kAhead, rows_.items.entries - 1)];
    prefetch(rows_.weights + coming.user);
    // Always the same number of lines, since a loop's end would be mispredicted.
    for (int line = -3; line <= 3; ++line) {
      const std::int64_t position =
          coming.position + std::clamp<int>(line * kEventsALine, -coming.before, coming.after);
      prefetch(rows_.reach.events + position);
      if (rows_.ratings != nullptr) prefetch(rows_.ratings + position);
      if (rows_.fade_times != nullptr) prefetch(rows_.fade_times + position);
    }
  }

  // Of the items that may be neighbours.
  std::uint64_t largest_sum() {
    std::uint64_t largest = 0;
    for (std::int64_t at = 0; at < table_.size(); ++at) {
      const auto sum = static_cast<std::uint64_t>(table_.sums()[at]);
      if (sum > largest && rows_.columns[table_.columns()[at]].factor <= FLT_MAX) largest = sum;
    }
    return largest;
  }

  const ProductKernels& kernels_ = product_kernels();
  CovisitRows<HostBackend> rows_;
  const float* strip_factors_;
  Stage& stage_;
  Selector selector_;
  ColumnTable table_;
  Array<Giver> givers_;  // by position in the table
  std::int64_t unreported_ = 0;
};

}  // namespace itemsim::cpu
