#include <dlfcn.h>

#include <string>

#include "cusparse/library.cuh"
#include "itemsim/errors.hpp"
#include "itemsim/spelling.hpp"

namespace itemsim::gpu {
namespace {

CusparseLibrary load() {
  void* handle = dlopen(("libcusparse.so." + std::to_string(CUSPARSE_VER_MAJOR)).c_str(), RTLD_NOW);
  if (handle == nullptr) {
    throw DeviceError(spelled("`--engine cusparse` cannot load cuSPARSE (") + dlerror() +
                      "); add the CUDA toolkit's libraries to LD_LIBRARY_PATH");
  }
  const auto find = [handle]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(handle, name));
    if (function == nullptr) throw DeviceError(std::string("cuSPARSE has no ") + name);
  };
  CusparseLibrary library{};
  find(library.error_text, "cusparseGetErrorString");
  find(library.create, "cusparseCreate");
  find(library.destroy, "cusparseDestroy");
  find(library.set_stream, "cusparseSetStream");
  find(library.create_csr, "cusparseCreateCsr");
  find(library.destroy_matrix, "cusparseDestroySpMat");
  find(library.get_size, "cusparseSpMatGetSize");
  find(library.set_pointers, "cusparseCsrSetPointers");
  find(library.create_plan, "cusparseSpGEMM_createDescr");
  find(library.destroy_plan, "cusparseSpGEMM_destroyDescr");
  find(library.estimate_work, "cusparseSpGEMM_workEstimation");
  find(library.compute, "cusparseSpGEMM_compute");
  find(library.copy, "cusparseSpGEMM_copy");
  return library;
}

}  // namespace

const CusparseLibrary& cusparse_library() {
  static const CusparseLibrary kLibrary = load();
  return kLibrary;
}

}  // namespace itemsim::gpu
