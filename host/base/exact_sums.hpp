// Sums of doubles that do not depend on the order of the terms: each term is cut to a whole number
// of units, chosen from the largest term so that the sum just fits in 64 bits.
#pragma once

#include <cstdint>

#include "base/csr.hpp"

namespace itemsim {

// The bits of a magnitude order as the magnitudes do, so an integer maximum finds the largest.
ITEMSIM_SHARED inline std::uint64_t magnitude_bits(double value) { return bits_as<std::uint64_t>(fabs(value)); }

// These order the other way, with 0 last, so that a maximum finds the least magnitude above 0.
ITEMSIM_SHARED inline std::uint64_t smallness_bits(double value) { return 0 - magnitude_bits(value); }

// The magnitude that a maximum of smallness_bits stands for; infinite if all were 0.
ITEMSIM_SHARED inline double least_magnitude(std::uint64_t smallness) {
  return smallness == 0 ? INFINITY : bits_as<double>(0 - smallness);
}

// The exponent of the largest scale at which `terms` terms up to `largest` cannot overflow a sum.
ITEMSIM_SHARED inline int safe_exponent(double largest, double terms) {
  return lesser(62 - exponent_above(terms) - exponent_above(largest), 1000);
}

ITEMSIM_SHARED inline std::uint64_t to_units(double value, int exponent) {
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(value * power_of_two(exponent)));
}

ITEMSIM_SHARED inline double from_units(std::uint64_t units, int exponent) {
  return static_cast<double>(static_cast<std::int64_t>(units)) * power_of_two(-exponent);
}

// Each segment's sum of term(segment, at).
template <class Backend, class Term>
VectorOf<Backend, double> exact_sums(Backend& backend, Segments<Backend> segments, Term term) {
  const auto largest = backend.max_segments(segments, [=] ITEMSIM_SHARED(std::int64_t segment, std::int64_t at) {
    return magnitude_bits(term(segment, at));
  });
  const std::uint64_t* largest_of = largest.data();
  const auto exponents = tabulate<int>(backend, segments.count, [=] ITEMSIM_SHARED(std::int64_t segment) {
    return safe_exponent(bits_as<double>(largest_of[segment]), static_cast<double>(segments.length(segment)));
  });
  const int* exponent_of = exponents.data();
  const auto units = backend.sum_segments(segments, [=] ITEMSIM_SHARED(std::int64_t segment, std::int64_t at) {
    return to_units(term(segment, at), exponent_of[segment]);
  });
  const std::uint64_t* units_of = units.data();
  return tabulate<double>(backend, segments.count, [=] ITEMSIM_SHARED(std::int64_t segment) {
    return from_units(units_of[segment], exponent_of[segment]);
  });
}

// Zeros among the terms do not change it.
template <class Backend>
double exact_total(Backend& backend, const double* terms, std::int64_t count) {
  const auto largest = backend.max(count, [=] ITEMSIM_SHARED(std::int64_t at) { return magnitude_bits(terms[at]); });
  const auto others = backend.sum(count, [=] ITEMSIM_SHARED(std::int64_t at) { return terms[at] != 0; });
  const int exponent = safe_exponent(bits_as<double>(largest), static_cast<double>(others));
  return from_units(backend.sum(count, [=] ITEMSIM_SHARED(std::int64_t at) { return to_units(terms[at], exponent); }),
                    exponent);
}

}  // namespace itemsim
