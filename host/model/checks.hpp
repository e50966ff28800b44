// Refuses a malformed matrix before anything indexes with it.
#pragma once

#include <cfloat>
#include <cstdint>
#include <string>

#include "base/csr.hpp"
#include "itemsim/errors.hpp"
#include "itemsim/params.hpp"

namespace itemsim {

// Throws unless the columns that the options name, and their statistics, fit a matrix of `items`.
void check_columns(const SimilarityParams& params, std::int32_t items);

// The first index below `count` for which `faulty` holds, or -1.
template <class Backend, class Faulty>
std::int64_t first_fault(Backend& backend, std::int64_t count, Faulty faulty) {
  const auto from_end = backend.max(count, [=] ITEMSIM_SHARED(std::int64_t at) { return faulty(at) ? count - at : 0; });
  return from_end == 0 ? -1 : count - static_cast<std::int64_t>(from_end);
}

template <class Backend>
void check_offsets(Backend& backend, Segments<Backend> rows) {
  const std::int64_t bad_offset =
      first_fault(backend, rows.count + std::int64_t{1}, [=] ITEMSIM_SHARED(std::int64_t at) {
        const std::int64_t offset = rows.offsets[at];
        return (at == 0 ? offset != 0 : offset < rows.offsets[at - 1]) || (at == rows.count && offset != rows.entries);
      });
  if (bad_offset >= 0) {
    throw InputError("the matrix's offsets must rise from 0 to its number of entries, and offset " +
                     std::to_string(bad_offset) + " does not");
  }
}

template <class Backend>
void check_matrix(Backend& backend, Histories<Backend> matrix) {
  const Csr<Backend> csr = matrix.csr;
  const Segments<Backend> rows = csr.rows;
  check_offsets(backend, rows);

  const auto faults = backend.max_segments(rows, [=] ITEMSIM_SHARED(std::int64_t user, std::int64_t at) {
    if (csr.indices[at] < 0 || csr.indices[at] >= csr.columns) return 3;
    if (at > rows.offsets[user] && csr.indices[at] <= csr.indices[at - 1]) return 2;
    return fabs(csr.value(at)) <= DBL_MAX ? 0 : 1;
  });
  const std::uint64_t* fault_of = faults.data();
  const std::int64_t user = first_fault(backend, rows.count, [=] ITEMSIM_SHARED(std::int64_t at) {
    return fault_of[at] != 0 || matrix.row_count(at) < rows.length(at) ||
           matrix.row_count(at) > (std::int64_t{1} << 40);
  });
  if (user < 0) return;
  const char* const causes[] = {"a row count below its number of columns, or above 2^40", "a rating that is not finite",
                                "columns that are unsorted or repeated", "a column that is out of range"};
  throw InputError("row " + std::to_string(user) + " of the matrix has " + causes[backend.read(fault_of + user)]);
}

}  // namespace itemsim
