// The CPU engine. The matrix and the options have been checked.
#pragma once

#include "base/host_backend.hpp"
#include "itemsim/execution.hpp"
#include "itemsim/lists.hpp"
#include "itemsim/params.hpp"

namespace itemsim::cpu {

Lists product_similarity(Histories<HostBackend> matrix, const SimilarityParams& params, const Execution& execution);
Lists swing_similarity(Histories<HostBackend> matrix, const SimilarityParams& params, const Execution& execution);

}  // namespace itemsim::cpu
