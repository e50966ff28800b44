#include "log/grouping.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include "base/group_by.hpp"
#include "base/parallel.hpp"
#include "itemsim/errors.hpp"

namespace itemsim {
namespace {

constexpr std::int64_t kGrain = 1 << 16;
// So many places can be written in turn within a core's own cache, and so many within the shared one.
constexpr std::int64_t kMostBuckets = 1 << 10;
constexpr std::int64_t kMostUsersInOnePass = 1 << 18;

template <class T>
void permute(Array<T>& column, std::int64_t first, std::span<const std::int64_t> sources, Array<T>& scratch) {
  if (column.empty()) return;
  T* values = column.data() + first;
  scratch.assign(values, values + sources.size());
  for (std::size_t at = 0; at < sources.size(); ++at) values[at] = scratch[sources[at]];
}

// One column at a time, so that only one is ever held twice. Returns where each group starts.
template <class T>
Array<std::int64_t> scatter(Array<T>& column, Grouping grouping) {
  Array<T> moved(column.size());
  const auto mover_from = [&](std::int64_t /*first*/) {
    return [to = moved.data(), from = column.data()](std::int64_t source, std::int64_t place) {
      to[place] = from[source];
    };
  };
  if (std::ssize(grouping.offsets()) - 1 > kMostBuckets) {
    grouping.scatter(mover_from, moved.data());
  } else {
    grouping.scatter(mover_from);
  }
  column = std::move(moved);
  return std::move(grouping.offsets());
}

Array<std::int64_t> scatter_all_but_users(Rows& rows, const Grouping& grouping) {
  if (!rows.ratings.empty()) scatter(rows.ratings, grouping);
  if (!rows.times.empty()) scatter(rows.times, grouping);
  return scatter(rows.items, grouping);
}

// Two counting sorts: first into buckets of users, then within each bucket. Leaves the users in their buckets.
Array<std::int64_t> group_in_two_passes(Rows& rows, int threads) {
  const std::int64_t users = rows.user_ids->size();
  const std::int64_t most_buckets = std::clamp<std::int64_t>(rows.size() >> 14, 1, kMostBuckets);
  int shift = 0;
  while ((users - 1) >> shift >= most_buckets) ++shift;
  const auto buckets = static_cast<std::int32_t>(((users - 1) >> shift) + 1);

  Array<std::int32_t> keys(rows.size());
  parallel_ranges(rows.size(), kFillGrain<std::int32_t>, threads,
                  [&keys, &rows, shift](std::int64_t begin, std::int64_t end, int /*worker*/) {
                    std::transform(rows.users.begin() + begin, rows.users.begin() + end, keys.begin() + begin,
                                   [shift](std::int32_t user) { return user >> shift; });
                  });
  const Array<std::int64_t> starts = group_rows(rows, keys, buckets, threads);
  keys = Array<std::int32_t>();

  struct Scratch {
    RowShuffler shuffler;
    Array<std::int64_t> next;
    Array<std::int64_t> sources;
  };
  std::vector<Scratch> scratches(threads);
  Array<std::int64_t> offsets(users + 1);
  offsets[users] = rows.size();
  parallel_tasks(buckets, threads, [&](std::int64_t bucket, int worker) {
    auto& [shuffler, next, sources] = scratches[worker];
    const std::span owners(rows.users.data() + starts[bucket], rows.users.data() + starts[bucket + 1]);
    const std::int64_t first_user = bucket << shift;
    next.assign(std::min(std::int64_t{1} << shift, users - first_user), 0);
    for (const std::int32_t user : owners) ++next[user - first_user];
    std::exclusive_scan(next.begin(), next.end(), &offsets[first_user], starts[bucket]);
    for (std::int64_t at = 0; at < std::ssize(next); ++at) next[at] = offsets[first_user + at] - starts[bucket];
    sources.resize(owners.size());
    for (std::int64_t at = 0; at < std::ssize(owners); ++at) sources[next[owners[at] - first_user]++] = at;
    shuffler.reorder(rows, starts[bucket], sources);
  });
  return offsets;
}

}  // namespace

void RowShuffler::reorder(Rows& rows, std::int64_t first, std::span<const std::int64_t> sources) {
  permute(rows.items, first, sources, items_);
  permute(rows.ratings, first, sources, numbers_);
  permute(rows.times, first, sources, numbers_);
}

bool check_rows(const Rows& rows, int threads) {
  const auto fits = [&](const Array<double>& column) { return column.empty() || column.size() == rows.users.size(); };
  if (!rows.user_ids || !rows.item_ids) throw InputError("the rows have no ids");
  if (rows.items.size() != rows.users.size() || !fits(rows.ratings) || !fits(rows.times)) {
    throw InputError("the rows' columns differ in length");
  }
  const auto users = static_cast<std::uint32_t>(rows.user_ids->size());
  const auto items = static_cast<std::uint32_t>(rows.item_ids->size());
  std::atomic<bool> sorted = true;
  parallel_ranges(rows.size(), kGrain, threads, [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
    int outside = 0;
    int falls = 0;
    for (std::int64_t at = begin; at < end; ++at) {
      outside += static_cast<int>(static_cast<std::uint32_t>(rows.users[at]) >= users) +
                 static_cast<int>(static_cast<std::uint32_t>(rows.items[at]) >= items);
    }
    for (std::int64_t at = std::max<std::int64_t>(begin, 1); at < end; ++at) {
      falls += static_cast<int>(rows.users[at] < rows.users[at - 1]);
    }
    if (outside != 0) throw InputError("a row's user or item is not the index of an id");
    if (falls != 0) sorted = false;
    if (!rows.ratings.empty() && !std::all_of(rows.ratings.data() + begin, rows.ratings.data() + end,
                                              [](double rating) { return std::isfinite(rating); })) {
      throw InputError("a row's rating is not finite");
    }
  });
  return sorted;
}

Array<std::int64_t> user_offsets(const Rows& rows, int threads) {
  Array<std::int64_t> offsets(rows.user_ids->size() + std::int64_t{1});
  parallel_ranges(rows.size() + 1, kGrain, threads, [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
    std::int64_t user = begin == 0 ? -1 : rows.users[begin - 1];
    for (std::int64_t at = begin; at < end; ++at) {
      const std::int64_t here = at < rows.size() ? rows.users[at] : rows.user_ids->size();
      while (user < here) offsets[++user] = at;
    }
  });
  return offsets;
}

Array<std::int64_t> group_rows(Rows& rows, std::span<const std::int32_t> keys, std::int32_t groups, int threads) {
  const Grouping grouping(keys, groups, threads);
  scatter_all_but_users(rows, grouping);
  return scatter(rows.users, grouping);
}

Array<std::int64_t> group_by_user(Rows& rows, int threads) {
  if (check_rows(rows, threads)) return user_offsets(rows, threads);
  const std::int32_t users = rows.user_ids->size();
  Array<std::int64_t> offsets = users <= kMostUsersInOnePass
                                    ? scatter_all_but_users(rows, Grouping(rows.users, users, threads))
                                    : group_in_two_passes(rows, threads);
  parallel_segments(offsets.data(), users, threads, [&](std::int64_t user, int /*worker*/) {
    std::fill(rows.users.begin() + offsets[user], rows.users.begin() + offsets[user + 1], user);
  });
  return offsets;
}

}  // namespace itemsim
