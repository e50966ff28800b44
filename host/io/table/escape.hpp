#pragma once

#include <string_view>

namespace itemsim {

// Whether a spreadsheet would run the text, after any apostrophes and blanks that it starts with.
bool is_formula(std::string_view text);

// Takes off the apostrophe that append_cell put before a formula.
inline std::string_view unguarded(std::string_view cell) {
  return cell.starts_with('\'') && is_formula(cell) ? cell.substr(1) : cell;
}

}  // namespace itemsim
