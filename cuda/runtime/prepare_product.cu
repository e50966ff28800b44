#include "runtime/engine.cuh"

namespace itemsim::gpu {

ProductModel<DeviceBackend> prepare_product(DeviceBackend& backend, Histories<DeviceBackend> matrix,
                                            const SimilarityParams& params) {
  auto model = make_product_model(backend, matrix, params);
  if (!params.only_items) return model;
  const auto wanted = flag_items(backend, params.only_items, matrix.csr.columns);
  backend.each(matrix.csr.columns,
               [is_wanted = wanted.data(), products = model.products.data()] __device__(std::int64_t item) {
                 if (is_wanted[item] == 0) products[item] = 0;
               });
  return model;
}

}  // namespace itemsim::gpu
