// One item's users, regrouped by their other items. Two of them overlap in an item exactly where
// both stand in its group, so no sets are intersected and the work follows the 4-cycles.
#pragma once

#include <cstdint>
#include <span>

#include "base/host_backend.hpp"
#include "model/swing_model.hpp"

namespace itemsim::cpu {

// Members are numbered in a row of their own, and padded to a multiple of this.
inline constexpr std::int64_t kMemberBlock = 256;

// A member's place in a listed group: the later members start at `next`.
struct Place {
  std::uint32_t next;
  std::uint32_t group;
};

struct Group {
  std::int32_t item;
  std::uint32_t size;
  std::uint32_t end;  // of its list
};

// The groups that hold many of the members come first and have a bit a member; the rest are lists.
class SwingGroups {
 public:
  void build(const SwingRows<HostBackend>& rows, std::int32_t item);

  // A floor under the pairs of members that have a term to be found.
  [[nodiscard]] double least_meetings() const;

  std::int64_t members = 0;
  Array<float> weights;
  Array<Group> groups;

  std::uint32_t bit_groups = 0;
  std::int64_t stride = 0;  // bytes from one group's bits to the next's
  Array<std::uint8_t> bits;
  Array<std::uint32_t> lists;

  [[nodiscard]] std::span<const std::uint32_t> bit_groups_of(std::int64_t member) const {
    return {entries_.data() + bit_offsets_[member], entries_.data() + bit_offsets_[member + 1]};
  }
  [[nodiscard]] std::span<const Place> places_of(std::int64_t member) const {
    return {places_.data() + place_offsets_[member], places_.data() + place_offsets_[member + 1]};
  }

 private:
  void collect_entries(const SwingRows<HostBackend>& rows, std::int32_t item);
  void drop_lone_entries();
  void find_groups(std::int32_t item);
  void fill_groups();

  Array<std::uint32_t> entries_;  // each member's items; in the end, its bit groups
  Array<std::uint32_t> bit_offsets_;
  Array<Place> places_;
  Array<std::uint32_t> place_offsets_;
  Array<std::uint8_t> sightings_;
  Array<std::uint32_t> by_item_;  // a count, then a group; all zeros between rows
  Array<std::int32_t> touched_;
};

}  // namespace itemsim::cpu
