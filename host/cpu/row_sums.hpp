// Adds up one row of a product: busy columns in a plain array, the rest in a hash table.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <type_traits>

#include "cpu/column_table.hpp"
#include "cpu/layout.hpp"
#include "support/prefetch.hpp"

namespace itemsim::cpu {

struct Row {
  std::span<const std::int32_t> runs;  // the runs that it adds up
  const double* lefts;                 // for a valued layout, what multiplies each run; null means 1
  RowContext context;
  std::int64_t products;
  std::span<const std::int32_t> hidden;  // items that must not be listed
};

// Block edges: [begin, split) goes to the array, and [split, end) to the table.
struct ColumnRange {
  std::int64_t begin;
  std::int64_t split;
  std::int64_t end;
};

template <class Value>
void prefetch_run(const Layout<Value>& layout, std::int32_t index) {
  constexpr std::uint32_t kMostWords = 192;  // the processor follows longer runs by itself
  const Run run = layout.runs[index];
  const std::int32_t* head = layout.words.data() + run.begin;
  prefetch(head);
  for (std::uint32_t at = 0; at < std::min(run.length, kMostWords) + 16; at += 16) {
    prefetch(head + run.blocks * kBlockWords + at);
    if constexpr (Layout<Value>::kValued) {
      prefetch(layout.values.data() + run.begin + at);
      if (sizeof(Value) == 8) prefetch(layout.values.data() + run.begin + at + 8);
    }
  }
}

// With kCount, every term is 1, so the sums count the shared runs.
template <class Value, bool kCount = false>
class RowSums {
 public:
  static constexpr bool kWide = Layout<Value>::kValued && !kCount;
  static constexpr int kLookAhead = 4;

  explicit RowSums(const Layout<Value>& layout) : layout_(layout) {}

  // The arrays must be all zeros, as scanning leaves them.
  void add(const Row& row, ColumnRange range, std::int64_t expected_in_table) {
    carries_ = !kWide && !kCount && row.context.ceiling >= 0x1p32F;
    if (!kWide && std::ssize(narrow_) < range.split) narrow_.resize(range.split, 0);
    if (is_wide() && std::ssize(wide_) < range.split) wide_.resize(range.split, 0);
    table_.clear(expected_in_table);
    std::uint64_t unspilled = 0;
    const std::int64_t count = std::ssize(row.runs);
    for (std::int64_t at = 0; at < count; ++at) {
      if (at + 4 * kLookAhead < count) prefetch(&layout_.runs[row.runs[at + 4 * kLookAhead]]);
      if (at + kLookAhead < count) prefetch_run(layout_, row.runs[at + kLookAhead]);
      const Run run = layout_.runs[row.runs[at]];
      if constexpr (kWide) {
        const double left = (row.lefts != nullptr ? row.lefts[at] : 1) * row.context.scale;
        const Value* values = layout_.values.data() + run.begin;
        add_listed(run, range, reinterpret_cast<std::uint64_t*>(wide_.data()),
                   [=](std::int64_t n) { return nearest_integer(left * values[n]); });
      } else {
        const std::uint32_t weight = kCount ? 1 : run.weight;
        if (carries_ && (unspilled += weight) > UINT32_MAX) {
          spill(range);
          unspilled = weight;
        }
        add_listed(run, range, narrow_.data(), [=](std::int64_t /*n*/) { return weight; });
        heads_[head_count_] = {reinterpret_cast<const std::uint8_t*>(layout_.words.data() + run.begin),
                               static_cast<std::int32_t>(run.blocks), weight};
        head_count_ += static_cast<std::int64_t>(run.blocks) * kBlock > range.begin ? 1 : 0;
        if (head_count_ == std::ssize(heads_)) add_heads(range);
      }
    }
    if (carries_)
      spill(range);
    else
      add_heads(range);
  }

  void erase(std::int32_t column, ColumnRange range) {
    if (column < range.begin || column >= range.end) return;
    if (column >= range.split)
      table_.erase(column);
    else if (is_wide())
      wide_[column] = 0;
    else
      narrow_[column] = 0;
  }

  // Zeroes the sums whose count is below `least`, and all the counts. Both added the same row.
  void erase_rare(RowSums<Value, true>& counts, ColumnRange range, std::uint32_t least) {
    const auto erase_in = [&](auto& sums) {
      for (std::int64_t at = range.begin; at < range.split; ++at)
        sums[at] = std::exchange(counts.narrow_[at], 0) < least ? 0 : sums[at];
    };
    if (is_wide())
      erase_in(wide_);
    else
      erase_in(narrow_);
    for (std::int64_t at = 0; at < table_.size(); ++at)
      table_.sums()[at] = counts.table_.sums()[at] < least ? 0 : table_.sums()[at];
  }

  int scan(std::int64_t begin, std::int64_t end, const float* strip_factors, Cutoff cutoff, Candidates out) {
    return is_wide() ? kernels_.scan_wide(wide_.data(), begin, end, strip_factors, cutoff, out)
                     : kernels_.scan_narrow(narrow_.data(), begin, end, strip_factors, cutoff, out);
  }

  ColumnTable& table() { return table_; }

 private:
  template <class, bool>
  friend class RowSums;

  [[nodiscard]] bool is_wide() const { return kWide || carries_; }

  template <class Sum, class Term>
  void add_listed(Run run, ColumnRange range, Sum* __restrict sums, Term term) {
    const std::int32_t* columns = layout_.words.data() + run.begin + run.blocks * kBlockWords;
    std::int64_t at = range.begin == 0 ? 0 : first_at_least<std::int64_t>(columns, 0, run.length, range.begin);
    const std::int64_t split = std::min<std::int64_t>(range.split, kEndOfRun);
#pragma GCC unroll 4
    for (; columns[at] < split; ++at) sums[columns[at]] += term(at);
    if (range.split == range.end) return;
    const std::int64_t end = std::min<std::int64_t>(range.end, kEndOfRun);
    ColumnTable::Adder adder = table_.adder(run.length - at);
    for (; columns[at] < end; ++at) adder.add(columns[at], term(at));
    table_.commit(adder);
  }

  void add_heads(ColumnRange range) {
    if (head_count_ > 0)
      kernels_.add_heads(heads_.data(), head_count_, range.begin / kBlock, range.split / kBlock, narrow_.data());
    head_count_ = 0;
  }

  void spill(ColumnRange range) {
    add_heads(range);
    for (std::int64_t at = range.begin; at < range.split; ++at) wide_[at] += std::exchange(narrow_[at], 0);
  }

  const ProductKernels& kernels_ = product_kernels();
  const Layout<Value>& layout_;
  Array<std::uint32_t> narrow_;
  Array<std::int64_t> wide_;
  ColumnTable table_;
  bool carries_ = false;
  std::array<Head, 128> heads_{};  // added together, so that the sums stay in registers
  int head_count_ = 0;
};

}  // namespace itemsim::cpu
