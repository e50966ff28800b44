// Matrices in the caller's arrays. A matrix is a log whose ids are its row and column numbers.
#include <algorithm>
#include <atomic>
#include <charconv>
#include <cmath>

#include "base/parallel.hpp"
#include "bindings.hpp"
#include "itemsim/log.hpp"

namespace itemsim::python {
namespace {

template <class Visit>
void visit_values(const AnyInput& values, const Visit& visit) {
  visit_as<double, float, std::int64_t, std::int32_t, std::int8_t, std::uint8_t, bool>(values, visit);
}

// Whether `holds(at)` for every index below `count`. Counting keeps the loop in vector instructions.
template <class Holds>
bool all_hold(std::int64_t count, int threads, const Holds& holds) {
  std::atomic<bool> all = true;
  parallel_ranges(count, 1 << 16, threads, [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
    int faults = 0;
    for (std::int64_t at = begin; at < end; ++at) faults += static_cast<int>(!holds(at));
    if (faults != 0) all = false;
  });
  return all;
}

// Whether a CSR is well formed, with rising columns and no value that is 0 or not finite.
bool is_canonical(std::span<const std::int64_t> offsets, const AnyInput& any_columns, const AnyInput& any_values,
                  std::int32_t items, int threads) {
  const std::int64_t users = std::ssize(offsets) - 1;
  const auto entries = static_cast<std::int64_t>(any_columns.size());
  if (users < 0 || offsets[0] != 0 || offsets[users] != entries || any_values.size() != any_columns.size() ||
      !all_hold(users, threads, [&](std::int64_t user) { return offsets[user] <= offsets[user + 1]; })) {
    return false;
  }
  std::atomic<bool> canonical = true;
  visit_values(any_values, [&](auto values) {
    canonical =
        all_hold(entries, threads, [&](std::int64_t at) { return values[at] != 0 && std::isfinite(values[at]); });
  });
  visit_as<std::int32_t, std::int64_t>(any_columns, [&](auto columns) {
    parallel_segments(offsets.data(), users, threads, [&](std::int64_t user, int /*worker*/) {
      const auto row = columns.subspan(offsets[user], offsets[user + 1] - offsets[user]);
      int falls = 0;
      for (std::size_t at = 1; at < row.size(); ++at) falls += static_cast<int>(row[at] <= row[at - 1]);
      if (falls != 0 || (!row.empty() && (row.front() < 0 || row.back() >= items))) canonical = false;
    });
  });
  return canonical;
}

BorrowedMatrix borrow(const Input<std::int64_t>& offsets, const AnyInput& columns,
                      const std::optional<AnyInput>& ratings, std::int32_t items, int threads) {
  BorrowedMatrix matrix{.view = {static_cast<std::int32_t>(offsets.size() - 1), items, span_of(offsets)}};
  const auto take = [&]<class To, class From>(std::span<const From> values, Array<To>& copy) {
    if constexpr (std::is_same_v<To, From>) {
      return values;
    } else {
      return std::span<const To>(copy = converted<To>(values, threads));
    }
  };
  visit_as<std::int32_t, std::int64_t>(columns,
                                       [&](auto values) { matrix.view.columns = take(values, matrix.columns); });
  if (ratings) visit_values(*ratings, [&](auto values) { matrix.view.ratings = take(values, matrix.ratings); });
  return matrix;
}

// The ids "0", "1", ... or, given `numbers`, which rise, those.
SharedIds decimal_ids(std::int64_t count, const std::int32_t* numbers, int threads) {
  const auto number_at = [&](std::int64_t at) { return numbers != nullptr ? numbers[at] : at; };
  std::vector<std::int64_t> firsts;  // of the ids with two digits, three, ...
  for (std::int64_t power = 10; power <= INT32_MAX; power *= 10) {
    firsts.push_back(numbers != nullptr ? std::lower_bound(numbers, numbers + count, power) - numbers : power);
  }
  auto ids = std::make_shared<Ids>();
  ids->offsets.resize(count + 1);
  parallel_for(count + 1, threads, [&](std::int64_t at) {
    std::int64_t offset = at;
    for (const std::int64_t first : firsts) offset += std::max<std::int64_t>(at - first, 0);
    ids->offsets[at] = offset;
  });
  ids->bytes.resize(ids->offsets.back());
  char* bytes = ids->bytes.data();
  parallel_for(count, threads, [&](std::int64_t at) {
    std::to_chars(bytes + ids->offsets[at], bytes + ids->offsets[at + 1], number_at(at));
  });
  return ids;
}

Log log_of(const MatrixView& matrix, const std::int32_t* user_numbers, int threads) {
  return {decimal_ids(matrix.users, user_numbers, threads),
          decimal_ids(matrix.items, nullptr, threads),
          {matrix.users, matrix.items, converted<std::int64_t>(matrix.offsets, threads),
           converted<std::int32_t>(matrix.columns, threads), converted<double>(matrix.ratings, threads)}};
}

Rows rows_of(const Log& log, int threads) {
  const MatrixView matrix = log.matrix.view();
  Rows rows{log.user_ids, log.item_ids, Array<std::int32_t>(matrix.entries()),
            converted<std::int32_t>(matrix.columns, threads), converted<double>(matrix.ratings, threads)};
  rows.lacks_ratings = log.lacks_ratings && matrix.ratings.empty();
  parallel_segments(matrix.offsets.data(), matrix.users, threads, [&](std::int64_t user, int /*worker*/) {
    std::fill(rows.users.begin() + matrix.offsets[user], rows.users.begin() + matrix.offsets[user + 1], user);
  });
  return rows;
}

}  // namespace

void bind_matrix(nb::module_& module) {
  nb::class_<BorrowedMatrix>(module, "Matrix")
      .def("__init__",
           [](BorrowedMatrix* place, const Input<std::int64_t>& offsets, const AnyInput& columns,
              const std::optional<AnyInput>& ratings, std::int32_t items, Call& call) {
             new (place) BorrowedMatrix(call.run(
                 [&](const Execution& how) { return borrow(offsets, columns, ratings, items, thread_count(how)); }));
             place->borrowed = {AnyInput(offsets), columns, ratings.value_or(AnyInput())};
           })
      .def("describe_users",
           [](BorrowedMatrix& matrix, const Input<std::int64_t>& row_counts, const Input<std::uint64_t>& hashes) {
             matrix.borrowed.insert(matrix.borrowed.end(), {AnyInput(row_counts), AnyInput(hashes)});
             matrix.view.row_counts = span_of(row_counts);
             matrix.view.user_hashes = span_of(hashes);
           })
      .def("turn_into_events",
           [](BorrowedMatrix& matrix, const Input<double>& times, bool rows_are_steps, bool times_lack_unit) {
             const MatrixView rows = matrix.view;
             matrix.borrowed.emplace_back(times);
             matrix.empty_offsets.assign(rows.offsets.size(), 0);
             matrix.view = {rows.users, rows.items, matrix.empty_offsets};
             matrix.view.events = {rows.offsets, rows.columns,   span_of(times),
                                   rows.ratings, rows_are_steps, times_lack_unit};
           })
      .def("to_log", [](const BorrowedMatrix& matrix, const std::optional<Input<std::int32_t>>& users, Call& call) {
        const std::int32_t* numbers = users ? users->data() : nullptr;
        return call.run([&](const Execution& how) { return log_of(matrix.view, numbers, thread_count(how)); });
      });
  module.def("is_canonical", [](const Input<std::int64_t>& offsets, const AnyInput& columns, const AnyInput& values,
                                std::int32_t items, Call& call) {
    return call.run([&](const Execution& how) {
      return is_canonical(span_of(offsets), columns, values, items, thread_count(how));
    });
  });
  module.def("numbered_ids", [](std::int32_t count, Call& call) {
    return call.run([&](const Execution& how) { return decimal_ids(count, nullptr, thread_count(how)); });
  });
  module.def("rows_of", [](const Log& log, Call& call) {
    return call.run([&](const Execution& how) { return rows_of(log, thread_count(how)); });
  });
}

}  // namespace itemsim::python
