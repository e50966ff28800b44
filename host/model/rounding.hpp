// A row of the product has one unit, which comes from its largest term, and float32 scores. A row is
// "coarse" if that may have put a score further from its value than the manual promises; the engines
// then take its list from exact_rows.hpp. The verdict depends only on the histories of the row's users
// and on the whole log's statistics, so it is the same on every engine and in every shard.
#pragma once

#include <cstdint>

#include "model/product_model.hpp"

namespace itemsim {

// What one row's terms are like, beside the largest.
struct RowTerms {
  double users;
  double unit;
  double largest;
  bool cancel;
  bool are_fine;  // see ProductModel::has_fine_terms
  // The most, over the items that the row may list, of weight / factor. The weight is 1 where terms
  // cancel, and elsewhere the root of the item's users.
  double exposure;
};

// The most that rounding the terms moves a score, before the denominator's own descent magnifies it.
ITEMSIM_SHARED inline double score_error(const Ratio<double>& ratio, const RowTerms& row) {
  constexpr double kMostExposure = 1e18;  // past this, a cutoff may leave float32
  constexpr double kNearPole = 1e-4;      // relative to the parts of the denominator
  if (row.exposure == 0) return 0;
  if (row.exposure > kMostExposure) return INFINITY;
  const double fixed = ratio.base + ratio.alpha * ratio.own;
  if (ratio.shared != 0) {
    // With values, Tversky's denominator can come so near 0 that float32 loses its sign. These are three
    // floors under (denominator at c = 0) / c, from c² <= own * g.
    const double floor = greater(greater(2 * sqrt(ratio.alpha * ratio.slope), fixed / (row.users * row.largest)),
                                 ratio.slope / sqrt(row.exposure * ratio.own));
    if (!(floor - ratio.descent() > kNearPole * (1 + ratio.alpha + ratio.slope))) return INFINITY;
  }
  if (row.are_fine && ratio.shared == 0) return 0;
  // A term is off by half a unit, and a sum has at most sqrt(users * the other item's users) terms. Where
  // terms cancel, a sum of up to a unit a user is dropped besides.
  const double units = (row.cancel ? 1.5 : 0.5) * row.users;
  const double weighted_units = row.cancel ? units : 0.5 * sqrt(row.users);
  return row.unit * lesser(units / fixed, weighted_units * row.exposure / ratio.slope);
}

template <class Backend>
struct RoundingCheck {
  Formula formula;
  const float* errors;  // each row's score_error; null if no row can be coarse

  // `best` is the first score that the engine found, or 0.
  [[nodiscard]] ITEMSIM_SHARED bool is_coarse(std::int32_t item, float best) const {
    constexpr double kMostCancellation = 8;  // of the parts of a denominator, for float32 to be enough
    if (errors == nullptr || errors[item] == 0) return false;
    const double score = greater(best, score_of(formula.least));
    const Ratio<double> ratio = formula.ratio(1.0, 1);
    if ((ratio.descent() + ratio.shared) * score > kMostCancellation) return true;
    const double magnified = 1 + greater(ratio.descent(), 0.0) * score;
    return errors[item] * magnified * magnified > kRoundingAllowance * score;
  }
};

// For each row, the most over its users of user_bits(user, left), where `left` multiplies the user's history.
template <class Backend, class UserBits>
VectorOf<Backend, std::uint64_t> max_over_users(Backend& backend, Csr<Backend> by_item, UserBits user_bits) {
  return backend.max_segments(by_item.rows, [=] ITEMSIM_SHARED(std::int64_t /*item*/, std::int64_t at) {
    return by_item.values[at] != 0 ? user_bits(by_item.indices[at], by_item.values[at]) : 0;
  });
}

// RowTerms::exposure, as magnitude_bits.
template <class Backend>
VectorOf<Backend, std::uint64_t> row_exposures(Backend& backend, const ProductModel<Backend>& model) {
  const ProductRows<Backend> rows = model.rows();
  const Csr<Backend> histories = model.kept.histories.csr;
  const UserCounts<Backend> count_of{rows.by_item.rows, data_or_null(model.values.given_counts)};
  const double* norms = model.values.norms.data();
  const auto of_items = tabulate<float>(backend, histories.columns, [=] ITEMSIM_SHARED(std::int64_t item) {
    return norms[item] == 0 ? 0 : float_above((rows.cancels ? 1 : sqrt(count_of(item))) / rows.factors[item].other);
  });
  const float* of_item = of_items.data();
  const auto of_users =
      backend.max_segments(histories.rows, [=] ITEMSIM_SHARED(std::int64_t /*user*/, std::int64_t at) {
        return magnitude_bits(of_item[histories.indices[at]]);
      });
  const std::uint64_t* of_user = of_users.data();
  return max_over_users(backend, rows.by_item,
                        [=] ITEMSIM_SHARED(std::int32_t user, double /*left*/) { return of_user[user]; });
}

// Each row's least term that is not 0, as smallness_bits.
template <class Backend>
VectorOf<Backend, std::uint64_t> least_terms(Backend& backend, const ProductModel<Backend>& model) {
  const Csr<Backend> histories = model.kept.histories.csr;
  const Valuer valuer = model.values.valuer;
  const auto of_users = backend.max_segments(histories.rows, [=] ITEMSIM_SHARED(std::int64_t user, std::int64_t at) {
    return smallness_bits(valuer.exact(user, histories.indices[at], histories.value(at)));
  });
  const std::uint64_t* of_user = of_users.data();
  return max_over_users(backend, model.kept.by_item.view(), [=] ITEMSIM_SHARED(std::int32_t user, double left) {
    return smallness_bits(left * least_magnitude(of_user[user]));
  });
}

// RoundingCheck::errors.
template <class Backend>
VectorOf<Backend, float> score_errors(Backend& backend, const ProductModel<Backend>& model) {
  const ProductRows<Backend> rows = model.rows();
  const bool counts_union = rows.formula.denominator == Denominator::overlap;
  if (!model.is_valued() || (model.has_fine_terms && !counts_union)) return {};

  const auto exposures = row_exposures(backend, model);
  const auto smallest = rows.cancels || counts_union ? VectorOf<Backend, std::uint64_t>() : least_terms(backend, model);
  const std::uint64_t* exposure_of = exposures.data();
  const std::uint64_t* smallest_of = data_or_null(smallest);
  const std::uint64_t* largest_of = model.largest_terms.data();
  return tabulate<float>(backend, rows.by_item.rows.count, [=] ITEMSIM_SHARED(std::int64_t item) {
    const std::int64_t users = rows.by_item.rows.length(item);
    if (rows.products[item] == 0 || largest_of[item] == 0 || users < rows.formula.min_shared_users) return 0.0F;
    const int exponent = rows.scales[item].exponent;
    const double error =
        score_error(rows.formula.ratio(static_cast<double>(rows.factors[item].own), rows.users),
                    {static_cast<double>(users), power_of_two(-exponent), bits_as<double>(largest_of[item]),
                     rows.cancels, smallest_of != nullptr && is_fine_term(least_magnitude(smallest_of[item]), exponent),
                     bits_as<double>(exposure_of[item])});
    return error == 0 ? 0 : error < FLT_MAX ? greater(float_above(error), FLT_MIN) : INFINITY;
  });
}

}  // namespace itemsim
