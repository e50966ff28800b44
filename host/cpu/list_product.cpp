#include "cpu/list_product.hpp"

#include <optional>
#include <vector>

#include "cpu/row_worker.hpp"
#include "cpu/tasks.hpp"
#include "support/stage.hpp"

namespace itemsim::cpu {
namespace {

constexpr double kTermsOfAUser = 1500;
constexpr double kTermsOfATask = 1 << 19;

// Row i holds what item i in a history adds to each candidate.
OwnedCsr<HostBackend> contributions(HostBackend& backend, const ListProduct& product) {
  const Lists& lists = *product.lists;
  OwnedCsr<HostBackend> result{.columns = lists.size()};
  result.offsets = backend.offsets_of(
      lists.size(), [&](std::int64_t item) { return std::min(std::ssize(lists[item]), product.list_prefix); });
  result.indices.resize(result.offsets.back());
  result.values.resize(result.offsets.back());
  backend.each_entry(result.view().rows, [&](std::int64_t item, std::int64_t at) {
    const Entry entry = lists[item][at - result.offsets[item]];
    result.indices[at] = entry.item;
    result.values[at] = entry.score;
  });
  if (product.by_candidate) return backend.transpose(result.view());
  return result;
}

}  // namespace

void for_each_top_list(const ListProduct& product, const Execution& execution, const ListConsumer& consume) {
  Stage stage(execution, "recommend");
  HostBackend backend(execution);
  const MatrixView& histories = product.histories;
  const std::int32_t items = histories.items;
  auto owned = contributions(backend, product);
  const Csr<HostBackend> lists = owned.view();

  Array<std::uint64_t> frequency(items, 0);
  for (std::int64_t at = 0; at < lists.rows.entries; ++at) ++frequency[lists.indices[at]];
  Array<Factors> factors(items, {1, 1});
  for (const std::int32_t item : product.excluded) factors[item].other = INFINITY;
  const auto order = order_columns(
      backend, items, items + std::uint64_t{1}, [&](std::int64_t item) { return frequency[item]; }, factors.data(),
      nullptr);
  const Density density(backend, items, [&](std::int64_t column) { return frequency[order.columns[column].item]; });
  const auto largest = backend.max_segments(
      lists.rows, [&](std::int64_t /*item*/, std::int64_t at) { return magnitude_bits(lists.values[at]); });
  const auto layout = lay_out<float>(
      lists.rows, 0, order.ranks, backend.threads(),
      [&](std::int64_t item, std::int64_t n) { return lists.indices[lists.rows.offsets[item] + n]; },
      [&](std::int64_t item, std::int64_t n) { return lists.values[lists.rows.offsets[item] + n]; });
  const double mean_length = static_cast<double>(lists.rows.entries) / std::max(items, 1);

  const auto user_at = [&](std::int64_t at) {
    return product.users ? (*product.users)[at] : static_cast<std::int32_t>(at);
  };
  const Tasks tasks(product.users ? std::ssize(*product.users) : histories.users, kTermsOfATask, [&](std::int64_t at) {
    return kTermsOfAUser + mean_length * static_cast<double>(histories.items_of(user_at(at)).size());
  });
  stage.expect(tasks.total);
  const auto strip_factors = strip_factors_of(backend, order.columns);
  std::vector<std::optional<RowWorker<float>>> workers(backend.threads());
  parallel_tasks(tasks.size(), backend.threads(), [&](std::int64_t task, int worker) {
    if (!workers[worker])
      workers[worker].emplace(Product<float>{layout, order, density, product.n, least_key(0), 1, strip_factors});
    Array<Entry> best;
    for (std::int64_t at = tasks.edges[task]; at < tasks.edges[task + 1]; ++at) {
      const std::int32_t user = user_at(at);
      const auto history = histories.items_of(user);
      Row row{.runs = history,
              .lefts = histories.ratings.empty() ? nullptr : histories.ratings.data() + histories.offsets[user],
              .hidden = history};
      double largest_term = 0;
      bool cancels = false;
      for (std::size_t n = 0; n < history.size(); ++n) {
        const double rating = row.lefts != nullptr ? row.lefts[n] : 1;
        largest_term = std::max(largest_term, std::abs(rating) * bits_as<double>(largest[history[n]]));
        cancels |= rating < 0;
        row.products += layout.runs[history[n]].length;
      }
      const int exponent = term_exponent(largest_term, std::ssize(history), cancels);
      row.context.scale = power_of_two(exponent);
      row.context.scorer.unit = static_cast<float>(power_of_two(-exponent));
      row.context.scorer.noise = cancels ? static_cast<float>(history.size()) : 0;
      const auto keys = workers[worker]->best_of(row);
      best.resize(keys.size());
      copy_entries(keys, best.data());
      consume(user, best, worker);
    }
    stage.advance(tasks.work[task]);
  });
}

}  // namespace itemsim::cpu
