// One item's users, regrouped by their other items. Two of them overlap in an item exactly where
// both stand in its group, so no sets are intersected and the work follows the 4-cycles.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "base/host_backend.hpp"
#include "cpu/swing/head.hpp"
#include "cpu/swing/kernels.hpp"
#include "model/swing_model.hpp"

namespace itemsim::cpu {

// Fills the last batch of `count` groups with the blank group, and returns the new count. May write a whole batch.
inline std::size_t pad_to_batches(std::uint32_t* groups, std::size_t count) {
  std::fill_n(groups + count, kGroupBatch, kBlankGroup);
  return (count + kGroupBatch - 1) / kGroupBatch * kGroupBatch;
}

// A member's place in a listed group: the later members start at `next`.
struct Place {
  std::uint32_t next;
  std::uint32_t group;
};

struct Group {
  std::int32_t item;
  std::uint32_t size;  // 0 in the head, where it is not counted
  std::uint32_t end;   // of its list
};

// The head's groups and others that hold many of the members come first and have a bit a member; the rest are lists.
class SwingGroups {
 public:
  void build(const SwingRows<HostBackend>& rows, const SwingHead& head, std::int32_t item);

  [[nodiscard]] std::int64_t size_of(std::size_t group) const;

  // A floor under the pairs of members that have a term to be found.
  [[nodiscard]] double least_meetings() const;

  std::int64_t members = 0;
  Array<float> weights;
  Array<Group> groups;

  std::uint32_t bit_groups = 0;
  std::int64_t stride = 0;  // words from one group's bits to the next's
  Array<MemberBits> bits;
  Array<std::uint32_t> lists;

  // Padded to whole batches with the blank group.
  [[nodiscard]] std::span<const std::uint32_t> bit_groups_of(std::int64_t member) const {
    return {bit_entries_.data() + bit_offsets_[member], bit_entries_.data() + bit_offsets_[member + 1]};
  }
  [[nodiscard]] std::span<const Place> places_of(std::int64_t member) const {
    return {places_.data() + place_offsets_[member], places_.data() + place_offsets_[member + 1]};
  }

 private:
  void put_short_histories_first(Segments<HostBackend> histories);
  void collect_entries(Csr<HostBackend> histories, std::uint64_t most);
  void drop_lone_entries();
  void find_groups(std::int32_t item);
  void fill_groups(const SwingHead* head, std::uint64_t most);

  Array<std::int32_t> users_;
  Array<std::uint64_t> keys_;
  Array<std::uint32_t> entries_;  // each member's items outside the head
  Array<std::uint32_t> entry_offsets_;
  Array<MemberBits> block_;  // each bit group's word for the members in hand; all zeros between blocks
  Array<std::uint32_t> bit_entries_;
  Array<std::size_t> bit_offsets_;
  Array<Place> places_;
  Array<std::uint32_t> place_offsets_;
  Array<std::uint8_t> sightings_;
  Array<std::uint32_t> by_item_;  // a count, then a group; all zeros between rows
  Array<std::int32_t> touched_;
};

}  // namespace itemsim::cpu
