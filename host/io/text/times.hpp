// Times from text.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "itemsim/io.hpp"
#include "log/row_collector.hpp"

namespace itemsim {

// Takes a number too large for Unix seconds as milliseconds, microseconds or nanoseconds.
double unix_seconds(double number);

// Whether the text is a date, or a number as large as Unix times are.
bool looks_like_time(std::string_view text);

// Reads one thread's times, and keeps what they show about the order of day and month.
class alignas(64) TimeReader {
 public:
  explicit TimeReader(std::optional<DateOrder> order) : order_(order) {}

  // Of the dates that show something, those with the lowest `order` are quoted in messages.
  void begin_block(std::int64_t order) { block_ = order; }
  // Empty text is a missing time. Throws BadText.
  RawTime read(std::string_view text);

  // Whether dates such as 03/04/2020 have the month first. Throws an InputError about `name` unless
  // the readers' dates settle that.
  static bool month_comes_first(std::span<const TimeReader> readers, std::string_view name);

 private:
  struct Example {
    std::int64_t block = INT64_MAX;
    std::string text;
  };

  RawTime read_date(std::string_view text);
  void remember(Example& example, std::string_view text) const;

  std::optional<DateOrder> order_;
  std::int64_t block_ = 0;
  Example unclear_;
  Example day_first_;
  Example month_first_;
};

}  // namespace itemsim
