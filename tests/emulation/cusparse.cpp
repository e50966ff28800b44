// A plain SpGEMM with cuSPARSE's appetite for memory, and with its fault on long rows.
#include <cusparse.h>

#include <map>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming, misc-unused-parameters)
struct cusparseSpMatDescr {
  std::int64_t rows, columns, entries;
  std::int32_t* offsets;
  std::int32_t* indices;
  double* values;
};

struct cusparseSpGEMMDescr {
  std::vector<std::map<std::int32_t, double>> rows;
  std::size_t products = 0;
};

namespace {
constexpr std::size_t kWorkspaceBytesAProduct = 32;
constexpr std::int32_t kLongestSafeRow = 65535;
}  // namespace

const char* cusparseGetErrorString(cusparseStatus_t) { return "an emulated failure"; }
cusparseStatus_t cusparseCreate(cusparseHandle_t*) { return CUSPARSE_STATUS_SUCCESS; }
cusparseStatus_t cusparseDestroy(cusparseHandle_t) { return CUSPARSE_STATUS_SUCCESS; }
cusparseStatus_t cusparseSetStream(cusparseHandle_t, cudaStream_t) { return CUSPARSE_STATUS_SUCCESS; }
cusparseStatus_t cusparseDestroySpMat(cusparseSpMatDescr_t matrix) { return delete matrix, CUSPARSE_STATUS_SUCCESS; }
cusparseStatus_t cusparseSpGEMM_destroyDescr(cusparseSpGEMMDescr_t plan) {
  return delete plan, CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSpGEMM_createDescr(cusparseSpGEMMDescr_t* plan) {
  *plan = new cusparseSpGEMMDescr;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseCreateCsr(cusparseSpMatDescr_t* matrix, std::int64_t rows, std::int64_t columns,
                                   std::int64_t entries, void* offsets, void* indices, void* values, int, int, int,
                                   int) {
  *matrix = new cusparseSpMatDescr{rows, columns, entries, nullptr, nullptr, nullptr};
  return cusparseCsrSetPointers(*matrix, offsets, indices, values);
}

cusparseStatus_t cusparseSpMatGetSize(cusparseSpMatDescr_t matrix, std::int64_t* rows, std::int64_t* columns,
                                      std::int64_t* entries) {
  *rows = matrix->rows;
  *columns = matrix->columns;
  *entries = matrix->entries;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseCsrSetPointers(cusparseSpMatDescr_t matrix, void* offsets, void* indices, void* values) {
  matrix->offsets = static_cast<std::int32_t*>(offsets);
  matrix->indices = static_cast<std::int32_t*>(indices);
  matrix->values = static_cast<double*>(values);
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSpGEMM_workEstimation(SPGEMM_PARAMETERS, std::size_t* bytes, void* buffer) {
  *bytes = 1;
  if (buffer == nullptr) return CUSPARSE_STATUS_SUCCESS;
  plan->rows.resize(left->rows);
  for (std::int64_t row = 0; row < left->rows; ++row) {
    const std::int32_t end =
        left->offsets[row] + std::min(left->offsets[row + 1] - left->offsets[row], kLongestSafeRow);
    for (std::int32_t at = left->offsets[row]; at < end; ++at) {
      for (std::int32_t other = right->offsets[left->indices[at]]; other < right->offsets[left->indices[at] + 1];
           ++other) {
        const bool dropped = plan->products++ == 0 && emulation::device().cusparse_drops_a_term;
        plan->rows[row][right->indices[other]] += dropped ? 0 : left->values[at] * right->values[other];
      }
    }
  }
  for (const auto& row : plan->rows) product->entries += std::ssize(row);
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSpGEMM_compute(SPGEMM_PARAMETERS, std::size_t* bytes, void*) {
  *bytes = plan->products * kWorkspaceBytesAProduct;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSpGEMM_copy(SPGEMM_PARAMETERS) {
  std::int32_t at = 0;
  for (std::size_t row = 0; row < plan->rows.size(); ++row) {
    product->offsets[row] = at;
    for (const auto& [column, sum] : plan->rows[row]) {
      product->indices[at] = column;
      product->values[at++] = sum;
    }
  }
  product->offsets[plan->rows.size()] = at;
  return CUSPARSE_STATUS_SUCCESS;
}
// NOLINTEND(readability-identifier-naming, misc-unused-parameters)
