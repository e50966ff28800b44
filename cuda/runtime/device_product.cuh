// What the two engines of the product share, compiled once: the model, and the lists of its coarse rows.
#pragma once

#include "runtime/engine.cuh"

namespace itemsim::gpu {

struct DeviceProduct {
  ProductModel<DeviceBackend> model;  // with no products in the rows that are not wanted
  DeviceVector<float> score_errors;
};

DeviceProduct prepare_product(DeviceBackend& backend, Histories<DeviceBackend> matrix, const SimilarityParams& params);

// Replaces the sorted lists of the output's coarse rows. Waits for the stream if there can be any.
void redo_coarse_rows(DeviceBackend& backend, const DeviceProduct& product, const ListOutput& output, Stage& stage);

}  // namespace itemsim::gpu
