// The users' histories, laid out for the CPU: columns in the order of ColumnOrder.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "base/host_backend.hpp"
#include "base/sort.hpp"
#include "cpu/product/kernels.hpp"
#include "model/column_order.hpp"

namespace itemsim::cpu {

// Where one user's history is among the layout's words: its head, which is `blocks` of bits for its first
// columns; then `length` rising columns; then kEndOfHistory. It is 16 bytes, since each row fetches many.
struct StoredHistory {
  std::uint64_t begin : 40;
  std::uint64_t blocks : 24;
  std::uint32_t length;
  union {
    std::uint32_t weight;       // in a layout without values
    std::uint32_t head_values;  // in one with values: how many of them belong to the head
  };
};

inline constexpr std::int32_t kEndOfHistory = INT32_MAX;

// How often the columns come up, to guess where a row's terms will fall.
class Density {
 public:
  // frequency(column) must not rise with the column where it is asked about, or the guesses are poor.
  template <class Frequency>
  Density(HostBackend& backend, std::int32_t columns, Frequency frequency)
      : before_(backend.offsets_of(divide_up(columns, kBlock), [&](std::int64_t block) {
          std::int64_t total = 0;
          for (std::int64_t at = block * kBlock; at < std::min<std::int64_t>(columns, (block + 1) * kBlock); ++at)
            total += frequency(at);
          return total;
        })) {}

  // Between two block edges, the end of the blocks in which a row of `terms` should get `per_column` terms a column.
  [[nodiscard]] std::int64_t end_of_busy(double terms, double per_column, std::int64_t begin, std::int64_t end) const {
    const double enough = per_column * kBlock * static_cast<double>(before_.back()) / terms;
    const auto busy = [&](const std::int64_t& before) { return static_cast<double>((&before)[1] - before) >= enough; };
    return (std::partition_point(&before_[begin / kBlock], &before_[end / kBlock], busy) - before_.data()) * kBlock;
  }

  // The share of all terms between two block edges.
  [[nodiscard]] double share(std::int64_t begin, std::int64_t end) const {
    return static_cast<double>(before_[end / kBlock] - before_[begin / kBlock]) /
           static_cast<double>(before_.back() + 1);
  }

 private:
  Array<std::int64_t> before_;
};

// Stands for the type of the values where each history has one whole weight instead.
struct NoValues {};

template <class Value>
struct Layout {
  static constexpr bool kValued = !std::is_same_v<Value, NoValues>;

  Array<StoredHistory> histories;
  std::int64_t end_of_heads = 0;  // no history has bits from this column on
  Array<std::int32_t> words;
  Array<Value> values;  // a history's start at its `begin` too
};

// Turns the start of a sorted history into bits, as far as that pays and fits in the history's own words.
// Returns the number of columns that became bits.
std::uint32_t pack_head(StoredHistory& history, std::int32_t* words, int break_even, Array<std::int32_t>& scratch);

// value(user, at) is an entry's value or, without values, the user's weight.
template <class Value, class ValueAt>
Layout<Value> lay_out(Csr<HostBackend> histories, const Array<std::int32_t>& ranks, int threads, ValueAt value) {
  const Segments<HostBackend> rows = histories.rows;
  Layout<Value> layout;
  layout.histories.resize(rows.count);
  layout.words.resize(rows.entries + rows.count + kPadding);
  if (layout.kValued) layout.values.resize(layout.words.size());
  struct alignas(64) Scratch {
    Array<std::int32_t> columns;
    Array<std::uint64_t> pairs;
    std::int64_t most_blocks = 0;
  };
  std::vector<Scratch> scratches(threads);
  const ProductKernels& kernels = product_kernels();
  parallel_segments(rows.offsets, rows.count, threads, [&](std::int64_t row, int worker) {
    Scratch& scratch = scratches[worker];
    const auto length = static_cast<std::uint32_t>(rows.length(row) < 2 ? 0 : rows.length(row));
    const std::int32_t* items = histories.indices + rows.offsets[row];
    const std::uint64_t begin = rows.offsets[row] + row;
    StoredHistory history{begin, 0, length, {0}};
    std::int32_t* words = layout.words.data() + begin;
    words[length] = kEndOfHistory;
    if constexpr (Layout<Value>::kValued) {
      scratch.pairs.resize(length);
      for (std::uint32_t n = 0; n < length; ++n)
        scratch.pairs[n] = static_cast<std::uint64_t>(ranks[items[n]]) << 32 | n;
      sort_rising(scratch.pairs.data(), length);
      for (std::uint32_t n = 0; n < length; ++n) {
        words[n] = static_cast<std::int32_t>(scratch.pairs[n] >> 32);
        layout.values[begin + n] =
            static_cast<Value>(value(row, rows.offsets[row] + static_cast<std::uint32_t>(scratch.pairs[n])));
      }
      history.head_values = pack_head(history, words, kernels.valued_block_break_even, scratch.columns);
    } else {
      for (std::uint32_t n = 0; n < length; ++n) words[n] = ranks[items[n]];
      sort_rising(reinterpret_cast<std::uint32_t*>(words), length);
      history.weight = value(row, 0);
      pack_head(history, words, kernels.block_break_even, scratch.columns);
    }
    layout.histories[row] = history;
    scratch.most_blocks = std::max<std::int64_t>(scratch.most_blocks, history.blocks);
  });
  for (const Scratch& scratch : scratches)
    layout.end_of_heads = std::max(layout.end_of_heads, scratch.most_blocks * kBlock);
  return layout;
}

}  // namespace itemsim::cpu
