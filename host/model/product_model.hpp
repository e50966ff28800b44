// Everything about Aᵀ·diag(w)·A that does not depend on the engine: the terms as whole numbers, so
// that no sum depends on a schedule, and what scores and bounds each row.
#pragma once

#include <cmath>
#include <cstdint>

#include "itemsim/spelling.hpp"
#include "model/neighbor_rules.hpp"
#include "model/pair_values.hpp"

namespace itemsim {

// A term is rounded to at least this many bits, which keeps a sum within 4e-6 of its value.
inline constexpr int kTermBits = 17;

ITEMSIM_SHARED inline bool is_fine_term(double term, int exponent) {
  return term * power_of_two(exponent) >= power_of_two(kTermBits);
}

// The most that rounding the terms may move a score, as a share of the list's best. Float32 takes the
// rest of the promised 1e-5.
inline constexpr double kRoundingAllowance = 4e-6;

// The exponent that turns the users' weights into 32-bit terms, or -1 if they span too wide a range.
inline int weight_exponent(const Formula& formula, const Totals& totals) {
  if (formula.values != Values::binary) return -1;
  switch (formula.weights) {
    case Weights::equal:
      return 0;
    case Weights::inverse_log:
      return kTermBits + 4;  // 1 / ln(1 + rows) is near 2^-4 at worst
    case Weights::power:
      break;
  }
  const auto weight_exponent_at = [&](std::int64_t items) { return exponent_above(formula.user_weight(items, items)); };
  const int exponent = kTermBits + 1 - weight_exponent_at(greater<std::int64_t>(totals.longest_history, 2));
  return exponent + weight_exponent_at(2) <= 32 ? exponent : -1;
}

// How the terms of one row become whole numbers, where each pair has a value of its own.
struct RowScale {
  int exponent;
  float gain;  // a sum is at most this times the other item's mass
};

// Sums with both signs get fewer bits, so that a term's error stays below one unit.
ITEMSIM_SHARED inline int term_exponent(double largest, std::int64_t terms, bool cancels) {
  const int exponent =
      lesser((cancels ? 45 : 50) - exponent_above(largest), safe_exponent(largest, static_cast<double>(terms)));
  return greater(-120, lesser(exponent, 120));  // the unit must be a float
}

struct RowContext {
  Scorer scorer;
  double scale;  // of a valued term
  float gain;
  float ceiling;  // of any sum
  float slack;    // what rounding may add to a sum

  // Whether a sum may pass 32 bits.
  [[nodiscard]] ITEMSIM_SHARED bool can_carry() const { return ceiling >= 0x1p32F; }

  // Whether a column with at most that mass and at least that factor might score `threshold`.
  [[nodiscard]] ITEMSIM_SHARED bool can_reach(float threshold, float mass, float factor) const {
    return scorer.can_reach(threshold, lesser(gain * mass + slack, ceiling), factor);
  }
};

// What a worker needs to start a row.
template <class Backend>
struct ProductRows {
  Formula formula;
  std::int64_t users;
  bool cancels;
  int weight_exponent;
  Csr<Backend> by_item;
  const std::uint64_t* products;
  const Factors* factors;
  const float* masses;
  const RowScale* scales;
  GroupRule groups;

  [[nodiscard]] ITEMSIM_SHARED RowContext context(std::int32_t item) const {
    RowContext row{formula.scorer(factors[item].own, users), 1, 1, masses[item], 0};
    if (weight_exponent >= 0) {
      row.scorer.unit = static_cast<float>(power_of_two(-weight_exponent));
      return row;
    }
    row.scorer.unit = static_cast<float>(power_of_two(-scales[item].exponent));
    row.slack = static_cast<float>(by_item.rows.length(item));
    row.scorer.noise = cancels ? row.slack : 0;
    row.scale = power_of_two(scales[item].exponent);
    row.gain = scales[item].gain;
    row.ceiling = INFINITY;
    return row;
  }
};

template <class Backend>
struct ProductModel {
  KeptUsers<Backend> kept;
  PairValues<Backend> values;
  int weight_exponent = 0;
  VectorOf<Backend, std::uint32_t> whole_weights;  // where weight_exponent >= 0: each user's one term
  VectorOf<Backend, RowScale> scales;              // elsewhere; kept.by_item then holds weight × value
  VectorOf<Backend, std::uint64_t> products;       // the terms of each row, off the diagonal
  VectorOf<Backend, Factors> factors;
  VectorOf<Backend, float> masses;  // bound an item's sums: its total of whole weights, or of values' magnitudes
  GroupedItems<Backend> grouped;

  // Whether every term that is not 0 is positive and has at least kTermBits, so that every sum is as precise.
  bool has_fine_terms = true;
  VectorOf<Backend, std::uint64_t> largest_terms;  // of each valued row, as magnitude_bits

