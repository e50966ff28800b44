#pragma once

#include <cstdint>

#include "cpu/swing/groups.hpp"
#include "cpu/swing/kernels.hpp"

namespace itemsim::cpu {

// One thread's share of a row's sums: the pairs whose first member it has taken.
class SwingPairs {
 public:
  void start(const SwingGroups& groups, float alpha);
  // Adds the pairs of each of these members with every later one.
  void add(std::int64_t first, std::int64_t last);
  [[nodiscard]] std::uint64_t sum(std::uint32_t group) const;

 private:
  std::size_t list_later_members(std::int64_t member);
  void add_member(std::int64_t member);

  const SwingKernels& kernels_ = swing_kernels();
  const SwingGroups* groups_ = nullptr;
  float alpha_ = 0;
  Array<std::uint64_t> bit_totals_;
  Array<std::uint64_t> list_totals_;
  Array<std::int32_t> overlaps_;  // all zeros between members
  Array<float> terms_;
  Array<std::uint32_t> narrow_;
  Array<std::uint64_t> wide_;
  Array<std::uint32_t> later_;
  Array<std::uint64_t> running_;
};

}  // namespace itemsim::cpu
