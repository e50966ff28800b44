// The sums among the most popular items. Two rows with the same unit have the same sum for each other, and the rarer
// item has fewer pairs of users to go through, so its row leaves the sum here for the other.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "cpu/swing/head.hpp"

namespace itemsim::cpu {

// Safe from any thread. A row adds up whatever is not here yet, so the order of rows changes only the time.
class SwingCorner {
 public:
  SwingCorner(const SwingHead& head, const SwingRows<HostBackend>& rows);

  [[nodiscard]] bool has(std::int32_t item) const { return group_of(item) != kBlankGroup; }
  // The rarest first, which is the best order for their rows.
  [[nodiscard]] std::vector<std::int32_t> items() const;

  // Both take a row that the corner has, with an element a group. `recall` sets the sums that it finds, and marks them.
  void recall(std::int32_t item, std::span<float> sums, std::span<std::uint8_t> is_known) const;
  void keep(std::int32_t item, std::span<const float> sums);

 private:
  [[nodiscard]] std::size_t group_of(std::int32_t item) const;

  const SwingHead& head_;
  const SwingScale* scales_;
  std::vector<bool> takes_part_;             // by group
  std::vector<std::atomic<int>> exponents_;  // of the rows that are kept
  Array<float> sums_;                        // a triangle: each group's sums with the groups before it
};

}  // namespace itemsim::cpu
