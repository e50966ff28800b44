#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace itemsim {

// What this process can still take: the least of what the machine, its control group and its
// address-space limit allow. /proc and /sys are looked for in `root`.
std::int64_t available_memory(const std::filesystem::path& root = "/");

// Throws a MemoryError that gives both figures, then `remedy`, unless `bytes` are available.
void require_memory(std::int64_t bytes, std::string_view purpose, std::string_view remedy);

// Such as "1.5 GB".
std::string bytes_text(std::int64_t bytes);

}  // namespace itemsim
