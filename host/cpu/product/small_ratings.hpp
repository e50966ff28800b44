// Stars and most counts are "small ratings": whole numbers of up to a byte, once they are doubled a few times. Where
// users weigh the same, their products are exact in 32 bits. The model's own terms are the same products times a
// power of two, so the scores have the same bits.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

#include "cpu/product/layout.hpp"
#include "model/product_model.hpp"

namespace itemsim::cpu {

struct SmallRatings {
  int doublings;
  int largest;  // after them
};

// For a model that is not yet finished.
inline std::optional<SmallRatings> find_small_ratings(const HostBackend& backend,
                                                      const ProductModel<HostBackend>& model) {
  constexpr int kMostDoublings = 3;
  constexpr std::int32_t kMostItems = 1 << (31 - Layout<SmallRating>::kColumnShift);
  // With more users, or a union in the denominator, the model may take a row for coarse and round it differently.
  constexpr std::int32_t kMostUsers = 1 << 26;
  const Valuer& valuer = model.values.valuer;
  const Csr<HostBackend> csr = model.kept.histories.csr;
  if (valuer.formula.values != Values::rating || valuer.cancels || valuer.formula.weights != Weights::equal ||
      valuer.formula.denominator == Denominator::overlap || csr.columns > kMostItems || csr.rows.count > kMostUsers) {
    return std::nullopt;
  }

  struct Seen {
    std::uint64_t bits = 1 << kMostDoublings;  // of any doubled rating
    std::uint64_t largest = 0;
    std::uint64_t fractions = 0;

    void add(Seen more) {
      bits |= more.bits;
      largest = std::max(largest, more.largest);
      fractions |= more.fractions;
    }
  };
  constexpr std::int64_t kGrain = 1 << 16;
  std::vector<Seen> by_worker(backend.threads());
  parallel_ranges(csr.rows.entries, kGrain, backend.threads(), [&](std::int64_t begin, std::int64_t end, int worker) {
    Seen seen = by_worker[worker];
    for (std::int64_t at = begin; at < end && seen.fractions == 0; ++at) {
      const double doubled = csr.value(at) * (1 << kMostDoublings);
      const std::uint64_t whole = nearest_integer(doubled);
      seen.add({whole, whole, magnitude_bits(doubled - static_cast<double>(static_cast<std::int64_t>(whole)))});
    }
    by_worker[worker] = seen;
  });
  Seen seen;
  for (const Seen some : by_worker) seen.add(some);
  const int needless = std::countr_zero(seen.bits);
  if (seen.fractions != 0 || seen.largest >> needless > UINT8_MAX) return std::nullopt;
  return SmallRatings{kMostDoublings - needless, static_cast<int>(seen.largest >> needless)};
}

// Stands in for finish_product_model.
inline void finish_small_model(HostBackend& backend, ProductModel<HostBackend>& model, SmallRatings small) {
  model.weight_exponent = 2 * small.doublings;
  const Segments<HostBackend> items = model.kept.by_item.view().rows;
  const double most_a_rating = small.largest * power_of_two(small.doublings);
  model.masses = tabulate<float>(backend, items.count, [&](std::int64_t item) {
    return float_above(most_a_rating * most_magnitude(model.values.norms[item], items.length(item)));
  });
}

}  // namespace itemsim::cpu
