#include "io/text/values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace itemsim {

std::optional<double> parse_number(std::string_view text) {
  text = trimmed(text);
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || !std::isfinite(number)) return std::nullopt;
  return number + 0.0;
}

double read_any_rating(std::string_view text, bool decimal_comma) {
  std::optional<double> rating = parse_number(text);
  if (!rating && decimal_comma) {
    std::string with_point(text);
    std::ranges::replace(with_point, ',', '.');
    rating = parse_number(with_point);
  }
  if (rating) return *rating;
  throw BadText(text.data(), fmt::format("the rating {}; to read the log without ratings, name only the other columns "
                                         "with --columns",
                                         text.empty() ? "is empty" : shown(text) + " is not a finite number"));
}

float read_score(std::string_view text) {
  float score = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), score);
  if (error == std::errc() && end == text.end() && std::isfinite(score)) return score;
  // Too small for a float is as good as 0.
  if (const auto number = parse_number(text); number && std::abs(*number) < 1) return static_cast<float>(*number);
  throw BadText(text.data(), fmt::format("the score {} is not a finite number", shown(text)));
}

}  // namespace itemsim
