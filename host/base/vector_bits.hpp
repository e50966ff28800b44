// Between vector masks and plain bits. Included once for each instruction set, hence the toggle.
#if defined(ITEMSIM_CPU_VECTOR_BITS) == defined(HWY_TARGET_TOGGLE)
#ifdef ITEMSIM_CPU_VECTOR_BITS
#undef ITEMSIM_CPU_VECTOR_BITS
#else
#define ITEMSIM_CPU_VECTOR_BITS
#endif

#include <hwy/highway.h>

#include <array>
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
#if HWY_TARGET <= HWY_AVX3
  // From Highway's calls, GCC takes the mask through a general register and copies the total, which
  // halves the speed.
  static_cast<void>(tag);
  using Bits = std::array<std::uint8_t, kLanes / 8>;
  const Bits& mask = *reinterpret_cast<const Bits*>(from);
  decltype(hn::Mask<Tag>().raw) loaded;
  if constexpr (kLanes == 64) {
    asm("kmovq %2, %1\n\tvpaddb %3, %0, %0%{%1%}" : "+v"(total.raw), "=&Yk"(loaded) : "m"(mask), "v"(step.raw));
  } else if constexpr (kLanes == 16) {
    asm("kmovw %2, %1\n\tvpaddd %3, %0, %0%{%1%}" : "+v"(total.raw), "=&Yk"(loaded) : "m"(mask), "v"(step.raw));
  } else {
    asm("kmovb %2, %1\n\tvpaddq %3, %0, %0%{%1%}" : "+v"(total.raw), "=&Yk"(loaded) : "m"(mask), "v"(step.raw));
  }
  return total;
#else
  const std::uint8_t shifted[8] = {static_cast<std::uint8_t>(*from >> (vector * kLanes % 8))};
  return hn::Add(total, hn::IfThenElseZero(hn::LoadMaskBits(tag, kLanes < 8 ? shifted : from), step));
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

// Writes the chosen lanes to `out`, and may write a whole vector. Highway 1.0's Compress copies its
// table on every call.
template <class Tag>
HWY_INLINE void store_where(Tag tag, hn::Vec<Tag> values, hn::Mask<Tag> mask, hn::TFromD<Tag>* out) {
#if HWY_TARGET <= HWY_AVX3
  static_cast<void>(tag);
  const auto raw = hn::BitCast(hn::RebindToUnsigned<Tag>(), values).raw;
  _mm512_storeu_si512(out, sizeof *out == 8 ? _mm512_mask_compress_epi64(raw, mask.raw, raw)
                                            : _mm512_mask_compress_epi32(raw, mask.raw, raw));
#elif HWY_TARGET == HWY_AVX2
  // For each mask of eight 32-bit lanes, the numbers of its set lanes as bytes.
  static constexpr auto kSetLanes = [] {
    std::array<std::uint64_t, 256> table{};
    for (std::size_t bits = 0; bits < table.size(); ++bits) {
      for (int lane = 7; lane >= 0; --lane)
        table[bits] = (bits >> lane & 1) != 0 ? table[bits] << 8 | lane : table[bits];
    }
    return table;
  }();
  const int bits = _mm256_movemask_ps(hn::BitCast(hn::Repartition<float, Tag>(), hn::VecFromMask(tag, mask)).raw);
  const __m256i lanes = _mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(&kSetLanes[bits])));
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(out),
                      _mm256_permutevar8x32_epi32(hn::BitCast(hn::RebindToUnsigned<Tag>(), values).raw, lanes));
#else
  HWY_ALIGN hn::TFromD<Tag> lanes[hn::MaxLanes(Tag())];
  hn::Store(values, tag, lanes);
  std::uint64_t bits = bits_of(tag, mask);
  for (const auto lane : lanes) {
    *out = lane;
    out += bits & 1;
    bits >>= 1;
  }
#endif
}

}  // namespace itemsim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
