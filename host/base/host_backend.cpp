#include "base/host_backend.hpp"

#include "base/sort.hpp"

namespace itemsim::cpu {

Array<std::int32_t> HostBackend::order_by(const Array<std::uint64_t>& keys, int bits) const {
  const std::int64_t count = std::ssize(keys);
  Array<std::int32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  Array<std::int32_t> digits(count);
  Array<std::int32_t> next(count);
  const int digit_bits = count < (1 << 16) ? 8 : 12;
  for (int shift = 0; shift < bits; shift += digit_bits) {
    each(count, [&](std::int64_t at) {
      digits[at] = static_cast<std::int32_t>(keys[order[at]] >> shift & ((1 << digit_bits) - 1));
    });
    Grouping(digits, 1 << digit_bits, threads_).scatter([&](std::int64_t /*first*/) {
      return [&](std::int64_t from, std::int64_t to) { next[to] = order[from]; };
    });
    order.swap(next);
  }
  return order;
}

Array<std::uint64_t> HostBackend::sorted_segments(Array<std::uint64_t> keys, Segments<HostBackend> segments) const {
  parallel_segments(segments.offsets, segments.count, threads_, [&](std::int64_t segment, int /*worker*/) {
    sort_falling(keys.data() + segments.offsets[segment], segments.length(segment));
  });
  return keys;
}

OwnedCsr<HostBackend> HostBackend::transpose(Csr<HostBackend> csr) const {
  OwnedCsr<HostBackend> result{.columns = csr.rows.count};
  result.indices.resize(csr.rows.entries);
  if (csr.values != nullptr) result.values.resize(csr.rows.entries);
  result.offsets =
      scatter_entries(csr, [from_values = csr.values, indices = result.indices.data(), values = result.values.data()](
                               std::int64_t row, std::int64_t from, std::int64_t to) {
        indices[to] = static_cast<std::int32_t>(row);
        if (from_values != nullptr) values[to] = from_values[from];
      });
  return result;
}

Histories<HostBackend> histories_of(const MatrixView& matrix) {
  const auto absent_or = [](const auto& values, std::int64_t size) {
    return values.empty() || std::ssize(values) == size;
  };
  const EventsView& events = matrix.events;
  if (matrix.users < 0 || matrix.items < 0 || std::ssize(matrix.offsets) != matrix.users + std::int64_t{1} ||
      !absent_or(matrix.ratings, matrix.entries()) || !absent_or(matrix.row_counts, matrix.users) ||
      !absent_or(matrix.user_hashes, matrix.users) || !absent_or(events.offsets, matrix.users + std::int64_t{1}) ||
      !absent_or(events.times, std::ssize(events.items)) || !absent_or(events.ratings, std::ssize(events.items))) {
    throw InputError("the lengths of the matrix's arrays do not match its shape");
  }
  return {{{matrix.offsets.data(), matrix.users, matrix.entries()},
           matrix.items,
           matrix.columns.data(),
           data_or_null(matrix.ratings)},
          data_or_null(matrix.row_counts),
          data_or_null(matrix.user_hashes),
          {{{data_or_null(events.offsets), matrix.users, std::ssize(events.items)},
            matrix.items,
            events.items.data(),
            data_or_null(events.ratings)},
           data_or_null(events.times),
           events.rows_are_steps,
           events.times_lack_unit}};
}

}  // namespace itemsim::cpu
