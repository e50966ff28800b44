// Works out how a table is laid out from its first rows.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/bytes/input.hpp"
#include "io/rows/column_names.hpp"
#include "io/table/table_scan.hpp"

namespace itemsim {

struct TableLayout {
  Dialect dialect;
  bool header = false;
  std::int64_t title_lines = 0;
  std::int64_t start = 0;          // of the header, or else the rows
  std::vector<std::string> names;  // one a column; empty where there is none
  ColumnRoles roles;
  bool commas_seen = false;  // in ratings, where a point could then stand between thousands
  // For users and items: whether an unquoted word such as NA stands for no id.
  std::array<bool, 2> marks_missing{};
};

// A row that is not blank.
struct SampleRow {
  std::vector<std::string> cells;
  bool quoted = false;  // all of its cells that are not empty
  std::int64_t line = 0;
  std::int64_t begin = 0;
};

// A table's first rows as one separator divides them.
struct TableSample {
  Dialect dialect;
  std::vector<SampleRow> rows;
};

// One for each separator, likeliest first, or for the given one.
std::vector<TableSample> sample_table(const Input& input, std::optional<Separator> separator);

// The layout, without roles, under the first row that `is_header` accepts, if there is one.
std::optional<TableLayout> find_header(const std::vector<TableSample>& samples,
                                       const std::function<bool(const std::vector<std::string>&)>& is_header);

// The sample whose rows most agree on a length above 1.
const TableSample& likeliest_sample(const std::vector<TableSample>& samples);

// Throws an InputError that names the option to give, if the layout is ambiguous.
TableLayout find_layout(const Input& input, const ReadOptions& options, bool need_time);

}  // namespace itemsim
