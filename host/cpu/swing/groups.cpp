#include "cpu/swing/groups.hpp"

#include <algorithm>
#include <bit>

#include "base/memory.hpp"
#include "base/prefetch.hpp"
#include "cpu/select/kernels.hpp"
#include "cpu/swing/kernels.hpp"

// The loops here write first and then decide whether to advance, because their outcomes are too
// random for a branch.
namespace itemsim::cpu {
namespace {

constexpr std::uint32_t kNoGroup = UINT32_MAX;

}  // namespace

void SwingGroups::build(const SwingRows<HostBackend>& rows, std::int32_t item) {
  by_item_.resize(rows.histories.columns, 0);
  collect_entries(rows, item);
  if (bit_offsets_[members] < by_item_.size() / 4) drop_lone_entries();
  find_groups(item);
  fill_groups();
}

// A member of a bit group meets every later member.
double SwingGroups::least_meetings() const {
  double meetings = 0;
  for (std::int64_t member = 0; member < members; ++member) {
    if (!bit_groups_of(member).empty()) meetings += static_cast<double>(members - member);
  }
  return meetings;
}

void SwingGroups::collect_entries(const SwingRows<HostBackend>& rows, std::int32_t item) {
  members = rows.members.rows.length(item);
  const std::int32_t* users = rows.members.indices + rows.members.rows.offsets[item];
  const std::int64_t* offsets = rows.histories.rows.offsets;
  const std::int32_t* items = rows.histories.indices;
  std::uint32_t* out = grow_to(entries_, static_cast<std::int64_t>(rows.products[item]) + members + 1);
  weights.assign(divide_up(members, kMemberBlock) * kMemberBlock, 0);
  bit_offsets_.resize(members + 1);
  bit_offsets_[0] = 0;
  for (std::int64_t member = 0; member < members; ++member) {
    if (member + 8 < members) prefetch(offsets + users[member + 8]);
    if (member + 4 < members) {
      for (int line = 0; line < 4; ++line)
        prefetch(items + std::min(offsets[users[member + 4]] + 16 * line, rows.histories.rows.entries));
    }
    const std::int32_t user = users[member];
    out = std::copy(items + offsets[user], items + offsets[user + 1], out);
    bit_offsets_[member + 1] = static_cast<std::uint32_t>(out - entries_.data());
    weights[member] = rows.member_weight(item, user);
  }
}

// On a sparse log most items come up once. A small hashed table finds most of those without
// touching the large one.
void SwingGroups::drop_lone_entries() {
  const std::uint32_t count = bit_offsets_[members];
  const int shift = std::countl_zero(std::min<std::uint32_t>(count, 1 << 17) * 8);
  sightings_.assign(std::size_t{1} << (32 - shift), 0);
  std::uint8_t* sightings = sightings_.data();
  std::uint32_t* entries = entries_.data();
  const auto slot = [shift](std::uint32_t item) { return item * kSpreadingFactor >> shift; };
  for (std::uint32_t at = 0; at < count; ++at) {
    std::uint8_t& seen = sightings[slot(entries[at])];
    seen = static_cast<std::uint8_t>(2 * seen + 1);
  }
  std::uint32_t kept = 0;
  std::uint32_t at = 0;
  for (std::int64_t member = 1; member <= members; ++member) {
    for (const std::uint32_t end = bit_offsets_[member]; at < end; ++at) {
      const std::uint32_t item = entries[at];
      entries[kept] = item;
      kept += sightings[slot(item)] >> 1 & 1;
    }
    bit_offsets_[member] = kept;
  }
}

void SwingGroups::find_groups(std::int32_t item) {
  const std::uint32_t count = bit_offsets_[members];
  std::uint32_t* by_item = by_item_.data();
  const std::uint32_t* entries = entries_.data();
  touched_.resize(std::min<std::size_t>(count, by_item_.size()) + 1);
  std::int32_t* touched = touched_.data();
  std::size_t distinct = 0;
  for (std::uint32_t at = 0; at < count; ++at) {
    const std::uint32_t other = entries[at];
    touched[distinct] = static_cast<std::int32_t>(other);
    distinct += by_item[other]++ == 0 ? 1 : 0;
  }
  touched_.resize(distinct);
  by_item[item] = 0;

  const auto enough_for_bits =
      static_cast<std::uint32_t>(8 + static_cast<double>(members) * swing_kernels().bit_break_even);
  groups.resize(distinct + 1);
  std::uint32_t found = 0;
  for (const std::int32_t other : touched_) {
    groups[found] = {other, by_item[other], 0};
    found += by_item[other] >= enough_for_bits ? 1 : 0;
  }
  bit_groups = found;
  std::uint32_t listed = 0;
  for (const std::int32_t other : touched_) {
    const std::uint32_t size = std::exchange(by_item[other], kNoGroup);
    const bool is_list = size >= 2 && size < enough_for_bits;
    groups[found] = {other, size, listed};
    listed += is_list ? size : 0;
    found += is_list ? 1 : 0;
  }
  groups.resize(found);
  for (std::uint32_t group = 0; group < found; ++group) by_item[groups[group].item] = group;
  grow_to(lists, listed + kPadding);
  grow_to(places_, listed + 1);
}

void SwingGroups::fill_groups() {
  stride = std::ssize(weights) / 8;
  bits.assign(bit_groups * stride + kPadding, 0);
  place_offsets_.resize(members + 1);
  place_offsets_[0] = 0;
  std::uint32_t* entries = entries_.data();
  Place* places = places_.data();
  const std::uint32_t* by_item = by_item_.data();
  const std::uint32_t first_list = bit_groups;
  std::uint32_t at = 0;
  std::uint32_t in_bits = 0;
  std::uint32_t in_lists = 0;
  for (std::int64_t member = 0; member < members; ++member) {
    for (const std::uint32_t end = bit_offsets_[member + 1]; at < end; ++at) {
      const std::uint32_t group = by_item[entries[at]];
      entries[in_bits] = group;
      places[in_lists].group = group;
      in_bits += group < first_list ? 1 : 0;
      in_lists += group - first_list < kNoGroup - first_list ? 1 : 0;
    }
    bit_offsets_[member + 1] = in_bits;
    place_offsets_[member + 1] = in_lists;
    std::uint8_t* byte = bits.data() + member / 8;
    const std::int64_t step = stride;
    for (const std::uint32_t group : bit_groups_of(member)) byte[group * step] |= 1U << (member % 8);
    for (std::uint32_t place = place_offsets_[member]; place < in_lists; ++place) {
      std::uint32_t& end = groups[places[place].group].end;
      lists[end] = static_cast<std::uint32_t>(member);
      places[place].next = ++end;
    }
  }
  for (const std::int32_t other : touched_) by_item_[other] = 0;
}

}  // namespace itemsim::cpu
