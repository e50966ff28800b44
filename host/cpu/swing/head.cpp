#include "cpu/swing/head.hpp"

#include <algorithm>

#include "cpu/swing/kernels.hpp"

namespace itemsim::cpu {
namespace {

constexpr std::size_t kMostGroups = 1 << 12;      // so that a row's totals stay in the cache
constexpr double kShareOfBreakEven = 0.25;        // a row's members have longer histories than most users
constexpr double kLeastShareOfEntries = 1.0 / 3;  // a smaller head is not worth a copy of the histories
constexpr double kMeetingCost = 0.15;             // in the time that an entry saves by being in the head
constexpr double kDenseEntries = 32;              // with so many in the head, a member would meet all the others anyway

// The most popular first, after a place for the blank group.
Array<std::int32_t> popular_items(const SwingRows<HostBackend>& rows) {
  const Segments<HostBackend> users = rows.histories.rows;
  Array<std::uint32_t> counts(rows.histories.columns, 0);
  for (const std::int32_t item : std::span(rows.histories.indices, users.entries)) ++counts[item];
  const double enough = std::max(2.0, kShareOfBreakEven * swing_kernels().bit_break_even * users.count);
  Array<std::int32_t> items(1, 0);
  for (std::int32_t item = 0; item < rows.histories.columns; ++item) {
    if (counts[item] >= enough) items.push_back(item);
  }
  std::sort(items.begin() + 1, items.end(), [&](std::int32_t a, std::int32_t b) { return counts[a] > counts[b]; });
  items.resize(std::min(items.size(), kMostGroups));
  std::int64_t entries = 0;
  for (const std::int32_t item : std::span(items).subspan(1)) entries += counts[item];
  if (static_cast<double>(entries) < kLeastShareOfEntries * static_cast<double>(users.entries)) items.resize(1);
  return items;
}

}  // namespace

SwingHead::SwingHead(HostBackend& backend, const SwingRows<HostBackend>& rows)
    : members_(rows.members), items_(popular_items(rows)) {
  if (items_.size() == 1) return;
  const Csr<HostBackend> histories = rows.histories;
  group_of_.assign(histories.columns, kBlankGroup);
  for (std::size_t group = 1; group < items_.size(); ++group) group_of_[items_[group]] = group;
  const auto history = [&](std::int64_t user) {
    return std::span(histories.indices + histories.rows.offsets[user], histories.rows.length(user));
  };
  const auto in_head = [&](std::int32_t item) { return group_of_[item] != kBlankGroup; };
  const std::int32_t users = histories.rows.count;
  offsets_ =
      backend.offsets_of(users, [&](std::int64_t user) { return std::ranges::count_if(history(user), in_head); });
  groups_.resize(offsets_[users]);
  tails_.offsets = tabulate<std::int64_t>(backend, users + std::int64_t{1}, [&](std::int64_t user) {
    return histories.rows.offsets[user] - offsets_[user];
  });
  tails_.indices.resize(tails_.offsets[users]);
  parallel_segments(histories.rows.offsets, users, backend.threads(), [&](std::int64_t user, int /*worker*/) {
    std::uint16_t* head = groups_.data() + offsets_[user];
    std::int32_t* tail = tails_.indices.data() + tails_.offsets[user];
    for (const std::int32_t item : history(user)) {
      if (in_head(item)) {
        *head++ = group_of_[item];
      } else {
        *tail++ = item;
      }
    }
  });
}

bool SwingHead::suits(std::int32_t item) const {
  if (offsets_.empty()) return false;
  const std::span users(members_.indices + members_.rows.offsets[item], members_.rows.length(item));
  std::int64_t entries = 0;
  for (const std::int32_t user : users) entries += offsets_[user + 1] - offsets_[user];
  const auto members = static_cast<double>(users.size());
  return static_cast<double>(entries) >
         static_cast<double>(items_.size()) + members * std::min(kMeetingCost * members / 2, kDenseEntries);
}

}  // namespace itemsim::cpu
