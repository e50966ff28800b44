#include "recommend/shortlist.hpp"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>

#include "base/vector_targets.hpp"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "recommend/shortlist.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "base/vector_bits.hpp"

HWY_BEFORE_NAMESPACE();
namespace itemsim::eval::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using cpu::HWY_NAMESPACE::store_where;

constexpr hn::ScalableTag<float> kScores;
constexpr hn::ScalableTag<std::int32_t> kIntegers;
constexpr std::int64_t kLanes = hn::MaxLanes(kScores);

// The bits of positive floats order as their values do. Every other score counts as 0.
hn::Vec<decltype(kIntegers)> order_of(const float* scores) {
  const auto score = hn::LoadU(kScores, scores);
  return hn::BitCast(kIntegers, hn::IfThenElseZero(hn::Gt(score, hn::Zero(kScores)), score));
}

// A score that `n` candidates reach. If they are dealt into groups, then the n-th best of the groups'
// best is one, and with over twice as many groups it lets few more than n pass.
float bar_for(Candidates candidates, std::int64_t n, std::int32_t* maxima) {
  const std::int64_t groups = (5 * n / 2 / kShortlistPadding + 1) * kShortlistPadding;
  if (candidates.count <= groups) return 0;
  for (std::int64_t at = 0; at < groups; at += kLanes)
    hn::StoreU(order_of(candidates.scores + at), kIntegers, maxima + at);
  for (std::int64_t first = groups; first < candidates.count; first += groups) {
    for (std::int64_t at = 0; at < std::min(groups, candidates.count - first); at += kLanes) {
      hn::StoreU(hn::Max(hn::LoadU(kIntegers, maxima + at), order_of(candidates.scores + first + at)), kIntegers,
                 maxima + at);
    }
  }
  // Bisects the exponent and the first six bits of the fraction.
  std::int32_t bar = 0;
  for (std::int32_t bit = 1 << 30; bit >= 1 << 17; bit >>= 1) {
    const auto below = hn::Set(kIntegers, (bar | bit) - 1);
    std::int64_t reaching = 0;
    for (std::int64_t at = 0; at < groups; at += kLanes)
      reaching += hn::CountTrue(kIntegers, hn::Gt(hn::LoadU(kIntegers, maxima + at), below));
    bar |= reaching >= n ? bit : 0;
  }
  return std::min(std::bit_cast<float>(bar), FLT_MAX);
}

}  // namespace

std::int64_t shortlist(Candidates candidates, std::int64_t n, std::int32_t* chosen) {
  hn::StoreU(hn::Zero(kScores), kScores, candidates.scores + candidates.count);
  const auto bar = hn::Set(kScores, std::max(bar_for(candidates, n, chosen), FLT_TRUE_MIN));
  std::int64_t kept = 0;
  for (std::int64_t at = 0; at < candidates.count; at += kLanes) {
    const auto scores = hn::LoadU(kScores, candidates.scores + at);
    const auto passed = hn::Ge(scores, bar);
    if (kLanes < 16 && hn::AllFalse(kScores, passed)) continue;
    store_where(kScores, hn::Min(scores, hn::Set(kScores, FLT_MAX)), passed, candidates.scores + kept);
    store_where(kIntegers, hn::LoadU(kIntegers, candidates.items + at), hn::RebindMask(kIntegers, passed),
                chosen + kept);
    kept += static_cast<std::int64_t>(hn::CountTrue(kScores, passed));
  }
  return kept;
}

}  // namespace itemsim::eval::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace itemsim::eval {

HWY_EXPORT(shortlist);

std::int64_t shortlist(Candidates candidates, std::int64_t n, std::int32_t* chosen) {
  return HWY_DYNAMIC_DISPATCH(shortlist)(candidates, n, chosen);
}

}  // namespace itemsim::eval
#endif
