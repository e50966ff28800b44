// What the readers of the formats share.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <vector>

#include "base/stage.hpp"
#include "io/bytes/blocks.hpp"
#include "io/text/times.hpp"
#include "itemsim/io.hpp"
#include "log/row_collector.hpp"

namespace itemsim {

// Where one thread's rows go.
struct RowSink {
  RowWriter& rows;
  TimeReader* times;  // null if times are not read
};

// Collects the rows of one log, from any number of files or chunks.
class LogBuilder {
 public:
  LogBuilder(KeptColumns kept, std::optional<DateOrder> date_order, int threads);

  [[nodiscard]] KeptColumns kept() const { return collector_.kept(); }
  // Lets `add` add a block of rows, which come after those of any lower `order`. Returns how many.
  std::int64_t add_block(std::int64_t order, int worker, const std::function<void(RowSink)>& add);
  // Throws a MemoryError unless that many more rows fit.
  void require_room(std::int64_t rows, std::string_view name) const;
  // Completes the report's counts.
  Rows finish(std::string_view name, ReadReport& report);

 private:
  RowCollector collector_;
  std::vector<TimeReader> times_;
};

// One file of a log, or of neighbours, whose rows are (item, neighbour, score).
struct RowSource {
  Input& input;
  const ReadOptions& options;
  LogBuilder& builder;
  Stage& stage;
  BlockPlan plan;
  int first_worker = 0;
  std::int64_t part = 0;
  bool scores = false;
  ReadReport report;

  // Has `parse` turn each block into rows.
  void read(const BlockFormat& format, const std::function<void(const Block&, RowSink)>& parse);
};

// Calls read(source) for each file and returns the rows. Many files are read side by side.
Rows read_files(const std::vector<std::filesystem::path>& paths, const std::string& name, const ReadOptions& options,
                KeptColumns kept, const BlockPlan& plan, Stage& stage, ReadReport& report,
                const std::function<void(RowSource&, const std::filesystem::path&)>& read);

// Swaps roles and hands out the report as `options` ask. A log with no rows is an InputError.
Rows deliver(Rows rows, const ReadReport& report, std::string_view name, const ReadOptions& options,
             const Execution& execution);

// Throws an InputError if an id is not UTF-8, as JSON's escapes and arrays in memory allow.
void check_id_text(const Rows& rows, std::string_view name, int threads);

struct TableLayout;

void read_table(RowSource& source, const TableLayout& layout);
void read_json(RowSource& source);
void read_json_lines(RowSource& source);
void read_lists(RowSource& source);

// Whether the first line is an object with a user and an item, as in Amazon's and Spark's .json files.
bool holds_json_lines(const Input& input, const ReadOptions& options);

// As read_rows and read_neighbors, with the size of a block open to tests.
Rows read_rows_in_blocks(const std::filesystem::path& path, const ReadOptions& options, bool need_times,
                         const BlockPlan& plan, const Execution& execution);
NamedLists read_neighbors_in_blocks(const std::vector<std::filesystem::path>& paths, const BlockPlan& plan,
                                    const Execution& execution);

}  // namespace itemsim
