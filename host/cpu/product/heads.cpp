#include "cpu/product/heads.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "base/memory.hpp"
#include "base/portable_math.hpp"
#include "base/sort.hpp"
#include "base/vector_targets.hpp"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/product/heads.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "base/bit_counts.hpp"
#include "base/vector_bits.hpp"

HWY_BEFORE_NAMESPACE();
namespace itemsim::cpu::HWY_NAMESPACE {
namespace {

// A copy of the heads with the longest first, so that those which reach a block are always the first few.
template <class AnyHead>
class LongestFirst {
 public:
  explicit LongestFirst(std::span<const AnyHead> heads) : count_(static_cast<int>(heads.size())) {
    std::uint32_t keys[kMostHeads];
    for (int at = 0; at < count_; ++at) keys[at] = heads[at].blocks * kMostHeads + at;
    sort_falling(keys, count_);
    for (int at = 0; at < count_; ++at) heads_[at] = heads[keys[at] % kMostHeads];
  }

  // `block` must not fall from call to call.
  std::span<AnyHead> reaching(std::int64_t block) {
    while (count_ > 0 && heads_[count_ - 1].blocks <= block) --count_;
    return std::span(heads_, count_);
  }

 private:
  int count_;
  AnyHead heads_[kMostHeads];
};

constexpr hn::ScalableTag<std::uint32_t> kSums;
constexpr int kLanes = hn::MaxLanes(kSums);

// Each add_block adds the block that starts at `byte` of the heads' bits to that block's sums.
#if HWY_TARGET <= HWY_AVX2
// Three or four heads go together, and their bits for a column are its "choice" among the sums of their weights: one
// lookup serves them all. Bit b of a block's word w is column b * kBlockWords + w, so a shift brings the next columns.
constexpr int bit_place(int column) { return column % kBlockWords * 32 + column / kBlockWords; }

using Sums = hn::Vec<decltype(kSums)>;
constexpr int kTogether = std::countr_zero(unsigned{kLanes});
constexpr int kChoiceBits = 4;
constexpr int kChoicesAWord = 32 / kChoiceBits;
constexpr int kParts = kBlock / kChoicesAWord / kLanes;  // vectors of choices in a block

// The even fields of `width` bits come from `even`, and the others from `odd`.
template <int kWidth>
HWY_INLINE Sums interleave(Sums even, Sums odd) {
  const auto mask = hn::Set(kSums, UINT32_MAX / ((1 << kWidth) + 1));
  return hn::Or(hn::And(mask, even), hn::AndNot(mask, odd));
}

// Nibble n of choices[part] is for the block's vector n * kParts + part.
struct Lookup {
  Sums subset_sums;
  Sums choices[kParts];
};

// Transposes each square of 4 by 4 bits. The lookups are instructions that are defined to ignore a choice's higher
// bits, which Highway's are not.
#if HWY_TARGET == HWY_AVX2
HWY_INLINE Sums load_block(const std::uint8_t* bits) {
  return hn::LoadU(kSums, reinterpret_cast<const std::uint32_t*>(bits));
}

HWY_INLINE Sums look_up(Sums table, Sums choices) { return {_mm256_permutevar8x32_epi32(table.raw, choices.raw)}; }

HWY_INLINE Lookup lookup_of(Sums subset_sums, const Sums (&words)[kTogether]) {
  const Sums even = interleave<1>(words[0], hn::ShiftLeft<1>(words[1]));
  const Sums odd = interleave<1>(hn::ShiftRight<1>(words[0]), words[1]);
  return {subset_sums,
          {interleave<2>(even, hn::ShiftLeft<2>(words[2])), interleave<2>(odd, hn::ShiftLeft<1>(words[2])),
           interleave<2>(hn::ShiftRight<2>(even), words[2]),
           interleave<2>(hn::ShiftRight<2>(odd), hn::ShiftRight<1>(words[2]))}};
}
#else
// Into both halves. The lower one takes the even bits, and the upper one the odd.
HWY_INLINE Sums load_block(const std::uint8_t* bits) {
  return {_mm512_maskz_broadcast_i64x4(0xff, _mm256_loadu_si256(reinterpret_cast<const __m256i*>(bits)))};
}

HWY_INLINE Sums look_up(Sums table, Sums choices) {
  return {_mm512_maskz_permutexvar_epi32(0xffff, choices.raw, table.raw)};
}

HWY_INLINE Lookup lookup_of(Sums subset_sums, const Sums (&words)[kTogether]) {
  const Sums is_lower = hn::IfThenElseZero(hn::FirstN(kSums, kBlockWords), hn::Set(kSums, 1));
  const Sums is_upper = hn::Sub(hn::Set(kSums, 1), is_lower);
  const Sums low = interleave<1>(hn::Shr(words[0], is_upper), hn::Shl(words[1], is_lower));
  const Sums high = interleave<1>(hn::Shr(words[2], is_upper), hn::Shl(words[3], is_lower));
  return {subset_sums, {interleave<2>(low, hn::ShiftLeft<2>(high)), interleave<2>(hn::ShiftRight<2>(low), high)}};
}
#endif

HWY_INLINE Lookup lookup_of(const Head* heads, int count, std::int64_t byte) {
  Sums words[kTogether];
  Sums subset_sums = hn::Zero(kSums);
  HWY_UNROLL(4)
  for (int member = 0; member < kTogether; ++member) {
    const Head& head = heads[std::min(member, count - 1)];
    __builtin_prefetch(head.bits + byte + kCacheLine);
    words[member] = load_block(head.bits + byte);
    const auto has_member = hn::TestBit(hn::Iota(kSums, 0), hn::Set(kSums, 1U << member));
    subset_sums =
        hn::Add(subset_sums, hn::IfThenElseZero(has_member, hn::Set(kSums, member < count ? head.weight : 0)));
  }
  return lookup_of(subset_sums, words);
}

HWY_NOINLINE void add_block(const Head* heads, int count, std::int64_t byte, std::uint32_t* sums) {
  Lookup lookups[divide_up(kMostHeads, kTogether)];
  Lookup* end = lookups;
  for (; count >= kTogether; heads += kTogether, count -= kTogether) *end++ = lookup_of(heads, kTogether, byte);
  if (count > 0) *end++ = lookup_of(heads, count, byte);
  for (int part = 0; part < kParts; ++part) {
    std::uint32_t* out = sums + part * kLanes;
    Sums totals[kChoicesAWord];
    HWY_UNROLL(8)
    for (int n = 0; n < kChoicesAWord; ++n) totals[n] = hn::Load(kSums, out + n * kParts * kLanes);
    for (const Lookup* lookup = lookups; lookup != end; ++lookup) {
      Sums choices = lookup->choices[part];
      HWY_UNROLL(8)
      for (Sums& total : totals) {
        total = hn::Add(total, look_up(lookup->subset_sums, choices));
        choices = hn::ShiftRight<kChoiceBits>(choices);
      }
    }
    HWY_UNROLL(8)
    for (int n = 0; n < kChoicesAWord; ++n) hn::Store(totals[n], kSums, out + n * kParts * kLanes);
  }
}
#else
constexpr int bit_place(int column) { return column; }

void add_block(const Head* heads, int count, std::int64_t byte, std::uint32_t* sums) {
  constexpr int kVectors = 8;  // as many as stay in registers
  for (int part = 0; part < kBlock; part += kVectors * kLanes) {
    hn::Vec<decltype(kSums)> totals[kVectors];
    HWY_UNROLL(8)
    for (int v = 0; v < kVectors; ++v) totals[v] = hn::Load(kSums, sums + part + v * kLanes);
    for (const Head& head : std::span(heads, count)) {
      const auto weight = hn::Set(kSums, head.weight);
      HWY_UNROLL(8)
      for (int v = 0; v < kVectors; ++v)
        totals[v] = add_where(kSums, head.bits + byte + part / 8, v, totals[v], weight);
    }
    HWY_UNROLL(8)
    for (int v = 0; v < kVectors; ++v) hn::Store(totals[v], kSums, sums + part + v * kLanes);
  }
}
#endif

// Heads of one weight are counted first. Each digit of the counts is then like a head of its own.
void add_block_of_equals(const Head* heads, int count, std::int64_t byte, std::uint32_t* sums) {
  static_assert(kPlaneBytes * 8 == kBlock && kMostHeads < 1 << kCountDigits);
  const std::size_t counted = count / kCountedTogether * kCountedTogether;
  HWY_ALIGN DigitPlanes planes;
  for (int part = 0; part < kPlaneBytes; part += hn::MaxLanes(kPlane)) {
    const auto bits_at = [=](std::size_t at) {
      __builtin_prefetch(heads[at].bits + byte + kCacheLine);
      return heads[at].bits + byte + part;
    };
    count_bits(counted, bits_at, planes, part);
  }
  Head rest[kCountDigits + kCountedTogether];
  const auto digits = static_cast<int>(std::bit_width(counted));
  for (int digit = 0; digit < digits; ++digit) rest[digit] = {planes[digit], 1, heads[0].weight << digit};
  Head* end = std::transform(heads + counted, heads + count, rest + digits, [=](Head head) {
    return Head{head.bits + byte, 1, head.weight};
  });
  add_block(rest, static_cast<int>(end - rest), 0, sums);
}

void add_bits(std::span<const Head> all, int first, int last, std::uint32_t* sums) {
  constexpr int kWorthCounting = 2 * kCountedTogether;
  const bool are_equal = std::ranges::all_of(all, [=](Head head) { return head.weight == all[0].weight; });
  LongestFirst sorted(all);
  for (std::int64_t block = first; block < last; ++block) {
    const std::span heads = sorted.reaching(block);
    if (heads.empty()) break;
    const auto add = are_equal && heads.size() >= kWorthCounting ? add_block_of_equals : add_block;
    add(heads.data(), static_cast<int>(heads.size()), block * kBlock / 8, sums + block * kBlock);
  }
}

// Total n adds up the words from their nibble n on, and may wrap around. Less 16 times the next total, it is the sum
// of nibble n alone.
void add_nibbles(std::span<const Head> all, int first, int last, std::uint32_t* sums) {
  static_assert(kMostHeads * kLargestNibble * kLargestNibble <= UINT16_MAX);
  constexpr hn::ScalableTag<std::uint16_t> kWords;
  constexpr int kWordLanes = hn::MaxLanes(kWords);
  constexpr int kVectors = 2;
  LongestFirst sorted(all);
  for (std::int64_t block = first; block < last; ++block) {
    const std::span heads = sorted.reaching(block);
    if (heads.empty()) break;
    for (int part = 0; part < kNibbleWords; part += kVectors * kWordLanes) {
      hn::Vec<decltype(kWords)> totals[kVectors][kNibblesAWord];
      for (auto& some : totals) {
        for (auto& total : some) total = hn::Zero(kWords);
      }
      for (const Head& head : heads) {
        const auto* words = reinterpret_cast<const std::uint16_t*>(head.bits) + block * kNibbleWords + part;
        const auto weight = hn::Set(kWords, static_cast<std::uint16_t>(head.weight));
        for (int line = 0; line < kVectors * kWordLanes; line += kCacheLine / 2)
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
void add_valued_heads(std::span<const ValuedHead<Value>> all, int first, int last, std::int64_t* sums) {
  constexpr hn::ScalableTag<std::int64_t> kIntegers;
  constexpr hn::ScalableTag<double> kDoubles;
  constexpr int kVectors = 16;
  const auto shift = hn::Set(kDoubles, kRoundingShift);
  LongestFirst sorted(all);
  for (std::int64_t column = std::int64_t{first} * kBlock; column < std::int64_t{last} * kBlock;
       column += 8 * kVectors) {
    const std::span heads = sorted.reaching(column / kBlock);
    if (heads.empty()) break;
    const auto all_shifts =
        hn::Set(kIntegers, static_cast<std::int64_t>(heads.size() * bits_as<std::uint64_t>(kRoundingShift)));
    hn::Vec<decltype(kIntegers)> totals[kVectors];
    HWY_UNROLL(16)
    for (int v = 0; v < kVectors; ++v) totals[v] = hn::Sub(hn::Load(kIntegers, sums + column + 8 * v), all_shifts);
    for (ValuedHead<Value>& head : heads) {
      const Value* values = head.values;
      const std::uint8_t* bytes = head.bits + column / 8;
      const auto left = hn::Set(kDoubles, head.left);
      HWY_UNROLL(8)
      for (int v = 0; v < kVectors; v += 2) {
        std::uint32_t bits = bytes[v] | bytes[v + 1] << 8;
        asm("" : "+r"(bits));  // a 16-bit popcnt would wait for its register's last use
        const Doubles pair = spread(bits, values);
        values += _mm_popcnt_u32(bits);
        totals[v] = hn::Add(totals[v], hn::BitCast(kIntegers, hn::Add(hn::Mul(left, pair[0]), shift)));
        totals[v + 1] = hn::Add(totals[v + 1], hn::BitCast(kIntegers, hn::Add(hn::Mul(left, pair[1]), shift)));
      }
      head.values = values;
      for (int line = 1; line <= static_cast<int>(sizeof(Value)); ++line)
        __builtin_prefetch(values + line * (kCacheLine / sizeof(Value)));
    }
    HWY_UNROLL(16)
    for (int v = 0; v < kVectors; ++v) hn::Store(totals[v], kIntegers, sums + column + 8 * v);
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
