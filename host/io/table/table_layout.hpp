// Works out how a table is laid out from its first rows.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/bytes/input.hpp"
#include "io/rows/column_choice.hpp"
#include "io/table/table_scan.hpp"

namespace itemsim {

struct TableLayout {
  Dialect dialect;
  bool header = false;
  std::int64_t title_lines = 0;
  std::int64_t start = 0;          // of the rows, below any header
  std::vector<std::string> names;  // one for each of the file's own columns; empty where there is none
  ColumnRoles roles;
  bool quotes_all_text = false;  // so an unquoted NA is no id
  std::vector<std::string> warnings;
};

// What to give for a table whose rows differ in length.
std::string ragged_advice(Dialect dialect);

// Throws an InputError that names the option to give, if the layout is ambiguous.
TableLayout find_layout(const Input& input, const ReadOptions& options, const ColumnChoice& choice, bool need_time);

}  // namespace itemsim
