#include "cpu/select/kernels.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>

#include "base/sort.hpp"
#include "base/vector_targets.hpp"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/select/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "base/vector_bits.hpp"

HWY_BEFORE_NAMESPACE();
namespace itemsim::cpu::HWY_NAMESPACE {
namespace {

// Keys never have the top bit, so they compare as signed numbers, which AVX2 needs.
constexpr hn::ScalableTag<std::int64_t> kKeys;
constexpr std::size_t kKeyLanes = hn::MaxLanes(kKeys);

// `to` may be `from`.
std::size_t keep_from(const Key* from, std::size_t count, Key least, Key* to) {
  const auto below = hn::Set(kKeys, static_cast<std::int64_t>(least) - 1);
  std::size_t kept = 0;
  for (std::size_t at = 0; at < count; at += kKeyLanes) {
    const auto keys = hn::LoadU(kKeys, reinterpret_cast<const std::int64_t*>(from + at));
    const auto passed = hn::And(hn::FirstN(kKeys, std::min(count - at, kKeyLanes)), hn::Gt(keys, below));
    store_where(kKeys, keys, passed, reinterpret_cast<std::int64_t*>(to + kept));
    kept += hn::CountTrue(kKeys, passed);
  }
  return kept;
}

// The loops here are the scalar formulas that the GPU runs too; the compiler turns them into vectors.
HWY_FLATTEN std::size_t make_keys(Candidates candidates, int count, const RankedItem* columns, const Scorer& row,
                                  Key least, Key* out) {
  constexpr int kBatch = 256;
  const Scorer scorer = row;
  std::array<RankedItem, kBatch> found;

  std::size_t kept = 0;
  for (int first = 0; first < count; first += kBatch) {
    int size = std::min(kBatch, count - first);
    float* sums = candidates.sums + first;
    Key* keys = out + kept;
    for (int at = 0; at < size; ++at) found[at] = columns[candidates.columns[first + at]];
    if (scorer.is_llr()) {
      // Its logarithms are dear, so keys of a ceiling and a position sift the candidates first.
      for (int at = 0; at < size; ++at)
        keys[at] = make_key(lesser(scorer.llr_ceiling(sums[at], found[at].factor), FLT_MAX), at);
      size = static_cast<int>(keep_from(keys, size, least_key(score_of(least)), keys));
      for (int at = 0; at < size; ++at) {
        found[at] = found[entry_of(keys[at]).item];
        sums[at] = sums[entry_of(keys[at]).item];
      }
      for (int at = 0; at < size; ++at) keys[at] = make_key(scorer.llr(sums[at], found[at].factor), found[at].item);
    } else {
      for (int at = 0; at < size; ++at) keys[at] = make_key(scorer.ratio(sums[at], found[at].factor), found[at].item);
    }
    kept += keep_from(keys, size, least, keys);
  }
  return kept;
}

// The keys are padded with zeros to a whole vector.
std::size_t count_from(const Key* keys, std::size_t count, Key least) {
  const auto below = hn::Set(kKeys, static_cast<std::int64_t>(least) - 1);
  auto reaching = hn::Zero(kKeys);
  for (std::size_t at = 0; at < count; at += kKeyLanes) {
    const auto some = hn::LoadU(kKeys, reinterpret_cast<const std::int64_t*>(keys + at));
    reaching = hn::Sub(reaching, hn::VecFromMask(kKeys, hn::Gt(some, below)));
  }
  return hn::GetLane(hn::SumOfLanes(kKeys, reaching));
}

// Bisects a sorted sample for the largest key that enough others reach.
Narrowed narrow(Key* keys, std::size_t count, std::size_t fewest, std::size_t most) {
  constexpr std::size_t kSample = 32;
  while (count > kSample) {
    hn::StoreU(hn::Zero(kKeys), kKeys, reinterpret_cast<std::int64_t*>(keys + count));
    std::array<Key, kSample> sample;
    for (std::size_t at = 0; at < kSample; ++at) sample[at] = keys[at * count / kSample];
    sort_falling(sample.data(), kSample);
    // `too_large` samples are known to be reached by fewer than `fewest` keys.
    std::size_t too_large = 0;
    for (std::size_t step = kSample / 2; step > 0; step /= 2)
      too_large += count_from(keys, count, sample[too_large + step - 1]) < fewest ? step : 0;
    if (too_large == kSample - 1) break;
    count = keep_from(keys, count, sample[too_large], keys);
    if (count <= most) return {count, sample[too_large]};
  }
  sort_falling(keys, count);
  return {fewest, keys[fewest - 1]};
}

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
float bar_for(ScoredItems candidates, std::int64_t n, std::int32_t* maxima) {
  const std::int64_t groups = (5 * n / 2 / kWidestVector + 1) * kWidestVector;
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

std::int64_t shortlist(ScoredItems candidates, std::int64_t n, std::int32_t* chosen) {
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

const SelectKernels* table() {
  static constexpr SelectKernels kTable{make_keys, narrow, shortlist};
  return &kTable;
}

}  // namespace
}  // namespace itemsim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace itemsim::cpu {

HWY_EXPORT(table);

const SelectKernels& select_kernels() { return *HWY_DYNAMIC_DISPATCH(table)(); }

}  // namespace itemsim::cpu
#endif
