#include "cpu/product/kernels.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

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

constexpr hn::ScalableTag<std::int32_t> kColumns;
constexpr int kColumnLanes = hn::MaxLanes(kColumns);

template <class Sum>
int take_strips(Sum* sums, std::int64_t begin, std::int64_t end, const float* strip_factors, Cutoff cutoff,
                Candidates out) {
  constexpr hn::ScalableTag<Sum> kTag;
  constexpr int kLanes = hn::MaxLanes(kTag);
  constexpr Sum kMost = std::numeric_limits<Sum>::max();
  std::int32_t* next = out.columns;
  for (std::int64_t first = begin; first < end; first += kStrip) {
    const float bar = cutoff.at(strip_factors[first / kStrip]);
    const auto limit = hn::Set(kTag, bar < static_cast<float>(kMost) ? static_cast<Sum>(bar) : kMost);
    const Sum* strip = sums + first;
    auto largest = hn::Load(kTag, strip);
    HWY_UNROLL(16)
    for (int at = kLanes; at < kStrip; at += kLanes) largest = hn::Max(largest, hn::Load(kTag, strip + at));
    if (hn::AllFalse(kTag, hn::Gt(largest, limit))) continue;
    auto columns = hn::Add(hn::Iota(kColumns, 0), hn::Set(kColumns, static_cast<std::int32_t>(first)));
    HWY_UNROLL(16)
    for (int at = 0; at < kStrip; at += kColumnLanes) {
      std::uint32_t passed = 0;
      for (int lane = 0; lane < kColumnLanes; lane += kLanes)
        passed |= bits_of(kTag, hn::Gt(hn::Load(kTag, strip + at + lane), limit)) << lane;
      store_words(columns, passed, next);
      next += std::popcount(passed);
      columns = hn::Add(columns, hn::Set(kColumns, kColumnLanes));
    }
  }
  const auto found = static_cast<int>(next - out.columns);
  for (int at = 0; at < found; ++at) out.sums[at] = static_cast<float>(sums[out.columns[at]]);
  for (std::int64_t first = begin; first < end; first += kStrip) {
    HWY_UNROLL(16)
    for (int at = 0; at < kStrip; at += kLanes) hn::Store(hn::Zero(kTag), kTag, sums + first + at);
  }
  return found;
}

// Keeps those of the candidates' sums that pass the cutoff at their factors.
HWY_INLINE int keep_passing(const std::int32_t* columns, const float* factors, int count, Cutoff cutoff,
                            Candidates out) {
  constexpr hn::ScalableTag<float> kFloats;
  constexpr int kLanes = hn::MaxLanes(kFloats);
  hn::StoreU(hn::Zero(kFloats), kFloats, out.sums + count);
  const auto floor = hn::Set(kFloats, std::max(cutoff.floor, 0.0F));
  std::size_t found = 0;
  for (int at = 0; at < count; at += kLanes) {
    const auto sum = hn::LoadU(kFloats, out.sums + at);
    const auto bar =
        hn::MulAdd(hn::Set(kFloats, cutoff.slope), hn::Load(kFloats, factors + at), hn::Set(kFloats, cutoff.base));
    const auto passed = hn::And(hn::Gt(sum, bar), hn::Gt(sum, floor));
    store_where(kFloats, sum, passed, out.sums + found);
    store_where(kColumns, hn::LoadU(kColumns, columns + at), hn::RebindMask(kColumns, passed), out.columns + found);
    found += hn::CountTrue(kFloats, passed);
  }
  return static_cast<int>(found);
}

int scan_listed(const std::int32_t* columns, const std::int64_t* sums, int count, const float* strip_factors,
                Cutoff cutoff, Candidates out) {
  HWY_ALIGN float factors[kMostListed + kWidestVector];
  for (int at = 0; at < count; ++at) {
    out.sums[at] = static_cast<float>(sums[at]);
    factors[at] = strip_factors[static_cast<std::uint32_t>(columns[at]) / kStrip];
  }
  return keep_passing(columns, factors, count, cutoff, out);
}

template <class Sum>
int take_listed(Sum* sums, const std::int32_t* columns, int count, const float* strip_factors, Cutoff cutoff,
                Candidates out) {
  HWY_ALIGN float factors[kMostListed + kWidestVector];
  HWY_ALIGN Sum taken[kMostListed];
  HWY_UNROLL(4)
  for (int at = 0; at < count; ++at) {
    const auto column = static_cast<std::uint32_t>(columns[at]);
    taken[at] = std::exchange(sums[column], 0);
    factors[at] = strip_factors[column / kStrip];
  }
  for (int at = 0; at < count; ++at) out.sums[at] = static_cast<float>(taken[at]);
  return keep_passing(columns, factors, count, cutoff, out);
}

const ProductKernels* table() {
  static constexpr ProductKernels kTable{{take_strips<std::uint32_t>, take_listed<std::uint32_t>},
                                         {take_strips<std::int64_t>, take_listed<std::int64_t>},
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
