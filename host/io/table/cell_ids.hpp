#pragma once

#include "io/rows/id_checks.hpp"
#include "io/table/escape.hpp"
#include "io/table/table_scan.hpp"
#include "io/text/values.hpp"

namespace itemsim {

// What unquoted marks such as NA are in a table.
enum class Marks { ids, missing, undecided };

inline RawId id_in_cell(Cell cell, Marks marks) {
  RawId id{small_number(cell.text), cell.text};
  if (id.number >= 0 || id.text.empty()) return id;
  if (is_missing_mark(id.text) && !cell.quoted && marks != Marks::ids) {
    // \N, #N/A and <NA> are no words.
    const bool word = id.text.front() == 'N' || id.text.front() == 'n';
    return {-1, marks == Marks::undecided && word ? undecided_mark(id.text) : ""};
  }
  id.text = unguarded(id.text);
  if (id.text.size() > kLongestId) refuse_long_id(id.text);
  return id;
}

}  // namespace itemsim
