#pragma once

#include <cstdint>

// Marks logic that the CPU and the GPU share, so that both give the same bits.
#ifdef __CUDACC__
#define ITEMSIM_SHARED __host__ __device__
#else
#define ITEMSIM_SHARED
#endif

namespace itemsim {

// The atomic steps here order nothing else. CUDA's 64-bit atomics take this type, not std::uint64_t.
using Atomic64 = unsigned long long;  // NOLINT(google-runtime-int)

template <class Unsigned>
ITEMSIM_SHARED void atomic_add(Unsigned* total, Unsigned value) {
#ifdef __CUDA_ARCH__
  atomicAdd(total, value);
#else
  __atomic_fetch_add(total, value, __ATOMIC_RELAXED);
#endif
}

ITEMSIM_SHARED inline void atomic_max(Atomic64* most, Atomic64 value) {  // NOLINT(readability-non-const-parameter)
#ifdef __CUDA_ARCH__
  atomicMax(most, value);
#else
  Atomic64 seen = __atomic_load_n(most, __ATOMIC_RELAXED);
  while (seen < value && !__atomic_compare_exchange_n(most, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
#endif
}

// Writes `tag` to a slot that holds 0. Returns whether the slot now holds it.
ITEMSIM_SHARED inline bool atomic_claim(std::uint32_t* slot, std::uint32_t tag) {
#ifdef __CUDA_ARCH__
  const std::uint32_t seen = atomicCAS(slot, 0U, tag);
#else
  std::uint32_t seen = __atomic_load_n(slot, __ATOMIC_RELAXED);
  if (seen == 0) __atomic_compare_exchange_n(slot, &seen, tag, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
#endif
  return seen == 0 || seen == tag;
}

}  // namespace itemsim
