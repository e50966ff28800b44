#pragma once

#include <cstdint>
#include <span>

#include "cpu/swing/groups.hpp"
#include "cpu/swing/kernels.hpp"

namespace itemsim::cpu {

// One thread's share of a row's sums: the pairs whose first member it has taken.
class SwingPairs {
 public:
  // `is_known` marks the bit groups that need no sum, and is empty if there are none.
  void start(const SwingGroups& groups, std::span<const std::uint8_t> is_known, float alpha);
  // Adds the pairs of each of these members with every later one.
  void add(std::int64_t first, std::int64_t last);
  // Adds this thread's share of each group's sum.
  void add_sums_to(std::span<std::uint64_t> sums) const;

 private:
  std::size_t list_later_members(std::int64_t member);
  std::span<const std::uint32_t> wanted_of(std::span<const std::uint32_t> bit_groups);
  void add_member(std::int64_t member);

  const SwingKernels& kernels_ = swing_kernels();
  const SwingGroups* groups_ = nullptr;
  std::span<const std::uint8_t> is_known_;
  float alpha_ = 0;
  Array<std::uint64_t> bit_totals_;
  Array<std::uint64_t> list_totals_;
  Array<std::int32_t> overlaps_;  // all zeros between members
  Array<float> terms_;
  Array<std::uint32_t> wanted_;
  Array<std::uint32_t> later_;
  Array<std::uint64_t> running_;
};

}  // namespace itemsim::cpu
