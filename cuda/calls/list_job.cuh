// What the calls on host and on device memory share: an engine, batches of its rows, and the copy back.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/engine.cuh"

namespace itemsim::gpu {

class ListJob {
 public:
  // The matrix has been checked.
  ListJob(DeviceBackend& backend, Histories<DeviceBackend> matrix, const SimilarityParams& params,
          const Execution& execution);

  DeviceVector<std::int64_t> offsets;  // room for each item's longest possible list
  DeviceVector<std::int32_t> lengths;
  std::int64_t capacity = 0;

  [[nodiscard]] const DeviceEngine& engine() const { return *engine_; }

  struct Batch {
    ListOutput output;  // without its entries
    std::int64_t begin;
  };
  // Ranges of items with room for at most `most_entries`, or of one item.
  [[nodiscard]] std::vector<Batch> batches(std::int64_t most_entries) const;

  void compute(const ListOutput& output, Stage& stage);

 private:
  DeviceBackend& backend_;
  Normalize normalize_;
  std::unique_ptr<DeviceEngine> engine_;
};

// Copies finished lists to the host, without the gaps between them.
void download_lists(DeviceBackend& backend, const ListOutput& output, int threads, Lists& lists);

}  // namespace itemsim::gpu
