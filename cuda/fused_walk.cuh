// Visits the entries, within a range of columns, of all the users of a block's row.
#pragma once

#include <cstdint>

#include "fused_block.cuh"

namespace itemsim::gpu {

#ifndef UNROLL
#define UNROLL 8
#endif
inline constexpr int kLoadsInFlight = UNROLL;  // of each lane
inline constexpr std::uint32_t kShortRun = 3;  // entries that a thread visits by itself

struct ColumnSpan {
  std::int32_t begin;
  std::int32_t end;
};

template <class Index, bool kValued>
class Walk {
 public:
  __device__ Walk(const FusedJob<Index>& job, FusedShared shared) : job_(job), shared_(shared) {}

  // Calls visit(column, term). Returns false, part of the way through, rather than visit more than
  // `limit` entries. Ends with a barrier.
  template <class Visit>
  __device__ bool run(ColumnSpan span, std::uint32_t limit, Visit visit) const {
    FusedState& state = FusedShared::state();
    for (std::int64_t base = 0; base < state.users; base += blockDim.x) {
      // Each thread finds one user's entries in the span.
      const Part part =
          base + threadIdx.x < state.users ? part_of(state.first_user + base + threadIdx.x, span) : Part{};
      const bool is_long = part.length > kShortRun;
      const std::uint32_t length = lesser(part.length, kLongestPart);
      const Scanned scanned = block_scan(is_long ? std::uint64_t{length} << 32 | 1 : length << 16, state.scan);
      const auto long_entries = static_cast<std::uint32_t>(scanned.total >> 32);
      const std::uint32_t entries = long_entries + (static_cast<std::uint32_t>(scanned.total) >> 16);
      if (entries > limit) {
        __syncthreads();
        return false;
      }
      if (limit != kNoLimit) limit -= entries;

      // The long parts are laid end to end, and the warps share them evenly.
      if (is_long) {
        const auto through = static_cast<std::uint32_t>(scanned.through >> 32);
        const std::uint32_t place = (scanned.through & 0xffff) - 1;
        shared_.origins()[place] = part.begin - (through - length);
        shared_.weights()[place] = part.weight;
        shared_.through()[place] = through;
      } else {
        for (std::int64_t at = part.begin; at < part.begin + length; ++at)
          visit(job_.history_columns[at], term(part.weight, at));
      }
      __syncthreads();
      visit_staged(scanned.total & 0xffff, long_entries, visit);
    }
    __syncthreads();
    return true;
  }

  static constexpr std::uint32_t kNoLimit = UINT32_MAX;

 private:
  // Above any dense span or table, and low enough for a block's total to fit in 32 bits.
  static constexpr std::uint32_t kLongestPart = 1 << 20;
  using Term = std::conditional_t<kValued, std::uint64_t, std::uint32_t>;

  struct Part {
    std::int64_t begin;
    std::uint32_t length;
    Term weight;
  };

  [[nodiscard]] __device__ Term term(Term weight, std::int64_t at) const {
    if constexpr (kValued)
      return nearest_integer(bits_as<double>(weight) * job_.history_values[at]);
    else
      return weight;
  }

  [[nodiscard]] __device__ Part part_of(std::int64_t at, ColumnSpan span) const {
    const Csr<DeviceBackend>& by_item = job_.rows.by_item;
    const UserRun run = job_.runs[by_item.indices[at]];
    const Index* columns = job_.history_columns + run.begin;
    // Both ends are searched in step, so that their loads overlap.
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    const bool cut_front = span.begin > 0;
    const bool cut_back = span.end < by_item.rows.count;
    const std::uint32_t reach = cut_back ? lesser<std::uint32_t>(run.length, span.end) : run.length;
    for (std::uint32_t step = (cut_front || cut_back) && reach > 0 ? 0x80000000U >> __clz(reach) : 0; step > 0;
         step /= 2) {
      const std::int32_t front = cut_front && begin + step <= reach ? columns[begin + step - 1] : INT32_MAX;
      const std::int32_t back = cut_back && end + step <= reach ? columns[end + step - 1] : INT32_MAX;
      begin += front < span.begin ? step : 0;
      end += back < span.end ? step : 0;
    }
    Part part{run.begin + begin, (cut_back ? end : run.length) - begin, run.weight};
    if constexpr (kValued)
      part.weight = bits_as<std::uint64_t>(by_item.values[at] * FusedShared::state().context.scale);
    return part;
  }

  template <class Visit>
  __device__ void visit_staged(std::uint32_t parts, std::uint32_t entries, Visit visit) const {
    const std::uint32_t share = (entries + blockDim.x - 1) / blockDim.x * kWarp;
    const std::uint32_t end = lesser(entries, (warp_index() + 1) * share);
    std::uint32_t at = warp_index() * share + lane_index();
    if (at >= end) return;
    const std::uint32_t* through = shared_.through();
    std::uint32_t owner = first_at_least<std::uint32_t>(through, 0, parts, at + 1);
    std::uint32_t owner_end = lesser(through[owner], end);
    std::int64_t origin = shared_.origins()[owner];
    auto weight = static_cast<Term>(shared_.weights()[owner]);
    for (; at < end; at += kLoadsInFlight * kWarp) {
      std::uint32_t columns[kLoadsInFlight];
      Term terms[kLoadsInFlight];
      const Index* from = job_.history_columns + origin + at;
#pragma unroll
      for (int load = 0; load < kLoadsInFlight; ++load) {
        const std::uint32_t next = at + load * kWarp;
        if (next >= owner_end) {
          if (next >= end) continue;
          do owner_end = through[++owner];
          while (next >= owner_end);
          owner_end = lesser(owner_end, end);
          origin = shared_.origins()[owner];
          weight = static_cast<Term>(shared_.weights()[owner]);
          from = job_.history_columns + origin + at;
        }
        columns[load] = from[load * kWarp];
        terms[load] = term(weight, origin + next);
      }
#pragma unroll
      for (int load = 0; load < kLoadsInFlight; ++load) {
        if (at + load * kWarp < end) visit(columns[load], terms[load]);
      }
    }
  }

  const FusedJob<Index>& job_;
  FusedShared shared_;
};

}  // namespace itemsim::gpu
