// A type for each Family, with what the engines' callers need to know of it. Each engine has an overload for
// each type, so the compiler names what a new family lacks.
#pragma once

#include <algorithm>

#include "model/covisit/model.hpp"

namespace itemsim {

// What can be told of a row from counts alone.
struct RowShape {
  double products;
  double users;
  double items;    // of the log
  double overlap;  // the chance that two entries of the log have the same item

  [[nodiscard]] double entries(std::int64_t k) const { return std::min({static_cast<double>(k), items, products}); }
};

struct ProductFamily {
  static constexpr bool kIsMatrixProduct = true;
  static constexpr bool kFewRowsCanBeAllTheWork = false;  // so that an average row says little

  static Work row_work(const SimilarityParams& params, RowShape row) {
    return product_work(row.products, row.users, row.entries(params.k), row.items, params.values != Values::binary);
  }

  template <class Backend>
  static Work work(Backend& backend, Histories<Backend> matrix, const SimilarityParams& params) {
    const auto kept = keep_users(backend, matrix, params);
    const auto products = count_products(backend, kept.histories.csr.rows, kept.by_item.view());
    const auto wanted = flag_items(backend, params.only_items, matrix.csr.columns);
    return total_work(backend, matrix.csr.columns,
                      ProductCosts<Backend>{kept.by_item.view().rows,
                                            products.data(),
                                            {data_or_null(wanted)},
                                            params.k,
                                            params.values != Values::binary});
  }
};

struct SwingFamily {
  static constexpr bool kIsMatrixProduct = false;
  static constexpr bool kFewRowsCanBeAllTheWork = true;

  static Work row_work(const SimilarityParams& params, RowShape row) {
    const double members = std::min(row.users, static_cast<double>(params.max_item_users.value_or(INT64_MAX)));
    return swing_work(row.products * members / std::max(row.users, 1.0), members, row.entries(params.k), row.overlap);
  }

  template <class Backend>
  static Work work(Backend& backend, Histories<Backend> matrix, const SimilarityParams& params) {
    const auto model = make_swing_model(backend, matrix, params);
    return total_work(backend, matrix.csr.columns, SwingCosts(model, params.k));
  }
};

struct CovisitFamily {
  static constexpr bool kIsMatrixProduct = false;
  static constexpr bool kFewRowsCanBeAllTheWork = false;

  // A step may hold several rows, so a short window counts as the usual one.
  static Work row_work(const SimilarityParams& params, RowShape row) {
    const auto window = static_cast<double>(std::max(params.window.value_or(0), Decay::kDefaultWindow));
    return covisit_work(std::min(row.products, 2 * window * row.users), row.users, row.entries(params.k));
  }

  template <class Backend>
  static Work work(Backend& backend, Histories<Backend> matrix, const SimilarityParams& params) {
    const auto model = make_covisit_model(backend, matrix.events, params);
    return total_work(backend, matrix.csr.columns, CovisitCosts(model, params.k));
  }
};

// Returns f(the measure's family).
template <class F>
auto with_family(Measure measure, F f) {
  switch (describe(measure).family) {
    case Family::swing:
      return f(SwingFamily());
    case Family::covisit:
      return f(CovisitFamily());
    case Family::product:
      break;
  }
  return f(ProductFamily());
}

}  // namespace itemsim
