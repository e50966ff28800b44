#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "io/table/table_scan.hpp"

namespace itemsim {

struct Scan {
  std::size_t bytes = 0;  // of whole rows
  std::size_t cells = 0;  // in those rows
  bool escapes = false;
  bool spans_lines = false;
};

// Finds the cells of padded text 64 bytes at a time, or nothing if it is not strict RFC 4180. Unless `ends` is null, it
// gets where each cell ends, and must have room for 64 more than the text has bytes.
std::optional<Scan> scan_regular(std::string_view text, Dialect dialect, std::uint32_t* ends);

}  // namespace itemsim
