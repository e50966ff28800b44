// From ratings to the values that a measure multiplies, and each item's norm.
#pragma once

#include <cstdint>
#include <span>

#include "base/exact_sums.hpp"
#include "itemsim/shards.hpp"
#include "itemsim/spelling.hpp"
#include "model/checks.hpp"
#include "model/formula.hpp"
#include "model/kept_users.hpp"

namespace itemsim {

struct Valuer {
  Formula formula;
  const double* user_terms;
  const double* item_terms;
  bool cancels;  // whether the terms of a sum can have both signs

  [[nodiscard]] ITEMSIM_SHARED double exact(std::int64_t user, std::int64_t item, double rating) const {
    return formula.value(rating, user_terms != nullptr ? user_terms[user] : 0,
                         item_terms != nullptr ? item_terms[item] : 0);
  }
  // As the histories hold it. Where nothing cancels, float32 is precise enough, and the CPU reads half as much.
  ITEMSIM_SHARED double operator()(std::int64_t user, std::int64_t item, double rating) const {
    const double value = exact(user, item, rating);
    return cancels ? value : static_cast<float>(value);
  }
};

// Each item's users in the whole log.
template <class Backend>
struct UserCounts {
  Segments<Backend> items;
  const std::int64_t* given;  // for a matrix that is part of a log

  ITEMSIM_SHARED double operator()(std::int64_t item) const {
    return static_cast<double>(given != nullptr ? given[item] : items.length(item));
  }
};

template <class Backend>
struct PairValues {
  Totals totals;
  Valuer valuer;
  VectorOf<Backend, std::int64_t> given_counts;
  VectorOf<Backend, double> rating_sums;
  VectorOf<Backend, double> norms;
  VectorOf<Backend, double> user_terms;
  VectorOf<Backend, double> item_terms;
};

// Past these, products of two values leave float32.
inline constexpr double kLargestValue = 1e12;
inline constexpr double kSmallestNorm = 1e-24;

template <class Backend>
Totals count_totals(Backend& backend, Csr<Backend> by_user, Segments<Backend> items) {
  const Segments<Backend> users = by_user.rows;
  Totals totals;
  totals.users = backend.sum(users.count, [=] ITEMSIM_SHARED(std::int64_t user) { return users.length(user) > 0; });
  totals.items = backend.sum(items.count, [=] ITEMSIM_SHARED(std::int64_t item) { return items.length(item) > 0; });
  totals.longest_history =
      backend.max(users.count, [=] ITEMSIM_SHARED(std::int64_t user) { return users.length(user); });
  if (by_user.values != nullptr) {
    const auto faults = backend.max(users.entries, [=] ITEMSIM_SHARED(std::int64_t at) {
      return fabs(by_user.values[at]) > kLargestValue ? 2 : by_user.values[at] < 0 ? 1 : 0;
    });
    if (faults == 2)
      throw InputError(spelled(
          "a rating is beyond 1e12, too large for float32 scores; rescale the ratings, or use `--values binary`"));
    totals.negative_ratings = faults == 1;
  }
  return totals;
}

// The mean or the idf of each user, where the values need one.
template <class Backend>
VectorOf<Backend, double> user_terms_of(Backend& backend, Csr<Backend> by_user, const Formula& formula,
                                        const Totals& totals) {
  const Segments<Backend> users = by_user.rows;
  if (formula.center == Center::user) {
    const auto sums = exact_sums(
        backend, users, [=] ITEMSIM_SHARED(std::int64_t /*user*/, std::int64_t at) { return by_user.value(at); });
    const double* sum_of = sums.data();
    return tabulate<double>(backend, users.count, [=] ITEMSIM_SHARED(std::int64_t user) {
      return sum_of[user] / static_cast<double>(greater<std::int64_t>(users.length(user), 1));
    });
  }
  if (formula.values == Values::rating) return {};
  if (totals.negative_ratings)
    throw InputError(spelled("`--values tfidf` and bm25 need ratings of 0 or more, and the log has a negative one"));
  const auto items = static_cast<double>(greater<std::int64_t>(totals.items, 1));
  return tabulate<double>(backend, users.count, [=] ITEMSIM_SHARED(std::int64_t user) {
    return portable_log(items / static_cast<double>(1 + users.length(user)));
  });
}

// Whether the items' sums of ratings are wanted even where the values do not depend on them.
enum class RatingSums : std::uint8_t { where_needed, always };

// Replaces the ratings in kept.by_item with values. `whole` stands in for the matrix's own totals,
// and `given` for its items' statistics.
template <class Backend>
PairValues<Backend> value_pairs(Backend& backend, KeptUsers<Backend>& kept, const Formula& formula, const Totals* whole,
                                const Statistics* given, RatingSums sums = RatingSums::where_needed) {
  const Csr<Backend> by_item = kept.by_item.view();
  const Segments<Backend> items = by_item.rows;
  PairValues<Backend> result{.valuer = {formula, nullptr, nullptr, false}};
  if (whole != nullptr)
    result.totals = *whole;
  else
    result.totals = count_totals(backend, kept.histories.csr, items);

  if (given != nullptr) result.given_counts = backend.upload(std::span<const std::int64_t>(given->counts));
  const UserCounts<Backend> count_of{items, data_or_null(result.given_counts)};
  if (formula.values == Values::binary) {
    result.norms = tabulate<double>(backend, items.count, count_of);
    return result;
  }

  const bool centred = formula.center == Center::item;
  const bool has_item_terms = centred || formula.values == Values::bm25;
  if (given != nullptr) {
    result.rating_sums = backend.upload(std::span<const double>(given->rating_sums));
  } else if (has_item_terms || sums == RatingSums::always) {
    result.rating_sums = exact_sums(
        backend, items, [=] ITEMSIM_SHARED(std::int64_t /*item*/, std::int64_t at) { return by_item.value(at); });
  }
  const double* rating_sums = data_or_null(result.rating_sums);
  if (whole == nullptr && rating_sums != nullptr)
    result.totals.rating_total = exact_total(backend, rating_sums, items.count);
  if (has_item_terms) {
    const double mean = result.totals.rating_total / static_cast<double>(greater<std::int64_t>(result.totals.items, 1));
    result.item_terms = tabulate<double>(backend, items.count, [=] ITEMSIM_SHARED(std::int64_t item) {
      return rating_sums[item] == 0 ? 0 : rating_sums[item] / (centred ? count_of(item) : mean);
    });
  }
  result.user_terms = user_terms_of(backend, kept.histories.csr, formula, result.totals);
  const Valuer valuer{formula, data_or_null(result.user_terms), data_or_null(result.item_terms),
                      formula.center != Center::none || result.totals.negative_ratings};
  result.valuer = valuer;

  if (kept.by_item.values.empty()) kept.by_item.values = backend.template make<double>(items.entries);
  double* values = kept.by_item.values.data();
  if (by_item.values == nullptr || formula.values != Values::rating || formula.center != Center::none) {
    backend.each_entry(items, [=] ITEMSIM_SHARED(std::int64_t item, std::int64_t at) {
      values[at] = valuer.exact(by_item.indices[at], item, by_item.value(at));
    });
  }
  if (given != nullptr) {
    result.norms = backend.upload(std::span<const double>(given->norms));
    return result;
  }
  result.norms = exact_sums(
      backend, items, [=] ITEMSIM_SHARED(std::int64_t /*item*/, std::int64_t at) { return values[at] * values[at]; });
  return result;
}

}  // namespace itemsim
