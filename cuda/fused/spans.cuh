// Cuts a row into spans of columns that fit in shared memory: busy spans get a slot a column, and
// quiet ones a hash table. The first span gives a threshold. The rest go from the rare end, where a
// rare item finds its best. For one thread of the block.
#pragma once

#include <cstdint>

#include "fused/block.cuh"

namespace itemsim::gpu {

inline constexpr int kSlotsAtOnce = 4;  // in one 16-byte load

class SpanPlanner {
 public:
  __device__ explicit SpanPlanner(const FusedJob& job)
      : job_(job),
        state_(fused_state()),
        shares_(job.shares()),
        wide_(state_.context.can_carry()),
        counted_(job.rows.formula.min_shared_users > 1) {
    const int planes = 1 + (wide_ ? 1 : 0) + (counted_ ? 1 : 0);
    dense_width_ = (job.words / planes) & -kBandUnit;
    table_slots_ = static_cast<float>((job.words / (planes + 1)) & -kSlotsAtOnce);
  }

  // A heavy row's first span ends about where the row before could stop.
  __device__ void plan_first() {
    const std::int32_t items = job_.items();
    const bool is_light = state_.products <= kTableLoad * table_slots_;
    state_.crowding = 1;
    if (state_.rank < job_.corner.size) {
      state_.front = job_.corner.size;
      state_.span = {0, state_.front};
      return;
    }
    if (is_light && (items > dense_width_ || state_.products * kColumnsASparseTerm < static_cast<float>(items))) {
      state_.front = items;
      return set(0, items, state_.products);
    }
    state_.front = items <= dense_width_ && is_light
                       ? items
                       : start_of(lesser(items <= dense_width_ ? job_.band_count : band_of(dense_width_),
                                         state_.reach_band + kSpareBands));
    set(0, state_.front, 0);
  }

  // Reaches as far back from `end` as a table should hold, or a dense span if that is about as long.
  __device__ void plan_before(std::int32_t end) {
    const float entries = kEntryMargin * state_.crowding * state_.products;
    const std::int64_t dense = end - dense_width_;
    const std::int64_t hashed =
        dense <= state_.front ? dense : column_at(share_before(end) - kTableLoad * table_slots_ / entries);
    const bool is_dense = state_.crowding > kHopelessCrowding ||
                          (hashed > state_.front && end - hashed < kDenseSpansATable * dense_width_);
    // Slots that are read together must share a band.
    auto begin = static_cast<std::int32_t>(
        greater<std::int64_t>(state_.front, ((is_dense ? dense : hashed) + kSlotsAtOnce - 1) & -kSlotsAtOnce));
    // The start of a band needs no search, so it is worth a slightly shorter span.
    const std::int32_t edge = start_of(band_of(begin - 1) + 1);
    if (begin > state_.front && edge - begin < (end - begin) / kEdgeWorthOneIn) begin = edge;
    set(begin, end, end - begin > dense_width_ ? 1 + entries * (share_before(end) - share_before(begin)) : 0);
  }

  // A row of the corner's triangle places to the end of its own band.
  __device__ void plan_triangle(std::int32_t begin) {
    state_.front = start_of(band_of(state_.rank) + 1);
    set(begin, lesser(state_.front, begin + dense_width_), 0);
  }

  [[nodiscard]] __device__ std::int32_t start_of(int band) const {
    return static_cast<std::int32_t>(lesser<std::int64_t>(band_start(band), job_.items()));
  }

 private:
  // A table for `entries`, or for none, a dense span.
  __device__ void set(std::int32_t begin, std::int32_t end, float entries) {
    const std::uint32_t slots =
        (entries > 0 ? static_cast<std::uint32_t>(lesser(kSlotsAnEntry * entries + kSpareSlots, table_slots_))
                     : end - begin + kSlotsAtOnce - 1) &
        ~std::uint32_t{kSlotsAtOnce - 1};
    const std::uint32_t high = wide_ ? slots : 0;
    const std::uint32_t counts = counted_ ? high + slots : 0;
    state_.span = {begin, end, slots, high, counts, entries > 0 ? greater(high, counts) + slots : 0};
  }

  [[nodiscard]] __device__ float width_of(int band) const {
    return static_cast<float>(start_of(band + 1) - start_of(band));
  }

  [[nodiscard]] __device__ float share_before(std::int32_t column) const {
    if (column >= job_.items()) return 1;
    const int band = band_of(column);
    return shares_[band] +
           static_cast<float>(column - start_of(band)) / width_of(band) * (shares_[band + 1] - shares_[band]);
  }

  [[nodiscard]] __device__ std::int64_t column_at(float share) const {
    if (share <= 0) return 0;
    const int band = first_at_least(shares_, 1, job_.band_count, share) - 1;
    return start_of(band) +
           static_cast<std::int64_t>(lesser((share - shares_[band]) / (shares_[band + 1] - shares_[band]), 1.0F) *
                                     width_of(band));
  }

  const FusedJob& job_;
  FusedState& state_;
  const float* shares_;
  bool wide_;
  bool counted_;
  std::int32_t dense_width_;
  float table_slots_;
};

}  // namespace itemsim::gpu
