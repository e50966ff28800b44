#include <vector>

#include "fused_kernel.cuh"

namespace itemsim::gpu {
namespace {

using Model = ProductModel<DeviceBackend>;

// The users' histories with their columns in order of popularity.
struct Layout {
  DeviceVector<UserRun> runs;
  DeviceVector<std::int32_t> columns;
  DeviceVector<std::uint16_t> short_columns;  // instead of `columns`, where they are enough
  DeviceVector<double> values;
  DeviceVector<std::uint16_t> band_starts;
  DeviceVector<std::uint32_t> head_bits;
  DeviceVector<std::int64_t> entries_before_band;
};

// With short histories, the bits would be mostly zeros.
bool suits_heads(const Model& model) {
  const Csr<DeviceBackend> histories = model.kept.histories.csr;
  return model.weight_exponent <= kLargestHeadExponent && model.values.valuer.formula.min_shared_users == 1 &&
         histories.rows.entries >= std::int64_t{kWarp} * histories.rows.count;
}

// A stable sort by user of the entries in column order leaves each history sorted.
Layout lay_out(DeviceBackend& backend, const Model& model, const ColumnOrder<DeviceBackend>& order, bool shares_sums) {
  const Csr<DeviceBackend> by_user = model.kept.histories.csr;
  const Csr<DeviceBackend> by_item = model.kept.by_item.view();
  const std::int32_t items = by_item.rows.count;
  const std::int64_t entries = by_item.rows.entries;
  const std::int64_t padded = entries + kPiece;
  const Column* columns = order.columns.data();
  const auto offsets = backend.offsets_of(
      items, [=] ITEMSIM_SHARED(std::int64_t column) { return by_item.rows.length(columns[column].item); });
  const std::int64_t* starts = offsets.data();
  Layout layout{.columns = backend.make<std::int32_t>(padded)};
  auto users = backend.make<std::uint32_t>(entries);
  backend.each_entry(
      {starts, items, entries},
      [=, user_at = users.data(), column_at = layout.columns.data()] __device__(std::int64_t column, std::int64_t at) {
        user_at[at] = by_item.indices[by_item.rows.offsets[columns[column].item] + at - starts[column]];
        column_at[at] = static_cast<std::int32_t>(column);
      });
  backend.sort_pairs(users, layout.columns, std::bit_width(static_cast<std::uint32_t>(by_user.rows.count)));

  const std::int32_t* sorted = layout.columns.data();
  if (shares_sums && suits_heads(model)) {
    layout.head_bits = tabulate<std::uint32_t>(
        backend, std::int64_t{by_user.rows.count} * kWarp, [=] ITEMSIM_SHARED(std::int64_t word) {
          const std::int64_t user = word / kWarp;
          std::uint32_t bits = 0;
          const std::int32_t* history = sorted + by_user.rows.offsets[user];
          const auto lane = static_cast<std::uint32_t>(word) % kWarp;
          const int count = first_at_least(history, 0, static_cast<int>(by_user.rows.length(user)), kHeadColumns);
          for (int at = 0; at < count; ++at) {
            const auto column = static_cast<std::uint32_t>(history[at]);
            if (column % kWarp == lane) bits |= 1U << column / kWarp;
          }
          return bits;
        });
  }
  // Short histories are searched quickly, and a table for them would be larger than they are.
  const std::int64_t edges = band_count(items) + 1;
  if (by_user.rows.count * edges < 4 * entries) {
    layout.band_starts =
        tabulate<std::uint16_t>(backend, by_user.rows.count * edges, [=] ITEMSIM_SHARED(std::int64_t at) {
          const std::int64_t user = at / edges;
          const auto length = static_cast<std::uint32_t>(by_user.rows.length(user));
          return static_cast<std::uint16_t>(first_at_least(sorted + by_user.rows.offsets[user], 0U,
                                                           length < 2 ? 0 : length, band_start(at - user * edges)));
        });
  }
  if (model.is_valued()) {
    const Valuer valuer = model.values.valuer;
    const std::uint32_t* user_at = users.data();
    layout.values = tabulate<double>(backend, padded, [=] ITEMSIM_SHARED(std::int64_t at) {
      if (at >= entries) return 0.0;
      const std::int64_t user = user_at[at];
      const std::int32_t item = columns[sorted[at]].item;
      return valuer(user, item,
                    by_user.value(first_at_least(by_user.indices, by_user.rows.offsets[user],
                                                 by_user.rows.offsets[user + 1], item)));
    });
  } else if (items <= 1 << 16) {
    layout.short_columns = tabulate<std::uint16_t>(backend, padded, [=] ITEMSIM_SHARED(std::int64_t at) {
      return static_cast<std::uint16_t>(at < entries ? sorted[at] : 0);
    });
    layout.columns = {};
  }
  const std::uint32_t* weights = model.whole_weights.data();
  layout.runs = tabulate<UserRun>(backend, by_user.rows.count, [=] ITEMSIM_SHARED(std::int64_t user) {
    const auto length = static_cast<std::uint32_t>(by_user.rows.length(user));
    return UserRun{by_user.rows.offsets[user], length < 2 ? 0 : length, weights != nullptr ? weights[user] : 0};
  });
  layout.entries_before_band = tabulate<std::int64_t>(
      backend, band_count(items) + 1,
      [=] ITEMSIM_SHARED(std::int64_t band) { return starts[lesser<std::int64_t>(band_start(band), items)]; });
  return layout;
}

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
        model_(prepare_product(backend, matrix, params)),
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
                      .runs = layout_.runs.data(),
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
  Model model_;
  bool shares_sums_;  // whether a sum serves two rows, and enough of them are among popular items
  ColumnOrder<DeviceBackend> order_;
  Layout layout_;
  std::vector<BlockPlan> plans_;
};

}  // namespace

std::unique_ptr<DeviceEngine> make_fused_engine(DeviceBackend& backend, Histories<DeviceBackend> matrix,
                                                const SimilarityParams& params) {
  return std::make_unique<FusedEngine>(backend, matrix, params);
}

}  // namespace itemsim::gpu
