#pragma once

#include "itemsim/execution.hpp"
#include "itemsim/matrix.hpp"
#include "itemsim/params.hpp"

namespace itemsim {

// The engine that should finish first, start-up included, or the one asked for. Throws DeviceError
// if that one cannot run. The matrix has been checked.
Engine choose_engine(const MatrixView& matrix, const SimilarityParams& params, const Execution& execution);

}  // namespace itemsim
