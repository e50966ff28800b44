#include "io/text/numbers.hpp"

#include <charconv>
#include <cmath>
#include <cstdint>

namespace itemsim {

char* write_number(char* out, double number) {
  // 1500000000 is a better time than 1.5e+09.
  if (std::abs(number) < 1e15 && number == static_cast<double>(static_cast<std::int64_t>(number))) {
    return std::to_chars(out, out + kLongestNumber, static_cast<std::int64_t>(number)).ptr;
  }
  return std::to_chars(out, out + kLongestNumber, number).ptr;
}

}  // namespace itemsim
