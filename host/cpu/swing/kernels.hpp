// The inner loops of Swing, for the vector instructions that the processor has.
#pragma once

#include <cstdint>
#include <span>

namespace itemsim::cpu {

inline constexpr int kTotalsOfABitGroup = 16;  // a lane each, added up once at the end of the row

// One member, about to meet all the later ones.
struct Meeting {
  std::int64_t member;
  std::int64_t members;
  const float* weights;
  float alpha;
  const std::uint8_t* bits;
  std::int64_t stride;
  std::span<const std::uint32_t> groups;  // the bit groups that it is in
};

// Arrays with an element a member, padding included.
struct PairArrays {
  std::int32_t* overlaps;
  float* terms;
  std::uint32_t* narrow;
  std::uint64_t* wide;
};

struct SwingKernels {
  // Bits are faster than a list for a group with this share of the members.
  double bit_break_even;

  // Takes the overlaps from the listed groups and zeroes them. Sets the terms of the later members
  // and adds them to the totals of the bit groups.
  void (*meet)(const Meeting& meeting, PairArrays arrays, std::uint64_t* totals);
};

const SwingKernels& swing_kernels();

}  // namespace itemsim::cpu
