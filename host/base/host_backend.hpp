// The backend of base/csr.hpp on threads.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

#include "base/csr.hpp"
#include "base/group_by.hpp"
#include "base/parallel.hpp"
#include "itemsim/array.hpp"
#include "itemsim/matrix.hpp"

namespace itemsim::cpu {

class HostBackend {
 public:
  template <class T>
  using Vector = Array<T>;

  explicit HostBackend(const Execution& execution) : threads_(thread_count(execution)) {}

  [[nodiscard]] int threads() const { return threads_; }

  template <class T>
  static Array<T> make(std::int64_t count) {
    return Array<T>(count);
  }
  template <class T>
  static Array<T> zeros(std::int64_t count) {
    return Array<T>(count, T{});
  }
  template <class T>
  static Array<T> upload(std::span<const T> values) {
    return {values.begin(), values.end()};
  }
  template <class T>
  static T read(const T* value) {
    return *value;
  }

  template <class F>
  void each(std::int64_t count, F f) const {
    parallel_for(count, threads_, f);
  }
  template <class F>
  void each_entry(Segments<HostBackend> segments, F f) const {
    parallel_segments(segments.offsets, segments.count, threads_, [&](std::int64_t segment, int /*worker*/) {
      for (std::int64_t at = segments.offsets[segment], end = segments.offsets[segment + 1]; at < end; ++at)
        f(segment, at);
    });
  }

  template <class F>
  [[nodiscard]] std::uint64_t sum(std::int64_t count, F f) const {
    return fold(count, f, std::plus<>());
  }
  template <class F>
  [[nodiscard]] std::uint64_t max(std::int64_t count, F f) const {
    return fold(count, f, std::ranges::max);
  }
  template <class F>
  [[nodiscard]] Array<std::uint64_t> sum_segments(Segments<HostBackend> segments, F f) const {
    return fold_segments(segments, f, std::plus<>());
  }
  template <class F>
  [[nodiscard]] Array<std::uint64_t> max_segments(Segments<HostBackend> segments, F f) const {
    return fold_segments(segments, f, std::ranges::max);
  }

  template <class F>
  [[nodiscard]] Array<std::int64_t> offsets_of(std::int64_t count, F length) const {
    Array<std::int64_t> offsets(count + 1);
    offsets[0] = 0;
    each(count, [&](std::int64_t at) { offsets[at + 1] = length(at); });
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    return offsets;
  }

  [[nodiscard]] Array<std::int32_t> order_by(const Array<std::uint64_t>& keys, int bits) const;
  [[nodiscard]] Array<std::uint64_t> sorted_segments(Array<std::uint64_t> keys, Segments<HostBackend> segments) const;
  [[nodiscard]] OwnedCsr<HostBackend> transpose(Csr<HostBackend> csr) const;

  template <class T, class F>
  [[nodiscard]] Grouped<HostBackend, T> by_column(Csr<HostBackend> csr, F f) const {
    Array<T> records(csr.rows.entries);
    auto offsets = scatter_entries(
        csr,
        [f, out = records.data()](std::int64_t row, std::int64_t from, std::int64_t to) { out[to] = f(row, from); },
        records.data());
    return {std::move(offsets), std::move(records)};
  }

 private:
  // Calls move(row, position, position by column) for each entry, and returns where each column starts.
  template <class Move, class Record = void>
  Array<std::int64_t> scatter_entries(Csr<HostBackend> csr, Move move, const Record* destinations = nullptr) const {
    const Segments<HostBackend> rows = csr.rows;
    Grouping grouping({csr.indices, static_cast<std::size_t>(rows.entries)}, csr.columns, threads_);
    grouping.scatter(
        [&](std::int64_t first) {
          return [rows, move, row = segment_from(rows.offsets, rows.count, first + 1) - 1](std::int64_t from,
                                                                                           std::int64_t to) mutable {
            while (rows.offsets[row + 1] <= from) ++row;
            move(row, from, to);
          };
        },
        destinations);
    return std::move(grouping.offsets());
  }

  template <class F, class Combine>
  static std::uint64_t fold_range(std::int64_t begin, std::int64_t end, const F& f, Combine combine) {
    std::uint64_t result = 0;
    for (std::int64_t at = begin; at < end; ++at) result = combine(result, static_cast<std::uint64_t>(f(at)));
    return result;
  }

  template <class F, class Combine>
  std::uint64_t fold(std::int64_t count, const F& f, Combine combine) const {
    std::vector<std::uint64_t> parts(threads_);
    parallel_ranges(count, grain_of(count, threads_), threads_, [&](std::int64_t begin, std::int64_t end, int worker) {
      const std::uint64_t part = fold_range(begin, end, f, combine);
      parts[worker] = combine(parts[worker], part);
    });
    return fold_range(
        0, threads_, [&](std::int64_t worker) { return parts[worker]; }, combine);
  }

  template <class F, class Combine>
  Array<std::uint64_t> fold_segments(Segments<HostBackend> segments, const F& f, Combine combine) const {
    Array<std::uint64_t> results(segments.count);
    parallel_segments(segments.offsets, segments.count, threads_, [&](std::int64_t segment, int /*worker*/) {
      results[segment] = fold_range(
          segments.offsets[segment], segments.offsets[segment + 1], [&](std::int64_t at) { return f(segment, at); },
          combine);
    });
    return results;
  }

  int threads_;
};

// Checks that the view's arrays have lengths that go together, but not what is in them.
Histories<HostBackend> histories_of(const MatrixView& matrix);

}  // namespace itemsim::cpu
