// itemsim._core: the library's calls on arrays. The package around it adapts tables and matrices.
#include <omp.h>

#include "bindings.hpp"

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param): nanobind's signature
  using namespace itemsim::python;
  // A forked child, such as multiprocessing's, would wait for ever for the parent's OpenMP threads.
  // Not pthread_atfork: in its handlers, LLVM's OpenMP holds a lock that pausing needs.
  const nb::object pause = nb::cpp_function([] { omp_pause_resource_all(omp_pause_soft); });
  nb::module_::import_("os").attr("register_at_fork")(nb::arg("before") = pause);
  // Arrow does not release the buffers that it still holds when Python exits.
  nb::set_leak_warnings(false);
  bind_call(module);
  bind_logs(module);
  bind_matrix(module);
  bind_lists(module);
  bind_similarity(module);
  bind_ranking(module);
}
