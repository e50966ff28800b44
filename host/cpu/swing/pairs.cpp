#include "cpu/swing/pairs.hpp"

#include <cstring>
#include <numeric>

namespace itemsim::cpu {

void SwingPairs::start(const SwingGroups& groups, float alpha) {
  groups_ = &groups;
  alpha_ = alpha;
  bit_totals_.assign(groups.bit_groups * std::size_t{kTotalsOfABitGroup}, 0);
  list_totals_.assign(groups.groups.size(), 0);
  if (overlaps_.size() >= groups.weights.size()) return;
  overlaps_.resize(groups.weights.size(), 0);
  terms_.resize(overlaps_.size());
  narrow_.resize(overlaps_.size());
  wide_.resize(overlaps_.size());
}

void SwingPairs::add(std::int64_t first, std::int64_t last) {
  for (std::int64_t member = first; member < std::min(last, groups_->members - 1); ++member) add_member(member);
}

std::uint64_t SwingPairs::sum(std::uint32_t group) const {
  if (group >= groups_->bit_groups) return list_totals_[group];
  const std::uint64_t* lanes = bit_totals_.data() + group * std::size_t{kTotalsOfABitGroup};
  return std::accumulate(lanes, lanes + kTotalsOfABitGroup, std::uint64_t{0});
}

// Joins the short lists into one, so that the loops over them have one end to mispredict.
std::size_t SwingPairs::list_later_members(std::int64_t member) {
  constexpr std::uint32_t kAtOnce = 16;
  const Group* groups = groups_->groups.data();
  const std::uint32_t* lists = groups_->lists.data();
  std::size_t count = 0;
  for (const Place place : groups_->places_of(member)) {
    const std::uint32_t length = groups[place.group].end - place.next;
    if (later_.size() < count + length + kAtOnce) {
      later_.resize(2 * (count + length + kAtOnce));
      running_.resize(later_.size());
    }
    std::memcpy(later_.data() + count, lists + place.next, kAtOnce * sizeof *lists);
    if (length > kAtOnce) std::memcpy(later_.data() + count, lists + place.next, length * sizeof *lists);
    count += length;
  }
  return count;
}

void SwingPairs::add_member(std::int64_t member) {
  const SwingGroups& groups = *groups_;
  const std::size_t count = list_later_members(member);
  const auto bit_groups = groups.bit_groups_of(member);
  if (count == 0 && bit_groups.empty()) return;
  const std::uint32_t* later = later_.data();
  std::int32_t* overlaps = overlaps_.data();
  std::uint64_t* running = running_.data();
  for (std::size_t at = 0; at < count; ++at) ++overlaps[later[at]];

  const auto add_up = [&](auto term_of) {
    std::uint64_t total = 0;
    for (std::size_t at = 0; at < count; ++at) running[at + 1] = total += static_cast<std::int64_t>(term_of(later[at]));
  };
  if (!bit_groups.empty() || 10 * count > 100 + static_cast<std::size_t>(groups.members - member)) {
    kernels_.meet(
        {member, groups.members, groups.weights.data(), alpha_, groups.bits.data(), groups.stride, bit_groups},
        {overlaps, terms_.data(), narrow_.data(), wide_.data()}, bit_totals_.data());
    add_up([terms = terms_.data()](std::uint32_t other) { return terms[other]; });
  } else {
    const float* weights = groups.weights.data();
    add_up([=, alpha = alpha_](std::uint32_t other) {
      return Formula::swing_term(weights[member], weights[other], alpha, overlaps[other] + 1);
    });
    for (std::size_t at = 0; at < count; ++at) overlaps[later[at]] = 0;
  }

  if (count == 0) return;
  running[0] = 0;
  for (const Place place : groups.places_of(member)) {
    const std::uint64_t before = *running;
    running += groups.groups[place.group].end - place.next;
    list_totals_[place.group] += *running - before;
  }
}

}  // namespace itemsim::cpu
