// Functions built from correctly rounded steps alone. The C library's and CUDA's differ in the last
// bit, from each other and between versions, and that would show in the output.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "base/host_device.hpp"

namespace itemsim {

template <class To, class From>
ITEMSIM_SHARED inline To bits_as(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

template <class T>
ITEMSIM_SHARED constexpr T lesser(T left, T right) {
  return right < left ? right : left;
}

template <class T>
ITEMSIM_SHARED constexpr T greater(T left, T right) {
  return left < right ? right : left;
}

ITEMSIM_SHARED constexpr std::int64_t divide_up(std::int64_t count, std::int64_t step) {
  return (count + step - 1) / step;
}

// A float's bits are its sign, its exponent plus the bias, and its fraction.
inline constexpr int kFloatBias = 127;
inline constexpr int kFloatFractionBits = 23;

// The least e with value < 2^e, for a value that is not negative; -1022 for 0.
ITEMSIM_SHARED inline int exponent_above(double value) {
  return static_cast<int>(bits_as<std::uint64_t>(value) >> 52) - 1022;
}

ITEMSIM_SHARED inline double power_of_two(int exponent) {
  return bits_as<double>(static_cast<std::uint64_t>(greater(-1022, lesser(exponent, 1023)) + 1023) << 52);
}

// Adding this leaves a double's fraction bits holding an integer.
inline constexpr double kRoundingShift = 0x1.8p52;

// The nearest integer, in two's complement, for a magnitude below 2^51. Harmless above that.
ITEMSIM_SHARED inline std::uint64_t nearest_integer(double value) {
  return bits_as<std::uint64_t>(value + kRoundingShift) - bits_as<std::uint64_t>(kRoundingShift);
}

inline constexpr double kLn2 = 0.6931471805599453;

// ln(value) for a positive, normal value, within a few units in the last place.
ITEMSIM_SHARED inline double portable_log(double value) {
  const int exponent = exponent_above(value * 0.7071067811865476);
  const double near_one = value * power_of_two(-exponent);
  const double s = (near_one - 1) / (near_one + 1);
  // 2 atanh(s), as two short chains that run side by side.
  const double s2 = s * s;
  const double s4 = s2 * s2;
  const double even = 1 + s4 * (1.0 / 5 + s4 * (1.0 / 9 + s4 * (1.0 / 13 + s4 * (1.0 / 17))));
  const double odd = 1.0 / 3 + s4 * (1.0 / 7 + s4 * (1.0 / 11 + s4 * (1.0 / 15 + s4 * (1.0 / 19))));
  return exponent * kLn2 + 2 * s * (even + s2 * odd);
}

// 2^exponent, within 1e-8, and several times sooner than portable_pow. Exact for a whole number.
ITEMSIM_SHARED inline double portable_exp2(double exponent) {
  const auto twos = static_cast<int>(static_cast<std::int64_t>(nearest_integer(exponent)));
  const double x = (exponent - twos) * kLn2;
  const double x2 = x * x;
  // The Taylor series of exp(x), as two short chains that run side by side.
  const double even = 1 + x2 * (1.0 / 2 + x2 * (1.0 / 24 + x2 * (1.0 / 720)));
  const double odd = 1 + x2 * (1.0 / 6 + x2 * (1.0 / 120 + x2 * (1.0 / 5040)));
  return (even + x * odd) * power_of_two(twos);
}

// base^exponent for a positive base, within about 1e-13.
ITEMSIM_SHARED inline double portable_pow(double base, double exponent) {
  if (exponent == 0) return 1;
  if (exponent == 1) return base;
  if (exponent == -1) return 1 / base;
  if (exponent == 0.5) return sqrt(base);
  const double log = exponent * portable_log(base);
  const auto twos = static_cast<int>(static_cast<std::int64_t>(nearest_integer(log * (1 / kLn2))));
  const double rest = log - twos * kLn2;
  double numerator = 1;  // of the Taylor series of exp(rest), over 13!
  double factorial = 1;
  for (int term = 13; term > 0; --term) {
    factorial *= term;
    numerator = numerator * rest + factorial;
  }
  return numerator / factorial * power_of_two(twos);
}

}  // namespace itemsim
