// The few calls of cuSPARSE that cuda/ makes. cusparse.cpp builds them into a library of cuSPARSE's name.
#pragma once

#include <cuda_runtime.h>

#define CUSPARSE_VER_MAJOR 0

// NOLINTBEGIN(readability-identifier-naming): cuSPARSE's own names
enum cusparseStatus_t { CUSPARSE_STATUS_SUCCESS, CUSPARSE_STATUS_ALLOC_FAILED };
enum {
  CUSPARSE_INDEX_32I,
  CUSPARSE_INDEX_BASE_ZERO,
  CUDA_R_64F,
  CUSPARSE_OPERATION_NON_TRANSPOSE,
  CUSPARSE_SPGEMM_DEFAULT
};

using cusparseHandle_t = struct cusparseContext*;
using cusparseSpMatDescr_t = struct cusparseSpMatDescr*;
using cusparseSpGEMMDescr_t = struct cusparseSpGEMMDescr*;

#define SPGEMM_PARAMETERS                                                                                        \
  cusparseHandle_t, int, int, const void *, cusparseSpMatDescr_t left, cusparseSpMatDescr_t right, const void *, \
      cusparseSpMatDescr_t product, int, int, cusparseSpGEMMDescr_t plan

extern "C" {
const char* cusparseGetErrorString(cusparseStatus_t status);
cusparseStatus_t cusparseCreate(cusparseHandle_t* handle);
cusparseStatus_t cusparseDestroy(cusparseHandle_t handle);
cusparseStatus_t cusparseSetStream(cusparseHandle_t handle, cudaStream_t stream);
cusparseStatus_t cusparseCreateCsr(cusparseSpMatDescr_t* matrix, std::int64_t rows, std::int64_t columns,
                                   std::int64_t entries, void* offsets, void* indices, void* values, int, int, int,
                                   int);
cusparseStatus_t cusparseDestroySpMat(cusparseSpMatDescr_t matrix);
cusparseStatus_t cusparseSpMatGetSize(cusparseSpMatDescr_t matrix, std::int64_t* rows, std::int64_t* columns,
                                      std::int64_t* entries);
cusparseStatus_t cusparseCsrSetPointers(cusparseSpMatDescr_t matrix, void* offsets, void* indices, void* values);
cusparseStatus_t cusparseSpGEMM_createDescr(cusparseSpGEMMDescr_t* plan);
cusparseStatus_t cusparseSpGEMM_destroyDescr(cusparseSpGEMMDescr_t plan);
cusparseStatus_t cusparseSpGEMM_workEstimation(SPGEMM_PARAMETERS, std::size_t* bytes, void* buffer);
cusparseStatus_t cusparseSpGEMM_compute(SPGEMM_PARAMETERS, std::size_t* bytes, void* buffer);
cusparseStatus_t cusparseSpGEMM_copy(SPGEMM_PARAMETERS);
}
// NOLINTEND(readability-identifier-naming)
