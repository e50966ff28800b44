#pragma once

#include <string_view>

namespace itemsim {

// Whether a spreadsheet would run the text, after any apostrophes that it starts with.
bool is_formula(std::string_view text);

// Takes off the apostrophe that append_cell put before a formula.
inline std::string_view unguarded(std::string_view cell) {
  return cell.starts_with('\'') && is_formula(cell) ? cell.substr(1) : cell;
}

// The most bytes that write_score and write_number write.
inline constexpr int kLongestNumber = 32;

// Each writes the shortest text that reads back exactly, and returns its end.
char* write_score(char* out, float score);
char* write_number(char* out, double number);

}  // namespace itemsim
