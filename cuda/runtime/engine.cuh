// What the three GPU engines have in common: prepared once, then asked for a range of items at a time.
#pragma once

#include <cstdint>
#include <memory>

#include "base/stage.hpp"
#include "model/costs.hpp"
#include "runtime/device_backend.cuh"

namespace itemsim::gpu {

// Where the lists of the items from `first` to before `last` go. Lengths start as 0.
struct ListOutput {
  std::int32_t first;
  std::int32_t last;
  std::int64_t size;            // of these items' part of the entries
  const std::int64_t* offsets;  // by item, like the lengths
  std::int32_t* lengths;
  Entry* entries;  // from the first item's

  [[nodiscard]] ITEMSIM_SHARED std::int64_t begin_of(std::int64_t item) const { return offsets[item] - offsets[first]; }
  [[nodiscard]] ITEMSIM_SHARED Entry* list_of(std::int64_t item) const { return entries + begin_of(item); }
};

class DeviceEngine {
 public:
  virtual ~DeviceEngine() = default;

  // On the device: each row's terms, or 0 where it needs no computing.
  [[nodiscard]] virtual const std::uint64_t* products() const = 0;
  // A closer bound on the total length of the lists than `capacity`, if there is one.
  [[nodiscard]] virtual std::int64_t likely_entries(std::int64_t capacity) const { return capacity; }
  // Whether `compute` needs memory in proportion to the output.
  [[nodiscard]] virtual bool needs_room() const = 0;
  // Writes the sorted lists, and advances the stage by `share` in all.
  virtual void compute(const ListOutput& output, Stage& stage, double share) = 0;
};

std::unique_ptr<DeviceEngine> make_fused_engine(DeviceBackend& backend, Histories<DeviceBackend> matrix,
                                                const SimilarityParams& params);
std::unique_ptr<DeviceEngine> make_cusparse_engine(DeviceBackend& backend, Histories<DeviceBackend> matrix,
                                                   const SimilarityParams& params);
std::unique_ptr<DeviceEngine> make_swing_engine(DeviceBackend& backend, Histories<DeviceBackend> matrix,
                                                const SimilarityParams& params, const Execution& execution);

// make_product_model, compiled once for both engines, with no products in the rows that are not wanted.
ProductModel<DeviceBackend> prepare_product(DeviceBackend& backend, Histories<DeviceBackend> matrix,
                                            const SimilarityParams& params);

}  // namespace itemsim::gpu
