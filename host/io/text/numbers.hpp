#pragma once

namespace itemsim {

// The most bytes that write_score and write_number write.
inline constexpr int kLongestNumber = 32;

// Each writes the shortest text that reads back exactly, and returns its end.
char* write_score(char* out, float score);
char* write_number(char* out, double number);

}  // namespace itemsim
