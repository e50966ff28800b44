#include "cpu/product/tails.hpp"

#include <algorithm>
#include <bit>

#include "base/memory.hpp"
#include "base/prefetch.hpp"
#include "base/vector_targets.hpp"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/product/tails.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "base/vector_bits.hpp"

HWY_BEFORE_NAMESPACE();
namespace itemsim::cpu::HWY_NAMESPACE {
namespace {

constexpr hn::ScalableTag<std::int32_t> kColumns;
constexpr int kLanes = hn::MaxLanes(kColumns);
constexpr int kLineWords = kCacheLine / sizeof(std::int32_t);  // also the most terms that are copied at once

// Terms are copied here a vector at a time, and then added in one loop. A loop for each tail would mispredict its end.
template <class Term>
struct Batch {
  static constexpr int kEnough = 512;
  HWY_ALIGN std::int32_t columns[kEnough + kLineWords];
  HWY_ALIGN Term terms[kEnough + kLineWords];
};

template <class Term, class Sum, class Walk>
HWY_NOINLINE void add_batch(Batch<Term>& batch, std::int64_t count, const ColumnRange& range, Sum* __restrict sums,
                            Walk& walk) {
  auto* wrapping = reinterpret_cast<std::make_unsigned_t<Sum>*>(sums);
  HWY_UNROLL(4)
  for (std::int64_t at = 0; at < count; ++at) wrapping[batch.columns[at]] += batch.terms[at];
  if (range.split == range.end) return;

  std::int32_t* out = grow_to(walk.scattered, walk.scattered_count + count + kPadding) + walk.scattered_count;
  const auto last_scanned = hn::Set(kColumns, static_cast<std::int32_t>(range.split - 1));
  hn::StoreU(last_scanned, kColumns, batch.columns + count);
  for (std::int64_t at = 0; at < count; at += kLanes) {
    const auto columns = hn::Load(kColumns, batch.columns + at);
    const auto is_scattered = hn::Gt(columns, last_scanned);
    store_where(kColumns, columns, is_scattered, out);
    out += hn::CountTrue(kColumns, is_scattered);
  }
  walk.scattered_count = out - walk.scattered.data();
}

template <bool kShort, class Value>
HWY_INLINE void prefetch_history(const Layout<Value>& layout, StoredHistory history) {
  constexpr std::uint32_t kMostWords = 192;  // the processor follows longer histories by itself
  const std::int32_t* tail = layout.tail_of(history);
  const Value* values = layout.values.data() + (layout.kReal ? history.begin : 0);
  const auto fetch = [&](std::uint32_t at) HWY_ATTR {
    prefetch(tail + at);
    if (layout.kReal) prefetch(values + history.head_values + at);
  };
  if constexpr (kShort) {
    fetch(0);
    fetch(kLineWords - 1);
  } else {
    prefetch(layout.words.data() + history.begin);
    if (layout.kSmall) prefetch(layout.words.data() + history.begin + kLineWords);
    if (layout.kReal) prefetch(values);
    constexpr std::uint32_t kStep = sizeof(Value) == sizeof(double) ? kLineWords / 2 : kLineWords;
    for (std::uint32_t at = 0; at < std::min(history.length, kMostWords) + kLineWords; at += kStep) fetch(at);
  }
}

// Short histories pass so quickly that memory must be asked several times as far ahead.
template <bool kShort, class Value, bool kCount, class Sum>
HWY_INLINE void walk_users(RowWalk<Value, kCount>& walk, const ProductRow& row, const ColumnRange& range, Sum* sums) {
  using Shape = Layout<Value>;
  constexpr bool kWide = RowWalk<Value, kCount>::kWide;
  constexpr int kStep = std::min(2 * kLanes, kLineWords);
  constexpr int kAhead = kShort ? 32 : 4;
  static_assert(2 * kAhead <= kUsersAhead);
  const Shape& layout = walk.layout;
  const std::int32_t* users = row.users.data();
  const auto end = hn::Set(kColumns, static_cast<std::int32_t>(std::min<std::int64_t>(range.end, INT32_MAX)));
  const auto lane_numbers = hn::Iota(kColumns, 0);
  Batch<std::conditional_t<kWide, std::uint64_t, std::uint32_t>> batch;
  std::int64_t size = 0;
  int head_count = walk.head_count;
  std::int64_t at = walk.next_user;
  for (const std::int64_t count = std::ssize(row.users); at < count && head_count < std::ssize(walk.heads); ++at) {
    prefetch(&layout.histories[users[at + (kShort ? 2 : 4) * kAhead]]);
    prefetch_history<kShort>(layout, layout.histories[users[at + kAhead]]);
    const StoredHistory history = layout.histories[users[at]];
    const std::int32_t* tail = layout.tail_of(history);
    const double left = !kCount && (kWide || Shape::kSmall) ? row.lefts[at] * row.context.scale : 1;
    const std::uint32_t weight = kCount || kWide ? 1 : Shape::kSmall ? static_cast<std::int32_t>(left) : history.weight;

    const auto* bits = reinterpret_cast<const std::uint8_t*>(layout.words.data() + history.begin);
    const auto blocks = static_cast<std::int32_t>(history.blocks);
    const bool has_head = std::int64_t{blocks} * kBlock > range.begin;
    if constexpr (kWide) {
      const Value* values = layout.values.data() + history.begin;
      for (std::int64_t word = 0; word < range.begin / 32 && has_head; ++word)
        values += std::popcount(static_cast<std::uint32_t>(layout.words[history.begin + word]));
      walk.heads[head_count] = {bits, blocks, values, left};
    } else {
      walk.heads[head_count] = {bits, blocks, weight};
    }
    head_count += has_head ? 1 : 0;

    std::int64_t first =
        range.begin == 0 ? 0
                         : first_at_least<std::int64_t>(tail, 0, history.length, range.begin << Shape::kColumnShift);
    for (std::size_t taken = kStep; taken == kStep; first += kStep) {
      taken = 0;
      HWY_UNROLL(2)
      for (int part = 0; part < kStep; part += kLanes) {
        const auto words = hn::LoadU(kColumns, tail + first + part);
        const auto columns = hn::ShiftRight<Shape::kColumnShift>(words);
        hn::StoreU(columns, kColumns, batch.columns + size + part);
        auto* out = batch.terms + size + part;
        if constexpr (kWide) {
          const Value* values = layout.values.data() + history.begin + history.head_values + first + part;
#pragma omp simd
          for (int lane = 0; lane < kLanes; ++lane) out[lane] = nearest_integer(left * values[lane]);
        } else {
          auto terms = hn::Set(kColumns, static_cast<std::int32_t>(weight));
          if (Shape::kSmall && !kCount) terms = hn::Mul(terms, hn::And(words, hn::Set(kColumns, UINT8_MAX)));
          hn::StoreU(terms, kColumns, reinterpret_cast<std::int32_t*>(out));
        }
        const auto remaining = hn::Set(kColumns, static_cast<std::int32_t>(history.length - first - part));
        taken += hn::CountTrue(kColumns, hn::And(hn::Lt(lane_numbers, remaining), hn::Lt(columns, end)));
      }
      size += static_cast<std::int64_t>(taken);
      if (size >= batch.kEnough) add_batch(batch, std::exchange(size, 0), range, sums, walk);
    }
  }
  add_batch(batch, size, range, sums, walk);
  walk.next_user = at;
  walk.head_count = head_count;
}

template <class Value, bool kCount, class Sum>
void walk_row(RowWalk<Value, kCount>& walk, const ProductRow& row, const ColumnRange& range, Sum* sums) {
  constexpr std::int64_t kShortHistory = 16;
  if (row.products < kShortHistory * std::ssize(row.users)) return walk_users<true>(walk, row, range, sums);
  walk_users<false>(walk, row, range, sums);
}

// Each element's type picks its instance of walk_row.
template <class... Kernels>
constexpr std::tuple<Kernels...> instances(std::type_identity<std::tuple<Kernels...>> /*table*/) {
  return {Kernels{walk_row}...};
}

const WalkKernels* table() {
  static constexpr WalkKernels kTable = instances(std::type_identity<WalkKernels>());
  return &kTable;
}

}  // namespace
}  // namespace itemsim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace itemsim::cpu {

HWY_EXPORT(table);

const WalkKernels& walk_kernels() { return *HWY_DYNAMIC_DISPATCH(table)(); }

}  // namespace itemsim::cpu
#endif
