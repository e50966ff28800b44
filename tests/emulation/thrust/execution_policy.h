#pragma once

#include <cuda_runtime.h>

namespace thrust::cuda {

struct Policy {
  [[nodiscard]] Policy on(cudaStream_t /*stream*/) const { return *this; }
};
inline constexpr Policy par_nosync;

}  // namespace thrust::cuda
