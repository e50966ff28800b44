#include <optional>
#include <vector>

#include "cpu/covisit/row_worker.hpp"
#include "cpu/engine.hpp"
#include "cpu/select/list_sink.hpp"
#include "cpu/select/tasks.hpp"
#include "model/forecast.hpp"

namespace itemsim::cpu {

Lists similarity(CovisitFamily /*family*/, Histories<HostBackend> matrix, const SimilarityParams& params,
                 const Execution& execution) {
  constexpr double kTaskNanoseconds = 3e5;
  Stage stage(execution, "similarity");
  HostBackend backend(execution);
  const std::int32_t items = matrix.csr.columns;
  const auto model = make_covisit_model(backend, matrix.events, params);
  const CovisitCosts costs(model, params.k);
  const Work work = total_work(backend, items, costs);
  require_room_for_lists(static_cast<std::int64_t>(work.entries));
  // A row belongs to one thread.
  const auto heaviest =
      static_cast<double>(backend.max(items, [&](std::int64_t item) { return costs(item).core_nanoseconds; }));
  warn_of_long_run(params.measure, std::max(work.core_nanoseconds / backend.threads(), heaviest) * 1e-9, execution);
  stage.expect(work.terms);
  stage.advance(0);

  // Items keep their order within a task, as their occurrences do in memory, but heavy tasks go first.
  const Tasks tasks(items, kTaskNanoseconds, [&](std::int64_t item) { return costs(item).core_nanoseconds; });
  const Array<std::uint64_t> task_work(tasks.work.begin(), tasks.work.end());
  const auto order = heaviest_first(backend, task_work.data(), static_cast<std::int32_t>(tasks.size()));
  const auto strip_factors = strip_factors_of(backend, model.order.columns);
  std::vector<std::optional<CovisitWorker>> workers(backend.threads());
  ListSink sink(items, backend.threads(), params.normalize);
  parallel_tasks(tasks.size(), backend.threads(), [&](std::int64_t turn, int worker) {
    std::optional<CovisitWorker>& slot = workers[worker];
    CovisitWorker& mine = slot ? *slot : slot.emplace(model.rows, strip_factors.data(), params.k, stage);
    for (auto item = static_cast<std::int32_t>(tasks.edges[order[turn]]); item < tasks.edges[order[turn] + 1]; ++item) {
      if (model.products[item] > 0) sink.store(item, mine.best_of(item), worker);
    }
  });
  return sink.finish();
}

}  // namespace itemsim::cpu
