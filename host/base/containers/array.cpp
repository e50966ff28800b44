#include "itemsim/array.hpp"

#include <sys/mman.h>

#include <cstdint>

#include "base/memory.hpp"

namespace itemsim::detail {
namespace {

constexpr std::align_val_t kAlignment{kCacheLine};

// AddressSanitizer guards only what comes from the heap.
#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t kSmallestMapping = SIZE_MAX;
#else
constexpr std::size_t kSmallestMapping = kHugePage / 2;
#endif

std::size_t whole_pages(std::size_t bytes) { return (bytes + kHugePage - 1) / kHugePage * kHugePage; }

}  // namespace

void* allocate_bytes(std::size_t bytes) {
  if (bytes < kSmallestMapping) return ::operator new(bytes, kAlignment);
  // A mapping of its own goes back to the system on release, which keeps the peak low.
  const std::size_t size = whole_pages(bytes);
  void* mapped = mmap(nullptr, size + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const auto address = reinterpret_cast<std::uintptr_t>(mapped);
  const std::size_t lead = whole_pages(address) - address;
  char* aligned = static_cast<char*>(mapped) + lead;
  if (lead != 0) munmap(mapped, lead);
  munmap(aligned + size, kHugePage - lead);
  madvise(aligned, size, MADV_HUGEPAGE);
  return aligned;
}

void release_bytes(void* memory, std::size_t bytes) noexcept {
  if (bytes < kSmallestMapping) {
    ::operator delete(memory, kAlignment);
  } else {
    munmap(memory, whole_pages(bytes));
  }
}

}  // namespace itemsim::detail
