// What a run will cost, for choosing an engine, sharing out work, refusing and warning. The rates
// are nanoseconds on an H100, and on one server core, where they lie between those with AVX2 and with AVX-512.
#pragma once

#include <cstdint>

#include "itemsim/execution.hpp"
#include "itemsim/similarity.hpp"
#include "model/swing_model.hpp"

namespace itemsim {

struct Work {
  double terms = 0;
  double entries = 0;
  double core_nanoseconds = 0;
  double gpu_nanoseconds = 0;
};

// What a GPU says of itself. One that shares the host's memory may give 0 for that.
struct GpuSpeed {
  int multiprocessors;
  int kilohertz;
  int bus_bits;
  int memory_kilohertz;
};

// What the rates of a GPU are multiplied by. Some kernels wait for the processors and some for memory, so the
// weaker of the two counts.
inline double slowness(GpuSpeed gpu) {
  constexpr GpuSpeed kH100{
      .multiprocessors = 132, .kilohertz = 1'980'000, .bus_bits = 5120, .memory_kilohertz = 2'619'000};
  const auto cycles = [](GpuSpeed speed) { return static_cast<double>(speed.multiprocessors) * speed.kilohertz; };
  const auto bits = [](GpuSpeed speed) { return static_cast<double>(speed.bus_bits) * speed.memory_kilohertz; };
  const double by_processors = cycles(gpu) > 0 ? cycles(kH100) / cycles(gpu) : 1;
  return bits(gpu) > 0 ? greater(by_processors, bits(kH100) / bits(gpu)) : by_processors;
}

// The most entries that a row can get.
ITEMSIM_SHARED inline std::int64_t list_capacity(std::int64_t k, std::int32_t items, std::uint64_t products) {
  return lesser(lesser<std::int64_t>(k, items - 1), static_cast<std::int64_t>(products));
}

// Nanoseconds for each part of a row of the product. A row's terms are cheap while they fall densely on the
// columns, so those that touch a new column, the scattered ones, are counted apart.
struct ProductRates {
  double binary_term;
  double valued_term;
  double scattered_term;
  double scattered_beyond_caches;
  double user;
  double entry;
};

ITEMSIM_SHARED inline Work product_work(double products, double users, double entries, double items, bool valued) {
  constexpr ProductRates kCore{.binary_term = 0.12,
                               .valued_term = 0.35,
                               .scattered_term = 0.5,
                               .scattered_beyond_caches = 1.6,
                               .user = 20,
                               .entry = 22};
  constexpr ProductRates kGpu{.binary_term = 0.0006,
                              .valued_term = 0.005,
                              .scattered_term = 0.003,
                              .scattered_beyond_caches = 0.015,
                              .user = 1,
                              .entry = 1};
  constexpr double kItemsInCaches = 1e5;
  const double scattered = lesser(products, items / 2);
  const auto time = [=](ProductRates rates, double dense) {
    return scattered * (items > kItemsInCaches ? rates.scattered_beyond_caches : rates.scattered_term) +
           dense * (valued ? rates.valued_term : rates.binary_term) + rates.user * users + rates.entry * entries;
  };
  return {products, entries, time(kCore, products - scattered), time(kGpu, products)};
}

// For two users who share an item beside the row's own: their term, however many items it goes to.
inline constexpr double kMeetingNanoseconds = 0.8;

// `overlap` is the chance that two entries of the log have the same item.
ITEMSIM_SHARED inline Work swing_work(double products, double members, double k, double overlap) {
  constexpr double kCoreMember = 180;       // mostly to fetch its history
  constexpr double kCoreGrouping = 4.4;     // a product
  constexpr double kCoreListedTerm = 0.65;  // in a group that is a list
  constexpr double kCoreBit = 0.006;        // in a group of bits: for each bit, and again for each that is set
  constexpr double kGpuGrouping = 0.1;
  constexpr double kGpuTerm = 0.004;
  constexpr double kEntriesATerm = 4;  // generous, since it bounds memory
  const double bits = products * members / 2;
  const double terms = lesser(products * products * overlap / 2, bits);
  const double meetings = lesser(members * members / 2, terms);
  return {terms, lesser(lesser(k, products / 2), 1 + kEntriesATerm * terms),
          kCoreMember * members + kCoreGrouping * products + kMeetingNanoseconds * meetings +
              lesser(kCoreListedTerm * terms, kCoreBit * bits + kCoreBit * terms),
          kGpuGrouping * products + kGpuTerm * terms};
}

template <class Backend>
struct SwingCosts {
  Segments<Backend> members;
  const std::uint64_t* products;
  double k;
  double popularity;
  double entries;

  SwingCosts(const SwingModel<Backend>& model, std::int64_t wanted)
      : members(model.kept.by_item.view().rows),
        products(model.products.data()),
        k(static_cast<double>(lesser<std::int64_t>(wanted, members.count))),
        popularity(model.popularity),
        entries(static_cast<double>(model.kept.histories.csr.rows.entries)) {}

  ITEMSIM_SHARED Work operator()(std::int64_t item) const {
    if (products[item] == 0) return {};
    const auto own = static_cast<double>(members.length(item));
    const double others = greater(entries - own, 1.0);
    return swing_work(static_cast<double>(products[item]), own, k, (popularity - own * own) / (others * others));
  }
};

template <class Backend>
struct ProductCosts {
  Segments<Backend> items;
  const std::uint64_t* products;
  ItemFilter wanted;
  std::int64_t k;
  bool valued;

  ITEMSIM_SHARED Work operator()(std::int64_t item) const {
    if (!wanted.contains(item)) return {};
    return product_work(static_cast<double>(products[item]), static_cast<double>(items.length(item)),
                        static_cast<double>(list_capacity(k, items.count, products[item])), items.count, valued);
  }
};

template <class Backend, class Costs>
Work total_work(Backend& backend, std::int32_t items, Costs costs) {
  Work total;
  total.terms =
      static_cast<double>(backend.sum(items, [=] ITEMSIM_SHARED(std::int64_t item) { return costs(item).terms; }));
  total.entries =
      static_cast<double>(backend.sum(items, [=] ITEMSIM_SHARED(std::int64_t item) { return costs(item).entries; }));
  total.core_nanoseconds = static_cast<double>(
      backend.sum(items, [=] ITEMSIM_SHARED(std::int64_t item) { return costs(item).core_nanoseconds; }));
  total.gpu_nanoseconds = static_cast<double>(
      backend.sum(items, [=] ITEMSIM_SHARED(std::int64_t item) { return costs(item).gpu_nanoseconds; }));
  return total;
}

// Falls as the work rises, in steps of under one percent: the top bits of a float.
ITEMSIM_SHARED inline std::uint32_t weight_class(std::uint64_t work) {
  return (~bits_as<std::uint32_t>(static_cast<float>(work)) >> 15) & 0xffff;
}

// The items from the heaviest down, given each one's work.
template <class Backend>
VectorOf<Backend, std::int32_t> heaviest_first(Backend& backend, const std::uint64_t* work, std::int32_t items) {
  return backend.order_by(
      tabulate<std::uint64_t>(backend, items,
                              [=] ITEMSIM_SHARED(std::int64_t item) { return weight_class(work[item]); }),
      16);
}

}  // namespace itemsim
