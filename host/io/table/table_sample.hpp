// A table's first rows, and the separator that they show.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/bytes/input.hpp"
#include "io/table/table_scan.hpp"
#include "io/text/values.hpp"

namespace itemsim {

// A row that is not blank.
struct SampleRow {
  std::vector<std::string> cells;
  bool quoted = false;  // all of its cells that are not empty
  std::int64_t line = 0;
  std::int64_t end = 0;  // where the next row begins

  // Without the empty cells that a separator at the end of each row makes.
  [[nodiscard]] std::size_t filled_length() const;
};

using SampleRows = std::span<const SampleRow>;

// The first rows as one separator divides them.
struct TableSample {
  Dialect dialect;
  std::int64_t start = 0;  // after the comments
  std::int64_t comment_lines = 0;
  std::vector<SampleRow> comment_readings;  // the ways to divide the last comment, which may be a header
  std::vector<SampleRow> rows;
};

// One for each separator, likeliest first, or for the given one.
std::vector<TableSample> sample_table(const Input& input, std::optional<Separator> separator,
                                      std::optional<Quoting> quoting = {});

// The sample whose rows most agree on a length above 1.
const TableSample& likeliest_sample(const std::vector<TableSample>& samples);
// The same, but an InputError if another is as likely.
const TableSample& only_fitting_sample(const Input& input, const std::vector<TableSample>& samples);

// Throws an InputError with the file and the row's line.
[[noreturn]] void refuse_row(const Input& input, const SampleRow& row, const std::string& fault);

// Whether there are cells in the column, and `holds` is true for each that is not empty or NA.
template <class Holds>
bool column_holds(SampleRows rows, std::size_t column, const Holds& holds) {
  bool any = false;
  for (const SampleRow& row : rows) {
    if (column >= row.cells.size() || row.cells[column].empty() || is_missing_mark(row.cells[column])) continue;
    if (!holds(row.cells[column])) return false;
    any = true;
  }
  return any;
}

}  // namespace itemsim
