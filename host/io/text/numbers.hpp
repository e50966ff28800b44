#pragma once

namespace itemsim {

// The most bytes that writing a number or a score touches.
inline constexpr int kLongestNumber = 32;

// Writes the shortest text that reads back exactly, and returns its end.
char* write_number(char* out, double number);

}  // namespace itemsim
