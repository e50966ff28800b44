#include "cpu/swing/pairs.hpp"

#include <cstring>
#include <numeric>

#include "base/memory.hpp"

namespace itemsim::cpu {

void SwingPairs::start(const SwingGroups& groups, std::span<const std::uint8_t> is_known, float alpha) {
  is_known_ = is_known;
  groups_ = &groups;
  alpha_ = alpha;
  bit_totals_.assign(groups.bit_groups * std::size_t{kTotalsOfABitGroup}, 0);
  list_totals_.assign(groups.groups.size() - groups.bit_groups, 0);
  if (overlaps_.size() >= groups.weights.size()) return;
  overlaps_.resize(groups.weights.size(), 0);
  terms_.resize(overlaps_.size());
}

void SwingPairs::add(std::int64_t first, std::int64_t last) {
  for (std::int64_t member = first; member < std::min(last, groups_->members - 1); ++member) add_member(member);
}

void SwingPairs::add_sums_to(std::span<std::uint64_t> sums) const {
  const std::size_t bit_groups = groups_->bit_groups;
  const std::uint64_t* lanes = bit_totals_.data();
  for (std::size_t group = 0; group < bit_groups; ++group, lanes += kTotalsOfABitGroup)
    sums[group] = std::accumulate(lanes, lanes + kTotalsOfABitGroup, sums[group]);
  std::ranges::transform(list_totals_, sums.subspan(bit_groups), sums.data() + bit_groups, std::plus<>());
}

std::span<const std::uint32_t> SwingPairs::wanted_of(std::span<const std::uint32_t> bit_groups) {
  if (is_known_.empty()) return bit_groups;
  std::uint32_t* wanted = grow_to(wanted_, bit_groups.size() + kGroupBatch);
  const std::uint8_t* is_known = is_known_.data();
  std::size_t count = 0;
#pragma GCC unroll 8
  for (const std::uint32_t group : bit_groups) {
    wanted[count] = group;
    count += 1U - is_known[group];
  }
  return {wanted, pad_to_batches(wanted, count)};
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
  const auto wanted = wanted_of(bit_groups);
  if (count == 0 && wanted.empty()) return;
  const std::uint32_t* later = later_.data();
  std::int32_t* overlaps = overlaps_.data();
  std::uint64_t* running = running_.data();
  for (std::size_t at = 0; at < count; ++at) ++overlaps[later[at]];

  const auto add_up = [&](auto term_of) {
    std::uint64_t total = 0;
    for (std::size_t at = 0; at < count; ++at) running[at + 1] = total += static_cast<std::int64_t>(term_of(later[at]));
  };
  if (!bit_groups.empty() || 10 * count > 100 + static_cast<std::size_t>(groups.members - member)) {
    kernels_.meet({member, groups.members, groups.weights.data(), alpha_,
                   reinterpret_cast<const std::uint8_t*>(groups.bits.data()),
                   groups.stride * std::int64_t{sizeof(MemberBits)}, bit_groups, wanted},
                  {overlaps, terms_.data()}, bit_totals_.data());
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
    list_totals_[place.group - groups.bit_groups] += *running - before;
  }
}

}  // namespace itemsim::cpu
