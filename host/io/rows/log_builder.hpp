#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "io/rows/event_weights.hpp"
#include "io/text/times.hpp"
#include "io/text/values.hpp"
#include "itemsim/io.hpp"
#include "log/row_collector.hpp"

namespace itemsim {

// Where one thread's rows go.
struct RowSink {
  RowWriter& rows;
  TimeReader* times;  // null if times are not read
  CommaRatings& comma_ratings;
  const EventWeights* event_weights;  // null unless they give the ratings

  // Whether a row with this rating is left out, which it counts.
  [[nodiscard]] bool drops(double rating) const {
    if (event_weights == nullptr || rating != 0) return false;
    rows.drop_weightless();
    return true;
  }
};

// Collects the rows of one log, from any number of files or chunks, and decides what only all of a
// column can show.
class LogBuilder {
 public:
  // `name` is for messages.
  LogBuilder(std::string name, KeptColumns kept, const ReadOptions& options, int threads);

  [[nodiscard]] KeptColumns kept() const { return collector_.kept(); }
  // Throws an InputError about `source` if events are to be weighed, and its report has no column for them.
  void require_events(const ReadReport& report, std::string_view source) const;
  // Lets `add` add a block of rows, which come after those of any lower `order`.
  void add_block(std::int64_t order, int worker, const std::function<void(RowSink)>& add);

  // Throws a MemoryError unless that many rows fit.
  void require_room(std::int64_t rows) const;
  // Counts text that has been read, and throws a MemoryError once its rows could not be finished.
  // `expected_bytes` is the least that all the text has.
  void watch_memory(std::int64_t bytes, std::int64_t expected_bytes);

  // Completes the report, whose columns must be filled in.
  Rows finish(ReadReport& report);

 private:
  std::string name_;
  std::optional<TimeUnit> time_unit_;
  EventWeights event_weights_;
  RowCollector collector_;
  std::vector<TimeReader> times_;
  std::vector<CommaRatings> comma_ratings_;
  std::atomic<std::int64_t> rows_ = 0;
  std::atomic<std::int64_t> bytes_ = 0;
};

}  // namespace itemsim
