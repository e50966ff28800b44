#include "io/text/times.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include "io/text/values.hpp"

namespace itemsim {
namespace {

constexpr std::int64_t kDay = 86400;
constexpr auto kMonths =
    std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july", "august",
                                     "september", "october", "november", "december"});
constexpr auto kWeekdays =
    std::to_array<std::string_view>({"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});

// A date as it was written, and the time of day in UTC.
struct Written {
  enum class Form { known, dotted, open } form = Form::known;  // known: month, then day
  int year = 0;
  bool short_year = false;
  int first = 0;
  int second = 0;
  std::int64_t seconds = 0;
  double fraction = 0;
};

class DateParser {
 public:
  explicit DateParser(std::string_view text) : at_(text.begin()), end_(text.end()) {}

  std::optional<Written> parse() {
    if (!date()) return std::nullopt;
    if (at_ != end_) {
      if (!skip('T') && !gap()) return std::nullopt;
      if (is_digit(peek()) && !time_of_day()) return std::nullopt;
      if (at_ != end_ && !zone()) return std::nullopt;
    }
    if (at_ != end_) return std::nullopt;
    return written_;
  }

 private:
  [[nodiscard]] char peek() const { return at_ != end_ ? *at_ : '\0'; }
  bool skip(char byte) { return peek() == byte && (++at_, true); }

  // Spaces, commas, and the narrow no-break space that newer locales put before AM and PM.
  bool gap() {
    const char* start = at_;
    while (skip(' ') || skip(',') || word("\xE2\x80\xAF") || word("\xC2\xA0")) {
    }
    return at_ != start;
  }

  bool word(std::string_view lower) {
    if (end_ - at_ < std::ssize(lower)) return false;
    for (std::size_t at = 0; at < lower.size(); ++at) {
      if (at_[at] != lower[at] && at_[at] != lower[at] - 'a' + 'A') return false;
    }
    at_ += lower.size();
    return true;
  }

  // Returns how many digits there were.
  int number(int most_digits, int& value) {
    int digits = 0;
    for (value = 0; digits < most_digits && is_digit(peek()); ++digits) value = value * 10 + (*at_++ - '0');
    return digits;
  }

  // An English name or its first three letters, counted from 1, or else 0.
  int name(std::span<const std::string_view> names) {
    if (is_digit(peek())) return 0;
    for (std::size_t at = 0; at < names.size(); ++at) {
      if (word(names[at]) || word(names[at].substr(0, 3))) return static_cast<int>(at) + 1;
    }
    return 0;
  }

  bool year(bool may_be_short) {
    const int digits = number(4, written_.year);
    written_.short_year = digits == 2;
    if (written_.short_year) written_.year += written_.year < 69 ? 2000 : 1900;
    return digits == 4 || (written_.short_year && may_be_short);
  }

  bool date() {
    if (name(kWeekdays) != 0) gap();
    if (written_.first = name(kMonths); written_.first != 0) {
      return gap() && number(2, written_.second) > 0 && gap() && year(false);
    }
    int lead = 0;
    const int digits = number(4, lead);
    const char mark = peek();
    if (digits == 4) {
      written_.year = lead;
      if (is_digit(mark)) return number(2, written_.first) == 2 && number(2, written_.second) == 2;
      return (skip('-') || skip('/') || skip('.')) && number(2, written_.first) > 0 && skip(mark) &&
             number(2, written_.second) > 0;
    }
    if (digits == 0 || digits > 2 || !(skip('/') || skip('.') || skip('-') || skip(' '))) return false;
    if (written_.first = name(kMonths); written_.first != 0) {
      written_.second = lead;
      return skip(mark) && year(true);
    }
    written_.form = mark == '.' ? Written::Form::dotted : Written::Form::open;
    written_.first = lead;
    return number(2, written_.second) > 0 && skip(mark) && year(true);
  }

  bool time_of_day() {
    int hour = 0;
    int minute = 0;
    int second = 0;
    number(2, hour);
    if (skip(':') || is_digit(peek())) {
      if (number(2, minute) != 2) return false;
      if (skip(':') || is_digit(peek())) {
        if (number(2, second) != 2) return false;
        if (skip('.') || skip(',')) fraction();
      }
    }
    if (at_ != end_ && peek() != 'Z') {
      gap();
      const bool afternoon = word("pm") || word("p.m.");
      if (afternoon || word("am") || word("a.m.")) {
        if (hour > 12) return false;
        hour = hour % 12 + (afternoon ? 12 : 0);
        gap();
      }
    }
    written_.seconds = hour * 3600 + minute * 60 + second;
    return minute < 60 && second <= 60 && written_.seconds <= kDay;
  }

  void fraction() {
    int value = 0;
    double scale = 1;
    for (int digits = number(9, value); digits > 0; --digits) scale *= 10;
    written_.fraction = value / scale;
    while (is_digit(peek())) ++at_;
  }

  bool zone() {
    if (skip('Z') || skip('z') || ((word("utc") || word("gmt")) && at_ == end_)) return true;
    const bool east = skip('+');
    int hours = 0;
    int minutes = 0;
    if (!(east || skip('-')) || number(2, hours) == 0) return false;
    if ((skip(':') || is_digit(peek())) && number(2, minutes) != 2) return false;
    written_.seconds -= (east ? 60 : -60) * (hours * 60 + minutes);
    return hours < 24 && minutes < 60;
  }

  const char* at_;
  const char* end_;
  Written written_;
};

std::optional<std::int64_t> days_since_1970(int year, int month, int day) {
  const std::chrono::year_month_day date{std::chrono::year(year), std::chrono::month(month), std::chrono::day(day)};
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count();
}

}  // namespace

double unix_seconds(double number) {
  // 1e11 seconds would be the year 5138, and 1e11 milliseconds are 1973.
  const double size = std::abs(number);
  return size < 1e11 ? number : number / (size < 1e14 ? 1e3 : size < 1e17 ? 1e6 : 1e9);
}

bool looks_like_time(std::string_view text) {
  const std::optional<double> number = parse_number(text);
  return number ? *number >= 1e7 : DateParser(text).parse().has_value();
}

RawTime TimeReader::read(std::string_view text) {
  constexpr std::size_t kExactDigits = 15;
  text = trimmed(text);
  std::int64_t whole = 0;
  std::size_t digits = 0;
  for (; digits < std::min(text.size(), kExactDigits) && is_digit(text[digits]); ++digits) {
    whole = whole * 10 + (text[digits] - '0');
  }
  if (text.empty()) return {};
  if (digits == text.size()) return {unix_seconds(static_cast<double>(whole))};
  if (digits == 0 || (text[digits] != '-' && text[digits] != '/')) {
    if (const auto number = parse_number(text)) return {unix_seconds(*number)};
  }
  return read_date(text);
}

RawTime TimeReader::read_date(std::string_view text) {
  const auto refuse = [&](std::string_view fault) {
    return BadText(text.data(), fmt::format("the time {} {}", shown(text), fault));
  };
  const std::optional<Written> date = DateParser(text).parse();
  if (!date) {
    throw refuse("is neither Unix time nor a date such as 2020-03-24 13:05:00; --columns names the column of times");
  }
  const auto at = [&](std::int64_t days) { return static_cast<double>(days * kDay + date->seconds) + date->fraction; };
  const bool known = date->form == Written::Form::known;
  if (!known && !order_ && date->short_year && date->form == Written::Form::open) {
    throw refuse("has a year of two digits; if that comes last, give --date-order dmy or mdy");
  }
  const bool open = date->form == Written::Form::open && !order_;
  const bool month_first = known || order_ == DateOrder::mdy;
  const auto as_mdy = open || month_first ? days_since_1970(date->year, date->first, date->second) : std::nullopt;
  const auto as_dmy = open || !month_first ? days_since_1970(date->year, date->second, date->first) : std::nullopt;
  if (!as_mdy && !as_dmy) throw refuse(known || open ? "has no such day" : "has no such day; check --date-order");
  if (as_mdy && as_dmy) {
    if (*as_mdy != *as_dmy) remember(unclear_, text);
    return {at(*as_dmy), static_cast<std::int16_t>(*as_mdy - *as_dmy)};
  }
  if (open) remember(as_mdy ? month_first_ : day_first_, text);
  return {at(as_mdy ? *as_mdy : *as_dmy)};
}

void TimeReader::remember(Example& example, std::string_view text) const {
  if (block_ < example.block) example = {block_, std::string(text)};
}

bool TimeReader::month_comes_first(std::span<const TimeReader> readers, std::string_view name) {
  const auto first = [&](Example TimeReader::*kind) -> const std::string& {
    return ((*std::ranges::min_element(readers, {}, [&](const TimeReader& reader) { return (reader.*kind).block; })).*
            kind)
        .text;
  };
  const std::string& day_first = first(&TimeReader::day_first_);
  const std::string& month_first = first(&TimeReader::month_first_);
  const std::string& unclear = first(&TimeReader::unclear_);
  if (!day_first.empty() && !month_first.empty()) {
    throw InputError(
        fmt::format("{}: the time {} has the day first, and {} the month; --date-order dmy or mdy finds "
                    "the first line that is wrong",
                    name, shown(day_first), shown(month_first)));
  }
  if (day_first.empty() && month_first.empty() && !unclear.empty()) {
    throw InputError(
        fmt::format("{}: no row shows whether the day or the month comes first in times such as {}; give "
                    "--date-order dmy or mdy",
                    name, shown(unclear)));
  }
  return !month_first.empty();
}

}  // namespace itemsim
