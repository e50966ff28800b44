// The items that so many users have that a dense row can give each a group of bits without counting them first.
#pragma once

#include <cstdint>
#include <span>

#include "base/host_backend.hpp"
#include "model/swing_model.hpp"

namespace itemsim::cpu {

// A group without members, which pads a member's groups. The head's groups follow it.
inline constexpr std::uint32_t kBlankGroup = 0;

// Splits each history into its head, as groups, and its tail, as items.
class SwingHead {
 public:
  SwingHead(HostBackend& backend, const SwingRows<HostBackend>& rows);

  // Whether the item's row saves more on grouping than it spends on groups that are nearly empty.
  [[nodiscard]] bool suits(std::int32_t item) const;

  // Each group's item, the blank group's included.
  [[nodiscard]] std::span<const std::int32_t> items() const { return items_; }
  // The blank group, for an item outside the head.
  [[nodiscard]] std::uint32_t group_of(std::int32_t item) const {
    return group_of_.empty() ? kBlankGroup : group_of_[item];
  }
  [[nodiscard]] std::span<const std::uint16_t> groups_of(std::int32_t user) const {
    return {groups_.data() + offsets_[user], groups_.data() + offsets_[user + 1]};
  }
  [[nodiscard]] Csr<HostBackend> tails() const { return tails_.view(); }

 private:
  Csr<HostBackend> members_;
  Array<std::int32_t> items_;
  Array<std::uint16_t> group_of_;  // empty if there is no head, like all that follow
  Array<std::int64_t> offsets_;
  Array<std::uint16_t> groups_;
  OwnedCsr<HostBackend> tails_;
};

}  // namespace itemsim::cpu
