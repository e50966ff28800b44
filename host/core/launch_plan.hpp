// How the GPU's kernels are sized, as pure functions of the device's limits. All of their tuning
// constants are in launch_plan.cpp.
#pragma once

#include <cstdint>
#include <vector>

#include "core/portable_math.hpp"

namespace itemsim {

struct DeviceLimits {
  int multiprocessors;
  int shared_per_block;  // bytes, with opting in
  int shared_per_multiprocessor;
};

// Bytes at the start of a block's shared memory, for its fixed-size state.
inline constexpr int kBlockStateBytes = 2048;
// Bytes for each user whose history a block of the fused kernel is walking.
inline constexpr int kStagedUserBytes = 20;
inline constexpr int kStagedBandBytes = 12;

struct SelectionPlan {
  std::uint32_t k;
  std::uint32_t most;      // narrowing leaves from k to this many keys
  std::uint32_t capacity;  // of a block's keys
  bool in_shared;          // otherwise the keys are in global memory, and a segmented sort follows

  [[nodiscard]] ITEMSIM_SHARED int shared_bytes() const { return in_shared ? static_cast<int>(capacity) * 8 : 0; }
};

// The blocks for one class of rows. Any class can compute any row.
struct BlockPlan {
  int threads;
  int blocks;
  int shared_bytes;
  int words;  // for the sums
  SelectionPlan selection;
  std::uint64_t least_products;  // of the rows that it suits
};

inline constexpr int kMostRowClasses = 4;

// From the class for the heaviest rows down. The last has least_products 1.
std::vector<BlockPlan> plan_fused(const DeviceLimits& device, std::int64_t k, std::int32_t items);

// For selecting alone; it has no words.
BlockPlan plan_selection(const DeviceLimits& device, std::int64_t k, std::int32_t items);

struct PairPlan {
  int threads;
  int tile;  // the members whose overlaps a block holds at once
};
PairPlan plan_swing_pairs(const DeviceLimits& device, std::int64_t most_members);

}  // namespace itemsim
