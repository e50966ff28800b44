// A head is the most popular columns of a history, as bits. They are dense enough that adding them in
// registers beats an atomic for each entry.
#pragma once

#include <cstdint>

#include "fused/block.cuh"

namespace itemsim::gpu {

// A lane's word of a user has column kWarp * b + lane in bit b.
inline constexpr int kWordBits = 32;
inline constexpr int kHeadColumns = kWarp * kWordBits;
// Weights stay below 2 to this, so that a warp's worth of them fits in 32 bits.
inline constexpr int kLargestHeadExponent = 26;

// Adds the head's columns, as far as the span goes, for all users of the block's row. The span
// starts at column 0, and has no tags or counts.
__device__ inline void add_heads(const FusedJob& job) {
  constexpr int kUsersAtOnce = 8;
  constexpr int kBitsAtOnce = 8;  // spans end at a multiple of 256 columns, or at the last
  const FusedState& state = fused_state();
  ITEMSIM_RARE_PATH("heads");
  const int end = state.span.end;
  const std::int64_t users_a_flush = std::int64_t{blockDim.x} << (kLargestHeadExponent - job.rows.weight_exponent);
  for (std::int64_t first = warp_index() * kWarp; first < state.users; first += users_a_flush) {
    std::uint32_t totals[kWordBits] = {};
    for (std::int64_t base = first; base < lesser<std::int64_t>(first + users_a_flush, state.users);
         base += blockDim.x) {
      const bool is_user = base + lane_index() < state.users;
      const std::int32_t own_user = is_user ? job.rows.by_item.indices[state.first_user + base + lane_index()] : 0;
      const std::uint32_t own_weight = is_user ? job.places[own_user].weight : 0;
#pragma unroll 1
      for (int from = 0; from < lesser<std::int64_t>(kWarp, state.users - base); from += kUsersAtOnce) {
        std::uint32_t words[kUsersAtOnce];
#pragma unroll
        for (int at = 0; at < kUsersAtOnce; ++at) {
          words[at] = job.head_bits[std::int64_t{__shfl_sync(kAllLanes, own_user, from + at)} * kWarp + lane_index()];
        }
#pragma unroll
        for (int at = 0; at < kUsersAtOnce; ++at) {
          const std::uint32_t weight = __shfl_sync(kAllLanes, own_weight, from + at);
#pragma unroll
          for (int bit = 0; bit < kWordBits; ++bit) {
            if (bit % kBitsAtOnce == 0 && bit * kWarp >= end) break;
            if ((words[at] & 1U << bit) != 0) totals[bit] += weight;
          }
        }
      }
    }
#pragma unroll
    for (int bit = 0; bit < kWordBits; ++bit) {
      if (totals[bit] == 0) continue;
      std::uint32_t* low = &job.shared.sums[bit * kWarp + lane_index()];
      if (atomicAdd(low, totals[bit]) + totals[bit] < totals[bit]) atomicAdd(low + state.span.high, 1U);
    }
  }
}

}  // namespace itemsim::gpu
