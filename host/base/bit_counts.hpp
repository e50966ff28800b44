// Counts in binary, with a vector of bits for each digit, so that one instruction covers a count for each of its bits.
// Included once for each instruction set, hence the toggle.
#if defined(ITEMSIM_CPU_BIT_COUNTS) == defined(HWY_TARGET_TOGGLE)
#ifdef ITEMSIM_CPU_BIT_COUNTS
#undef ITEMSIM_CPU_BIT_COUNTS
#else
#define ITEMSIM_CPU_BIT_COUNTS
#endif

#include <hwy/highway.h>

#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace itemsim::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr int kCountDigits = 8;
inline constexpr std::size_t kCountedTogether = 8;
inline constexpr int kPlaneBytes = 32;
inline constexpr hn::CappedTag<std::uint8_t, kPlaneBytes> kPlane;

// Bit n of plane d is digit d of the count at position n. The last plane only pads loads.
using DigitPlanes = std::uint8_t[kCountDigits + 1][kPlaneBytes];

// Adds two vectors of bits to the bits `low`, and returns the carries.
template <class Vector>
HWY_INLINE Vector carry_of(Vector& low, Vector first, Vector second) {
  const Vector half = hn::Xor(first, second);
  const Vector carry = hn::Or(hn::And(first, second), hn::And(half, low));
  low = hn::Xor(low, half);
  return carry;
}

// Counts, for each position, the sets that have its bit. bits_at(set) points to one vector of kPlane, and the counts go
// to the planes from `byte` on. `sets` is a multiple of kCountedTogether, and has at most kCountDigits digits.
template <class BitsAt>
HWY_INLINE void count_bits(std::size_t sets, BitsAt bits_at, DigitPlanes& planes, int byte = 0) {
  hn::Vec<decltype(kPlane)> digits[kCountDigits];
  for (auto& digit : digits) digit = hn::Zero(kPlane);
  for (std::size_t batch = 0; batch < sets; batch += kCountedTogether) {
    hn::Vec<decltype(kPlane)> carries[kCountedTogether];
    HWY_UNROLL(8)
    for (std::size_t at = 0; at < kCountedTogether; ++at) carries[at] = hn::LoadU(kPlane, bits_at(batch + at));
    HWY_UNROLL(8)
    for (int digit = 0; digit < kCountDigits; ++digit) {
      const std::size_t pairs = kCountedTogether / 2 >> digit;
      HWY_UNROLL(4)
      for (std::size_t at = 0; at < pairs; ++at)
        carries[at] = carry_of(digits[digit], carries[2 * at], carries[2 * at + 1]);
      if (pairs == 0) carries[0] = carry_of(digits[digit], carries[0], hn::Zero(kPlane));
    }
  }
  HWY_UNROLL(8)
  for (int digit = 0; digit < kCountDigits; ++digit) hn::StoreU(digits[digit], kPlane, planes[digit] + byte);
}

}  // namespace itemsim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