  [[nodiscard]] bool is_valued() const { return weight_exponent < 0; }
  [[nodiscard]] ProductRows<Backend> rows() const {
    return {values.valuer.formula, values.totals.users, values.valuer.cancels, weight_exponent, kept.by_item.view(),
            products.data(),       factors.data(),      masses.data(),         scales.data(),   grouped.rule()};
  }
};

ITEMSIM_SHARED inline float float_above(double value) { return static_cast<float>(value * (1 + 0x1p-20)); }

// By Cauchy and Schwarz, the magnitudes of an item's values add up to no more than this.
ITEMSIM_SHARED inline double most_magnitude(double norm, std::int64_t users) {
  return sqrt(norm * static_cast<double>(users));
}

// The terms in each item's row, off the diagonal.
template <class Backend>
VectorOf<Backend, std::uint64_t> count_products(Backend& backend, Segments<Backend> users, Csr<Backend> by_item) {
  return backend.sum_segments(by_item.rows, [=] ITEMSIM_SHARED(std::int64_t /*item*/, std::int64_t at) {
    return users.length(by_item.indices[at]) - 1;
  });
}

template <class Backend>
void weigh_users(Backend& backend, ProductModel<Backend>& model) {
  const Histories<Backend> histories = model.kept.histories;
  const Formula formula = model.values.valuer.formula;
  const double scale = power_of_two(model.weight_exponent);
  model.whole_weights =
      tabulate<std::uint32_t>(backend, histories.csr.rows.count, [=] ITEMSIM_SHARED(std::int64_t user) {
        const std::int64_t items = histories.csr.rows.length(user);
        return static_cast<std::uint32_t>(
            items < 2 ? 0 : nearest_integer(scale * formula.user_weight(histories.row_count(user), items)));
      });
  const std::uint32_t* weights = model.whole_weights.data();
  const Csr<Backend> by_item = model.kept.by_item.view();
  if (formula.weights == Weights::equal) {
    model.masses = tabulate<float>(backend, by_item.rows.count, [=] ITEMSIM_SHARED(std::int64_t item) {
      return float_above(static_cast<double>(by_item.rows.length(item)));
    });
    return;
  }
  const auto totals = backend.sum_segments(by_item.rows, [=] ITEMSIM_SHARED(std::int64_t /*item*/, std::int64_t at) {
    return weights[by_item.indices[at]];
  });
  const std::uint64_t* total_of = totals.data();
  model.masses = tabulate<float>(backend, by_item.rows.count, [=] ITEMSIM_SHARED(std::int64_t item) {
    return float_above(static_cast<double>(total_of[item]));
  });
}

// A user's weight, and its largest values, from which a row's largest term off the diagonal follows.
struct UserPeaks {
  double weight;
  float largest;
  float second;
  std::int32_t largest_item;
};

template <class Backend>
VectorOf<Backend, UserPeaks> find_peaks(Backend& backend, Histories<Backend> histories, Valuer valuer) {
  const Csr<Backend> csr = histories.csr;
  const auto key_at = [=] ITEMSIM_SHARED(std::int64_t user, std::int64_t at) {
    return make_key(float_above(fabs(valuer(user, csr.indices[at], csr.value(at)))), csr.indices[at]);
  };
  const auto firsts = backend.max_segments(csr.rows, key_at);
  const Key* first_of = firsts.data();
  const auto seconds = backend.max_segments(csr.rows, [=] ITEMSIM_SHARED(std::int64_t user, std::int64_t at) {
    const Key key = key_at(user, at);
    return key == first_of[user] ? 0 : key;
  });
  const Key* second_of = seconds.data();
  return tabulate<UserPeaks>(backend, csr.rows.count, [=] ITEMSIM_SHARED(std::int64_t user) {
    const std::int64_t items = csr.rows.length(user);
    return UserPeaks{items < 2 ? 0 : valuer.formula.user_weight(histories.row_count(user), items),
                     score_of(first_of[user]), score_of(second_of[user]), entry_of(first_of[user]).item};
  });
}

template <class Backend>
void scale_rows(Backend& backend, ProductModel<Backend>& model) {
  const Csr<Backend> by_item = model.kept.by_item.view();
  const Segments<Backend> items = by_item.rows;
  const double* norms = model.values.norms.data();
  model.masses = tabulate<float>(backend, items.count, [=] ITEMSIM_SHARED(std::int64_t item) {
    return float_above(most_magnitude(norms[item], items.length(item)));
  });
  if (first_fault(backend, items.count, [=] ITEMSIM_SHARED(std::int64_t item) {
        return norms[item] != 0 && !(norms[item] >= kSmallestNorm);
      }) >= 0) {
    throw InputError(
        spelled("all of an item's values are below 1e-12, too small for float32 scores; rescale the ratings, or use "
                "`--values binary`"));
  }

  const auto peaks = find_peaks(backend, model.kept.histories, model.values.valuer);
  const UserPeaks* peaks_of = peaks.data();
  if (model.kept.by_item.values.empty()) model.kept.by_item.values = backend.template make<double>(items.entries);
  const double least_value = least_magnitude(
      backend.max(items.entries, [=] ITEMSIM_SHARED(std::int64_t at) { return smallness_bits(by_item.value(at)); }));
  const double least_weight = least_magnitude(backend.max(
      by_item.columns, [=] ITEMSIM_SHARED(std::int64_t user) { return smallness_bits(peaks_of[user].weight); }));
  double* lefts = model.kept.by_item.values.data();
  const auto largest_lefts = backend.max_segments(items, [=] ITEMSIM_SHARED(std::int64_t /*item*/, std::int64_t at) {
    lefts[at] = peaks_of[by_item.indices[at]].weight * by_item.value(at);
    return magnitude_bits(lefts[at]);
  });
  model.largest_terms = backend.max_segments(items, [=] ITEMSIM_SHARED(std::int64_t item, std::int64_t at) {
    const UserPeaks user = peaks_of[by_item.indices[at]];
    return magnitude_bits(lefts[at] * (user.largest_item == item ? user.second : user.largest));
  });
  const std::uint64_t* left_of = largest_lefts.data();
  const std::uint64_t* term_of = model.largest_terms.data();
  const bool cancels = model.values.valuer.cancels;
  model.scales = tabulate<RowScale>(backend, items.count, [=] ITEMSIM_SHARED(std::int64_t item) {
    const int exponent = term_exponent(bits_as<double>(term_of[item]), items.length(item), cancels);
    const double gain = bits_as<double>(left_of[item]) * power_of_two(exponent) * 1.001;
    return RowScale{exponent, gain < FLT_MAX ? static_cast<float>(gain) : INFINITY};
  });
  const RowScale* scales = model.scales.data();
  model.has_fine_terms =
      !cancels && first_fault(backend, items.count, [=] ITEMSIM_SHARED(std::int64_t item) {
                    // The margin covers the rounding of the values to float32.
                    return term_of[item] != 0 &&
                           !is_fine_term(least_weight * least_value * least_value / 2, scales[item].exponent);
                  }) < 0;
}

// An item that may not be a neighbour gets an infinite factor as one.
template <class Backend>
VectorOf<Backend, Factors> factors_of(Backend& backend, Formula formula, const double* norms, std::int32_t items,
                                      const SimilarityParams& params) {
  const auto allowed_flags = flag_neighbors(backend, params, items);
  const ItemFilter allowed{data_or_null(allowed_flags)};
  return tabulate<Factors>(backend, items, [=] ITEMSIM_SHARED(std::int64_t item) {
    const Factors factors = formula.factors(norms[item]);
    return allowed.contains(item) ? factors : Factors{factors.own, INFINITY};
  });
}

// Only these read the log's totals. Counting them makes a GPU wait for the host.
inline bool needs_totals(const Formula& formula) {
  return formula.values != Values::binary || formula.reads_users() || formula.weights == Weights::power;
}

// All but the terms' units and the masses.
template <class Backend>
ProductModel<Backend> start_product_model(Backend& backend, Histories<Backend> matrix, const SimilarityParams& params) {
  const Formula formula = formula_of(params);
  const std::int32_t items = matrix.csr.columns;
  ProductModel<Backend> model{.kept = keep_users(backend, matrix, params)};
  const Totals unread{};
  const Totals* whole = params.statistics != nullptr ? &params.statistics->totals
                        : needs_totals(formula)      ? nullptr
                                                     : &unread;
  model.values = value_pairs(backend, model.kept, formula, whole, params.statistics);
  model.products = count_products(backend, model.kept.histories.csr.rows, model.kept.by_item.view());

  model.factors = factors_of(backend, formula, model.values.norms.data(), items, params);
  model.grouped = group_items(backend, params);

  model.values.rating_sums = {};
  return model;
}

template <class Backend>
void finish_product_model(Backend& backend, ProductModel<Backend>& model) {
  model.weight_exponent = weight_exponent(model.values.valuer.formula, model.values.totals);
  if (model.is_valued()) return scale_rows(backend, model);
  weigh_users(backend, model);
  model.values.norms = {};
}

template <class Backend>
ProductModel<Backend> make_product_model(Backend& backend, Histories<Backend> matrix, const SimilarityParams& params) {
  ProductModel<Backend> model = start_product_model(backend, matrix, params);
  finish_product_model(backend, model);
  return model;
}

}  // namespace itemsim
