// Values from text.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "io/text/text.hpp"

namespace itemsim {

// What R, pandas, spreadsheets and databases write for a missing value.
inline constexpr auto kMissingMarks = std::to_array<std::string_view>(
    {"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "None", "\\N"});

inline bool is_missing_mark(std::string_view text) {
  return text.size() <= 4 && std::ranges::find(kMissingMarks, text) != kMissingMarks.end();
}

// A finite number and nothing else, or nothing.
std::optional<double> parse_number(std::string_view text);

// Throws BadText unless it is a finite number.
double read_any_rating(std::string_view text, bool decimal_comma);

inline double read_rating(std::string_view text, bool decimal_comma = false) {
  if (text.size() == 1 && is_digit(text[0])) return text[0] - '0';
  if (text.size() == 3 && text[1] == '.' && is_digit(text[0]) && is_digit(text[2])) {
    return ((text[0] - '0') * 10 + (text[2] - '0')) / 10.0;
  }
  return read_any_rating(text, decimal_comma);
}

// Rounds once, straight to a float, so that a written score reads back exactly.
float read_score(std::string_view text);

}  // namespace itemsim
