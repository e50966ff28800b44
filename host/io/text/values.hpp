// Values from text.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "io/text/text.hpp"

namespace itemsim {

// What R, pandas, spreadsheets and databases write for a missing value.
inline constexpr auto kMissingMarks = std::to_array<std::string_view>(
    {"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "None", "\\N"});

inline bool is_missing_mark(std::string_view text) {
  constexpr std::size_t kLongestMark = 4;
  if (text.empty() || text.size() > kLongestMark) return false;
  const bool may_be = text[0] == 'N' || text[0] == 'n' || text[0] == '#' || text[0] == '<' || text[0] == '\\';
  return may_be && std::ranges::find(kMissingMarks, text) != kMissingMarks.end();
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

// Reads one thread's ratings where they may have a decimal comma, and keeps which marks they use.
class alignas(64) CommaRatings {
 public:
  double read(std::string_view text);
  // Adds what another thread's ratings of the same column show.
  void merge(const CommaRatings& other);
  // Throws an InputError about `name` if a point could stand between thousands.
  void check(std::string_view name) const;

 private:
  void remember_point(std::string_view text);

  bool has_comma_ = false;
  std::string point_before_three_;  // the least such rating, such as 1.234
};

// Rounds once, straight to a float, so that a written score reads back exactly.
float read_score(std::string_view text);

}  // namespace itemsim
