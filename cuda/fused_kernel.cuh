// One block computes one item's row of the product in shared memory, scores it and keeps its top k,
// so the product never reaches device memory. A row is cut into spans of columns: busy spans get a
// slot a column, quiet ones a hash table, and those that cannot reach the list are skipped.
#pragma once

#include <cstdint>

#include "fused_walk.cuh"

namespace itemsim::gpu {

#ifndef BOUNDS
#define BOUNDS 1024, 1
#endif

// Kept out of line, so that its doubles do not take the registers of the loops around it.
__device__ __noinline__ inline float llr_score(const Scorer& scorer, float sum, float factor, Key least) {
  return scorer.llr_ceiling(sum, factor) >= score_of(least) ? scorer.llr(sum, factor) : 0;
}

template <class Index, bool kValued>
class FusedRow {
 public:
  __device__ explicit FusedRow(const FusedJob<Index>& job)
      : job_(job),
        shared_{kBlockStateBytes + job.selection.plan.shared_bytes(), job.words},
        state_(FusedShared::state()),
        selector_(job.selection) {}

  __device__ void set_up() {
    clear_sums();
    const auto entries = static_cast<float>(job_.rows.by_item.rows.entries);
    for (int band = threadIdx.x; band <= job_.band_count; band += blockDim.x) {
      if (band < job_.band_count) shared_.bands()[band] = job_.bands[band];
      shared_.shares(job_.band_count)[band] = static_cast<float>(job_.entries_before_band[band]) / entries;
    }
    if (threadIdx.x == 0) state_.reach_band = kFirstGuess;
  }

  __device__ bool take_row() {
    __syncthreads();
    if (threadIdx.x == 0) {
      const std::int64_t place = job_.queue_edges[0] + std::int64_t{atomicAdd(job_.taken, 1U)};
      const std::int32_t item = place < job_.queue_edges[1] ? job_.queue[place] : -1;
      state_.item = item;
      if (item >= 0) {
        state_.first_user = job_.rows.by_item.rows.offsets[item];
        state_.users = static_cast<std::int32_t>(job_.rows.by_item.rows.length(item));
        state_.products = static_cast<float>(job_.rows.products[item] + state_.users);
        state_.context = job_.rows.context(item);
        selector_.start(job_.rows.formula.least);
      }
    }
    __syncthreads();
    return state_.item >= 0;
  }

  __device__ void compute() {
    // The first span ends about where the row before could stop, and gives a threshold.
    const bool is_light = state_.products <= static_cast<float>(table_limit());
    const bool fits_table = is_light && (items() > dense_width() || state_.products * 8 < static_cast<float>(items()));
    const std::int32_t front =
        fits_table ? 0 : lesser(dense_width(), is_light ? items() : start_of(state_.reach_band + 2));
    float crowding = 1;
    // The rest goes from the rare end, where a rare item finds its best.
    for (ColumnSpan span{0, fits_table ? items() : front}; true;) {
      const bool is_first = span.begin == 0;
      const bool hashed = fits_table || span.end - span.begin > dense_width();
      const float expected = fits_table
                                 ? state_.products
                                 : crowding * state_.products * (share_before(span.end) - share_before(span.begin));
      std::int32_t end = span.end;
      if (add_and_harvest(span, hashed, fits_table ? expected : 1.5F * expected)) {
        if (is_first ? span.end == items() && is_light : span.begin == front) break;
        end = is_first ? find_reach() : span.begin;
      } else {
        crowding *= 2;
      }
      if (end <= front) break;
      span = {next_begin(front, end, crowding), end};
    }
    selector_.finish(state_.item);
  }

 private:
  static constexpr int kFirstGuess = 4;  // bands

