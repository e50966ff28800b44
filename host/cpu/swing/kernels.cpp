#include "cpu/swing/kernels.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <climits>

#include "base/vector_targets.hpp"
#include "model/formula.hpp"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/swing/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "base/bit_counts.hpp"
#include "base/vector_bits.hpp"

HWY_BEFORE_NAMESPACE();
namespace itemsim::cpu::HWY_NAMESPACE {
namespace {

// A term is added in 32-bit lanes, as up to three limbs. A stretch has so few members that no limb's sum overflows.
constexpr int kLimbBits = 21;
constexpr std::int64_t kStretch = std::int64_t{1} << (32 - kLimbBits);

void add_bit_overlaps(const Meeting& meeting, std::int32_t* overlaps) {
  constexpr std::size_t kMostGroups = UINT8_MAX / kGroupBatch * kGroupBatch;
  constexpr hn::ScalableTag<std::uint8_t> kBytes;
  constexpr std::int64_t kLanes = hn::MaxLanes(kBytes);
  constexpr std::int64_t kWidth = 8 * hn::MaxLanes(kPlane);
  static_assert(kGroupBatch == kCountedTogether && kMemberBlock % kLanes == 0);
  for (std::size_t done = 0; done < meeting.groups.size(); done += kMostGroups) {
    const auto groups = meeting.groups.subspan(done, std::min(kMostGroups, meeting.groups.size() - done));
    for (std::int64_t first = (meeting.member + 1) / kMemberBlock * kMemberBlock; first < meeting.members;
         first += kWidth) {
      const std::uint8_t* bits = meeting.bits + first / 8;
      HWY_ALIGN DigitPlanes planes;
      count_bits(
          groups.size(), [&](std::size_t at) { return bits + groups[at] * meeting.stride; }, planes);
      const int used = std::bit_width(groups.size());
      for (std::int64_t at = 0; at < std::min(kWidth, meeting.members - first); at += kLanes) {
        auto counts = hn::Zero(kBytes);
        for (int digit = used - 1; digit >= 0; --digit)
          counts = add_where(kBytes, planes[digit], at / kLanes, hn::Add(counts, counts), hn::Set(kBytes, 1));
        HWY_ALIGN std::uint8_t bytes[kLanes];
        hn::Store(counts, kBytes, bytes);
        for (int lane = 0; lane < kLanes; ++lane) overlaps[first + at + lane] += bytes[lane];
      }
    }
  }
}

// As add_where. Without mask registers, a byte's mask is faster to look up than to make.
template <class Tag>
HWY_INLINE hn::Vec<Tag> add_limbs_where(Tag tag, const std::uint8_t* bits, std::size_t vector, hn::Vec<Tag> total,
                                        hn::Vec<Tag> step) {
  constexpr std::size_t kLanes = hn::MaxLanes(Tag());
  if constexpr (kLanes > CHAR_BIT) {
    return add_where(tag, bits, vector, total, step);
  } else {
    HWY_ALIGN static constexpr auto kMasks = [] {
      std::array<std::uint32_t, CHAR_BIT << CHAR_BIT> masks{};
      for (std::size_t at = 0; at < masks.size(); ++at)
        masks[at] = (at / CHAR_BIT >> at % CHAR_BIT & 1) != 0 ? UINT32_MAX : 0;
      return masks;
    }();
    const std::size_t byte = bits[vector * kLanes / CHAR_BIT];
    return hn::Add(total, hn::And(step, hn::Load(tag, kMasks.data() + byte * CHAR_BIT + vector * kLanes % CHAR_BIT)));
  }
}

// Adds one group's sums of limbs to its kTotalsOfABitGroup totals.
template <int kLimbs, class Tag>
HWY_INLINE void add_to_totals(Tag tag, const hn::Vec<Tag> (&sums)[kLimbs], std::uint64_t* totals) {
#if HWY_TARGET == HWY_SCALAR
  for (int limb = 0; limb < kLimbs; ++limb) *totals += std::uint64_t{hn::GetLane(sums[limb])} << limb * kLimbBits;
  static_cast<void>(tag);
#else
  constexpr hn::Repartition<std::uint64_t, decltype(tag)> kWide;
  auto total = hn::Zero(kWide);
  HWY_UNROLL(4)
  for (int limb = kLimbs - 1; limb >= 0; --limb) {
    const auto pairs = hn::BitCast(kWide, sums[limb]);
    total = hn::Add(hn::ShiftLeft<kLimbBits>(total),
                    hn::Add(hn::ShiftRight<32>(pairs), hn::And(pairs, hn::Set(kWide, UINT32_MAX))));
  }
  if constexpr (hn::MaxLanes(kWide) > kTotalsOfABitGroup) {
    constexpr hn::Half<decltype(kWide)> kHalf;
    const auto folded = hn::Add(hn::LowerHalf(kHalf, total), hn::UpperHalf(kHalf, total));
    hn::StoreU(hn::Add(hn::LoadU(kHalf, totals), folded), kHalf, totals);
  } else {
    hn::StoreU(hn::Add(hn::LoadU(kWide, totals), total), kWide, totals);
  }
#endif
}

// Adds the terms of one stretch to the totals of the member's groups. Several groups share each load of limbs.
template <int kLimbs>
HWY_NOINLINE HWY_FLATTEN void gather_bit_groups(const Meeting& meeting, const float* terms, std::int64_t begin,
                                                std::size_t count, std::uint64_t* totals) {
  constexpr hn::ScalableTag<std::uint32_t> kTag;
  constexpr int kLanes = hn::MaxLanes(kTag);
  constexpr int kTogether = kGroupBatch >> (kLimbs - 1);
  HWY_ALIGN std::uint32_t limbs[kLimbs][kStretch];
#pragma omp simd
  for (std::size_t at = 0; at < count; ++at) {
    float rest = terms[begin + at];
    HWY_UNROLL(4)
    for (int limb = kLimbs - 1; limb >= 0; --limb) {
      const auto unit = static_cast<float>(std::int64_t{1} << limb * kLimbBits);
      const auto whole = static_cast<std::int32_t>(rest * (1 / unit));
      limbs[limb][at] = whole;
      rest -= static_cast<float>(whole) * unit;
    }
  }
  const std::uint8_t* all_bits = meeting.bits + begin / 8;
  const std::int64_t stride = meeting.stride;
  const auto groups = meeting.wanted;
  for (std::size_t batch = 0; batch < groups.size(); batch += kTogether) {
    const std::uint8_t* bits[kTogether];
    hn::Vec<decltype(kTag)> sums[kTogether][kLimbs];
    HWY_UNROLL(8)
    for (int g = 0; g < kTogether; ++g) {
      bits[g] = all_bits + groups[batch + g] * stride;
      for (auto& sum : sums[g]) sum = hn::Zero(kTag);
    }
    for (std::size_t byte = 0; byte < count / 8; byte += kMemberStep / 8) {
      asm("" : "+r"(byte));  // one index serves all groups, rather than a pointer each
      HWY_UNROLL(4)
      for (int v = 0; v < kMemberStep / kLanes; ++v) {
        HWY_UNROLL(4)
        for (int limb = 0; limb < kLimbs; ++limb) {
          const auto step = hn::Load(kTag, limbs[limb] + byte * 8 + v * kLanes);
          HWY_UNROLL(8)
          for (int g = 0; g < kTogether; ++g)
            sums[g][limb] = add_limbs_where(kTag, bits[g] + byte, v, sums[g][limb], step);
        }
      }
    }
    HWY_UNROLL(8)
    for (int g = 0; g < kTogether; ++g)
      add_to_totals<kLimbs>(kTag, sums[g], totals + groups[batch + g] * std::size_t{kTotalsOfABitGroup});
  }
}

void gather_stretch(const Meeting& meeting, const float* terms, std::int64_t begin, std::int64_t end,
                    std::uint64_t* totals) {
  constexpr float kLaneRoom = 0x1.fp31F;  // under 2^32 by more than a float sum can be short
  constexpr float kLimbRoom = 0x1p31F;    // a limb comes from a signed conversion
  constexpr float kSecondUnit = 1 << kLimbBits;
  constexpr hn::ScalableTag<float> kFloats;
  auto sums = hn::Zero(kFloats);
  auto largest = sums;
  for (std::int64_t at = begin; at < end; at += hn::MaxLanes(kFloats)) {
    const auto some = hn::Load(kFloats, terms + at);
    sums = hn::Add(sums, some);
    largest = hn::Max(largest, some);
  }
  const auto fits = [&](float unit) {
    return hn::AllTrue(kFloats, hn::And(hn::Lt(sums, hn::Set(kFloats, kLaneRoom * unit)),
                                        hn::Lt(largest, hn::Set(kFloats, kLimbRoom * unit))));
  };
  const auto gather = fits(1) ? gather_bit_groups<1> : fits(kSecondUnit) ? gather_bit_groups<2> : gather_bit_groups<3>;
  gather(meeting, terms, begin, end - begin, totals);
}

HWY_FLATTEN void meet(const Meeting& meeting, PairArrays arrays, std::uint64_t* totals) {
  add_bit_overlaps(meeting, arrays.overlaps);
  const std::int64_t next = meeting.member + 1;
  const std::int64_t begin = next / kMemberStep * kMemberStep;
  const std::int64_t end = divide_up(meeting.members, kMemberStep) * kMemberStep;
  std::fill(arrays.overlaps + next / kMemberBlock * kMemberBlock, arrays.overlaps + next, 0);
  const float own = meeting.weights[meeting.member];
  const float alpha = meeting.alpha;
  const float* weights = meeting.weights;
#pragma omp simd
  for (std::int64_t at = begin; at < end; ++at) {
    const std::int32_t others = arrays.overlaps[at];
    const float term = Formula::swing_term(own, weights[at], alpha, others + 1);
    arrays.terms[at] = others != 0 ? term : 0;
    arrays.overlaps[at] = 0;
  }
  if (meeting.wanted.empty()) return;
  for (std::int64_t first = begin; first < end; first += kStretch)
    gather_stretch(meeting, arrays.terms, first, std::min(end, first + kStretch), totals);
}

const SwingKernels* table() {
  constexpr std::size_t kLanes = hn::MaxLanes(hn::ScalableTag<std::uint32_t>());
  static constexpr SwingKernels kTable{kLanes == 16  ? 1.0 / 64
                                       : kLanes == 8 ? 1.0 / 40
                                       : kLanes == 4 ? 1.0 / 10
                                                     : 1,
                                       meet};
  return &kTable;
}

}  // namespace
}  // namespace itemsim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace itemsim::cpu {

HWY_EXPORT(table);

const SwingKernels& swing_kernels() { return *HWY_DYNAMIC_DISPATCH(table)(); }

}  // namespace itemsim::cpu
#endif
