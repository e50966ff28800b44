#include "core/launch_plan.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/column_order.hpp"

namespace itemsim {
namespace {

int tuned(const char* name, int fallback) { return std::getenv(name) ? std::atoi(std::getenv(name)) : fallback; }

constexpr std::int64_t kLargestSharedK = 512;  // the sort in a block is quadratic
constexpr int kReservedPerBlock = 1024;        // by CUDA, from sm_80 on
constexpr int kFewestWords = 1024;

struct RowClass {
  int threads;
  int blocks_per_multiprocessor;
  std::uint64_t least_products;
};

SelectionPlan selection_for(std::int64_t wanted, std::int32_t items, int threads) {
  const auto k = static_cast<std::uint32_t>(std::clamp<std::int64_t>(items - 1, 1, wanted));
  if (k > kLargestSharedK) return {k, k, 2 * k, false};
  const std::uint32_t most = k + k / 4 + 3;
  return {k, most, std::max<std::uint32_t>({2 * most, 512, 2U * threads}), true};
}

}  // namespace

std::vector<BlockPlan> plan_fused(const DeviceLimits& device, std::int64_t k, std::int32_t items) {
  const std::array<RowClass, 3> kClasses{
      {{tuned("T0", 512), tuned("B0", 2), static_cast<std::uint64_t>(tuned("P0", 12000))},
       {tuned("T1", 256), tuned("B1", 4), static_cast<std::uint64_t>(tuned("P1", 1500))},
       {tuned("T2", 128), tuned("B2", 8), 1}}};
  std::vector<BlockPlan> plans;
  for (const RowClass& row_class : kClasses) {
    const SelectionPlan selection = selection_for(k, items, row_class.threads);
    const int fixed = kBlockStateBytes + selection.shared_bytes() + row_class.threads * kStagedUserBytes +
                      (band_count(items) + 1) * kStagedBandBytes;
    // A small shared memory goes to fewer blocks, so that the sums keep most of it.
    int blocks = row_class.blocks_per_multiprocessor;
    const auto words_for = [&](int sharers) {
      const int bytes =
          std::min(device.shared_per_block, device.shared_per_multiprocessor / sharers - kReservedPerBlock);
      return (bytes - fixed) / 4 / kFewestWords * kFewestWords;
    };
    while (blocks > 1 && words_for(blocks) * 4 < fixed) --blocks;
    const int words = words_for(blocks);
    plans.push_back({row_class.threads, blocks * device.multiprocessors, fixed + 4 * words, words, selection,
                     row_class.least_products});
  }
  return plans;
}

BlockPlan plan_selection(const DeviceLimits& device, std::int64_t k, std::int32_t items) {
  constexpr int kThreads = 128;
  const SelectionPlan selection = selection_for(k, items, kThreads);
  return {kThreads, 12 * device.multiprocessors, kBlockStateBytes + selection.shared_bytes(), 0, selection, 1};
}

PairPlan plan_swing_pairs(const DeviceLimits& device, std::int64_t most_members) {
  const int largest_tile =
      std::min(device.shared_per_block, device.shared_per_multiprocessor / 2 - kReservedPerBlock) / 4;
  const auto tile = static_cast<int>(std::min<std::int64_t>(most_members, std::min(largest_tile, 1 << 16)));
  return {tile > 8192 ? 512 : tile > 3072 ? 256 : tile > 1024 ? 128 : tile > tuned("S32", 128) ? 64 : 32, tile};
}

}  // namespace itemsim
