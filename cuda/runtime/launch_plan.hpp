// How the GPU's kernels are sized, as pure functions of the device's limits. All of their tuning
// constants are here or in launch_plan.cpp.
#pragma once

#include <cstdint>
#include <vector>

#include "base/portable_math.hpp"

namespace itemsim {

struct DeviceLimits {
  int multiprocessors;
  int shared_per_block;  // bytes, with opting in
  int shared_per_multiprocessor;
};

// Bytes at the start of a block's shared memory, for its fixed-size state.
inline constexpr int kBlockStateBytes = 2176;
// Bytes for each user whose history a block of the fused kernel is walking.
inline constexpr int kStagedUserBytes = 28;
inline constexpr int kStagedBandBytes = 12;

// A hash table is planned this full at most, counting a column each time that it comes.
inline constexpr float kTableLoad = 0.7F;
inline constexpr float kSlotsAnEntry = 2.5F;   // where there is room
inline constexpr float kEntryMargin = 1.3F;    // for a row with more entries in a span than the log suggests
inline constexpr int kDenseSpansATable = 2;    // a table must cover this many dense spans to be worth it
inline constexpr int kSpareSlots = 64;         // in every table, so that a step of its search stays within it
inline constexpr int kColumnsASparseTerm = 8;  // a row with more columns a term than this gets a table
inline constexpr int kSpareBands = 2;          // in a first span, beyond where the row before could stop
inline constexpr int kEdgeWorthOneIn = 4;      // a span gives up this share of its columns to start with a band
inline constexpr float kCrowdingStep =
    1.5F;  // after a table has filled up, the next expects this many times the entries
inline constexpr float kHopelessCrowding = 0x1p20F;  // from here on, a row uses no tables
inline constexpr int kSwingTeam = 8;                 // lanes that share a long group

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

// How many of the most popular items share their symmetric sums, which take 4 bytes a pair.
std::int32_t plan_corner(std::int32_t items, std::int64_t entries, std::int64_t available_bytes);
// For computing those sums; it selects nothing.
BlockPlan plan_triangle(const DeviceLimits& device, std::int32_t items);

// SelectionPlan::in_shared, which is the same in every plan for these.
bool selects_in_shared(std::int64_t k, std::int32_t items);

// For selecting alone, among that many rows; it has no words.
BlockPlan plan_selection(const DeviceLimits& device, std::int64_t k, std::int32_t items, std::int64_t rows);

struct PairPlan {
  int threads;
  int tile;          // the members whose overlaps a block can hold at once; a power of two
  int shared_bytes;  // those it holds, after a spare word a lane
};
PairPlan plan_swing_pairs(const DeviceLimits& device, std::int64_t most_members);

}  // namespace itemsim
