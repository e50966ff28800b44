// A log's events, checked, and without the users whom the limits drop.
#pragma once

#include <cfloat>
#include <cstdint>
#include <string>

#include "itemsim/spelling.hpp"
#include "model/pair_values.hpp"

namespace itemsim {

// Throws unless the events are well formed and have what the options need.
template <class Backend>
void check_events(Backend& backend, EventLog<Backend> log, const SimilarityParams& params) {
  const Csr<Backend> csr = log.csr;
  if (csr.rows.offsets == nullptr) {
    throw InputError(
        spelled("`--measure covisit` needs the order of each user's rows, which a matrix lacks; read the log with its "
                "order kept"));
  }
  if (csr.rows.entries > INT32_MAX)
    throw InputError(spelled("`--measure covisit` takes at most 2^31 - 1 rows at once; use Spark, or `--last-steps`"));
  if ((params.time_window || params.half_life) && csr.rows.entries > 0 &&
      (log.times == nullptr || log.times_lack_unit)) {
    throw InputError(
        spelled_option(params.time_window ? "--time-window" : "--half-life") +
        spelled(log.times == nullptr
                    ? " needs times, and the log has none"
                    : " needs dates or Unix times; if the log's times are other numbers, give `--time-unit`"));
  }
  check_offsets(backend, csr.rows);
  const auto faults = backend.max_segments(csr.rows, [=] ITEMSIM_SHARED(std::int64_t user, std::int64_t at) {
    if (csr.indices[at] < 0 || csr.indices[at] >= csr.columns) return 3;
    const double before = at > csr.rows.offsets[user] && log.times != nullptr ? log.times[at - 1] : -DBL_MAX;
    if (log.times != nullptr && !(log.times[at] >= before && log.times[at] <= DBL_MAX)) return 2;
    return csr.value(at) >= 0 && csr.value(at) <= kLargestValue ? 0 : 1;
  });
  const std::uint64_t* fault_of = faults.data();
  const std::int64_t user =
      first_fault(backend, csr.rows.count, [=] ITEMSIM_SHARED(std::int64_t at) { return fault_of[at] != 0; });
  if (user < 0) return;
  const std::uint64_t fault = backend.read(fault_of + user);
  if (fault == 1) {
    throw InputError(
        spelled("`--measure covisit` needs ratings from 0 to 1e12, and the log has a negative or larger one; use "
                "`--values binary`"));
  }
  throw InputError("the events of user " + std::to_string(user) + " have " +
                   (fault == 2 ? "times that fall or are not finite" : "an item that is out of range"));
}

template <class Backend>
struct KeptEvents {
  EventLog<Backend> log;  // the caller's, or a view of the copies below
  OwnedCsr<Backend> rated;
  OwnedCsr<Backend> timed;
};

template <class Backend>
VectorOf<Backend, std::uint32_t> count_distinct_items(Backend& backend, Csr<Backend> events) {
  events.values = nullptr;
  const auto by_item = backend.transpose(events);
  const Csr<Backend> users = by_item.view();
  auto counts = backend.template zeros<std::uint32_t>(events.rows.count);
  std::uint32_t* count_of = counts.data();
  backend.each_entry(users.rows, [=] ITEMSIM_SHARED(std::int64_t item, std::int64_t at) {
    if (at == users.rows.offsets[item] || users.indices[at] != users.indices[at - 1])
      atomic_add(count_of + users.indices[at], 1U);
  });
  return counts;
}

template <class Backend>
KeptEvents<Backend> keep_events(Backend& backend, EventLog<Backend> all, const SimilarityParams& params) {
  if (params.values == Values::binary) all.csr.values = nullptr;
  check_events(backend, all, params);
  KeptEvents<Backend> kept{all};
  if (!params.min_user_items && !params.max_user_items) return kept;

  const auto distinct = count_distinct_items(backend, all.csr);
  const std::uint32_t* items_of = distinct.data();
  const Segments<Backend> users = all.csr.rows;
  const std::int64_t least = params.min_user_items.value_or(0);
  const std::int64_t most = params.max_user_items.value_or(INT64_MAX);
  const auto same_user = [] ITEMSIM_SHARED(std::int64_t user) { return user; };
  const auto length = [=] ITEMSIM_SHARED(std::int64_t user) {
    return items_of[user] >= least && items_of[user] <= most ? users.length(user) : 0;
  };
  kept.rated = gather_rows(backend, all.csr, users.count, same_user, length);
  kept.log.csr = kept.rated.view();
  if (all.times == nullptr) return kept;
  all.csr.values = all.times;
  kept.timed = gather_rows(backend, all.csr, users.count, same_user, length);
  kept.timed.indices = {};
  kept.log.times = data_or_null(kept.timed.values);
  return kept;
}

}  // namespace itemsim