  [[nodiscard]] __device__ std::int32_t items() const { return job_.rows.by_item.rows.count; }
  [[nodiscard]] __device__ bool is_wide() const { return kValued || state_.context.ceiling >= 0x1p32F; }
  [[nodiscard]] __device__ bool is_counted() const { return job_.rows.formula.min_shared_users > 1; }
  [[nodiscard]] __device__ int planes() const { return 1 + (is_wide() ? 1 : 0) + (is_counted() ? 1 : 0); }
  [[nodiscard]] __device__ std::int32_t dense_width() const { return (job_.words / planes()) & ~255; }
  [[nodiscard]] __device__ std::uint32_t table_slots() const { return (job_.words / (planes() + 1)) & ~3; }
  [[nodiscard]] __device__ std::uint32_t table_limit() const { return table_slots() * 3 / 4; }
  [[nodiscard]] __device__ std::int32_t start_of(int band) const {
    return static_cast<std::int32_t>(lesser<std::int64_t>(band_start(band), items()));
  }

  [[nodiscard]] __device__ float share_before(std::int32_t column) const {
    if (column >= items()) return 1;
    const int band = band_of(column);
    const float* shares = shared_.shares(job_.band_count);
    const float part =
        static_cast<float>(column - start_of(band)) / static_cast<float>(start_of(band + 1) - start_of(band));
    return shares[band] + part * (shares[band + 1] - shares[band]);
  }

  // As far back from `end` as a table should hold, or a dense span if that is longer.
  [[nodiscard]] __device__ std::int32_t next_begin(std::int32_t front, std::int32_t end, float crowding) const {
    const float share = share_before(end) - static_cast<float>(table_limit()) / (1.5F * crowding * state_.products);
    if (share <= 0) return front;
    const float* shares = shared_.shares(job_.band_count);
    const int band = first_at_least(shares, 1, job_.band_count, share) - 1;
    const float part = lesser((share - shares[band]) / (shares[band + 1] - shares[band]), 1.0F);
    const std::int64_t hashed =
        start_of(band) + static_cast<std::int64_t>(part * static_cast<float>(start_of(band + 1) - start_of(band)));
    const std::int64_t dense = end - dense_width();
    // Spans start at a multiple of 4, so that four slots share a band.
    const std::int64_t begin = crowding > 0x1p20F || 2 * (end - hashed) < 3 * dense_width() ? dense : hashed;
    return static_cast<std::int32_t>(greater<std::int64_t>(front, (begin + 3) & ~3));
  }

  // The end of the columns that could still enter the list.
  __device__ std::int32_t find_reach() {
    selector_.tighten();
    const float threshold = score_of(selector_.least());
    int reach = 0;
    for (int band = lane_index(); band < job_.band_count; band += kWarp) {
      if (state_.context.can_reach(threshold, shared_.bands()[band].mass, shared_.bands()[band].factor))
        reach = band + 1;
    }
    reach = static_cast<int>(warp_fold(reach, Max()));
    if (threadIdx.x == 0) state_.reach_band = reach;
    return start_of(reach);
  }

  __device__ void clear_sums() {
    for (int at = threadIdx.x; at < job_.words; at += blockDim.x) shared_.sums()[at] = 0;
  }

  // False if a table was too small for the span. `entries` is what it should hold.
  __device__ bool add_and_harvest(ColumnSpan span, bool hashed, float entries) {
    const Walk<Index, kValued> walk(job_, shared_);
    const std::uint32_t slots =
        hashed ? static_cast<std::uint32_t>(lesser(2 * entries + 64, static_cast<float>(table_slots()))) & ~3U
               : (span.end - span.begin + 3) & ~3;
    const SumPlanes sums(shared_.sums(), slots, is_wide(), is_counted(), hashed);
    if (hashed) {
      if (!walk.run(span, slots * 7 / 8,
                    [&](std::uint32_t column, std::uint64_t term) { sums.add(sums.claim(column), term); })) {
        clear_sums();
        return false;
      }
    } else if (planes() > 1) {
      walk.run(span, walk.kNoLimit,
               [&](std::uint32_t column, std::uint64_t term) { sums.add(column - span.begin, term); });
    } else if constexpr (!kValued) {
      walk.run(span, walk.kNoLimit,
               [&](std::uint32_t column, std::uint32_t term) { atomicAdd(sums.low + (column - span.begin), term); });
    }
    std::uint32_t slot = 4 * threadIdx.x;
    selector_.harvest([&](Key least) {
      const Cutoff cutoff = state_.context.scorer.cutoff(score_of(least));
      for (; slot < slots; slot += 4 * blockDim.x) {
        if (!harvest_four(sums, slot, span.begin, cutoff, least)) return false;
      }
      return true;
    });
    return true;
  }

