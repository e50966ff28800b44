// The one definition of each measure, for every engine.
#pragma once

#include <cstdint>

#include "itemsim/params.hpp"
#include "model/scorer.hpp"

namespace itemsim {

// What an item brings to a score as the list's owner, and as a neighbour.
template <class Real>
struct FactorsOf {
  Real own;
  Real other;
};
using Factors = FactorsOf<float>;

// SimilarityParams with the defaults filled in, in a form that a kernel can take.
struct Formula {
  Measure measure;
  Values values;
  Center center;
  Normalize normalize;
  double shrink;
  double alpha;
  double beta;
  double user_offset;
  Key least;  // of any entry
  std::uint32_t min_shared_users;

  // For a user with that many rows and distinct items.
  [[nodiscard]] ITEMSIM_SHARED double user_weight(std::int64_t rows, std::int64_t items) const {
    switch (measure) {
      case Measure::itemcf:
        return 1 / portable_log(static_cast<double>(1 + rows));
      case Measure::rp3beta:
        return portable_pow(static_cast<double>(items), -alpha);
      case Measure::swing:
        return portable_pow(user_offset + static_cast<double>(items), -beta);
      default:
        return 1;
    }
  }

  // `user_term` is the user's mean or idf; `item_term` is the item's mean or its rating sum over
  // the mean of those sums.
  [[nodiscard]] ITEMSIM_SHARED double value(double rating, double user_term, double item_term) const {
    switch (values) {
      case Values::binary:
        return 1;
      case Values::tfidf:
        return sqrt(rating) * user_term;
      case Values::bm25:
        return user_term * rating * 2.2 / (rating + 1.2 * (0.25 + 0.75 * item_term));
      default:
        const double centred = rating - (center == Center::user ? user_term : center == Center::item ? item_term : 0);
        // A mean of equal ratings may miss them by a rounding error, which cosine would blow up.
        return fabs(centred) <= 1e-12 * fabs(rating) ? 0 : centred;
    }
  }

  // `norm` is the item's sum of squared values, which for binary values counts its users.
  template <class Real = float>
  [[nodiscard]] ITEMSIM_SHARED FactorsOf<Real> factors(double norm) const {
    const auto powers = [norm](double own, double other) {
      if (norm == 0) return FactorsOf<Real>{1, 1};
      return FactorsOf<Real>{static_cast<Real>(portable_pow(norm, own)), static_cast<Real>(portable_pow(norm, other))};
    };
    switch (measure) {
      case Measure::itemcf:
        return powers(0.5, 0.5);
      case Measure::cosine:
        return powers(alpha, 1 - alpha);
      case Measure::rp3beta:
        return powers(alpha, beta);
      case Measure::dot:
      case Measure::swing:
        return powers(0, 0);
      default:
        return powers(1, 1);
    }
  }

  template <class Real>
  [[nodiscard]] ITEMSIM_SHARED Ratio<Real> ratio(Real own, std::int64_t users) const {
    switch (measure) {
      case Measure::jaccard:
      case Measure::tversky:
        return {static_cast<Real>(shrink), static_cast<Real>(beta), 1, static_cast<Real>(alpha), own};
      case Measure::dice:
        return {static_cast<Real>((own + shrink) / 2), 0.5};
      case Measure::lift:
        return {static_cast<Real>(shrink / static_cast<double>(users)),
                static_cast<Real>(own / static_cast<double>(users))};
      case Measure::llr:
        return {.own = own};
      default:
        return {static_cast<Real>(shrink), own};
    }
  }

  [[nodiscard]] ITEMSIM_SHARED Scorer scorer(float own, std::int64_t users) const {
    return {.form = ratio(own, users), .llr_users = measure == Measure::llr ? static_cast<double>(users) : 0};
  }

  // Swing's term for two users, given their weights, as a whole number.
  [[nodiscard]] ITEMSIM_SHARED static float swing_term(float first, float second, float alpha, std::int32_t overlap) {
    // Only a pair whose shared items may not be neighbours can pass the limit.
    const float term = lesser(first * second / (alpha + static_cast<float>(overlap)), 0x1.fffffep62F);
    return term < 0x1p23F ? (term + 0x1p23F) - 0x1p23F : term;  // rintf, which is a call on plain x86-64
  }
};

// Validates the options.
Formula formula_of(const SimilarityParams& params);

}  // namespace itemsim
