// The users' histories, laid out for the CPU: columns in the order of ColumnOrder.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <vector>

#include "base/host_backend.hpp"
#include "base/sort.hpp"
#include "cpu/product/heads.hpp"
#include "cpu/select/kernels.hpp"

namespace itemsim::cpu {

// Where one user's history is among the layout's words: its head, of `blocks`, and then its tail, which is a word for
// each of `length` rising columns. It is 16 bytes, since each row fetches many.
struct StoredHistory {
  std::uint64_t begin : 40;
  std::uint64_t blocks : 24;
  std::uint32_t length;
  union {
    std::uint32_t weight;       // in a layout without values
    std::uint32_t head_values;  // in one with real values: how many of them belong to the head
  };
};

// A layout's Value is float, double or one of these.
struct NoValues {};                // each history has one whole weight instead
using SmallRating = std::uint8_t;  // in the low bits of its column's word; see small_ratings.hpp

template <class Value>
struct Layout {
  static constexpr bool kReal = std::is_floating_point_v<Value>;
  static constexpr bool kSmall = std::is_same_v<Value, SmallRating>;
  static constexpr int kColumnShift = kSmall ? 8 : 0;
  static constexpr int kWordsABlock = kBlockWords * (kSmall ? kNibbleBits : 1);

  Array<StoredHistory> histories;
  Array<std::int32_t> words;
  Array<Value> values;  // real ones; a history's start at its `begin` too

  [[nodiscard]] const std::int32_t* tail_of(StoredHistory history) const {
    return words.data() + history.begin + history.blocks * kWordsABlock;
  }
};

// Turns the start of a sorted history into its head, as far as that pays and fits in the history's own words.
// Returns the number of columns that went into it.
template <class Value>
std::uint32_t pack_head(StoredHistory& history, std::int32_t* words, int break_even, Array<std::uint16_t>& scratch) {
  using Shape = Layout<Value>;
  if (history.length < std::max<std::uint32_t>(Shape::kWordsABlock, break_even)) return 0;
  const auto column_at = [=](std::int64_t at) { return static_cast<std::uint32_t>(words[at]) >> Shape::kColumnShift; };

  std::int64_t best_gain = 0;
  std::int64_t packed = 0;
  for (std::int64_t count = 1; count <= history.length; ++count) {
    const std::int64_t blocks = column_at(count - 1) / kBlock + 1;
    const std::int64_t gain = blocks * Shape::kWordsABlock <= count ? count - blocks * break_even : 0;
    packed = gain > best_gain ? count : packed;
    best_gain = std::max(best_gain, gain);
  }
  if (packed == 0) return 0;

  history.blocks = column_at(packed - 1) / kBlock + 1;
  history.length -= packed;
  const std::size_t head_words = history.blocks * Shape::kWordsABlock;
  scratch.assign(2 * head_words, 0);
  const auto& places = head_kernels().bit_places;
  for (std::int64_t at = 0; at < packed; ++at) {
    const std::uint32_t block = column_at(at) / kBlock;
    const std::uint32_t column = column_at(at) % kBlock;
    if constexpr (Shape::kSmall) {
      scratch[block * kNibbleWords + column % kNibbleWords] |= (words[at] & kLargestNibble)
                                                               << (column / kNibbleWords * kNibbleBits);
    } else {
      const std::uint32_t bit = block * kBlock + (Shape::kReal ? column : places[column]);
      scratch[bit / 16] |= 1U << (bit % 16);
    }
  }
  std::memcpy(words, scratch.data(), head_words * sizeof *words);
  std::memmove(words + head_words, words + packed, history.length * sizeof *words);
  return packed;
}

// value(user, at) is an entry's value or, without values, the user's weight.
template <class Value, class ValueAt>
Layout<Value> lay_out(Csr<HostBackend> histories, const Array<std::int32_t>& ranks, int break_even, int threads,
                      ValueAt value) {
  using Shape = Layout<Value>;
  const Segments<HostBackend> rows = histories.rows;
  Shape layout;
  layout.histories.resize(rows.count);
  layout.words.resize(rows.entries + kPadding);
  if (Shape::kReal) layout.values.resize(layout.words.size());
  struct alignas(64) Scratch {
    Array<std::uint16_t> head;
    Array<std::uint64_t> pairs;
  };
  std::vector<Scratch> scratches(threads);
  parallel_segments(rows.offsets, rows.count, threads, [&](std::int64_t row, int worker) {
    Scratch& scratch = scratches[worker];
    const auto length = static_cast<std::uint32_t>(rows.length(row) < 2 ? 0 : rows.length(row));
    const std::int64_t begin = rows.offsets[row];
    const std::int32_t* items = histories.indices + begin;
    StoredHistory history{static_cast<std::uint64_t>(begin), 0, length, {0}};
    std::int32_t* words = layout.words.data() + begin;
    if constexpr (Shape::kReal) {
      scratch.pairs.resize(length);
      for (std::uint32_t n = 0; n < length; ++n)
        scratch.pairs[n] = static_cast<std::uint64_t>(ranks[items[n]]) << 32 | n;
      sort_rising(scratch.pairs.data(), length);
      for (std::uint32_t n = 0; n < length; ++n) {
        words[n] = static_cast<std::int32_t>(scratch.pairs[n] >> 32);
        layout.values[begin + n] = static_cast<Value>(value(row, begin + static_cast<std::uint32_t>(scratch.pairs[n])));
      }
    } else {
      for (std::uint32_t n = 0; n < length; ++n)
        words[n] = ranks[items[n]] << Shape::kColumnShift | (Shape::kSmall ? value(row, begin + n) : 0);
      sort_rising(reinterpret_cast<std::uint32_t*>(words), length);
    }
    const std::uint32_t packed = pack_head<Value>(history, words, break_even, scratch.head);
    if constexpr (Shape::kReal) history.head_values = packed;
    if constexpr (std::is_same_v<Value, NoValues>) history.weight = value(row, 0);
    layout.histories[row] = history;
  });
  return layout;
}

}  // namespace itemsim::cpu
