#include "select/block_selector.cuh"

namespace itemsim::gpu {

void sort_lists(DeviceBackend& backend, const ListOutput& output) {
  const std::int32_t rows = output.last - output.first;
  const auto begins = tabulate<std::int64_t>(
      backend, rows + 1, [=] ITEMSIM_SHARED(std::int64_t row) { return output.begin_of(output.first + row); });
  const auto ends = tabulate<std::int64_t>(backend, rows, [=] ITEMSIM_SHARED(std::int64_t row) {
    return output.begin_of(output.first + row) + output.lengths[output.first + row];
  });
  const auto sorted = backend.make<Key>(output.size);
  backend.sort_segments(reinterpret_cast<const Key*>(output.entries), sorted.data(), output.size, rows, begins.data(),
                        ends.data());
  backend.each_entry({begins.data(), rows, output.size},
                     [=, keys = sorted.data(), end_of = ends.data()] __device__(std::int64_t row, std::int64_t at) {
                       if (at < end_of[row]) output.entries[at] = entry_of(keys[at]);
                     });
}

}  // namespace itemsim::gpu
