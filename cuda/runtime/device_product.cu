#include "model/exact_rows.hpp"
#include "model/rounding.hpp"
#include "runtime/device_product.cuh"

namespace itemsim::gpu {
namespace {

// Larger batches are no faster, and this one's users can be counted in 32 bits.
constexpr std::int64_t kMostSlotsABatch = 1 << 26;

DeviceVector<std::int32_t> coarse_items(DeviceBackend& backend, const DeviceProduct& product,
                                        const ListOutput& output) {
  const RoundingCheck<DeviceBackend> check{product.model.rows().formula, product.score_errors.data()};
  const std::int32_t rows = output.last - output.first;
  const auto places = backend.offsets_of(rows, [=] ITEMSIM_SHARED(std::int64_t row) {
    const auto item = static_cast<std::int32_t>(output.first + row);
    return check.is_coarse(item, output.lengths[item] > 0 ? output.list_of(item)[0].score : 0) ? 1 : 0;
  });
  auto items = backend.make<std::int32_t>(backend.read(places.data() + rows));
  backend.each(rows, [=, place_of = places.data(), out = items.data()] __device__(std::int64_t row) {
    if (place_of[row + 1] > place_of[row]) out[place_of[row]] = static_cast<std::int32_t>(output.first + row);
  });
  return items;
}

}  // namespace

DeviceProduct prepare_product(DeviceBackend& backend, Histories<DeviceBackend> matrix, const SimilarityParams& params) {
  DeviceProduct product{make_product_model(backend, matrix, params)};
  if (params.only_items) {
    const auto wanted = flag_items(backend, params.only_items, matrix.csr.columns);
    backend.each(matrix.csr.columns,
                 [is_wanted = wanted.data(), products = product.model.products.data()] __device__(std::int64_t item) {
                   if (is_wanted[item] == 0) products[item] = 0;
                 });
  }
  product.score_errors = score_errors(backend, product.model);
  return product;
}

void redo_coarse_rows(DeviceBackend& backend, const DeviceProduct& product, const ListOutput& output, Stage& stage) {
  if (product.score_errors.empty()) return;
  const auto coarse = coarse_items(backend, product, output);
  const auto count = static_cast<std::int32_t>(coarse.size());
  const std::int32_t* items = coarse.data();
  const Segments<DeviceBackend> users = product.model.kept.by_item.view().rows;
  const std::uint64_t* products = product.model.products.data();
  const auto sizes = backend.offsets_of(count, [=] ITEMSIM_SHARED(std::int64_t row) {
    return exact_slots(products[items[row]], users.count) + users.length(items[row]);
  });
  const std::int64_t budget = lesser(backend.workspace().available() * 3 / 4 / kExactBytesASlot, kMostSlotsABatch);
  for (std::int32_t first = 0, last = 0; first < count; first = last) {
    ITEMSIM_RARE_PATH("coarse rows");
    last = end_of_batch(backend, sizes.data(), first, count, budget);
    const auto exact = exact_rows(backend, product.model, items + first, last - first);
    write_lists(backend, {exact.offsets.data(), last - first, static_cast<std::int64_t>(exact.keys.size())},
                exact.keys.data(), items + first, output);
    stage.advance(0);
  }
}

}  // namespace itemsim::gpu
