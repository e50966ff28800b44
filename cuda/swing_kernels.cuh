#pragma once

#include <cstdint>

#include "block_selector.cuh"
#include "swing_entries.cuh"

namespace itemsim::gpu {

inline constexpr std::uint32_t kShortGroup = 8;  // later members that a lane visits by itself

// Calls visit(low bits of a member) for the later members, from `from` to before `to`, in the group
// of each of a member's entries, and then done(group's last position, total of what visit returned).
template <int kTeam, class Visit, class Done>
__device__ void for_each_later_member(const BatchView& batch, std::int64_t member, std::int64_t from, std::int64_t to,
                                      bool clip, Visit visit, Done done) {
  constexpr bool kTotals = !std::is_same_v<Done, std::nullptr_t>;
  const std::int64_t last_entry = batch.entry_offsets[member + 1];
  const int team_start = lane_index() / kTeam * kTeam;
  for (std::int64_t base = batch.entry_offsets[member] + warp_index() * kWarp; base < last_entry; base += blockDim.x) {
    Later mine = base + lane_index() < last_entry ? batch.later[base + lane_index()] : Later{};
    const std::uint32_t group_end = mine.end;
    if (clip) {
      mine.begin = first_at_least(batch.grouped_members, mine.begin, mine.end, from);
      mine.end = first_at_least(batch.grouped_members, mine.begin, mine.end, to);
    }
    const bool is_long = mine.end - mine.begin > kShortGroup;
    std::uint64_t total = 0;
    for (std::uint32_t at = mine.begin; !is_long && at < mine.end; ++at) total += visit(batch.short_members[at]);

    // Each team of lanes takes its own lanes' long groups in turn.
    unsigned waiting = __ballot_sync(kAllLanes, is_long) >> team_start & kAllLanes >> (kWarp - kTeam);
    while (kTeam == kWarp ? waiting != 0 : __ballot_sync(kAllLanes, waiting != 0) != 0) {
      const int owner = team_start + (__ffs(static_cast<int>(waiting)) - 1) % kTeam;
      const std::uint32_t begin = __shfl_sync(kAllLanes, mine.begin, owner & (kWarp - 1));
      const std::uint32_t end = __shfl_sync(kAllLanes, mine.end, owner & (kWarp - 1));
      std::uint64_t part = 0;
      const std::uint16_t* members = batch.short_members + begin + (lane_index() - team_start);
      for (int left = waiting == 0 ? 0 : static_cast<int>(end - begin) - (lane_index() - team_start); left > 0;
           left -= 4 * kTeam, members += 4 * kTeam) {
        std::uint32_t loaded[4];
#pragma unroll
        for (int load = 0; load < 4; ++load) loaded[load] = load * kTeam < left ? members[load * kTeam] : 0;
#pragma unroll
        for (int load = 0; load < 4; ++load) {
          if (load * kTeam < left) part += visit(loaded[load]);
        }
      }
      if constexpr (kTotals) {
        part = warp_fold(part, Add(), kTeam);
        if (waiting != 0 && lane_index() == owner) total = part;
      }
      waiting &= waiting - 1;
    }
    if constexpr (kTotals) {
      if (total != 0) done(group_end - 1, total);
    }
  }
}

// A block a member: adds its pairs with each later member of its row, a tile of them at a time.
template <int kTeam>
__global__ void swing_pairs_kernel(const BatchView batch, std::int64_t first_member, float alpha, int tile) {
  auto* overlaps = reinterpret_cast<std::uint32_t*>(shared_memory());
  const std::int64_t member = first_member + blockIdx.x;
  if (batch.entry_offsets[member] == batch.entry_offsets[member + 1]) return;
  const std::int64_t row_end = batch.members.offsets[batch.row_of_member[member] + 1];
  const bool tiled = row_end - member - 1 > tile;
  const float own = batch.weights[member];
  for (std::int64_t from = member + 1; from < row_end; from += tile) {
    const auto width = static_cast<std::uint32_t>(lesser<std::int64_t>(tile, row_end - from));
    const auto slot = [overlaps, start = static_cast<std::uint32_t>(from)](std::uint32_t low_bits) {
      return overlaps + ((low_bits - start) & 0xffff);
    };
    for (std::uint32_t at = threadIdx.x; at < width; at += blockDim.x) overlaps[at] = 0;
    __syncthreads();
    // Count the items that it shares with each, the row's own apart.
    for_each_later_member<kTeam>(
        batch, member, from, from + width, tiled, [&](std::uint32_t other) { return atomicAdd(slot(other), 1U), 0U; },
        nullptr);
    __syncthreads();
    // Turn the counts into terms.
    for (std::uint32_t at = threadIdx.x; at < width; at += blockDim.x) {
      if (overlaps[at] != 0)
        overlaps[at] = bits_as<std::uint32_t>(
            Formula::swing_term(own, batch.weights[from + at], alpha, static_cast<std::int32_t>(overlaps[at]) + 1));
    }
    __syncthreads();
    // Give each group the terms of its members.
    for_each_later_member<kTeam>(
        batch, member, from, from + width, tiled,
        [&](std::uint32_t other) { return static_cast<std::uint64_t>(bits_as<float>(*slot(other))); },
        [&](std::uint32_t position, std::uint64_t total) { Add::into(batch.sums + position, total); });
    __syncthreads();
  }
}

// A block a row: selects among its groups, each of which has one entry with no later members.
__global__ void swing_select_kernel(const SwingRows<DeviceBackend> rows, const BatchView batch,
                                    const __grid_constant__ Selection selection) {
  BlockSelector selector(selection);
  for (std::int64_t row = blockIdx.x; row < batch.members.count; row += gridDim.x) {
    __syncthreads();
    if (threadIdx.x == 0) selector.start(rows.formula.least);
    __syncthreads();
    const Scorer scorer = rows.scorer(batch.items[row]);
    const std::int64_t first_member = batch.members.offsets[row];
    const std::int64_t end = batch.entry_offsets[batch.members.offsets[row + 1]];
    std::int64_t entry = batch.entry_offsets[first_member] + threadIdx.x;
    selector.harvest([&](Key least) {
      for (; entry < end; entry += blockDim.x) {
        const Later later = batch.later[entry];
        const std::uint64_t sum = later.begin == later.end ? batch.sums[later.end - 1] : 0;
        if (sum == 0) continue;
        const std::uint32_t group = batch.keys[later.end - 1];
        const std::int64_t back = std::int64_t{later.end} - rows.formula.min_shared_users;
        if (back < 0 || batch.keys[back] != group || batch.grouped_members[back] < first_member) continue;
        const auto item = static_cast<std::int32_t>(group & batch.item_mask);
        const Key key = make_key(scorer.ratio(static_cast<float>(sum), rows.factor(item)), item);
        if (key >= least && !selector.try_add(key)) return false;
      }
      return true;
    });
    selector.finish(batch.items[row]);
  }
}

}  // namespace itemsim::gpu
