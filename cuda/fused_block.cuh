// What a block of the fused kernel works on: its arguments, and its shared memory.
#pragma once

#include <cstdint>

#include "block_selector.cuh"
#include "core/column_order.hpp"

namespace itemsim::gpu {

struct alignas(16) UserRun {
  std::int64_t begin;
  std::uint32_t length;
  std::uint32_t weight;
};

// Index is the type of a column: 16 bits halve the traffic where they are enough.
template <class Index>
struct FusedJob {
  ProductRows<DeviceBackend> rows;
  const UserRun* runs;
  const Index* history_columns;  // rising within a user
  const double* history_values;
  const Column* columns;
  const Band* bands;
  const std::int64_t* entries_before_band;
  int band_count;

  const std::int32_t* queue;        // items, the heaviest first
  const std::int32_t* queue_edges;  // this launch takes [edges[0], edges[1])
  std::uint32_t* taken;
  int words;
  Selection selection;
};

struct FusedState {
  SelectorState selector;
  std::uint64_t scan[kWarp];
  RowContext context;
  std::int64_t first_user;
  std::int32_t users;
  std::int32_t item;  // -1 when the queue is empty
  float products;     // the diagonal included
  int reach_band;
};
static_assert(sizeof(FusedState) <= kBlockStateBytes);

// A block's shared memory, in the order and with the sizes that plan_fused counts.
struct FusedShared {
  int staged;  // the offset of the staged users
  int words;

  __device__ static FusedState& state() { return *reinterpret_cast<FusedState*>(shared_memory()); }
  // For each staged user: where its entries are, less those staged before; its weight or its left
  // factor; and the entries up to and including its own.
  [[nodiscard]] __device__ std::int64_t* origins() const { return at<std::int64_t>(staged); }
  [[nodiscard]] __device__ std::uint64_t* weights() const { return at<std::uint64_t>(staged + 8 * blockDim.x); }
  [[nodiscard]] __device__ std::uint32_t* through() const { return at<std::uint32_t>(staged + 16 * blockDim.x); }
  [[nodiscard]] __device__ std::uint32_t* sums() const { return through() + blockDim.x; }
  [[nodiscard]] __device__ Band* bands() const { return reinterpret_cast<Band*>(sums() + words); }
  // The share of all entries that lies before each band.
  [[nodiscard]] __device__ float* shares(int band_count) const {
    return reinterpret_cast<float*>(bands() + band_count);
  }

 private:
  template <class T>
  __device__ static T* at(unsigned offset) {
    return reinterpret_cast<T*>(shared_memory() + offset);
  }
};

// The sums of a range of columns, as planes of 32-bit words, because only those have fast atomics.
// All zeros between ranges.
struct SumPlanes {
  std::uint32_t* low;
  std::uint32_t slots;  // a multiple of 4
  // Each further plane's distance from `low`, or 0 if there is none.
  std::uint32_t high;
  std::uint32_t counts;
  std::uint32_t tags;  // column + 1; without tags, a slot is a column of the range

  __device__ SumPlanes(std::uint32_t* words, std::uint32_t size, bool wide, bool counted, bool hashed)
      : low(words),
        slots(size),
        high(wide ? size : 0),
        counts(counted ? high + size : 0),
        tags(hashed ? greater(high, counts) + size : 0) {}

  __device__ void add(std::uint32_t slot, std::uint64_t term) const {
    const auto part = static_cast<std::uint32_t>(term);
    const std::uint32_t before = atomicAdd(low + slot, part);
    const std::uint32_t carry = static_cast<std::uint32_t>(term >> 32) + (before + part < part ? 1 : 0);
    if (high != 0 && carry != 0) atomicAdd(low + high + slot, carry);
    if (counts != 0) atomicAdd(low + counts + slot, 1U);
  }

  // The table must have a free slot.
  [[nodiscard]] __device__ std::uint32_t claim(std::uint32_t column) const {
    std::uint32_t slot = __umulhi(column * 0x9e3779b1U, slots);
    while (true) {
      const std::uint32_t tag = atomicCAS(low + tags + slot, 0U, column + 1);
      if (tag == 0 || tag == column + 1) return slot;
      slot = slot + 1 == slots ? 0 : slot + 1;
    }
  }
};

}  // namespace itemsim::gpu
