// Times from text.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "itemsim/io.hpp"
#include "log/row_collector.hpp"

namespace itemsim {

// Whether the number is from 1980 to 2100 as Unix time in seconds, milliseconds, microseconds or nanoseconds.
bool is_unix_time(double number);

// Whether the text is a date, or a number as large as Unix times are.
bool looks_like_time(std::string_view text);

// Reads one thread's times, and keeps what they show about the column: its unit, and the order of day and month.
class alignas(64) TimeReader {
 public:
  explicit TimeReader(std::optional<DateOrder> order) : order_(order) { largest_.fill(kNone); }

  // Of the dates that show something, those with the lowest `order` are quoted in messages.
  void begin_block(std::int64_t order) { block_ = order; }
  // Empty text is a missing time. Throws BadText.
  RawTime read(std::string_view text);
  // NaN is a missing time.
  RawTime read(double number) {
    if (number < known_from_ || number > known_to_) take_note(number);
    return {number};
  }

  // Adds what another thread's times of the same column show.
  void merge(const TimeReader& other);
  [[nodiscard]] bool has_dates() const { return has_dates_; }
  [[nodiscard]] bool has_numbers() const { return std::ranges::max(largest_) != kNone; }
  // Decides for the whole column, and reports its unit. Throws an InputError about `name` if the times
  // contradict each other or leave the day open.
  TimeScale settle(std::optional<TimeUnit> given, std::string_view name, ReadReport& report) const;

 private:
  // Numbers fall into spans by their size. The odd spans hold the Unix times of one unit each.
  static constexpr std::size_t kSpans = 9;
  static constexpr double kNone = -HUGE_VAL;

  struct Example {
    std::int64_t block = INT64_MAX;
    std::string text;
  };

  void take_note(double number);
  RawTime read_date(std::string_view text);
  void remember(Example& example, std::string_view text) const;
  [[nodiscard]] bool month_comes_first(std::string_view name) const;
  [[nodiscard]] std::optional<TimeUnit> plain_unit(std::string_view name) const;

  std::optional<DateOrder> order_;
  std::int64_t block_ = 0;
  Example unclear_;
  Example day_first_;
  Example month_first_;
  bool has_dates_ = false;
  std::array<double, kSpans> largest_{};
  double least_positive_ = HUGE_VAL;
  // Numbers in this range show nothing new.
  double known_from_ = HUGE_VAL;
  double known_to_ = kNone;
};

}  // namespace itemsim
