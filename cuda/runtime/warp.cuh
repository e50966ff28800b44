// Steps that the lanes of a warp, or the threads of a block, take together.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "base/host_device.hpp"

namespace itemsim::gpu {

inline constexpr int kWarp = 32;
inline constexpr unsigned kAllLanes = 0xffffffff;

__device__ inline int lane_index() { return static_cast<int>(threadIdx.x) % kWarp; }
__device__ inline int warp_index() { return static_cast<int>(threadIdx.x) / kWarp; }
__device__ inline int warp_count() { return static_cast<int>(blockDim.x) / kWarp; }
__device__ inline std::int64_t grid_thread() { return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ inline std::int64_t grid_threads() { return std::int64_t{gridDim.x} * blockDim.x; }

#ifdef __CUDACC__
__device__ inline char* shared_memory() {
  extern __shared__ uint4 memory[];
  return reinterpret_cast<char*>(memory);
}
#endif

// Shared memory by byte offset, which keeps the arithmetic of the innermost loops in 32 bits.
template <class T = std::uint32_t>
__device__ T& shared_at(std::uint32_t offset) {
  return *reinterpret_cast<T*>(shared_memory() + offset);
}

// An array in shared memory.
template <class T>
struct SharedArray {
  std::uint32_t offset;  // in bytes

  __device__ T& operator[](std::uint32_t index) const {
    return shared_at<T>(offset + std::uint32_t{sizeof(T)} * index);
  }
  // The rest of the array from that element on. The index may be negative, in two's complement.
  [[nodiscard]] ITEMSIM_SHARED SharedArray from(std::uint32_t index) const {
    return {offset + std::uint32_t{sizeof(T)} * index};
  }
  // An array of another type in the same place.
  template <class U>
  [[nodiscard]] ITEMSIM_SHARED SharedArray<U> as() const {
    return {offset};
  }
};

struct Add {
  __device__ std::uint64_t operator()(std::uint64_t left, std::uint64_t right) const { return left + right; }
  __device__ static void into(std::uint64_t* total, std::uint64_t value) {
    atomicAdd(reinterpret_cast<Atomic64*>(total), Atomic64{value});
  }
};

struct Max {
  __device__ std::uint64_t operator()(std::uint64_t left, std::uint64_t right) const {
    return left < right ? right : left;
  }
  __device__ static void into(std::uint64_t* total, std::uint64_t value) {
    atomicMax(reinterpret_cast<Atomic64*>(total), Atomic64{value});
  }
};

// Every lane gets the result of its team of `width` neighbouring lanes.
template <class Combine>
__device__ std::uint64_t warp_fold(std::uint64_t value, Combine combine, int width = kWarp) {
  for (int step = width / 2; step > 0; step /= 2) value = combine(value, __shfl_xor_sync(kAllLanes, value, step));
  return value;
}

// The sum up to and including this lane, for the first `width` lanes.
template <class T>
__device__ T warp_scan(T value, int width = kWarp) {
  for (int step = 1; step < width; step *= 2) {
    const T before = __shfl_up_sync(kAllLanes, value, step);
    if (lane_index() >= step) value += before;
  }
  return value;
}

struct Scanned {
  std::uint64_t through;
  std::uint64_t total;
};

// Has one barrier. Another must come before `scratch`, a word a warp, is written again.
__device__ inline Scanned block_scan(std::uint64_t value, std::uint64_t* scratch) {
  const std::uint64_t in_warp = warp_scan(value);
  if (lane_index() == kWarp - 1) scratch[warp_index()] = in_warp;
  __syncthreads();
  const std::uint64_t own = lane_index() < warp_count() ? scratch[lane_index()] : 0;
  const std::uint64_t warps = warp_scan(own, warp_count());
  return {in_warp + __shfl_sync(kAllLanes, warps - own, warp_index()), __shfl_sync(kAllLanes, warps, warp_count() - 1)};
}

}  // namespace itemsim::gpu
