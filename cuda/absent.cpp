// Stands in for the GPU engines in a build without CUDA.
#include "api/gpu_engines.hpp"
#include "itemsim/errors.hpp"

namespace itemsim {

std::string gpu_obstacle(int /*device*/) { return "this itemsim was built without the CUDA toolkit"; }

namespace gpu {

bool has_driver() { return false; }

Lists host_similarity(const MatrixView& /*matrix*/, const SimilarityParams& /*params*/,
                      const Execution& /*execution*/) {
  throw DeviceError(gpu_obstacle(0));
}

}  // namespace gpu
}  // namespace itemsim
