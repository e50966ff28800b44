// The arithmetic that the descriptors of measures.hpp stand for, once for every engine.
#pragma once

#include <cstdint>

#include "itemsim/params.hpp"
#include "model/measures.hpp"
#include "model/scorer.hpp"

namespace itemsim {

// What an item brings to a score as the list's owner, and as a neighbour.
template <class Real>
struct FactorsOf {
  Real own;
  Real other;
};
using Factors = FactorsOf<float>;

// How slowly a rating saturates, and how much an item's length counts against it.
inline constexpr double kBm25K1 = 1.2;
inline constexpr double kBm25B = 0.75;

// SimilarityParams with the defaults filled in, in a form that a kernel can take.
struct Formula {
  Weights weights;
  Denominator denominator;
  Exponents exponents;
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
    switch (weights) {
      case Weights::inverse_log:
        return 1 / portable_log(static_cast<double>(1 + rows));
      case Weights::power:
        return portable_pow(user_offset + static_cast<double>(items), -exponents.weight);
      case Weights::equal:
        break;
    }
    return 1;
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
        return user_term * rating * (kBm25K1 + 1) / (rating + kBm25K1 * (1 - kBm25B + kBm25B * item_term));
      case Values::rating:
        break;
    }
    constexpr double kRoundingOfAMean = 1e-12;
    const double centred = rating - (center == Center::user ? user_term : center == Center::item ? item_term : 0);
    // A mean of equal ratings may miss them by a rounding error, which cosine would blow up.
    return fabs(centred) <= kRoundingOfAMean * fabs(rating) ? 0 : centred;
  }

  // `norm` is the item's sum of squared values, which for binary values counts its users.
  template <class Real = float>
  [[nodiscard]] ITEMSIM_SHARED FactorsOf<Real> factors(double norm) const {
    if (norm == 0) return {1, 1};
    return {static_cast<Real>(portable_pow(norm, exponents.own)),
            static_cast<Real>(portable_pow(norm, exponents.other))};
  }

  // `users` is the log's where reads_users(), and otherwise anything.
  template <class Real>
  [[nodiscard]] ITEMSIM_SHARED Ratio<Real> ratio(Real own, std::int64_t users) const {
    switch (denominator) {
      case Denominator::overlap:
        return {static_cast<Real>(shrink), static_cast<Real>(beta), 1, static_cast<Real>(alpha), own};
      case Denominator::mean:
        return {static_cast<Real>((own + shrink) / 2), 0.5};
      case Denominator::expected:
        return {static_cast<Real>(shrink / static_cast<double>(users)),
                static_cast<Real>(own / static_cast<double>(users))};
      case Denominator::llr:
        return {.own = own};
      case Denominator::product:
        break;
    }
    return {static_cast<Real>(shrink), own};
  }

  [[nodiscard]] bool reads_users() const {
    switch (denominator) {
      case Denominator::expected:
      case Denominator::llr:
        return true;
      case Denominator::product:
      case Denominator::mean:
      case Denominator::overlap:
        break;
    }
    return false;
  }

  [[nodiscard]] ITEMSIM_SHARED Scorer scorer(float own, std::int64_t users) const {
    return {.form = ratio(own, users), .llr_users = denominator == Denominator::llr ? static_cast<double>(users) : 0};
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
