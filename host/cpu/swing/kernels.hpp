// The inner loops of Swing, for the vector instructions that the processor has.
#pragma once

#include <cstdint>
#include <span>

namespace itemsim::cpu {

using MemberBits = std::uint64_t;
inline constexpr std::int64_t kMemberBlock = 64;  // members are numbered in their row, and padded to whole MemberBits
inline constexpr std::int64_t kMemberStep = 16;   // a kernel takes members in whole steps
inline constexpr std::size_t kGroupBatch = 8;     // and a member's groups in whole batches
inline constexpr int kTotalsOfABitGroup = 4;      // a lane each, added up once at the end of the row

// One member, about to meet all the later ones.
struct Meeting {
  std::int64_t member;
  std::int64_t members;
  const float* weights;
  float alpha;
  const std::uint8_t* bits;
  std::int64_t stride;                    // bytes from one group's bits to the next's
  std::span<const std::uint32_t> groups;  // the bit groups that it is in
  std::span<const std::uint32_t> wanted;  // those of them whose sums are not known
};

// Arrays with an element a member, padding included.
struct PairArrays {
  std::int32_t* overlaps;
  float* terms;
};

struct SwingKernels {
  // Bits are faster than a list for a group with this share of the members.
  double bit_break_even;

  // Takes the overlaps from the listed groups and zeroes them. Sets the terms of the later members
  // and adds them to the totals of the wanted groups.
  void (*meet)(const Meeting& meeting, PairArrays arrays, std::uint64_t* totals);
};

const SwingKernels& swing_kernels();

}  // namespace itemsim::cpu
