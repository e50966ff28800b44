#include "fused/heads.cuh"
#include "fused/layout.cuh"

namespace itemsim::gpu {
namespace {

using Model = ProductModel<DeviceBackend>;
using Users = Segments<DeviceBackend>;

// A stable sort by user of the entries in column order leaves each history sorted. Returns the user
// of each entry.
DeviceVector<std::uint32_t> sort_histories(DeviceBackend& backend, Csr<DeviceBackend> by_item,
                                           const RankedItem* columns, FusedLayout& layout) {
  const std::int32_t items = by_item.rows.count;
  const std::int64_t entries = by_item.rows.entries;
  const auto offsets = backend.offsets_of(
      items, [=] ITEMSIM_SHARED(std::int64_t column) { return by_item.rows.length(columns[column].item); });
  const std::int64_t* starts = offsets.data();
  layout.entries_before_band = tabulate<std::int64_t>(
      backend, band_count(items) + 1,
      [=] ITEMSIM_SHARED(std::int64_t band) { return starts[lesser<std::int64_t>(band_start(band), items)]; });

  layout.columns = backend.make<std::int32_t>(entries + kPiece);
  auto users = backend.make<std::uint32_t>(entries);
  std::uint32_t* user_at = users.data();
  std::int32_t* column_at = layout.columns.data();
  backend.each_entry({starts, items, entries}, [=] ITEMSIM_SHARED(std::int64_t column, std::int64_t at) {
    user_at[at] = by_item.indices[by_item.rows.offsets[columns[column].item] + at - starts[column]];
    column_at[at] = static_cast<std::int32_t>(column);
  });
  backend.sort_pairs(users, layout.columns, std::bit_width(static_cast<std::uint32_t>(by_item.columns)));
  // The padding is never used, but it is read.
  std::int32_t* padding = layout.columns.data() + entries;
  backend.each(kPiece, [=] ITEMSIM_SHARED(std::int64_t at) { padding[at] = 0; });
  return users;
}

// With short histories, the bits would be mostly zeros.
bool suits_heads(const Model& model) {
  const Users users = model.kept.histories.csr.rows;
  return model.weight_exponent <= kLargestHeadExponent && model.values.valuer.formula.min_shared_users == 1 &&
         users.entries >= std::int64_t{kWarp} * users.count;
}

DeviceVector<std::uint32_t> head_bits_of(DeviceBackend& backend, Users users, const std::int32_t* sorted) {
  return tabulate<std::uint32_t>(backend, std::int64_t{users.count} * kWarp, [=] ITEMSIM_SHARED(std::int64_t word) {
    const std::int32_t* history = sorted + users.offsets[word / kWarp];
    const int count = first_at_least(history, 0, static_cast<int>(users.length(word / kWarp)), kHeadColumns);
    std::uint32_t bits = 0;
    for (int at = 0; at < count; ++at) {
      const auto column = static_cast<std::uint32_t>(history[at]);
      if (column % kWarp == static_cast<std::uint32_t>(word) % kWarp) bits |= 1U << column / kWarp;
    }
    return bits;
  });
}

// Short histories are searched quickly, and get no table, which would be larger than they are.
DeviceVector<std::uint16_t> band_starts_of(DeviceBackend& backend, const HistoryPlace* places, Users users,
                                           const std::int32_t* sorted, std::int64_t edges) {
  if (users.count * edges >= 4 * users.entries) return {};
  return tabulate<std::uint16_t>(backend, users.count * edges, [=] ITEMSIM_SHARED(std::int64_t at) {
    const HistoryPlace history = places[at / edges];
    return static_cast<std::uint16_t>(
        first_at_least(sorted + history.begin, 0U, history.length, band_start(at % edges)));
  });
}

DeviceVector<double> values_of(DeviceBackend& backend, const Model& model, const RankedItem* columns,
                               const std::uint32_t* user_at, const std::int32_t* sorted) {
  const Csr<DeviceBackend> histories = model.kept.histories.csr;
  const Valuer valuer = model.values.valuer;
  return tabulate<double>(backend, histories.rows.entries + kPiece, [=] ITEMSIM_SHARED(std::int64_t at) {
    if (at >= histories.rows.entries) return 0.0;
    const std::int64_t* offsets = histories.rows.offsets + user_at[at];
    const std::int32_t item = columns[sorted[at]].item;
    return valuer(user_at[at], item, histories.value(first_at_least(histories.indices, offsets[0], offsets[1], item)));
  });
}

}  // namespace

FusedLayout lay_out(DeviceBackend& backend, const Model& model, const ColumnOrder<DeviceBackend>& order,
                    bool has_corner) {
  const Users users = model.kept.histories.csr.rows;
  const std::int32_t items = model.kept.histories.csr.columns;
  FusedLayout layout;
  const auto user_at = sort_histories(backend, model.kept.by_item.view(), order.columns.data(), layout);
  const std::int32_t* sorted = layout.columns.data();
  const std::uint32_t* weights = model.whole_weights.data();
  layout.places = tabulate<HistoryPlace>(backend, users.count, [=] ITEMSIM_SHARED(std::int64_t user) {
    const auto length = static_cast<std::uint32_t>(users.length(user));
    return HistoryPlace{users.offsets[user], length < 2 ? 0 : length, weights != nullptr ? weights[user] : 0};
  });
  layout.band_starts = band_starts_of(backend, layout.places.data(), users, sorted, band_count(items) + 1);
  if (has_corner && suits_heads(model)) layout.head_bits = head_bits_of(backend, users, sorted);
  if (model.is_valued()) {
    layout.values = values_of(backend, model, order.columns.data(), user_at.data(), sorted);
  } else if (items <= 1 << 16) {
    layout.short_columns =
        tabulate<std::uint16_t>(backend, users.entries + kPiece,
                                [=] ITEMSIM_SHARED(std::int64_t at) { return static_cast<std::uint16_t>(sorted[at]); });
    layout.columns = {};
  }
  return layout;
}

}  // namespace itemsim::gpu
