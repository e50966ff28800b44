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
  } else {
    static_assert(kLanes == 16);
    asm("kmovw %2, %1\n\tvpaddd %3, %0, %0%{%1%}" : "+v"(total.raw), "=&Yk"(loaded) : "m"(mask), "v"(step.raw));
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

// Writes the 32-bit lanes whose bits are set to `out`, and may write a whole vector. Highway 1.0's Compress copies its
// table on every call.
HWY_INLINE void store_words(hn::Vec<hn::ScalableTag<std::int32_t>> words, std::uint32_t bits, void* out) {
#if HWY_TARGET <= HWY_AVX3
  _mm512_storeu_si512(out, _mm512_mask_compress_epi32(words.raw, static_cast<__mmask16>(bits), words.raw));
#elif HWY_TARGET == HWY_AVX2
  // For each mask, the numbers of its set lanes as bytes.
  static constexpr auto kSetLanes = [] {
    std::array<std::uint64_t, 256> table{};
    for (std::size_t mask = 0; mask < table.size(); ++mask) {
      for (int lane = 7; lane >= 0; --lane)
        table[mask] = (mask >> lane & 1) != 0 ? table[mask] << 8 | lane : table[mask];
    }
    return table;
  }();
  const __m256i lanes = _mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(&kSetLanes[bits])));
  _mm256_storeu_si256(static_cast<__m256i*>(out), _mm256_permutevar8x32_epi32(words.raw, lanes));
#else
  constexpr hn::ScalableTag<std::int32_t> kTag;
  HWY_ALIGN std::int32_t lanes[hn::MaxLanes(kTag)];
  hn::Store(words, kTag, lanes);
  auto* next = static_cast<char*>(out);
  for (const std::int32_t lane : lanes) {
    std::memcpy(next, &lane, sizeof lane);
    next += (bits & 1) * sizeof lane;
    bits >>= 1;
  }
#endif
}

// The same for the chosen lanes of 32 or 64 bits.
template <class Tag>
HWY_INLINE void store_where(Tag tag, hn::Vec<Tag> values, hn::Mask<Tag> mask, hn::TFromD<Tag>* out) {
  constexpr hn::ScalableTag<std::int32_t> kWords;
  if constexpr (sizeof *out == sizeof(std::int32_t)) {
    store_words(hn::BitCast(kWords, values), bits_of(tag, mask), out);
  } else {
#if HWY_TARGET <= HWY_AVX3
    _mm512_storeu_si512(out, _mm512_mask_compress_epi64(values.raw, mask.raw, values.raw));
#elif HWY_TARGET == HWY_SCALAR
    hn::StoreU(values, tag, out);
#else
    const auto halves = hn::MaskFromVec(hn::BitCast(kWords, hn::VecFromMask(tag, mask)));
    store_words(hn::BitCast(kWords, values), bits_of(kWords, halves), out);
#endif
  }
}

}  // namespace itemsim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
