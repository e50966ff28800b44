#pragma once

#include "base/host_backend.hpp"
#include "model/checks.hpp"

namespace itemsim {

// The first step of every public call that takes a matrix and options.
inline Histories<cpu::HostBackend> checked_matrix(cpu::HostBackend& backend, const MatrixView& matrix,
                                                  const SimilarityParams& params) {
  validate(params);
  const auto histories = cpu::histories_of(matrix);
  check_columns(params, matrix.items);
  check_matrix(backend, histories);
  return histories;
}

}  // namespace itemsim
