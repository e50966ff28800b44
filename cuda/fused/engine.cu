#include <vector>

#include "fused/kernel.cuh"
#include "fused/layout.cuh"
#include "runtime/device_product.cuh"

namespace itemsim::gpu {
namespace {

using Model = ProductModel<DeviceBackend>;

// The items of an output, the heaviest first, and where each class of rows starts among them.
struct Queue {
  DeviceVector<std::int32_t> items;
  DeviceVector<std::int32_t> edges;
};

struct LeastProducts {
  std::uint64_t of[kMostRowClasses];
};

Queue queue_rows(DeviceBackend& backend, const std::uint64_t* products, const ListOutput& output,
                 const std::vector<BlockPlan>& plans) {
  const std::int32_t rows = output.last - output.first;
  const auto classes = static_cast<int>(plans.size());
  Queue queue{heaviest_first(backend, products + output.first, rows), backend.zeros<std::int32_t>(classes + 1)};
  std::int32_t* items = queue.items.data();
  std::int32_t* edges = queue.edges.data();
  backend.each(rows, [=, first = output.first] __device__(std::int64_t at) { items[at] += first; });
  LeastProducts least{};
  for (int at = 0; at < classes; ++at) least.of[at] = plans[at].least_products;
  backend.each(classes, [=] ITEMSIM_SHARED(std::int64_t row_class) {
    std::int32_t low = 0;
    for (std::int32_t high = rows; low < high;) {
      const std::int32_t middle = low + (high - low) / 2;
      if (weight_class(products[items[middle]]) <= weight_class(least.of[row_class]))
        low = middle + 1;
      else
        high = middle;
    }
    edges[row_class + 1] = low;
  });
  return queue;
}

class FusedEngine : public DeviceEngine {
 public:
  FusedEngine(DeviceBackend& backend, Histories<DeviceBackend> matrix, const SimilarityParams& params)
      : backend_(backend),
        product_(prepare_product(backend, matrix, params)),
        shares_sums_(!model_.is_valued() && !params.only_items && matrix.csr.columns < kManyItems),
        order_(order_columns(backend, model_, false)),
        layout_(lay_out(backend, model_, order_, shares_sums_)),
        plans_(plan_fused(backend.limits(), params.k, matrix.csr.columns)) {}

  [[nodiscard]] const std::uint64_t* products() const override { return model_.products.data(); }
  [[nodiscard]] bool needs_room() const override { return !plans_[0].selection.in_shared; }

  void compute(const ListOutput& output, Stage& stage, double share) override {
    if (model_.is_valued())
      run<std::int32_t, true>(layout_.columns.data(), output);
    else if (layout_.columns.empty())
      run<std::uint16_t, false>(layout_.short_columns.data(), output);
    else
      run<std::int32_t, false>(layout_.columns.data(), output);
    if (needs_room()) sort_lists(backend_, output);
    redo_coarse_rows(backend_, product_, output, stage);
    stage.advance(share);
  }

 private:
  template <class Index, bool kValued>
  void run(const Index* history_columns, const ListOutput& output) {
    const auto items = static_cast<std::int32_t>(order_.columns.size());
    const auto bands = static_cast<int>(order_.bands.size());
    const Queue queue = queue_rows(backend_, products(), output, plans_);
    const auto taken = backend_.zeros<std::uint32_t>(std::ssize(plans_) + 1);
    const bool has_corner = shares_sums_ && output.last - output.first == items;
    const std::int32_t size =
        has_corner ? plan_corner(items, model_.rows().by_item.rows.entries, backend_.workspace().available()) : 0;
    const auto stride = static_cast<std::int32_t>(divide_up(size, kMirrorTile) * kMirrorTile);
    const auto corner = backend_.make<float>(std::int64_t{stride} * size);
    const auto job_for = [&](std::size_t turn, const BlockPlan& plan, Key* global_keys) {
      return FusedJob{.rows = model_.rows(),
                      .places = layout_.places.data(),
                      .history_columns = history_columns,
                      .history_values = layout_.values.data(),
                      .band_starts = layout_.band_starts.data(),
                      .head_bits = layout_.head_bits.data(),
                      .columns = order_.columns.data(),
                      .ranks = order_.ranks.data(),
                      .bands = order_.bands.data(),
                      .entries_before_band = layout_.entries_before_band.data(),
                      .band_count = bands,
                      .corner = {corner.data(), size, stride},
                      .queue = queue.items.data(),
                      .queue_edges = queue.edges.data() + turn,
                      .taken = taken.data() + turn,
                      .words = plan.words,
                      .shared = {plan, bands},
                      .selection = {plan.selection, global_keys, output}};
    };
    if (size > 0) {
      const BlockPlan plan = plan_triangle(backend_.limits(), items);
      const FusedJob job = job_for(plans_.size(), plan, nullptr);
      launch(backend_.workspace(), triangle_kernel<Index>, {plan.blocks, plan.threads, plan.shared_bytes}, job);
      const std::int64_t tiles = stride / kMirrorTile;
      launch(backend_.workspace(), mirror_kernel, {tiles * tiles, kPlainThreads, kMirrorBytes}, job.corner);
    }
    for (std::size_t turn = 0; turn < plans_.size(); ++turn) {
      const SelectingGrid blocks(backend_, plans_[turn], output.last - output.first);
      launch(backend_.workspace(), fused_kernel<Index, kValued>, blocks.grid,
             job_for(turn, plans_[turn], blocks.keys.data()));
    }
  }

  DeviceBackend& backend_;
  DeviceProduct product_;
  const Model& model_ = product_.model;
  bool shares_sums_;  // whether a sum serves two rows, and enough of them are among popular items
  ColumnOrder<DeviceBackend> order_;
  FusedLayout layout_;
  std::vector<BlockPlan> plans_;
};

}  // namespace

std::unique_ptr<DeviceEngine> make_fused_engine(DeviceBackend& backend, Histories<DeviceBackend> matrix,
                                                const SimilarityParams& params) {
  return std::make_unique<FusedEngine>(backend, matrix, params);
}

}  // namespace itemsim::gpu
