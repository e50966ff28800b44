// Between vector masks and plain bits. Included once for each instruction set, hence the toggle.
#if defined(ITEMSIM_CPU_VECTOR_BITS) == defined(HWY_TARGET_TOGGLE)
#ifdef ITEMSIM_CPU_VECTOR_BITS
#undef ITEMSIM_CPU_VECTOR_BITS
#else
#define ITEMSIM_CPU_VECTOR_BITS
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <cstring>

HWY_BEFORE_NAMESPACE();
namespace itemsim::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Adds `step` in the lanes whose bits are set. `vector` counts vectors' worth of bits, and eight
// bytes must be readable from there.
template <class Tag>
HWY_INLINE hn::Vec<Tag> add_where(Tag tag, const std::uint8_t* bits, std::size_t vector, hn::Vec<Tag> total,
                                  hn::Vec<Tag> step) {
  constexpr std::size_t kLanes = hn::MaxLanes(Tag());
  const std::uint8_t* from = bits + vector * kLanes / 8;
  const std::uint8_t shifted[8] = {static_cast<std::uint8_t>(*from >> (vector * kLanes % 8))};
  const auto mask = hn::LoadMaskBits(tag, kLanes < 8 ? shifted : from);
#if HWY_TARGET <= HWY_AVX3
  return hn::IfThenElse(mask, hn::Add(total, step), total);  // one masked instruction
#else
  return hn::Add(total, hn::IfThenElseZero(mask, step));
#endif
}

template <class Tag>
HWY_INLINE std::uint64_t bits_of(Tag tag, hn::Mask<Tag> mask) {
  std::uint8_t bytes[8] = {};
  hn::StoreMaskBits(tag, mask, bytes);
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes, sizeof bits);
  return bits;
}

}  // namespace itemsim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
