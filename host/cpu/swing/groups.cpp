#include "cpu/swing/groups.hpp"

#include <algorithm>
#include <bit>

#include "base/memory.hpp"
#include "base/prefetch.hpp"
#include "base/sort.hpp"
#include "cpu/select/kernels.hpp"

// The loops here write first and then decide whether to advance, because their outcomes are too
// random for a branch.
namespace itemsim::cpu {
namespace {

constexpr std::uint32_t kNoGroup = UINT32_MAX;
constexpr std::int64_t kMostUnsortedMembers = 256;  // a smaller row without a head has few bit groups

}  // namespace

void SwingGroups::build(const SwingRows<HostBackend>& rows, const SwingHead& head, std::int32_t item) {
  members = rows.members.rows.length(item);
  const std::int32_t* users = rows.members.indices + rows.members.rows.offsets[item];
  users_.assign(users, users + members);
  const bool has_head = head.suits(item);
  if (members > (has_head ? kMemberStep : kMostUnsortedMembers)) put_short_histories_first(rows.histories.rows);
  stride = divide_up(members, kMemberBlock);
  weights.assign(stride * kMemberBlock, 0);
  for (std::int64_t member = 0; member < members; ++member) weights[member] = rows.member_weight(item, users_[member]);

  const std::uint64_t entries = rows.products[item] + members;
  by_item_.resize(rows.histories.columns, 0);
  collect_entries(has_head ? head.tails() : rows.histories, entries);
  if (entry_offsets_[members] < by_item_.size() / 4) drop_lone_entries();
  const auto fixed = has_head ? head.items() : head.items().first(kBlankGroup + 1);
  groups.resize(fixed.size());
  std::ranges::transform(fixed, groups.begin(), [](std::int32_t other) { return Group{other, 0, 0}; });
  find_groups(item);
  fill_groups(has_head ? &head : nullptr, entries);
  // An item is no neighbour of itself, and the kernels count it in every overlap.
  if (has_head) std::fill_n(bits.data() + head.group_of(item) * stride, stride, 0);
}

std::int64_t SwingGroups::size_of(std::size_t group) const {
  std::int64_t size = groups[group].size;
  if (size == 0) {
    for (const MemberBits word : std::span(bits).subspan(group * stride, stride)) size += std::popcount(word);
  }
  return size;
}

// A member of a bit group meets every later member.
double SwingGroups::least_meetings() const {
  double meetings = 0;
  for (std::int64_t member = 0; member < members; ++member) {
    if (!bit_groups_of(member).empty()) meetings += static_cast<double>(members - member);
  }
  return meetings;
}

// A member goes over the later members once for each of its bit groups, so those with many should have few left.
void SwingGroups::put_short_histories_first(Segments<HostBackend> histories) {
  keys_.resize(members);
  std::ranges::transform(users_, keys_.begin(), [&](std::int32_t user) { return histories.length(user) << 32 | user; });
  sort_rising(keys_.data(), keys_.size());
  std::ranges::transform(keys_, users_.begin(), [](std::uint64_t key) { return static_cast<std::int32_t>(key); });
}

void SwingGroups::collect_entries(Csr<HostBackend> histories, std::uint64_t most) {
  const std::int32_t* users = users_.data();
  const std::int64_t* offsets = histories.rows.offsets;
  const std::int32_t* items = histories.indices;
  std::uint32_t* out = grow_to(entries_, most + 1);
  entry_offsets_.resize(members + 1);
  entry_offsets_[0] = 0;
  for (std::int64_t member = 0; member < members; ++member) {
    if (member + 8 < members) prefetch(offsets + users[member + 8]);
    if (member + 4 < members) {
      for (int line = 0; line < 4; ++line)
        prefetch(items + std::min(offsets[users[member + 4]] + 16 * line, histories.rows.entries));
    }
    const std::int32_t user = users[member];
    out = std::copy(items + offsets[user], items + offsets[user + 1], out);
    entry_offsets_[member + 1] = static_cast<std::uint32_t>(out - entries_.data());
  }
}

// On a sparse log most items come up once. A small hashed table finds most of those without
// touching the large one.
void SwingGroups::drop_lone_entries() {
  const std::uint32_t count = entry_offsets_[members];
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
    for (const std::uint32_t end = entry_offsets_[member]; at < end; ++at) {
      const std::uint32_t item = entries[at];
      entries[kept] = item;
      kept += sightings[slot(item)] >> 1 & 1;
    }
    entry_offsets_[member] = kept;
  }
}

void SwingGroups::find_groups(std::int32_t item) {
  const std::uint32_t count = entry_offsets_[members];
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
  const auto fixed = static_cast<std::uint32_t>(groups.size());
  groups.resize(fixed + distinct + 1);
  std::uint32_t found = fixed;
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
  for (std::uint32_t group = fixed; group < found; ++group) by_item[groups[group].item] = group;
  grow_to(lists, listed + kPadding);
  grow_to(places_, listed + 1);
}

void SwingGroups::fill_groups(const SwingHead* head, std::uint64_t most) {
  grow_to(bits, bit_groups * stride + kPadding);
  block_.resize(std::max<std::size_t>(block_.size(), bit_groups), 0);
  bit_offsets_.resize(members + 1);
  bit_offsets_[0] = 0;
  place_offsets_.resize(members + 1);
  place_offsets_[0] = 0;
  const std::uint32_t* entries = entries_.data();
  std::uint32_t* bit_entries = grow_to(bit_entries_, most + members * kGroupBatch);
  MemberBits* block = block_.data();
  Place* places = places_.data();
  const std::uint32_t* by_item = by_item_.data();
  const std::uint32_t first_list = bit_groups;
  std::uint32_t at = 0;
  std::size_t in_bits = 0;
  std::uint32_t in_lists = 0;
  for (std::int64_t member = 0; member < members; ++member) {
    const std::size_t first = in_bits;
    if (head != nullptr) {
      if (member + 2 < members) prefetch(head->groups_of(users_[member + 2]).data());
      const auto popular = head->groups_of(users_[member]);
      std::ranges::copy(popular, bit_entries + in_bits);
      in_bits += popular.size();
    }
    for (const std::uint32_t end = entry_offsets_[member + 1]; at < end; ++at) {
      const std::uint32_t group = by_item[entries[at]];
      bit_entries[in_bits] = group;
      places[in_lists].group = group;
      in_bits += group < first_list ? 1 : 0;
      in_lists += group - first_list < kNoGroup - first_list ? 1 : 0;
    }
    // Setting bits in `bits` itself would touch a cache line for each.
    const MemberBits bit = MemberBits{1} << member % kMemberBlock;
#pragma GCC unroll 4
    for (std::size_t entry = first; entry < in_bits; ++entry) block[bit_entries[entry]] |= bit;
    if ((member + 1) % kMemberBlock == 0 || member + 1 == members) {
      MemberBits* words = bits.data() + member / kMemberBlock;
      const std::int64_t step = stride;
      for (std::uint32_t group = 0; group < first_list; ++group) words[group * step] = std::exchange(block[group], 0);
    }
    in_bits = pad_to_batches(bit_entries, in_bits);
    bit_offsets_[member + 1] = in_bits;
    place_offsets_[member + 1] = in_lists;
    for (std::uint32_t place = place_offsets_[member]; place < in_lists; ++place) {
      std::uint32_t& end = groups[places[place].group].end;
      lists[end] = static_cast<std::uint32_t>(member);
      places[place].next = ++end;
    }
  }
  for (const std::int32_t other : touched_) by_item_[other] = 0;
}

}  // namespace itemsim::cpu
