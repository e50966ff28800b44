// Where neighbours come from the item's own group, and groups are small, no cutoff skips the rest: a row would add
// up all of it and then refuse it. So the columns are ordered by group, and a row covers only its group's "run".
#pragma once

#include <cstdint>
#include <unordered_map>

#include "base/host_backend.hpp"
#include "model/column_order.hpp"

namespace itemsim::cpu {

struct ColumnRun {
  std::int32_t begin = 0;
  std::int32_t end = 0;
};

// Runs cost the heads and the skipping of bands, which a few large groups do not repay.
inline bool are_runs_worthwhile(GroupRule rule, Segments<HostBackend> items) {
  constexpr double kMostOverlap = 0.15;  // the chance that two entries of the log have one group
  if (rule.groups == nullptr || !rule.wants_same) return false;
  std::unordered_map<std::int32_t, double> shares;
  for (std::int32_t item = 0; item < items.count; ++item) {
    if (rule.groups[item] >= 0) shares[rule.groups[item]] += static_cast<double>(items.length(item));
  }
  double overlap = 0;
  for (const auto& [group, entries] : shares) overlap += entries * entries;
  return overlap < kMostOverlap * static_cast<double>(items.entries) * static_cast<double>(items.entries);
}

// Each column's run, for columns that are ordered by group.
inline Array<ColumnRun> find_runs(const Array<RankedItem>& columns, const std::int32_t* groups) {
  Array<ColumnRun> runs(columns.size());
  for (ColumnRun run; run.end < std::ssize(columns); run.begin = run.end) {
    while (run.end < std::ssize(columns) && groups[columns[run.end].item] == groups[columns[run.begin].item]) ++run.end;
    std::fill(runs.begin() + run.begin, runs.begin() + run.end, run);
  }
  return runs;
}

}  // namespace itemsim::cpu
