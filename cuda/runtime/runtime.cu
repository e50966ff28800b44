#include <algorithm>
#include <string>

#include "base/memory.hpp"
#include "itemsim/errors.hpp"
#include "itemsim/spelling.hpp"
#include "runtime/runtime.cuh"

namespace itemsim {
namespace gpu {
namespace {

int attribute(cudaDeviceAttr which, int device) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, device), "reading the device's limits");
  return value;
}

// Loading it shows whether this build has code for the device.
__global__ void nothing() {}

}  // namespace

void check(cudaError_t status, const char* what) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the next call would report it again
  const std::string message = std::string(what) + " failed: " + cudaGetErrorString(status);
  if (status == cudaErrorMemoryAllocation) throw DeviceMemoryError(message);
  throw DeviceError(message);
}

DeviceScope::DeviceScope(int device) { check(enter(device), "starting the GPU"); }

DeviceScope::DeviceScope(int device, std::nothrow_t /*tag*/) noexcept { enter(device); }

cudaError_t DeviceScope::enter(int device) noexcept {
  int current = 0;
  if (const cudaError_t status = cudaGetDevice(&current); status != cudaSuccess) return status;
  if (current != device) before_ = current;
  return cudaSetDevice(device);
}

DeviceScope::~DeviceScope() {
  if (before_ >= 0) cudaSetDevice(before_);
}

DeviceLimits limits_of(int device) {
  return {attribute(cudaDevAttrMultiProcessorCount, device), attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
          attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor, device)};
}

void allow_all_shared(const void* kernel, int device) {
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, device)),
        "reserving shared memory");
}

void Workspace::limit_to_free_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "asking for the GPU's free memory");
  // What a pool has kept of this call's memory is not free, but can be had again.
  planned_ = std::max(held_ + static_cast<std::int64_t>(free), most_held_);
  if (resources_.budget > 0) planned_ = std::min(planned_, resources_.budget);
}

std::int64_t Workspace::available() {
  if (planned_ == 0) limit_to_free_memory();
  return std::max<std::int64_t>(planned_ - held_, 0);
}

void* Workspace::allocate(std::size_t bytes) {
  const std::int64_t needed = held_ + static_cast<std::int64_t>(bytes);
  if (resources_.budget > 0 && needed > resources_.budget) {
    throw DeviceMemoryError("the log needs more than the " + bytes_text(resources_.budget) +
                            spelled(" of GPU memory that `--gpu-memory` allows"));
  }
  void* memory = nullptr;
  if (resources_.allocator != nullptr) {
    memory = resources_.allocator->allocate(bytes, stream());
  } else if (const cudaError_t status = cudaMallocAsync(&memory, bytes, stream());
             status != cudaErrorMemoryAllocation) {
    check(status, "allocating GPU memory");
  }
  if (memory == nullptr) {
    cudaGetLastError();
    throw DeviceMemoryError("the log needs at least " + bytes_text(needed) + " of GPU memory, which is not free");
  }
  held_ = needed;
  most_held_ = std::max(most_held_, held_);
  return memory;
}

void Workspace::release(void* memory, std::size_t bytes) noexcept {
  held_ -= static_cast<std::int64_t>(bytes);
  if (resources_.allocator != nullptr) {
    resources_.allocator->deallocate(memory, bytes, stream());
  } else {
    cudaFreeAsync(memory, stream());
  }
}

}  // namespace gpu

std::string gpu_obstacle(int device) {
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) return "no NVIDIA driver is installed";
  try {
    int devices = 0;
    gpu::check(cudaGetDeviceCount(&devices), "starting CUDA");
    if (device < 0 || device >= devices)
      return "there is no GPU " + std::to_string(device) + " among " + std::to_string(devices);
    const gpu::DeviceScope scope(device);
    if (gpu::attribute(cudaDevAttrMemoryPoolsSupported, device) == 0)
      return "the GPU has no stream-ordered memory pools";
    cudaFuncAttributes attributes{};
    gpu::check(cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(gpu::nothing)),
               "loading this build's code on the GPU");
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace itemsim
