// Turns the sums of one row into scores, and tells which sums cannot reach a given score.
#pragma once

#include <cstdint>

#include "base/portable_math.hpp"
#include "model/keys.hpp"

namespace itemsim {

// A sum can reach the score only if it is above `at(factor)`, which never falls as the factor rises.
struct Cutoff {
  float base;
  float slope;
  float floor;

  [[nodiscard]] ITEMSIM_SHARED float at(float factor) const { return greater(base + slope * factor, floor); }
};

// With the sum c and the other item's factor g, every measure but llr is
//
//   c / (base + shared * c + alpha * (own - c) + slope * (g - shared * c))
//
// An item that may not be a neighbour has an infinite factor, which gives it no score.
template <class Real>
struct Ratio {
  Real base = 0;
  Real slope = 1;
  Real shared = 0;  // 1 for the measures that count the union, else 0
  Real alpha = 0;
  Real own = 0;

  ITEMSIM_SHARED Real operator()(Real c, Real g) const {
    const Real denominator = base + shared * c + alpha * (own - c) + slope * (g - shared * c);
    return denominator > 0 ? c / denominator : 0;
  }
  // How much the denominator falls as c rises by 1.
  [[nodiscard]] ITEMSIM_SHARED Real descent() const { return alpha + shared * slope - shared; }
};

struct Scorer {
  float unit = 1;   // what a sum of 1 stands for
  float noise = 0;  // sums up to this are rounding error
  Ratio<float> form;
  double llr_users = 0;  // not 0 selects llr, where `form.own` and g count users

  [[nodiscard]] ITEMSIM_SHARED bool is_llr() const { return llr_users != 0; }

  [[nodiscard]] ITEMSIM_SHARED float score(float sum, float factor) const {
    return is_llr() ? llr(sum, factor) : ratio(sum, factor);
  }

  [[nodiscard]] ITEMSIM_SHARED float ratio(float sum, float factor) const { return form(sum * unit, factor); }

  // Dunning's G² of the 2×2 table, where the items attract each other.
  [[nodiscard]] ITEMSIM_SHARED float llr(double both, double other) const {
    const double users = llr_users;
    const double mine = form.own;
    if (!(users * both > mine * other)) return 0;
    const auto cell = [users](double count, double row, double column) {
      return count > 0 && row * column > 0 ? count * portable_log(count * users / (row * column)) : 0;
    };
    return static_cast<float>(
        2 * ((cell(both, mine, other) + cell(users - mine - other + both, users - mine, users - other)) +
             (cell(mine - both, mine, users - other) + cell(other - both, users - mine, other))));
  }

  // Never below llr(), and much cheaper. A cell that is short of its expected count adds at most
  // Pearson's term; the last cell, which is above it, at most half of that.
  [[nodiscard]] ITEMSIM_SHARED float llr_ceiling(float both, float other) const {
    const auto users = static_cast<float>(llr_users);
    const float own = form.own;
    const float expected = own * other / users;
    const float excess = both - expected + both * 1e-6F;
    const float rest = greater(users * 0.999999F - own, 1e-3F);
    const float others_rest = greater(users * 0.999999F - other, 1e-3F);
    const float pearson = excess * excess * users * (rest * other + own * others_rest + 0.5F * own * other) /
                          (own * other * rest) / others_rest;
    return 2.001F * (both * log_ceiling(both / expected) - excess + both * 1e-5F + pearson);
  }

  [[nodiscard]] ITEMSIM_SHARED Cutoff cutoff(float threshold) const {
    constexpr float kMargin = 1 - 0x1p-14F;  // covers the rounding here and in ratio()
    const auto [base, slope, shared, alpha, own] = form;
    const float lowered = threshold * kMargin;
    if (is_llr()) {
      // A count must be above what is expected. And G² / 2 is at most c ln(users / own) + c² / own.
      const float log = log_ceiling(static_cast<float>(llr_users) / own);
      return {0, own / static_cast<float>(llr_users) * kMargin,
              lowered / (1e-6F + log + sqrtf(log * log + 2 * lowered / own))};
    }
    const float room = 1 - lowered * (shared - alpha - shared * slope);
    if (!(room > 0x1p-6F)) return {0, 0, noise};
    // The unit is a power of two, so its inverse needs no division, which is slow on a GPU.
    const float step = room == 1 ? lowered : lowered / room;
    const auto per_unit = bits_as<float>((2U * kFloatBias << kFloatFractionBits) - bits_as<std::uint32_t>(unit));
    return {step * (base + alpha * own) * per_unit, step * slope * per_unit, noise};
  }

  // Whether a sum of at most `sum`, with a factor of at least `factor`, might score `threshold`.
  [[nodiscard]] ITEMSIM_SHARED bool can_reach(float threshold, float sum, float factor) const {
    if (!is_llr()) return sum > cutoff(threshold).at(factor);
    const float both = lesser(sum, form.own);
    return llr_ceiling(both, greater(factor, both)) >= threshold;
  }

 private:
  // At least ln(value), for a value of 1 or more.
  ITEMSIM_SHARED static float log_ceiling(float value) {
    const auto bits = bits_as<std::int32_t>(value);
    const float x = bits_as<float>((bits & ((1 << kFloatFractionBits) - 1)) | kFloatBias << kFloatFractionBits) - 1;
    return static_cast<float>((bits >> kFloatFractionBits) - kFloatBias) * 0.6931473F + x * (6 + x) / (6 + 4 * x);
  }
};

}  // namespace itemsim
