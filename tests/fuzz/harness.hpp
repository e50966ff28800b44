// Each reads `text` with options and a block size that `choice` picks. It aborts unless the reader
// gives the same result in small blocks as in one, and what it read survives writing and reading.
#pragma once

#include <cstdint>
#include <string_view>

namespace itemsim::fuzz {

// Also the readers of labels and of lists of ids, which are tables.
void table(std::uint8_t choice, std::string_view text);
void json(std::uint8_t choice, std::string_view text);
void jsonl(std::uint8_t choice, std::string_view text);
void lists(std::uint8_t choice, std::string_view text);
void neighbors(std::uint8_t choice, std::string_view text);

}  // namespace itemsim::fuzz
