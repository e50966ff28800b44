// Dates from text.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace itemsim {

// A date as it was written, and the time of day in UTC.
struct WrittenDate {
  enum class Form { known, dotted, open } form = Form::known;  // known: month, then day
  int year = 0;
  bool short_year = false;
  int first = 0;
  int second = 0;
  std::int64_t seconds = 0;
  double fraction = 0;
};

// Checks the form, but not that the day exists.
std::optional<WrittenDate> parse_date(std::string_view text);

}  // namespace itemsim
