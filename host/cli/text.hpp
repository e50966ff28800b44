// Text for people to read on a terminal.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "itemsim/lists.hpp"

namespace itemsim::cli {

// Shows control characters, and bytes that are not UTF-8, as \xNN.
std::string printable(std::string_view text);

// One word for a POSIX shell. A word with unprintable bytes takes the $'...' form.
std::string shell_word(std::string_view word);

// Such as "1,234,567".
std::string count_text(std::int64_t count);

// Such as "9,724 lists with 970,112 entries".
std::string size_text(const NamedLists& lists);

// Such as "12 ms", "1.25 s" or "3.5 h".
std::string duration_text(double seconds);

// Four significant digits, without an exponent for large scores.
std::string score_text(float score);

// An id and its title, if it has one.
std::string titled_text(std::string_view id, std::string_view title);

using Table = std::vector<std::vector<std::string>>;

// Rows in aligned columns. `alignment` has an 'l' or an 'r' for each column. Cells are made printable.
std::string table_text(const Table& rows, std::string_view alignment);

}  // namespace itemsim::cli
