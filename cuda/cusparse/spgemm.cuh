// cusparseSpGEMM against one right-hand matrix, with a check of every result.
#pragma once

#include <cstdint>
#include <memory>

#include "cusparse/library.cuh"
#include "runtime/device_backend.cuh"

namespace itemsim::gpu {

// cuSPARSE 12.6 drops terms, and reports no error, from rows with 65,536 entries and 3.9e7 products.
// Rows within these limits have always been right.
inline constexpr std::int64_t kMostEntriesARow = 32768;
inline constexpr std::int64_t kMostProductsARow = 1 << 23;

class Spgemm {
 public:
  // `right` has values, and must outlive this.
  Spgemm(DeviceBackend& backend, Csr<DeviceBackend> right);

  // `left` has values, and its rows keep to the limits above. Throws DeviceError if a row of the
  // result does not add up to what the inputs say.
  OwnedCsr<DeviceBackend> multiply(Csr<DeviceBackend> left);

  // Sums of each row of a matrix: of its values, and of their magnitudes.
  struct RowTotals {
    DeviceVector<double> sums;
    DeviceVector<double> magnitudes;
  };

 private:
  DeviceBackend& backend_;
  Csr<DeviceBackend> right_;
  DeviceVector<std::int32_t> right_offsets_;
  RowTotals right_totals_;
  std::unique_ptr<cusparseContext, decltype(&cusparseDestroy)> handle_;
};

}  // namespace itemsim::gpu
