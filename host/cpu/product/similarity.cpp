#include <optional>
#include <vector>

#include "base/stage.hpp"
#include "cpu/engine.hpp"
#include "cpu/product/row_worker.hpp"
#include "cpu/product/small_ratings.hpp"
#include "cpu/product/task_rows.hpp"
#include "cpu/select/list_sink.hpp"
#include "cpu/select/tasks.hpp"
#include "model/costs.hpp"
#include "model/exact_rows.hpp"
#include "model/forecast.hpp"
#include "model/rounding.hpp"

namespace itemsim::cpu {
namespace {

using Model = ProductModel<HostBackend>;

constexpr double kTaskNanoseconds = 3e5;

// On the worker's own thread, since threads that shared a row would wait for each other's sums.
Array<Key> exact_list(const Model& model, std::int32_t item, std::int64_t k) {
  HostBackend alone({.threads = 1});
  Array<Key> keys = exact_rows(alone, model, &item, 1).keys;
  keys.resize(std::min(k, std::ranges::find(keys, Key{0}) - keys.begin()));
  return keys;
}

// `break_even` and `value` are as for lay_out.
template <class Value, class ValueAt>
Lists compute(HostBackend& backend, const Model& model, const SimilarityParams& params, Stage& stage, int break_even,
              ValueAt value) {
  const ProductRows<HostBackend> rows = model.rows();
  const Segments<HostBackend> items = rows.by_item.rows;
  const auto wanted = flag_items(backend, params.only_items, items.count);
  const ProductCosts<HostBackend> costs{items, rows.products, {data_or_null(wanted)}, params.k, model.is_valued()};
  require_room_for_lists(backend.sum(items.count, [&](std::int64_t item) { return costs(item).entries; }));
  const std::int32_t* ordering_groups = are_runs_worthwhile(rows.groups, items) ? rows.groups.groups : nullptr;
  const auto order = order_columns(backend, model, items.count >= kManyItems, ordering_groups);
  const auto runs = ordering_groups != nullptr ? find_runs(order.columns, ordering_groups) : Array<ColumnRun>();
  const Density density(backend, items.count,
                        [&](std::int64_t column) { return items.length(order.columns[column].item); });
  stage.advance(0);
  // Shared users can be counted only in heads without values.
  if (!std::is_same_v<Value, NoValues> && rows.formula.min_shared_users > 1) break_even = kNeverPays;
  const Layout<Value> layout =
      lay_out<Value>(model.kept.histories.csr, order.ranks, break_even, backend.threads(), value);

  const auto work = tabulate<float>(backend, items.count, [&](std::int64_t column) {
    const std::int32_t item = order.columns[column].item;
    return rows.groups.allows_none(item) ? 0 : costs(item).core_nanoseconds;
  });
  const Tasks tasks(items.count, kTaskNanoseconds, [&](std::int64_t column) { return work[column]; });
  stage.expect(tasks.total);

  const auto strip_factors = strip_factors_of(backend, order.columns);
  const Product<Value> product{
      layout,        order,       density, params.k, rows.formula.least, rows.formula.min_shared_users,
      strip_factors, rows.groups, runs};
  const auto errors = score_errors(backend, model);
  const RoundingCheck<HostBackend> rounding{rows.formula, data_or_null(errors)};
  std::vector<std::optional<RowWorker<Value>>> workers(backend.threads());
  std::vector<TaskRows> task_rows(backend.threads());
  const double small_scale = Layout<Value>::kSmall ? power_of_two(model.weight_exponent / 2) : 1;
  ListSink sink(items.count, backend.threads(), params.normalize);
  parallel_tasks(tasks.size(), backend.threads(), [&](std::int64_t task, int worker) {
    if (!workers[worker]) workers[worker].emplace(product);
    for (const ProductRow& row : task_rows[worker].gather(rows, order.columns, work.data(), tasks.edges[task],
                                                          tasks.edges[task + 1], small_scale)) {
      const std::int32_t item = row.item;
      const std::span<const Key> best = workers[worker]->best_of(row);
      if (rounding.is_coarse(item, best.empty() ? 0 : score_of(best[0]))) {
        sink.store(item, exact_list(model, item, params.k), worker);
      } else {
        sink.store(item, best, worker);
      }
    }
    stage.advance(tasks.work[task]);
  });
  return sink.finish();
}

}  // namespace

Lists similarity(ProductFamily /*family*/, Histories<HostBackend> matrix, const SimilarityParams& params,
                 const Execution& execution) {
  Stage stage(execution, "similarity");
  HostBackend backend(execution);
  Model model = start_product_model(backend, matrix, params);
  const Csr<HostBackend> csr = model.kept.histories.csr;
  const HeadKernels& heads = head_kernels();
  stage.advance(0);
  if (const auto small = find_small_ratings(backend, model)) {
    finish_small_model(backend, model, *small);
    const bool has_heads = small->largest <= kLargestNibble;
    return compute<SmallRating>(backend, model, params, stage, has_heads ? heads.nibble_break_even : kNeverPays,
                                [csr, scale = power_of_two(small->doublings)](std::int64_t /*user*/, std::int64_t at) {
                                  return static_cast<std::int32_t>(csr.value(at) * scale);
                                });
  }
  finish_product_model(backend, model);
  stage.advance(0);
  if (!model.is_valued()) {
    return compute<NoValues>(backend, model, params, stage, heads.bit_break_even,
                             [&](std::int64_t user, std::int64_t /*at*/) { return model.whole_weights[user]; });
  }
  const Valuer& valuer = model.values.valuer;
  const auto value = [&](std::int64_t user, std::int64_t at) { return valuer(user, csr.indices[at], csr.value(at)); };
  return valuer.cancels ? compute<double>(backend, model, params, stage, heads.valued_break_even, value)
                        : compute<float>(backend, model, params, stage, heads.valued_break_even, value);
}

}  // namespace itemsim::cpu
