

#include "model/forecast.hpp"
#include "swing/kernels.cuh"

namespace itemsim::gpu {
namespace {

// Larger batches are no faster.
constexpr std::int64_t kMostProductsABatch = 100'000'000;
// A launch is cut to about this, so that progress shows and an interruption is heard.
constexpr double kLaunchNanoseconds = 2e8;

// Where a batch starts among the queued rows, and what it holds.
struct BatchStart {
  std::int32_t row;
  std::int64_t nanoseconds;  // of the rows before
};

// Cuts the rows into batches of at most `budget`, or of one row.
BatchStart next_start(DeviceBackend& backend, const std::int64_t* sizes_before, const std::int64_t* time_before,
                      std::int32_t first, std::int32_t rows, std::int64_t budget) {
  const auto found = tabulate<BatchStart>(backend, 1, [=] ITEMSIM_SHARED(std::int64_t /*only*/) {
    const std::int32_t last =
        greater(first + 1, first_at_least(sizes_before + 1, first, rows, sizes_before[first] + budget + 1));
    return BatchStart{last, time_before[last]};
  });
  return backend.read(found.data());
}

std::int64_t most_members(DeviceBackend& backend, Segments<DeviceBackend> members, const std::int32_t* items,
                          std::int32_t count) {
  return static_cast<std::int64_t>(
      backend.max(count, [=] ITEMSIM_SHARED(std::int64_t row) { return members.length(items[row]); }));
}

void add_pairs(DeviceBackend& backend, const BatchView& batch, PairPlan plan, float alpha, double nanoseconds,
               Stage& stage, double share) {
  const std::int64_t members = batch.members.entries;
  const std::int64_t launches = lesser(1 + static_cast<std::int64_t>(nanoseconds / kLaunchNanoseconds), members);

  for (std::int64_t part = 0; part < launches; ++part) {
    const std::int64_t first = members * part / launches;
    launch(backend.workspace(), swing_pairs_kernel,
           {members * (part + 1) / launches - first, plan.threads, plan.shared_bytes}, batch,
           static_cast<std::int32_t>(first), alpha, plan.tile);
    if (launches > 1) backend.wait();
    stage.advance(share / static_cast<double>(launches));
  }
}

void compute_rows(DeviceBackend& backend, const SwingModel<DeviceBackend>& model, std::int64_t k,
                  const ListOutput& output, Stage& stage, double share) {
  const SwingRows<DeviceBackend> rows = model.rows();
  const SwingCosts<DeviceBackend> costs(model, k);
  const std::uint64_t* products = rows.products + output.first;
  const auto queue = heaviest_first(backend, products, output.last - output.first);
  std::int32_t* items = queue.data();
  const auto count = static_cast<std::int32_t>(
      backend.sum(output.last - output.first, [=] ITEMSIM_SHARED(std::int64_t row) { return products[row] > 0; }));
  backend.each(count, [=, first = output.first] __device__(std::int64_t row) { items[row] += first; });
  const auto sizes = backend.offsets_of(count, [=] ITEMSIM_SHARED(std::int64_t row) {
    return static_cast<std::int64_t>(rows.products[items[row]]) + rows.members.rows.length(items[row]);
  });
  const auto times = backend.offsets_of(count, [=] ITEMSIM_SHARED(std::int64_t row) {
    return 1 + static_cast<std::int64_t>(costs(items[row]).gpu_nanoseconds);
  });
  const auto total_time = static_cast<double>(backend.read(times.data() + count));

  bool is_sorted = true;
  const std::int64_t budget =
      lesser<std::int64_t>(backend.workspace().available() * 3 / 4 / kSwingBytesAProduct, kMostProductsABatch);
  for (BatchStart start{}; start.row < count;) {
    const BatchStart next = next_start(backend, sizes.data(), times.data(), start.row, count, budget);
    const PairPlan pairs = plan_swing_pairs(
        backend.limits(), most_members(backend, rows.members.rows, items + start.row, next.row - start.row));
    const SwingBatch batch = group_entries(backend, rows, items + start.row, next.row - start.row, pairs.tile);
    const auto nanoseconds = static_cast<double>(next.nanoseconds - start.nanoseconds);
    add_pairs(backend, batch.view, pairs, static_cast<float>(rows.formula.alpha), nanoseconds, stage,
              share * nanoseconds / total_time);
    const BlockPlan plan = plan_selection(backend.limits(), k, rows.histories.columns, next.row - start.row);
    const SelectingGrid selecting(backend, plan, next.row - start.row);
    is_sorted = plan.selection.in_shared;
    launch(backend.workspace(), swing_select_kernel, selecting.grid, rows, batch.view,
           Selection{plan.selection, selecting.keys.data(), output});
    start = next;
  }
  if (!is_sorted) sort_lists(backend, output);
}

class SwingEngine : public DeviceEngine {
 public:
  SwingEngine(DeviceBackend& backend, Histories<DeviceBackend> matrix, const SimilarityParams& params,
              const Execution& execution)
      : backend_(backend),
        k_(params.k),
        model_(make_swing_model(backend, matrix, params)),
        work_(total_work(backend, matrix.csr.columns, SwingCosts(model_, k_))) {
    warn_of_long_swing(work_.gpu_nanoseconds * 1e-9, execution);
  }

  [[nodiscard]] const std::uint64_t* products() const override { return model_.products.data(); }
  [[nodiscard]] std::int64_t likely_entries(std::int64_t /*capacity*/) const override {
    return static_cast<std::int64_t>(work_.entries);
  }
  [[nodiscard]] bool needs_room() const override { return true; }
  void compute(const ListOutput& output, Stage& stage, double share) override {
    compute_rows(backend_, model_, k_, output, stage, share);
  }

 private:
  DeviceBackend& backend_;
  std::int64_t k_;
  SwingModel<DeviceBackend> model_;
  Work work_;
};

}  // namespace

std::unique_ptr<DeviceEngine> make_swing_engine(DeviceBackend& backend, Histories<DeviceBackend> matrix,
                                                const SimilarityParams& params, const Execution& execution) {
  return std::make_unique<SwingEngine>(backend, matrix, params, execution);
}

}  // namespace itemsim::gpu
