// itemsim._core: the library's calls on arrays. The package around it adapts tables and matrices.
#include <omp.h>
#include <pthread.h>

#include "bindings.hpp"

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param): nanobind's signature
  using namespace itemsim::python;
  // A forked child, such as multiprocessing's, would wait for ever for the parent's OpenMP threads.
  pthread_atfork([] { omp_pause_resource_all(omp_pause_hard); }, nullptr, nullptr);
  bind_call(module);
  bind_logs(module);
  bind_matrix(module);
  bind_lists(module);
  bind_similarity(module);
  bind_ranking(module);
}
