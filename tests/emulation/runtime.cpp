#include <cuda_runtime.h>

#include <map>
#include <mutex>
#include <new>

#include "races.hpp"

namespace {

constexpr std::align_val_t kAlignment{256};
constexpr int kDevices = 2;

std::mutex mutex;
std::map<const char*, std::size_t, std::greater<>> allocations;
std::map<const void*, std::size_t> allowed_shared;
std::size_t in_use = 0;
thread_local std::set<const char*> paths;
thread_local int current_device = 0;

bool on_device(const void* pointer, std::size_t bytes) {
  const std::lock_guard lock(mutex);
  const auto* address = static_cast<const char*>(pointer);
  const auto found = allocations.lower_bound(address);
  return found != allocations.end() && address + bytes <= found->first + found->second;
}

}  // namespace

namespace emulation {

Device& device() {
  static Device device;
  return device;
}

std::size_t bytes_in_use() { return in_use; }

void note_path(const char* name) { paths.insert(name); }

std::set<std::string> take_paths() {
  const std::set<const char*> taken = std::exchange(paths, {});
  return {taken.begin(), taken.end()};
}

cudaError_t launch(const cudaLaunchConfig_t& config, const void* kernel, const std::function<void()>& body) {
  const std::lock_guard lock(mutex);
  const unsigned threads = config.blockDim.x;
  if (config.gridDim.x == 0 || threads == 0 || threads > 1024 || threads % 32 != 0 ||
      config.dynamicSmemBytes > std::max<std::size_t>(48 * 1024, allowed_shared[kernel]) ||
      config.dynamicSmemBytes > static_cast<std::size_t>(device().shared_per_block)) {
    return cudaErrorInvalidValue;
  }
  simt::run_grid(config.gridDim.x, threads, config.dynamicSmemBytes, body);
  return cudaSuccess;
}

}  // namespace emulation

const char* cudaGetErrorString(cudaError_t status) {
  return status == cudaErrorMemoryAllocation ? "out of memory" : "invalid argument";
}
cudaError_t cudaDriverGetVersion(int* version) { return *version = 13000, cudaSuccess; }
cudaError_t cudaGetDeviceCount(int* count) { return *count = kDevices, cudaSuccess; }
cudaError_t cudaGetDevice(int* device) { return *device = current_device, cudaSuccess; }

cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= kDevices) return cudaErrorInvalidValue;
  current_device = device;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int /*device*/) {
  *value = which == cudaDevAttrMaxSharedMemoryPerBlockOptin       ? emulation::device().shared_per_block
           : which == cudaDevAttrMaxSharedMemoryPerMultiprocessor ? emulation::device().shared_per_multiprocessor
                                                                  : 1;
  return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void* kernel, int /*which*/, int value) {
  if (value > emulation::device().shared_per_block) return cudaErrorInvalidValue;
  const std::lock_guard lock(mutex);
  allowed_shared[kernel] = value;
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  const std::lock_guard lock(mutex);
  *total = emulation::device().memory;
  *free = *total - in_use;
  return cudaSuccess;
}

cudaError_t cudaMallocAsync(void** memory, std::size_t bytes, cudaStream_t /*stream*/) {
  const std::lock_guard lock(mutex);
  if (in_use + bytes > emulation::device().memory) return cudaErrorMemoryAllocation;
  *memory = std::memset(::operator new(bytes, kAlignment), 0xcd, bytes);
  allocations[static_cast<const char*>(*memory)] = bytes;
  races::watch(*memory, bytes);
  in_use += bytes;
  return cudaSuccess;
}

cudaError_t cudaFreeAsync(void* memory, cudaStream_t /*stream*/) {
  const std::lock_guard lock(mutex);
  const auto allocation = allocations.extract(static_cast<const char*>(memory));
  if (allocation.empty()) return cudaErrorInvalidValue;
  races::forget(memory);
  in_use -= allocation.mapped();
  ::operator delete(memory, kAlignment);
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  *attributes = {on_device(pointer, 1) ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered, 0};
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t /*stream*/) {
  const bool upward = kind == cudaMemcpyHostToDevice;
  if (on_device(to, bytes) != upward || on_device(from, bytes) == upward) return cudaErrorInvalidValue;
  std::memcpy(to, from, bytes);
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* to, int byte, std::size_t bytes, cudaStream_t /*stream*/) {
  if (!on_device(to, bytes)) return cudaErrorInvalidValue;
  std::memset(to, byte, bytes);
  return cudaSuccess;
}