  // Offers four slots and zeroes them. Those that the selector has no room for stay.
  __device__ bool harvest_four(const SumPlanes& sums, std::uint32_t slot, std::int32_t first_column, Cutoff cutoff,
                               Key least) {
    const auto four = [&](std::uint32_t plane) -> uint4& { return *reinterpret_cast<uint4*>(sums.low + plane + slot); };
    const auto clear = [&] {
      four(0) = uint4{};
      if (sums.high != 0) four(sums.high) = uint4{};
      if (sums.counts != 0) four(sums.counts) = uint4{};
      if (sums.tags != 0) four(sums.tags) = uint4{};
    };
    const auto bar_at = [&](std::int32_t column) { return cutoff.at(shared_.bands()[band_of(column)].factor); };
    const uint4 low = four(0);
    if ((sums.tags | sums.high) == 0 &&
        !(static_cast<float>(greater(greater(low.x, low.y), greater(low.z, low.w))) > bar_at(first_column + slot))) {
      clear();
      return true;
    }

    const uint4 high = sums.high != 0 ? four(sums.high) : uint4{};
    const uint4 tags = sums.tags != 0 ? four(sums.tags)
                                      : uint4{first_column + slot + 1, first_column + slot + 2, first_column + slot + 3,
                                              first_column + slot + 4};
    const std::uint32_t lows[] = {low.x, low.y, low.z, low.w};
    const std::uint32_t highs[] = {high.x, high.y, high.z, high.w};
    const std::uint32_t columns[] = {tags.x - 1, tags.y - 1, tags.z - 1, tags.w - 1};
    float values[4];
    Column found[4];
#pragma unroll
    for (int at = 0; at < 4; ++at) {
      values[at] = sums.high != 0
                       ? static_cast<float>(static_cast<std::int64_t>(std::uint64_t{highs[at]} << 32 | lows[at]))
                       : static_cast<float>(lows[at]);
      const bool passes = values[at] > 0 && values[at] > bar_at(columns[at]) &&
                          (sums.counts == 0 || sums.low[sums.counts + slot + at] >= job_.rows.formula.min_shared_users);
      found[at] = passes ? job_.columns[columns[at]] : Column{state_.item, 0};
    }
    const Scorer& scorer = state_.context.scorer;
#pragma unroll
    for (int at = 0; at < 4; ++at) {
      if (found[at].item == state_.item) continue;
      const float score = scorer.is_llr() ? llr_score(scorer, values[at], found[at].factor, least)
                                          : scorer.ratio(values[at], found[at].factor);
      const Key key = make_key(score, found[at].item);
      if (key < least || selector_.try_add(key)) continue;
      for (int done = 0; done < at; ++done) sums.low[slot + done] = sums.low[sums.high + slot + done] = 0;
      return false;
    }
    clear();
    return true;
  }

  const FusedJob<Index>& job_;
  FusedShared shared_;
  FusedState& state_;
  BlockSelector selector_;
};

template <class Index, bool kValued>
__global__ void __launch_bounds__(BOUNDS) fused_kernel(const __grid_constant__ FusedJob<Index> job) {
  FusedRow<Index, kValued> row(job);
  row.set_up();
  while (row.take_row()) row.compute();
}

}  // namespace itemsim::gpu
