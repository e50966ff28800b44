#include "cpu/swing/corner.hpp"

#include <algorithm>
#include <array>
#include <climits>

namespace itemsim::cpu {
namespace {

constexpr std::size_t kMostGroups = 1 << 11;  // 8 MB of sums
constexpr int kNotKept = INT_MIN;

std::size_t start_of(std::size_t group) { return group * (group - 1) / 2; }

}  // namespace

SwingCorner::SwingCorner(const SwingHead& head, const SwingRows<HostBackend>& rows)
    : head_(head), scales_(rows.scales) {
  if (rows.members.rows.entries != rows.histories.rows.entries) return;  // two items' samples have different pairs
  takes_part_.resize(std::min(head.items().size(), kMostGroups));
  for (std::size_t group = kBlankGroup + 1; group < takes_part_.size(); ++group)
    takes_part_[group] = head.suits(head.items()[group]);
  while (!takes_part_.empty() && !takes_part_.back()) takes_part_.pop_back();
  exponents_ = std::vector<std::atomic<int>>(takes_part_.size());
  std::ranges::fill(exponents_, kNotKept);
  sums_.resize(start_of(takes_part_.size()));
}

std::size_t SwingCorner::group_of(std::int32_t item) const {
  const std::size_t group = head_.group_of(item);
  return group < takes_part_.size() && takes_part_[group] ? group : kBlankGroup;
}

std::vector<std::int32_t> SwingCorner::items() const {
  std::vector<std::int32_t> items;
  for (std::size_t group = takes_part_.size(); group-- > 0;) {
    if (takes_part_[group]) items.push_back(head_.items()[group]);
  }
  return items;
}

void SwingCorner::recall(std::int32_t item, std::span<float> sums, std::span<std::uint8_t> is_known) const {
  const std::size_t own = group_of(item);
  const int exponent = scales_[item].exponent;
  const float* kept = sums_.data();
  for (std::size_t rarer = own + 1; rarer < exponents_.size(); ++rarer) {
    // Without a branch, the loads from many rows overlap.
    const bool is_kept = exponents_[rarer].load(std::memory_order_acquire) == exponent;
    const std::array<const float*, 2> sources{&sums[rarer], kept + start_of(rarer) + own};
    sums[rarer] = *sources[is_kept ? 1 : 0];
    is_known[rarer] = is_kept ? 1 : 0;
  }
}

void SwingCorner::keep(std::int32_t item, std::span<const float> sums) {
  const std::size_t own = group_of(item);
  std::ranges::copy(sums.first(own), sums_.data() + start_of(own));
  exponents_[own].store(scales_[item].exponent, std::memory_order_release);
}

}  // namespace itemsim::cpu
