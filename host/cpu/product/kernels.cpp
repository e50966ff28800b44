#include "cpu/product/kernels.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "base/vector_targets.hpp"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/product/kernels.cpp"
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

void add_heads(Head* heads, int count, int first, int last, std::uint32_t* sums) {
  constexpr hn::ScalableTag<std::uint32_t> kTag;
  constexpr int kLanes = hn::MaxLanes(kTag);
  constexpr int kVectors = kLanes == 16 ? 16 : 8;  // as many as stay in registers
  for (std::int64_t block = first; block < last && count > 0; ++block) {
    for (int part = 0; part < kBlock; part += kVectors * kLanes) {
      std::uint32_t* out = sums + block * kBlock + part;
      hn::Vec<decltype(kTag)> totals[kVectors];
      HWY_UNROLL(16)
      for (int v = 0; v < kVectors; ++v) totals[v] = hn::Load(kTag, out + v * kLanes);
      for (int at = 0; at < count; ++at) {
        const std::uint8_t* bits = heads[at].bits + (block * kBlock + part) / 8;
        const auto weight = hn::Set(kTag, heads[at].weight);
        __builtin_prefetch(bits + 64);
        HWY_UNROLL(16)
        for (int v = 0; v < kVectors; ++v) totals[v] = add_where(kTag, bits, v, totals[v], weight);
      }
      HWY_UNROLL(16)
      for (int v = 0; v < kVectors; ++v) hn::Store(totals[v], kTag, out + v * kLanes);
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
constexpr int kValuedBreakEven = kBlock + 1;
#endif

template <class Sum>
int scan_strips(Sum* sums, std::int64_t begin, std::int64_t end, const float* strip_factors, Cutoff cutoff,
                Candidates out) {
  constexpr hn::ScalableTag<Sum> kTag;
  constexpr int kLanes = hn::MaxLanes(kTag);
  constexpr Sum kMost = std::numeric_limits<Sum>::max();
  int found = 0;
  for (std::int64_t first = begin; first < end; first += kStrip) {
    const float bar = cutoff.at(strip_factors[first / kStrip]);
    const auto limit = hn::Set(kTag, bar < static_cast<float>(kMost) ? static_cast<Sum>(bar) : kMost);
    Sum* strip = sums + first;
    auto largest = hn::Load(kTag, strip);
    for (int at = kLanes; at < kStrip; at += kLanes) largest = hn::Max(largest, hn::Load(kTag, strip + at));
    if (!hn::AllFalse(kTag, hn::Gt(largest, limit))) {
      for (int half = 0; half < kStrip; half += 64) {
        std::uint64_t passed = 0;
        for (int at = 0; at < 64; at += kLanes)
          passed |= bits_of(kTag, hn::Gt(hn::Load(kTag, strip + half + at), limit)) << at;
        for (; passed != 0; passed &= passed - 1, ++found) {
          const int at = half + std::countr_zero(passed);
          out.columns[found] = static_cast<std::int32_t>(first + at);
          out.sums[found] = static_cast<float>(strip[at]);
        }
      }
    }
    HWY_UNROLL(16)
    for (int at = 0; at < kStrip; at += kLanes) hn::Store(hn::Zero(kTag), kTag, strip + at);
  }
  return found;
}

int scan_listed(const std::int32_t* columns, const std::int64_t* sums, int count, const float* strip_factors,
                Cutoff cutoff, Candidates out) {
  constexpr hn::ScalableTag<float> kFloats;
  constexpr hn::ScalableTag<std::int32_t> kIntegers;
  constexpr int kLanes = hn::MaxLanes(kFloats);
  for (int at = 0; at < count; ++at) out.sums[at] = static_cast<float>(sums[at]);
  std::size_t found = 0;
  for (int at = 0; at < count; at += kLanes) {
    const auto inside = hn::FirstN(kIntegers, count - at);
    const auto column = hn::IfThenElseZero(inside, hn::LoadU(kIntegers, columns + at));
    const auto sum = hn::LoadU(kFloats, out.sums + at);
    const auto factor =
        hn::GatherIndex(kFloats, strip_factors, hn::ShiftRight<std::countr_zero(unsigned{kStrip})>(column));
    const auto bar = hn::MulAdd(hn::Set(kFloats, cutoff.slope), factor, hn::Set(kFloats, cutoff.base));
    const auto passed = hn::And(hn::RebindMask(kFloats, inside),
                                hn::And(hn::Gt(sum, bar), hn::Gt(sum, hn::Set(kFloats, cutoff.floor))));
    store_where(kFloats, sum, passed, out.sums + found);
    store_where(kIntegers, column, hn::RebindMask(kIntegers, passed), out.columns + found);
    found += hn::CountTrue(kFloats, passed);
  }
  return static_cast<int>(found);
}

const ProductKernels* table() {
  constexpr std::size_t kLanes = hn::MaxLanes(hn::ScalableTag<std::uint32_t>());
  static constexpr ProductKernels kTable{kLanes == 16  ? 6
                                         : kLanes == 8 ? 28
                                         : kLanes == 4 ? 64
                                                       : kBlock + 1,
                                         kValuedBreakEven,
                                         add_heads,
                                         add_valued_heads<float>,
                                         add_valued_heads<double>,
                                         scan_strips<std::uint32_t>,
                                         scan_strips<std::int64_t>,
                                         scan_listed};
  return &kTable;
}

}  // namespace
}  // namespace itemsim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace itemsim::cpu {

HWY_EXPORT(table);

const ProductKernels& product_kernels() { return *HWY_DYNAMIC_DISPATCH(table)(); }

}  // namespace itemsim::cpu
#endif
