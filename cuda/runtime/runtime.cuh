// The one wrapper of the CUDA runtime: errors, the current device, memory and launches.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <utility>

#include "itemsim/gpu.hpp"
#include "runtime/launch_plan.hpp"

// Marks a path that few inputs take. The tests' emulation counts these, to show that a test took it.
#ifndef ITEMSIM_RARE_PATH
#define ITEMSIM_RARE_PATH(name) static_cast<void>(0)
#endif

namespace itemsim::gpu {

// Throws DeviceMemoryError or DeviceError.
void check(cudaError_t status, const char* what);

// Makes a device current for its scope.
class DeviceScope {
 public:
  explicit DeviceScope(int device);
  DeviceScope(int device, std::nothrow_t /*tag*/) noexcept;
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  cudaError_t enter(int device) noexcept;

  int before_ = -1;  // -1 if the device was current already
};

DeviceLimits limits_of(int device);

// One call's stream and its account of device memory.
class Workspace {
 public:
  Workspace(int device, const Resources& resources)
      : device_(device), resources_(resources), planned_(resources.budget) {}

  [[nodiscard]] int device() const { return device_; }
  [[nodiscard]] cudaStream_t stream() const { return resources_.stream; }
  // Bytes that can still be taken, by the budget or else by the free memory when first asked.
  std::int64_t available();
  // Plans for no more than is free now, whatever the budget.
  void limit_to_free_memory();

  void* allocate(std::size_t bytes);
  void release(void* memory, std::size_t bytes) noexcept;

 private:
  int device_;
  Resources resources_;
  std::int64_t planned_;
  std::int64_t held_ = 0;
  std::int64_t most_held_ = 0;
};

// An unset array in device memory. The workspace must outlive it.
template <class T>
class DeviceVector {
 public:
  DeviceVector() = default;
  DeviceVector(Workspace& workspace, std::size_t size)
      : memory_(size == 0 ? nullptr : static_cast<T*>(workspace.allocate(size * sizeof(T))), {&workspace, size}) {}

  [[nodiscard]] T* data() const { return memory_.get(); }
  [[nodiscard]] bool empty() const { return memory_ == nullptr; }
  [[nodiscard]] std::size_t size() const { return empty() ? 0 : memory_.get_deleter().size; }

 private:
  struct Release {
    Workspace* workspace;
    std::size_t size;
    void operator()(T* memory) const { workspace->release(memory, size * sizeof(T)); }
  };
  std::unique_ptr<T, Release> memory_;
};

struct Grid {
  std::int64_t blocks;
  int threads;
  int shared_bytes = 0;
};

// Lets a kernel have all the shared memory that the device allows. Always the same value, because
// other threads may be launching the kernel.
void allow_all_shared(const void* kernel, int device);

template <class... Parameters, class... Arguments>
void launch(const Workspace& workspace, void (*kernel)(Parameters...), Grid grid, Arguments... arguments) {
  if (grid.blocks == 0) return;
  if (grid.shared_bytes > 48 * 1024) allow_all_shared(reinterpret_cast<const void*>(kernel), workspace.device());
  cudaLaunchConfig_t config{};
  config.gridDim.x = static_cast<unsigned>(grid.blocks);
  config.blockDim.x = grid.threads;
  config.gridDim.y = config.gridDim.z = config.blockDim.y = config.blockDim.z = 1;
  config.dynamicSmemBytes = grid.shared_bytes;
  config.stream = workspace.stream();
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
}

}  // namespace itemsim::gpu
