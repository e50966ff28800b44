#pragma once

#include <cusparse.h>

namespace itemsim::gpu {

// cuSPARSE is loaded on first use, so that the program starts where there is no CUDA.
struct CusparseLibrary {
  decltype(&cusparseGetErrorString) error_text;
  decltype(&cusparseCreate) create;
  decltype(&cusparseDestroy) destroy;
  decltype(&cusparseSetStream) set_stream;
  decltype(&cusparseCreateCsr) create_csr;
  decltype(&cusparseDestroySpMat) destroy_matrix;
  decltype(&cusparseSpMatGetSize) get_size;
  decltype(&cusparseCsrSetPointers) set_pointers;
  decltype(&cusparseSpGEMM_createDescr) create_plan;
  decltype(&cusparseSpGEMM_destroyDescr) destroy_plan;
  decltype(&cusparseSpGEMM_workEstimation) estimate_work;
  decltype(&cusparseSpGEMM_compute) compute;
  decltype(&cusparseSpGEMM_copy) copy;
};

// Throws DeviceError if the library is missing.
const CusparseLibrary& cusparse_library();

}  // namespace itemsim::gpu
