// What the system allows the process, in memory and in processor time.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace itemsim {

inline constexpr int kCacheLine = 64;  // bytes
inline constexpr std::size_t kHugePage = std::size_t{2} << 20;

// What this process can still take: the least of what the machine, its control group and its
// address-space limit allow. /proc and /sys are looked for in `root`.
std::int64_t available_memory(const std::filesystem::path& root = "/");

// The cores' worth of time that the process's control group may use, rounded up, if it has a quota.
std::optional<int> quota_cores(const std::filesystem::path& root = "/");

// Throws a MemoryError that gives both figures, then `remedy`, unless `bytes` are available.
void require_memory(std::int64_t bytes, std::string_view purpose, std::string_view remedy);

// Lets a scratch array hold at least `size` elements, with some to spare.
template <class Vector>
auto* grow_to(Vector& scratch, std::size_t size) {
  if (scratch.size() < size) scratch.resize(size + size / 4);
  return scratch.data();
}

// Such as "1.5 GB".
std::string bytes_text(std::int64_t bytes);

}  // namespace itemsim
