#pragma once

#include <thrust/execution_policy.h>

namespace thrust {

template <class T, class F>
void tabulate(cuda::Policy /*policy*/, T* begin, T* end, F f) {
  for (std::ptrdiff_t at = 0; at < end - begin; ++at) begin[at] = f(at);
}

}  // namespace thrust
