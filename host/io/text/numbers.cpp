#include "io/text/numbers.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "itemsim/output.hpp"

namespace itemsim {
namespace {

constexpr int kMostDecimals = 10;

constexpr auto kPowersOfFive = [] {
  std::array<std::uint64_t, kMostDecimals + 1> powers{1};
  for (int at = 1; at <= kMostDecimals; ++at) powers[at] = 5 * powers[at - 1];
  return powers;
}();

std::uint64_t power_of_ten(int exponent) { return kPowersOfFive[exponent] << exponent; }

// The eight digits of a number, one a byte, the first in the lowest.
std::uint64_t spread_digits(std::uint64_t number) {
  const std::uint64_t fours = number / 10000 | number % 10000 << 32;
  const std::uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007f;
  const std::uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
  const std::uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;
  return tens | (twos - 10 * tens) << 8;
}

void put_digits(char* out, std::uint64_t digits) {
  digits |= 0x3030303030303030;
  std::memcpy(out, &digits, sizeof digits);
}

// How many of the digits are left without the zeros at the end.
int length_of(std::uint64_t digits) { return static_cast<int>(std::bit_width(digits) + 7) / 8; }

}  // namespace

// Gives to_chars's text in half its time, which bounds the writing of lists. For scores of
// usual size, the Schubfach method needs only exact 64-bit integers.
char* write_score(char* out, float score) {
  constexpr std::uint32_t kLeadingBit = 1 << 23;
  const auto bits = std::bit_cast<std::uint32_t>(score);
  const std::uint64_t mantissa = bits % kLeadingBit + kLeadingBit;
  if (!(score >= 1e-3F && score < 1e5F) || mantissa == kLeadingBit)
    return std::to_chars(out, out + kLongestNumber, score).ptr;

  // The score is mantissa / 2^shift. With this many decimals, floats are 1 to 10 units apart.
  const int shift = 150 - static_cast<int>(bits >> 23);
  const int decimals = (shift * 1233 >> 12) + 1;
  const int drop = shift - decimals + 1;
  const std::uint64_t half_gap = kPowersOfFive[decimals];
  const std::uint64_t exact = 2 * mantissa * half_gap;
  // At most one multiple of ten reads back as the score. It is the shortest; otherwise take the nearest.
  const std::uint64_t shorter = ((exact + half_gap) >> drop) / 10 * 10;
  const std::uint64_t nearest = (exact + (std::uint64_t{1} << (drop - 1)) - 1 + (exact >> drop & 1)) >> drop;
  const std::uint64_t units = nearest + (shorter - nearest) * static_cast<int>(shorter > (exact - half_gap) >> drop);

  const std::uint64_t whole = mantissa >> shift;
  if (whole < 10) {
    *out++ = static_cast<char>('0' + whole);
  } else {
    out = std::to_chars(out, out + kLongestNumber, whole).ptr;
  }
  const std::uint64_t fraction = (units - whole * power_of_ten(decimals)) * power_of_ten(kMostDecimals - decimals);
  if (fraction == 0) return out;
  const std::uint64_t first = spread_digits(fraction / 100);
  const std::uint64_t rest = fraction % 100 / 10 | fraction % 10 << 8;
  *out = '.';
  put_digits(out + 1, first);
  put_digits(out + 9, rest);
  return out + 1 + std::max(length_of(first), 9 * static_cast<int>(rest != 0) + static_cast<int>(rest > 9));
}

char* write_number(char* out, double number) {
  // 1500000000 is a better time than 1.5e+09.
  if (std::abs(number) < 1e15 && number == static_cast<double>(static_cast<std::int64_t>(number))) {
    return std::to_chars(out, out + kLongestNumber, static_cast<std::int64_t>(number)).ptr;
  }
  return std::to_chars(out, out + kLongestNumber, number).ptr;
}

void append_score(std::string& out, float score) {
  std::array<char, kLongestNumber> text;
  out.append(text.data(), write_score(text.data(), score));
}

}  // namespace itemsim
