#include "io/text/scores.hpp"

#include <algorithm>
#include <bit>

#include "base/vector_targets.hpp"
#include "itemsim/output.hpp"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/text/scores.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace itemsim::HWY_NAMESPACE {
namespace {

constexpr std::uint32_t kMostDecimals = 10;
constexpr int kMantissaBits = 23;
constexpr std::uint32_t kLeadingBit = 1 << kMantissaBits;
constexpr std::uint32_t kWholeExponent = 150;  // of floats that are 1 apart
constexpr auto kLeastUsual = std::bit_cast<std::uint32_t>(1e-3F);
constexpr auto kEndOfUsual = std::bit_cast<std::uint32_t>(1e5F);
constexpr std::uint32_t kZeros = 0x30303030;

// For exponents up to 11, without a table.
std::uint32_t power_of_five(std::uint32_t exponent) {
  const std::uint32_t low = ((exponent & 1) != 0 ? 5 : 1) * ((exponent & 2) != 0 ? 25 : 1);
  return low * (exponent >= 8 ? 390625 : exponent >= 4 ? 625 : 1);
}

// The four digits of a number, one a byte, the first in the lowest.
std::uint32_t spread_digits(std::uint32_t number) {
  const std::uint32_t hundreds = number * 10486 >> 20;
  const std::uint32_t twos = hundreds | (number - 100 * hundreds) << 16;
  const std::uint32_t tens = twos * 103 >> 10 & 0x000f000f;
  return tens | (twos - 10 * tens) << 8;
}

// How many of the digits are left without the zeros at the end.
std::uint32_t length_of(std::uint32_t digits) {
  return (digits > 0 ? 1 : 0) + (digits > 0xff ? 1 : 0) + (digits > 0xffff ? 1 : 0) + (digits > 0xffffff ? 1 : 0);
}

// For scores of usual size, the Schubfach method needs only exact 64-bit integers. The compiler makes vectors of it.
HWY_FLATTEN void find_digits(std::span<const Entry> entries, ScoreDigits& out) {
  // Whole vectors, so that no score is left to scalar code.
  constexpr std::size_t kStep = hwy::HWY_NAMESPACE::MaxLanes(hwy::HWY_NAMESPACE::ScalableTag<float>());
  const std::size_t count = (entries.size() + kStep - 1) / kStep * kStep;
  for (std::size_t at = 0; at < entries.size(); ++at) out.wholes[at] = std::bit_cast<std::uint32_t>(entries[at].score);
  std::fill(out.wholes.begin() + entries.size(), out.wholes.begin() + count, 0);
#pragma omp simd simdlen(kStep)
  for (std::size_t at = 0; at < count; ++at) {
    const std::uint32_t given = out.wholes[at];
    const std::uint32_t bits =
        given - kLeastUsual < kEndOfUsual - kLeastUsual ? given : kLeadingBit * (kWholeExponent - kMantissaBits);
    const std::uint32_t mantissa = bits % kLeadingBit + kLeadingBit;

    // The score is mantissa / 2^shift. With this many decimals, floats are 1 to 10 units apart.
    const std::uint32_t shift = kWholeExponent - (bits >> kMantissaBits);
    const std::uint32_t decimals = (shift * 1233 >> 12) + 1;
    const std::uint64_t drop = shift - decimals + 1;
    const std::uint32_t half_gap = power_of_five(decimals);
    const std::uint64_t exact = std::uint64_t{2 * mantissa} * half_gap;
    // At most one multiple of ten reads back as the score. It is the shortest; otherwise take the nearest.
    const std::uint32_t shorter = static_cast<std::uint32_t>((exact + half_gap) >> drop) / 10 * 10;
    const std::uint32_t half_unit = std::uint32_t{1} << (shift - decimals);
    const auto nearest = static_cast<std::uint32_t>((exact + (half_unit - 1) + (exact >> drop & 1)) >> drop);
    const std::uint32_t units = shorter > static_cast<std::uint32_t>((exact - half_gap) >> drop) ? shorter : nearest;

    const std::uint32_t whole = mantissa >> (shift < 31 ? shift : 31);
    const std::uint32_t missing = kMostDecimals - decimals;
    // Ten decimals pass 32 bits, so they are held as hundreds and a rest.
    const std::uint32_t scaled = (units - (whole * half_gap << decimals)) * power_of_five(missing);
    const std::uint32_t hundreds =
        (missing >= 2 ? scaled << ((missing - 2) & 31) : scaled >> ((2 - missing) & 31)) / 25;
    const std::uint32_t rest = (scaled << missing) - 100 * hundreds;
    const std::uint32_t first = spread_digits(hundreds / 10000);
    const std::uint32_t second = spread_digits(hundreds % 10000);
    const std::uint32_t third = spread_digits(rest) >> 16;
    const std::uint32_t length = length_of(third != 0    ? third
                                           : second != 0 ? second
                                                         : first) +
                                 (third != 0    ? 8
                                  : second != 0 ? 4
                                                : 0);

    out.wholes[at] = mantissa == kLeadingBit ? ScoreDigits::kUnusual : whole;
    out.fractions[0][at] = (first | kZeros) << 8 | '.';
    out.fractions[1][at] = second << 8 | first >> 24 | kZeros;
    out.fractions[2][at] = third << 8 | second >> 24 | kZeros;
    out.fraction_sizes[at] = length + (length > 0 ? 1 : 0);
  }
}

}  // namespace
}  // namespace itemsim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace itemsim {

HWY_EXPORT(find_digits);

ScoreDigits::ScoreDigits(std::span<const Entry> entries) { HWY_DYNAMIC_DISPATCH(find_digits)(entries, *this); }

void append_score(std::string& out, float score) {
  const Entry entry{0, score};
  std::array<char, kLongestNumber> text;
  out.append(text.data(), ScoreDigits({&entry, 1}).write(text.data(), 0, score));
}

}  // namespace itemsim
#endif
