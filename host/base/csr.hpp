// Sparse matrices in the memory of a backend: cpu::HostBackend or gpu::DeviceBackend. The backend is
// part of each type, so host and device pointers cannot be mixed up.
//
// Preparation is written once, over what both backends offer. Each f must be ITEMSIM_SHARED.
//
//   make<T>(n), upload(span), read(pointer)    an unset array, a copy of host data, one value for the host
//   zeros<T>(n)                                an array whose bytes are 0
//   each(n, f(i)), each_entry(segments, f(segment, at))
//   sum(n, f), max(n, f)                       of unsigned 64-bit values, for the host
//   sum_segments(segments, f), max_segments(segments, f)
//   offsets_of(n, f(i))                        0, then the running sums of the lengths f(i)
//   order_by(keys, bits)                       the positions of the keys, by rising key; stable
//   sorted_segments(keys, segments)            each segment of 64-bit keys, the largest first
//   transpose(csr)                             with rising indices in each row
//   by_column<T>(csr, f(row, at))              a record for each entry, by column and then in order; under 2^31
#pragma once

#include <cstdint>

#include "base/portable_math.hpp"

namespace itemsim {

template <class Backend, class T>
using VectorOf = typename Backend::template Vector<T>;

template <class Backend>
struct Segments {
  const std::int64_t* offsets = nullptr;
  std::int32_t count = 0;
  std::int64_t entries = 0;

  [[nodiscard]] ITEMSIM_SHARED std::int64_t length(std::int64_t segment) const {
    return offsets[segment + 1] - offsets[segment];
  }
};

template <class Backend>
struct Csr {
  Segments<Backend> rows;
  std::int32_t columns = 0;
  const std::int32_t* indices = nullptr;
  const double* values = nullptr;  // null means 1 everywhere

  [[nodiscard]] ITEMSIM_SHARED double value(std::int64_t at) const { return values != nullptr ? values[at] : 1; }
};

template <class Vector>
auto data_or_null(const Vector& vector) -> decltype(vector.data()) {
  return vector.empty() ? nullptr : vector.data();
}

template <class Backend>
struct OwnedCsr {
  std::int32_t columns = 0;
  VectorOf<Backend, std::int64_t> offsets;
  VectorOf<Backend, std::int32_t> indices;
  VectorOf<Backend, double> values;

  [[nodiscard]] Csr<Backend> view() const {
    return {{offsets.data(), static_cast<std::int32_t>(offsets.size() - 1), static_cast<std::int64_t>(indices.size())},
            columns,
            indices.data(),
            data_or_null(values)};
  }
};

template <class Backend, class T>
struct Grouped {
  VectorOf<Backend, std::int64_t> offsets;
  VectorOf<Backend, T> records;
};

// An EventsView in a backend's memory.
template <class Backend>
struct EventLog {
  Csr<Backend> csr;  // of items and ratings, in the order of the rows; no offsets if that is not known
  const double* times = nullptr;
  bool rows_are_steps = false;
  bool times_lack_unit = false;
};

// A MatrixView in a backend's memory.
template <class Backend>
struct Histories {
  Csr<Backend> csr;
  const std::int64_t* row_counts = nullptr;
  const std::uint64_t* user_hashes = nullptr;
  EventLog<Backend> events;

  [[nodiscard]] ITEMSIM_SHARED std::int64_t row_count(std::int64_t user) const {
    return row_counts != nullptr ? row_counts[user] : csr.rows.length(user);
  }
};

// Row r of the result is the first length(r) entries of row source(r).
template <class Backend, class Source, class Length>
OwnedCsr<Backend> gather_rows(Backend& backend, Csr<Backend> from, std::int32_t rows, Source source, Length length) {
  OwnedCsr<Backend> to{.columns = from.columns, .offsets = backend.offsets_of(rows, length)};
  const std::int64_t entries = backend.read(to.offsets.data() + rows);
  to.indices = backend.template make<std::int32_t>(entries);
  if (from.values != nullptr) to.values = backend.template make<double>(entries);
  const std::int64_t* offsets = to.offsets.data();
  std::int32_t* indices = to.indices.data();
  double* values = to.values.data();
  backend.each_entry(to.view().rows, [=] ITEMSIM_SHARED(std::int64_t row, std::int64_t at) {
    const std::int64_t origin = from.rows.offsets[source(row)] + at - offsets[row];
    indices[at] = from.indices[origin];
    if (from.values != nullptr) values[at] = from.values[origin];
  });
  return to;
}

// An array of f(0) ... f(count - 1).
template <class T, class Backend, class F>
VectorOf<Backend, T> tabulate(Backend& backend, std::int64_t count, F f) {
  auto table = backend.template make<T>(count);
  T* out = table.data();
  backend.each(count, [=] ITEMSIM_SHARED(std::int64_t at) { out[at] = f(at); });
  return table;
}

// The first position in [low, high) whose value is not below `value`, or high.
template <class Index, class T, class U>
ITEMSIM_SHARED Index first_at_least(const T* sorted, Index low, Index high, U value) {
  while (low < high) {
    const Index middle = low + (high - low) / 2;
    if (sorted[middle] < value) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace itemsim
