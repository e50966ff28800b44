#pragma once

#include <cstdint>

#include "fused/block.cuh"

namespace itemsim::gpu {

// The users' histories with their columns in order of popularity. FusedJob describes the parts.
struct FusedLayout {
  DeviceVector<HistoryPlace> places;
  DeviceVector<std::int32_t> columns;
  DeviceVector<std::uint16_t> short_columns;  // instead of `columns`, where they are enough
  DeviceVector<double> values;
  DeviceVector<std::uint16_t> band_starts;
  DeviceVector<std::uint32_t> head_bits;
  DeviceVector<std::int64_t> entries_before_band;
};

FusedLayout lay_out(DeviceBackend& backend, const ProductModel<DeviceBackend>& model,
                    const ColumnOrder<DeviceBackend>& order, bool has_corner);

}  // namespace itemsim::gpu
