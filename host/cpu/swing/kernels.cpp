#include "cpu/swing/kernels.hpp"

#include <algorithm>

#include "base/vector_targets.hpp"
#include "cpu/swing/groups.hpp"
#include "model/formula.hpp"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/swing/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "base/vector_bits.hpp"

HWY_BEFORE_NAMESPACE();
namespace itemsim::cpu::HWY_NAMESPACE {
namespace {

constexpr int kStep = kTotalsOfABitGroup;  // members are taken in whole steps

// Counts in bytes, so that one instruction covers the most members.
void add_bit_overlaps(const Meeting& meeting, std::int32_t* overlaps) {
  constexpr hn::ScalableTag<std::uint8_t> kBytes;
  constexpr int kLanes = hn::MaxLanes(kBytes);
  constexpr int kVectors = 4;
  constexpr int kWidth = kVectors * kLanes;
  const auto one = hn::Set(kBytes, 1);
  const std::size_t groups = meeting.groups.size();
  for (std::size_t batch = 0; batch < groups; batch += UINT8_MAX) {
    const auto some = meeting.groups.subspan(batch, std::min<std::size_t>(UINT8_MAX, groups - batch));
    for (std::int64_t first = (meeting.member + 1) / kWidth * kWidth; first < meeting.members; first += kWidth) {
      hn::Vec<decltype(kBytes)> counts[kVectors];
      for (auto& count : counts) count = hn::Zero(kBytes);
      for (const std::uint32_t group : some) {
        const std::uint8_t* bits = meeting.bits + group * meeting.stride + first / 8;
        HWY_UNROLL(4)
        for (int v = 0; v < kVectors; ++v) counts[v] = add_where(kBytes, bits, v + first % 8 / kLanes, counts[v], one);
      }
      HWY_ALIGN std::uint8_t bytes[kWidth];
      for (int v = 0; v < kVectors; ++v) hn::Store(counts[v], kBytes, bytes + v * kLanes);
      for (int at = 0; at < kWidth; ++at) overlaps[first + at] += bytes[at];
    }
  }
}

// Eight groups at a time share each load of terms. Lanes must not overflow.
template <class Lane>
HWY_NOINLINE void gather_bit_groups(const Meeting& meeting, const Lane* terms, std::int64_t begin, std::int64_t end,
                                    std::uint64_t* totals) {
  constexpr hn::ScalableTag<Lane> kTag;
  constexpr int kLanes = hn::MaxLanes(kTag);
  constexpr int kTogether = 8;
  const std::size_t groups = meeting.groups.size();
  for (std::size_t batch = 0; batch < groups; batch += kTogether) {
    const std::uint8_t* bits[kTogether];
    hn::Vec<decltype(kTag)> sums[kTogether];
    for (int g = 0; g < kTogether; ++g) {
      bits[g] = meeting.bits + meeting.groups[std::min(batch + g, groups - 1)] * meeting.stride;
      sums[g] = hn::Zero(kTag);
    }
    for (std::size_t byte = begin / 8; byte < static_cast<std::size_t>(end / 8); byte += kStep / 8) {
      asm("" : "+r"(byte));  // one index serves all groups, rather than a pointer each
      for (int v = 0; v < kStep / kLanes; ++v) {
        const auto term = hn::Load(kTag, terms + byte * 8 + v * kLanes);
        HWY_UNROLL(8)
        for (int g = 0; g < kTogether; ++g) sums[g] = add_where(kTag, bits[g] + byte, v, sums[g], term);
      }
    }
    HWY_UNROLL(8)
    for (int g = 0; g < kTogether; ++g) {
      if (batch + g >= groups) break;
      HWY_ALIGN Lane lanes[kLanes];
      hn::Store(sums[g], kTag, lanes);
      std::uint64_t* total = totals + meeting.groups[batch + g] * std::size_t{kTotalsOfABitGroup};
#pragma omp simd
      for (int lane = 0; lane < kLanes; ++lane) total[lane] += lanes[lane];
    }
  }
}

HWY_FLATTEN void meet(const Meeting& meeting, PairArrays arrays, std::uint64_t* totals) {
  add_bit_overlaps(meeting, arrays.overlaps);
  const std::int64_t next = meeting.member + 1;
  const std::int64_t begin = next / kStep * kStep;
  const std::int64_t end = divide_up(meeting.members, kStep) * kStep;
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
  if (meeting.groups.empty()) return;

  constexpr hn::ScalableTag<float> kFloats;
  auto lane_totals = hn::Zero(kFloats);
  for (std::int64_t at = begin; at < end; at += hn::MaxLanes(kFloats))
    lane_totals = hn::Add(lane_totals, hn::Load(kFloats, arrays.terms + at));
  // Over so few terms, the float sum cannot be short by more than the margin.
  const bool fits = end - begin < (1 << 20) && hn::GetLane(hn::MaxOfLanes(kFloats, lane_totals)) < 0x1.cp31F;
  if (fits) {
    for (std::int64_t at = begin; at < end; ++at) arrays.narrow[at] = static_cast<std::uint32_t>(arrays.terms[at]);
    gather_bit_groups(meeting, arrays.narrow, begin, end, totals);
  } else {
    for (std::int64_t at = begin; at < end; ++at) arrays.wide[at] = static_cast<std::int64_t>(arrays.terms[at]);
    gather_bit_groups(meeting, arrays.wide, begin, end, totals);
  }
}

const SwingKernels* table() {
  constexpr std::size_t kLanes = hn::MaxLanes(hn::ScalableTag<std::uint32_t>());
  static constexpr SwingKernels kTable{kLanes == 16  ? 1.0 / 64
                                       : kLanes == 8 ? 1.0 / 14
                                       : kLanes == 4 ? 1.0 / 6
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
