#include "base/memory.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>

#include "itemsim/errors.hpp"

namespace itemsim {
namespace {

// The number after `key` at the start of a line or, with no key, at the start of the file.
std::optional<std::int64_t> number_in(const std::filesystem::path& path, std::string_view key = "") {
  std::ifstream file(path);
  std::string word;
  while (!key.empty() && file >> word && word != key) file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  std::int64_t number = 0;
  if (file >> number) return number;
  return std::nullopt;
}

}  // namespace

std::int64_t available_memory() {
  constexpr std::int64_t kUnknown = std::int64_t{1} << 50;
  std::int64_t available = number_in("/proc/meminfo", "MemAvailable:").value_or(kUnknown) * 1024;
  available += number_in("/proc/meminfo", "SwapFree:").value_or(0) * 1024;

  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/")) continue;
    for (std::filesystem::path group = line.substr(4);; group = group.parent_path()) {
      const auto folder = "/sys/fs/cgroup" / group;
      if (const auto limit = number_in(folder / "memory.max")) {
        available = std::min(available, *limit - number_in(folder / "memory.stat", "anon").value_or(0));
      }
      if (group.empty()) break;
    }
  }

  rlimit address_space{};
  if (getrlimit(RLIMIT_AS, &address_space) == 0 && address_space.rlim_cur != RLIM_INFINITY) {
    const std::int64_t used = number_in("/proc/self/status", "VmSize:").value_or(0) * 1024;
    available = std::min(available, static_cast<std::int64_t>(address_space.rlim_cur) - used);
  }
  return std::max<std::int64_t>(available, 0);
}

void require_memory(std::int64_t bytes, std::string_view purpose, std::string_view remedy) {
  constexpr std::int64_t kNotWorthAsking = 32 << 20;
  if (bytes < kNotWorthAsking) return;
  const std::int64_t available = available_memory();
  if (bytes > available) {
    throw MemoryError(fmt::format("{} needs about {} of memory, and {} is available; {}", purpose, bytes_text(bytes),
                                  bytes_text(available), remedy));
  }
}

std::string bytes_text(std::int64_t bytes) {
  const auto size = static_cast<double>(bytes);
  if (size >= 1e9) return fmt::format("{:.1f} GB", size / 1e9);
  return size >= 1e6 ? fmt::format("{:.0f} MB", size / 1e6) : fmt::format("{:.0f} kB", size / 1e3);
}

}  // namespace itemsim
