#include "cpu/product/heads.hpp"

#include <algorithm>
#include <array>

#include "base/portable_math.hpp"
#include "base/vector_targets.hpp"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/product/heads.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "base/vector_bits.hpp"

HWY_BEFORE_NAMESPACE();
namespace itemsim::cpu::HWY_NAMESPACE {
namespace {

template <class AnyHead>
HWY_INLINE int keep_longer(AnyHead* heads, int count, std::int64_t blocks) {
  int kept = 0;
  for (int at = 0; at < count; ++at) {
    const AnyHead head = heads[at];
    heads[kept] = head;
    kept += head.blocks > blocks ? 1 : 0;
  }
  return kept;
}

constexpr hn::ScalableTag<std::uint32_t> kSums;
constexpr int kLanes = hn::MaxLanes(kSums);
constexpr int kLine = 64;  // bytes of a cache line

#if HWY_TARGET == HWY_AVX2
// Without mask registers, three heads go together: their bits for a column pick one of the eight sums of their
// weights. Bit b of a block's word w is column b * kLanes + w, so a shift brings the next vector of columns.
constexpr int bit_place(int column) { return column % kLanes * 32 + column / kLanes; }

void add_bits(Head* heads, int count, int first, int last, std::uint32_t* sums) {
  constexpr int kTogether = 3;
  constexpr int kChoiceBits = 4;
  constexpr int kChoicesAWord = 32 / kChoiceBits;
  struct Triple {
    hn::Vec<decltype(kSums)> subset_sums;
    hn::Vec<decltype(kSums)> choices[kChoiceBits];  // nibble n of choices[c] is for bit n * kChoiceBits + c
  };
  Triple triples[divide_up(kMostHeads, kTogether)];
  for (std::int64_t block = first; block < last && count > 0; ++block) {
    Triple* end = triples;
    for (int at = 0; at < count; at += kTogether, ++end) {
      hn::Vec<decltype(kSums)> words[kTogether];
      auto subset_sums = hn::Zero(kSums);
      HWY_UNROLL(3)
      for (int member = 0; member < kTogether; ++member) {
        const Head& head = heads[std::min(at + member, count - 1)];
        const std::uint8_t* bits = head.bits + block * kBlock / 8;
        __builtin_prefetch(bits + kLine);
        words[member] = hn::LoadU(kSums, reinterpret_cast<const std::uint32_t*>(bits));
        const auto has_member = hn::TestBit(hn::Iota(kSums, 0), hn::Set(kSums, 1U << member));
        const auto weight = hn::Set(kSums, at + member < count ? head.weight : 0);
        subset_sums = hn::Add(subset_sums, hn::IfThenElseZero(has_member, weight));
      }
      // Transposes each square of 4 by 4 bits, whose last row is never read.
      const auto pairs = hn::Set(kSums, 0x55555555);
      const auto halves = hn::Set(kSums, 0x33333333);
      const auto even = hn::Or(hn::And(pairs, words[0]), hn::AndNot(pairs, hn::ShiftLeft<1>(words[1])));
      const auto odd = hn::Or(hn::And(pairs, hn::ShiftRight<1>(words[0])), hn::AndNot(pairs, words[1]));
      const auto join = [&](auto low, auto high)
                            HWY_ATTR { return hn::Or(hn::And(halves, low), hn::AndNot(halves, high)); };
      *end = {subset_sums,
              {join(even, hn::ShiftLeft<2>(words[2])), join(odd, hn::ShiftLeft<1>(words[2])),
               join(hn::ShiftRight<2>(even), words[2]), join(hn::ShiftRight<2>(odd), hn::ShiftRight<1>(words[2]))}};
    }
    for (int part = 0; part < kChoiceBits; ++part) {
      std::uint32_t* out = sums + block * kBlock + part * kLanes;
      hn::Vec<decltype(kSums)> totals[kChoicesAWord];
      HWY_UNROLL(8)
      for (int n = 0; n < kChoicesAWord; ++n) totals[n] = hn::Load(kSums, out + n * kChoiceBits * kLanes);
      for (const Triple* triple = triples; triple != end; ++triple) {
        HWY_UNROLL(8)
        for (int n = 0; n < kChoicesAWord; ++n) {
          // Unlike Highway's lookup, the instruction is defined to ignore the higher bits of a choice.
          const __m256i choice = _mm256_srli_epi32(triple->choices[part].raw, n * kChoiceBits);
          totals[n].raw = _mm256_add_epi32(totals[n].raw, _mm256_permutevar8x32_epi32(triple->subset_sums.raw, choice));
        }
      }
      HWY_UNROLL(8)
      for (int n = 0; n < kChoicesAWord; ++n) hn::Store(totals[n], kSums, out + n * kChoiceBits * kLanes);
    }
    count = keep_longer(heads, count, block + 1);
  }
}
#else
constexpr int bit_place(int column) { return column; }

void add_bits(Head* heads, int count, int first, int last, std::uint32_t* sums) {
  constexpr int kVectors = kLanes == 16 ? 16 : 8;  // as many as stay in registers
  for (std::int64_t block = first; block < last && count > 0; ++block) {
    for (int part = 0; part < kBlock; part += kVectors * kLanes) {
      std::uint32_t* out = sums + block * kBlock + part;
      hn::Vec<decltype(kSums)> totals[kVectors];
      HWY_UNROLL(16)
      for (int v = 0; v < kVectors; ++v) totals[v] = hn::Load(kSums, out + v * kLanes);
      for (int at = 0; at < count; ++at) {
        const std::uint8_t* bits = heads[at].bits + (block * kBlock + part) / 8;
        const auto weight = hn::Set(kSums, heads[at].weight);
        __builtin_prefetch(bits + kLine);
        HWY_UNROLL(16)
        for (int v = 0; v < kVectors; ++v) totals[v] = add_where(kSums, bits, v, totals[v], weight);
      }
      HWY_UNROLL(16)
      for (int v = 0; v < kVectors; ++v) hn::Store(totals[v], kSums, out + v * kLanes);
    }
    count = keep_longer(heads, count, block + 1);
  }
}

#endif

// Total n adds up the words from their nibble n on, and may wrap around. Less 16 times the next total, it is the sum
// of nibble n alone.
void add_nibbles(Head* heads, int count, int first, int last, std::uint32_t* sums) {
  static_assert(kMostHeads * kLargestNibble * kLargestNibble <= UINT16_MAX);
  constexpr hn::ScalableTag<std::uint16_t> kWords;
  constexpr int kWordLanes = hn::MaxLanes(kWords);
  constexpr int kVectors = 2;
  for (std::int64_t block = first; block < last && count > 0; ++block) {
    for (int part = 0; part < kNibbleWords; part += kVectors * kWordLanes) {
      hn::Vec<decltype(kWords)> totals[kVectors][kNibblesAWord];
      for (auto& some : totals) {
        for (auto& total : some) total = hn::Zero(kWords);
      }
      for (int at = 0; at < count; ++at) {
        const auto* words = reinterpret_cast<const std::uint16_t*>(heads[at].bits) + block * kNibbleWords + part;
        const auto weight = hn::Set(kWords, static_cast<std::uint16_t>(heads[at].weight));
        for (int line = 0; line < kVectors * kWordLanes; line += kLine / 2)
          __builtin_prefetch(words + kNibbleWords + line);
        HWY_UNROLL(2)
        for (int v = 0; v < kVectors; ++v) {
          auto nibbles = hn::LoadU(kWords, words + v * kWordLanes);
          HWY_UNROLL(4)
          for (auto& total : totals[v]) {
            total = hn::Add(total, hn::Mul(nibbles, weight));
            nibbles = hn::ShiftRight<kNibbleBits>(nibbles);
          }
        }
      }
      HWY_UNROLL(2)
      for (int v = 0; v < kVectors; ++v) {
        HWY_UNROLL(4)
        for (int n = 0; n < kNibblesAWord; ++n) {
          const auto higher = n + 1 < kNibblesAWord ? hn::ShiftLeft<kNibbleBits>(totals[v][n + 1]) : hn::Zero(kWords);
          HWY_ALIGN std::uint16_t own[kWordLanes];
          hn::Store(hn::Sub(totals[v][n], higher), kWords, own);
          std::uint32_t* out = sums + block * kBlock + n * kNibbleWords + part + v * kWordLanes;
          for (int lane = 0; lane < kWordLanes; lane += kLanes) {
            const auto some = hn::PromoteTo(kSums, hn::Load(hn::Rebind<std::uint16_t, decltype(kSums)>(), own + lane));
            hn::Store(hn::Add(hn::Load(kSums, out + lane), some), kSums, out + lane);
          }
        }
      }
    }
    count = keep_longer(heads, count, block + 1);
  }
}

#if HWY_TARGET <= HWY_AVX3
// Highway 1.0 cannot spread packed values over the lanes of a mask.
using Doubles = std::array<hn::Vec512<double>, 2>;

// In place, because AMD's processors are many times slower to expand from memory, and wait for the
// old value of any other register.
HWY_INLINE Doubles spread(std::uint32_t bits, const float* values) {
  __m512 floats = _mm512_loadu_ps(values);
  asm("vexpandps %0, %0%{%1%}%{z%}" : "+v"(floats) : "Yk"(static_cast<__mmask16>(bits)));
  return {{{_mm512_maskz_cvtps_pd(0xff, _mm512_maskz_extractf32x8_ps(0xff, floats, 0))},
           {_mm512_maskz_cvtps_pd(0xff, _mm512_maskz_extractf32x8_ps(0xff, floats, 1))}}};
}

HWY_INLINE Doubles spread(std::uint32_t bits, const double* values) {
  Doubles pair{{{_mm512_loadu_pd(values)}, {_mm512_loadu_pd(values + _mm_popcnt_u32(bits & 0xff))}}};
  asm("vexpandpd %0, %0%{%1%}%{z%}" : "+v"(pair[0].raw) : "Yk"(static_cast<__mmask8>(bits)));
  asm("vexpandpd %0, %0%{%1%}%{z%}" : "+v"(pair[1].raw) : "Yk"(static_cast<__mmask8>(bits >> 8)));
  return pair;
}

// nearest_integer(left * value), with its shift taken off once for all heads.
template <class Value>
void add_valued_heads(ValuedHead<Value>* heads, int count, int first, int last, std::int64_t* sums) {
  constexpr hn::ScalableTag<std::int64_t> kIntegers;
  constexpr hn::ScalableTag<double> kDoubles;
  constexpr int kVectors = 16;
  const auto shift = hn::Set(kDoubles, kRoundingShift);
  for (std::int64_t column = std::int64_t{first} * kBlock; column < std::int64_t{last} * kBlock && count > 0;
       column += 8 * kVectors) {
    const auto all_shifts =
        hn::Set(kIntegers, static_cast<std::int64_t>(count * bits_as<std::uint64_t>(kRoundingShift)));
    hn::Vec<decltype(kIntegers)> totals[kVectors];
    HWY_UNROLL(16)
    for (int v = 0; v < kVectors; ++v) totals[v] = hn::Sub(hn::Load(kIntegers, sums + column + 8 * v), all_shifts);
    for (int at = 0; at < count; ++at) {
      const Value* values = heads[at].values;
      const std::uint8_t* bytes = heads[at].bits + column / 8;
      const auto left = hn::Set(kDoubles, heads[at].left);
      HWY_UNROLL(8)
      for (int v = 0; v < kVectors; v += 2) {
        std::uint32_t bits = bytes[v] | bytes[v + 1] << 8;
        asm("" : "+r"(bits));  // a 16-bit popcnt would wait for its register's last use
        const Doubles pair = spread(bits, values);
        values += _mm_popcnt_u32(bits);
        totals[v] = hn::Add(totals[v], hn::BitCast(kIntegers, hn::Add(hn::Mul(left, pair[0]), shift)));
        totals[v + 1] = hn::Add(totals[v + 1], hn::BitCast(kIntegers, hn::Add(hn::Mul(left, pair[1]), shift)));
      }
      heads[at].values = values;
      for (int line = 1; line <= static_cast<int>(sizeof(Value)); ++line)
        __builtin_prefetch(values + line * 64 / sizeof(Value));
    }
    HWY_UNROLL(16)
    for (int v = 0; v < kVectors; ++v) hn::Store(totals[v], kIntegers, sums + column + 8 * v);
    if (column % kBlock != 0) count = keep_longer(heads, count, column / kBlock + 1);
  }
}
constexpr int kValuedBreakEven = 32;
#else
template <class Value>
constexpr std::nullptr_t add_valued_heads = nullptr;  // NOLINT(readability-identifier-naming): stands for the function
constexpr int kValuedBreakEven = kNeverPays;
#endif

const HeadKernels* table() {
  static constexpr HeadKernels kTable{.bit_break_even = kLanes == 16  ? 6
                                                        : kLanes == 8 ? 10
                                                        : kLanes == 4 ? 64
                                                                      : kNeverPays,
                                      .nibble_break_even = kLanes == 16  ? 14
                                                           : kLanes == 8 ? 18
                                                           : kLanes == 4 ? 36
                                                                         : kNeverPays,
                                      .valued_break_even = kValuedBreakEven,
                                      .bit_places =
                                          [] {
                                            std::array<std::uint8_t, kBlock> places{};
                                            for (int column = 0; column < kBlock; ++column)
                                              places[column] = static_cast<std::uint8_t>(bit_place(column));
                                            return places;
                                          }(),
                                      .add_bits = add_bits,
                                      .add_nibbles = add_nibbles,
                                      .add_floats = add_valued_heads<float>,
                                      .add_doubles = add_valued_heads<double>};
  return &kTable;
}

}  // namespace
}  // namespace itemsim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace itemsim::cpu {

HWY_EXPORT(table);

const HeadKernels& head_kernels() { return *HWY_DYNAMIC_DISPATCH(table)(); }

}  // namespace itemsim::cpu
#endif
