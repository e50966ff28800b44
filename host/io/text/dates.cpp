#include "io/text/dates.hpp"

#include <array>
#include <span>

#include "io/text/text.hpp"

namespace itemsim {
namespace {

constexpr std::int64_t kDay = 86400;
constexpr auto kMonths =
    std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july", "august",
                                     "september", "october", "november", "december"});
constexpr auto kWeekdays =
    std::to_array<std::string_view>({"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});

class DateParser {
 public:
  explicit DateParser(std::string_view text) : at_(text.begin()), end_(text.end()) {}

  std::optional<WrittenDate> parse() {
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
    written_.form = mark == '.' ? WrittenDate::Form::dotted : WrittenDate::Form::open;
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
  WrittenDate written_;
};

}  // namespace

std::optional<WrittenDate> parse_date(std::string_view text) { return DateParser(text).parse(); }

}  // namespace itemsim
