#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "base/parallel.hpp"
#include "base/prefetch.hpp"
#include "itemsim/array.hpp"

namespace itemsim {

// A stable, parallel counting sort of positions by their key, from 0 to groups - 1.
class Grouping {
 public:
  Grouping(std::span<const std::int32_t> keys, std::int32_t groups, int threads)
      : keys_(keys), threads_(threads), offsets_(groups + std::int64_t{1}) {
    // Each part has a counter a group, so many groups allow few parts; 32 bits must hold a part.
    const auto size = static_cast<std::int64_t>(keys.size());
    const std::int64_t affordable = std::min<std::int64_t>(size / (groups + std::int64_t{1}), size >> 16);
    counters_.resize(std::max(std::min<std::int64_t>(threads, affordable), (size >> 31) + 1));
    parallel_tasks(parts(), threads, [&](std::int64_t part, int /*worker*/) {
      counters_[part].assign(groups, 0);
      std::uint32_t* counts = counters_[part].data();
      for (std::int64_t at = start(part), end = start(part + 1); at < end; ++at) ++counts[keys[at]];
    });
    offsets_[0] = 0;
    parallel_for(groups, threads, [&](std::int64_t group) {
      offsets_[group + 1] = 0;
      for (const auto& counts : counters_) offsets_[group + 1] += counts[group];
    });
    std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
  }

  // Where each group starts, and the total at the end. May be moved from after `scatter`.
  Array<std::int64_t>& offsets() { return offsets_; }

  // For each part of the positions, gets a mover from mover_from(first position) and calls
  // mover(position, destination) for its positions in rising order. Call it once. If the array of the
  // destinations is given, they are fetched ahead, which pays where a move is much work.
  template <class MoverFrom, class Record = void>
  void scatter(const MoverFrom& mover_from, const Record* destinations = nullptr) {
    if (keys_.size() <= UINT32_MAX) return scatter_with(counters_, mover_from, destinations);
    std::vector<Array<std::int64_t>> wide;
    for (const auto& counts : counters_) wide.emplace_back(counts.begin(), counts.end());
    scatter_with(wide, mover_from, destinations);
  }

 private:
  [[nodiscard]] std::int64_t parts() const { return static_cast<std::int64_t>(counters_.size()); }
  [[nodiscard]] std::int64_t start(std::int64_t part) const {
    return static_cast<std::int64_t>(keys_.size()) * part / parts();
  }

  template <class Cursor, class MoverFrom, class Record>
  void scatter_with(std::vector<Array<Cursor>>& cursors, const MoverFrom& mover_from, const Record* destinations) {
    constexpr std::int64_t kAhead = 12;
    parallel_for(std::ssize(offsets_) - 1, threads_, [&](std::int64_t group) {
      auto next = static_cast<Cursor>(offsets_[group]);
      for (auto& part : cursors) next += std::exchange(part[group], next);
    });
    parallel_tasks(parts(), threads_, [&](std::int64_t part, int /*worker*/) {
      auto mover = mover_from(start(part));
      Cursor* next = cursors[part].data();
      const std::int32_t* keys = keys_.data();
      for (std::int64_t at = start(part), end = start(part + 1); at < end; ++at) {
        if constexpr (!std::is_void_v<Record>) {
          prefetch(next + keys[std::min(at + 2 * kAhead, end - 1)]);
          prefetch(destinations + next[keys[std::min(at + kAhead, end - 1)]]);
        }
        mover(at, static_cast<std::int64_t>(next[keys[at]]++));
      }
    });
  }

  std::span<const std::int32_t> keys_;
  int threads_;
  Array<std::int64_t> offsets_;
  std::vector<Array<std::uint32_t>> counters_;
};

}  // namespace itemsim
