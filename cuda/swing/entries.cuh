// The entries of a batch of Swing's rows, regrouped by item. Two of a row's members overlap in an
// item exactly where both stand in its group, so the work follows the 4-cycles.
#pragma once

#include <cstdint>

#include "runtime/engine.cuh"

namespace itemsim::gpu {

// The members after an entry's own in its group, as positions in the grouped order.
struct alignas(8) Later {
  std::uint32_t begin;
  std::uint32_t end;
};

// Members are numbered through the whole batch, row after row. So are their entries.
struct BatchView {
  const std::int32_t* items;  // of the rows
  Segments<DeviceBackend> members;
  const std::int32_t* row_of_member;
  const float* weights;
  const std::int64_t* entry_offsets;  // by member
  const Later* later;                 // by entry

  // In the grouped order.
  const std::uint32_t* keys;
  std::uint32_t item_mask;  // of a key
  const std::int32_t* grouped_members;
  const std::uint16_t* slots;  // each one's byte in a tile of overlaps
  std::uint64_t* sums;         // a group's stands at its last position
};

struct SwingBatch {
  BatchView view;
  DeviceVector<std::int64_t> member_offsets;
  DeviceVector<std::int32_t> row_of_member;
  DeviceVector<float> weights;
  DeviceVector<std::int64_t> entry_offsets;
  DeviceVector<Later> later;
  DeviceVector<std::uint32_t> keys;
  DeviceVector<std::int32_t> grouped_members;
  DeviceVector<std::uint16_t> slots;
  DeviceVector<std::uint64_t> sums;
};

// The most that a batch takes for a product, and for a member.
inline constexpr std::int64_t kSwingBytesAProduct = 40;

// Tiles of `tile` members, a power of two, start at each row's first.
SwingBatch group_entries(DeviceBackend& backend, SwingRows<DeviceBackend> rows, const std::int32_t* items,
                         std::int32_t count, int tile);

}  // namespace itemsim::gpu
