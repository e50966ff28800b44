#include "itemsim/shards.hpp"

#include <fmt/format.h>

#include <functional>
#include <numeric>
#include <queue>

#include "model/checked_matrix.hpp"
#include "model/families/families.hpp"

namespace itemsim {

Statistics statistics(const MatrixView& matrix, const SimilarityParams& params, const Execution& execution,
                      const Totals* whole) {
  cpu::HostBackend backend(execution);
  const auto histories = checked_matrix(backend, matrix, params);
  if (needs_order(params.measure)) {
    const auto counts = make_covisit_model(backend, histories.events, params).counts;
    return {.counts = {counts.begin(), counts.end()}};
  }
  auto kept = keep_users(backend, histories, params);
  auto values = value_pairs(backend, kept, formula_of(params), whole, nullptr, RatingSums::always);
  const auto items = kept.by_item.view().rows;
  if (params.values == Values::binary) values.norms.clear();
  return {values.totals,
          tabulate<std::int64_t>(backend, items.count, [&](std::int64_t item) { return items.length(item); }),
          std::move(values.rating_sums), std::move(values.norms)};
}

double rating_total(std::span<const double> rating_sums) {
  cpu::HostBackend backend({.threads = 1});
  return exact_total(backend, rating_sums.data(), std::ssize(rating_sums));
}

// Every job of an array must reach the same answer by itself, so nothing here depends on the machine.
Array<std::int32_t> assign_shards(std::span<const std::int64_t> products, std::span<const std::int64_t> counts,
                                  const SimilarityParams& params, std::int32_t shards) {
  validate(params);
  if (shards < 1) throw OptionError("the number of shards must be 1 or more");
  if (products.size() != counts.size()) throw InputError("products and counts must have one element an item");
  const auto items = static_cast<std::int32_t>(counts.size());
  double entries = 1;
  double popularity = 0;
  for (const std::int64_t count : counts) {
    entries += static_cast<double>(count);
    popularity += static_cast<double>(count) * static_cast<double>(count);
  }
  cpu::HostBackend backend({.threads = 1});
  const auto row_work = with_family(params.measure, [](auto family) { return &decltype(family)::row_work; });
  const auto work = tabulate<std::uint64_t>(backend, items, [&](std::int64_t item) {
    const RowShape row{static_cast<double>(std::max<std::int64_t>(products[item], 0)),
                       static_cast<double>(std::max<std::int64_t>(counts[item], 1)), static_cast<double>(items),
                       popularity / (entries * entries)};
    const Work cost = row_work(params, row);
    return static_cast<std::uint64_t>(std::min(cost.core_nanoseconds, 1e18)) + 1;
  });

  // The heaviest item left goes to the lightest shard.
  using Load = std::pair<double, std::int32_t>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> loads;
  for (std::int32_t shard = 0; shard < std::min(shards, items); ++shard) loads.emplace(0, shard);
  Array<std::int32_t> assigned(items);
  for (const std::int32_t item : heaviest_first(backend, work.data(), items)) {
    const auto [load, shard] = loads.top();
    loads.pop();
    loads.emplace(load + static_cast<double>(work[item]), shard);
    assigned[item] = shard;
  }
  return assigned;
}

Array<std::int32_t> shard_items(const MatrixView& matrix, const SimilarityParams& params, std::int32_t shard,
                                std::int32_t shards, const Execution& execution) {
  if (shard < 0 || shard >= shards)
    throw OptionError(fmt::format("there is no shard {} among {}, counted from 0", shard, shards));
  cpu::HostBackend backend(execution);
  const auto kept = keep_users(backend, checked_matrix(backend, matrix, params), params);
  const auto by_item = kept.by_item.view();
  const auto others = count_products(backend, kept.histories.csr.rows, by_item);
  const auto flags = flag_items(backend, params.only_items, matrix.items);
  const ItemFilter wanted{data_or_null(flags)};
  const auto counts =
      tabulate<std::int64_t>(backend, matrix.items, [&](std::int64_t item) { return by_item.rows.length(item); });
  const auto products = tabulate<std::int64_t>(backend, matrix.items, [&](std::int64_t item) {
    return wanted.contains(item) ? others[item] + counts[item] : 0;
  });
  const auto assigned = assign_shards(products, counts, params, shards);
  Array<std::int32_t> mine;
  for (std::int32_t item = 0; item < matrix.items; ++item) {
    if (assigned[item] == shard && wanted.contains(item)) mine.push_back(item);
  }
  return mine;
}

}  // namespace itemsim
