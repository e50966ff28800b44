// Ratings and scores from text.
#pragma once

#include <optional>
#include <string_view>

#include "io/text.hpp"

namespace itemsim {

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
