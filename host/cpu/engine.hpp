// The CPU engine. The matrix and the options have been checked.
#pragma once

#include "base/host_backend.hpp"
#include "itemsim/execution.hpp"
#include "itemsim/lists.hpp"
#include "model/families/families.hpp"

namespace itemsim::cpu {

Lists similarity(ProductFamily family, Histories<HostBackend> matrix, const SimilarityParams& params,
                 const Execution& execution);
Lists similarity(SwingFamily family, Histories<HostBackend> matrix, const SimilarityParams& params,
                 const Execution& execution);

Lists similarity(CovisitFamily family, Histories<HostBackend> matrix, const SimilarityParams& params,
                 const Execution& execution);

}  // namespace itemsim::cpu
