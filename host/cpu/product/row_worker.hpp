// The top k of one row of the product.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "cpu/product/density.hpp"
#include "cpu/product/group_runs.hpp"
#include "cpu/product/row_sums.hpp"
#include "cpu/select/selector.hpp"

namespace itemsim::cpu {

template <class Value>
struct Product {
  const Layout<Value>& layout;
  const ColumnOrder<HostBackend>& order;
  const Density& density;
  std::int64_t k;
  Key least;
  std::uint32_t min_shared;
  std::span<const float> strip_factors;
  GroupRule groups;
  std::span<const ColumnRun> runs;  // by column; empty unless the columns are ordered by group
};

template <class Value>
class alignas(64) RowWorker {
 public:
  explicit RowWorker(const Product<Value>& product)
      : product_(product),
        all_columns_(whole_blocks(std::ssize(product.order.columns))),
        selector_(product.k, product.order.columns.data(), product.groups),
        sums_(product.layout, all_columns_),
        counts_(product.layout, all_columns_) {}

  // Valid until the next call.
  std::span<const Key> best_of(const ProductRow& row) {
    selector_.start(row.item, row.context.scorer, product_.least);
    if (!product_.runs.empty()) {
      const ColumnRun run = product_.runs[row.column];
      if (row.products > 0 && run.end - run.begin > 1) offer(row, run.begin / kBlock * kBlock, whole_blocks(run.end));
      return selector_.finish();
    }
    const auto& bands = product_.order.bands;
    if (bands.size() < 2 || row.products < kWorthPruning) {
      if (row.products > 0) offer(row, 0, all_columns_);
      return selector_.finish();
    }
    // Rare columns cannot enter a popular item's list. The row before tells about where they start,
    // and the threshold then shows whether that was far enough.
    const std::int64_t guess =
        std::clamp<std::int64_t>(whole_blocks(last_reach_ + last_reach_ / 4), kBlock, all_columns_);
    offer(row, 0, guess);
    const std::int64_t reach = std::min(
        all_columns_, reach_of(row.context, selector_.threshold(), bands.data(), static_cast<int>(bands.size())));
    if (reach > guess) offer(row, guess, reach);
    last_reach_ = std::max(reach, last_reach_ - last_reach_ / 16);
    return selector_.finish();
  }

 private:
  static_assert(kMostListed <= Selector::kRoom);
  static constexpr std::int64_t kWorthPruning = 1 << 13;
  static constexpr double kTermsWorthAScan = 0.1;  // a column

  static std::int64_t whole_blocks(std::int64_t columns) { return divide_up(columns, kBlock) * kBlock; }

  void offer(const ProductRow& row, std::int64_t begin, std::int64_t end) {
    const double worth_scanning = kTermsWorthAScan * (sums_.kWide || row.context.can_carry() ? 2 : 1);
    ColumnRange range{begin,
                      product_.density.end_of_busy(static_cast<double>(row.products), worth_scanning, begin, end), end};
    sums_.add(row, range);
    if (product_.min_shared > 1) {
      counts_.add(row, range);
      sums_.erase_rare(counts_, range, product_.min_shared);
    }
    sums_.erase(row.column);

    // The best are mostly among the most popular columns or the rarest, so both ends go first.
    const std::int64_t front = std::min(range.split, begin + kBlock);
    scan(begin, front);
    for (std::span<const std::int32_t> rest = sums_.scattered(); !rest.empty();) {
      const auto some = rest.first(std::min<std::size_t>(kMostListed, rest.size()));
      selector_.offer(sums_.take(some, product_.strip_factors.data(), selector_.cutoff(), selector_.room()));
      rest = rest.subspan(some.size());
    }
    for (std::int64_t back = range.split; back > front; back -= Selector::kRoom)
      scan(std::max(front, back - Selector::kRoom), back);
  }

  void scan(std::int64_t begin, std::int64_t end) {
    const std::span<const float> factors = product_.strip_factors;
    end = std::min(end, std::ssize(factors) * kStrip);
    if (begin >= end) return;
    const float least = *std::min_element(factors.begin() + begin / kStrip, factors.begin() + end / kStrip);
    selector_.offer(sums_.take(begin, end, factors.data(), selector_.cutoff_from(least), selector_.room()));
  }

  Product<Value> product_;
  std::int64_t all_columns_;
  std::int64_t last_reach_ = 0;
  Selector selector_;
  RowSums<Value> sums_;
  RowSums<Value, true> counts_;
};

}  // namespace itemsim::cpu
