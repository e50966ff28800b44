// What both ways of adding up a history's lists share: how a weight counts, and picking the best sums.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "base/memory.hpp"
#include "base/prefetch.hpp"
#include "base/sort.hpp"
#include "cpu/select/kernels.hpp"
#include "itemsim/spelling.hpp"
#include "model/keys.hpp"

namespace itemsim::eval {

// What a list's scores are multiplied by for this weight, or 0 to skip the list.
inline double factor_of(double weight) {
  // Negative terms count a little more, so that the rounding error of terms that cancel leaves no positive sum.
  constexpr double kNegativeBias = 1 + 0x1p-44;
  // A smaller weight changes no float score, and its terms might round to -0.
  constexpr double kLeastWeight = 1e-250;
  return std::abs(weight) < kLeastWeight ? 0 : weight * (weight < 0 ? kNegativeBias : 1);
}

inline void prefetch_list(std::span<const Entry> list) {
  constexpr std::size_t kMostEntries = 128;  // the processor follows longer lists by itself
  constexpr std::size_t kEntriesInALine = 64 / sizeof(Entry);
  for (std::size_t at = 0; at < std::min(list.size(), kMostEntries); at += kEntriesInALine) prefetch(&list[at]);
}

[[noreturn]] inline void refuse_huge_scores() {
  throw InputError(
      spelled("ratings times scores pass the range of float32; rescale the ratings, or use `--history binary`"));
}

// One for each thread.
class Shortlist {
 public:
  // The `n` best positive scores, until the next call. Both arrays need cpu::kPadding, and the scores are used up.
  std::span<const Entry> choose(cpu::ScoredItems candidates, std::int64_t n) {
    const cpu::SelectKernels& kernels = cpu::select_kernels();
    grow_to(chosen_, candidates.count + cpu::kPadding);
    const std::int64_t count = kernels.shortlist(candidates, std::min(n, candidates.count), chosen_.data());
    grow_to(keys_, count + cpu::kPadding);
    count_ = count;
    for (std::int64_t at = 0; at < count; ++at) keys_[at] = make_key(candidates.scores[at], chosen_[at]);
    sort_falling(keys_.data(), count);
    if (count > 0 && score_of(keys_[0]) == FLT_MAX) refuse_huge_scores();
    best_.resize(std::min(count, n));
    for (std::size_t at = 0; at < best_.size(); ++at) best_[at] = entry_of(keys_[at]);
    return best_;
  }

  // Those that were chosen, and in any order all that tie with them, and perhaps others.
  [[nodiscard]] std::span<const Key> keys() const { return std::span(keys_).first(count_); }

 private:
  Array<std::int32_t> chosen_;
  Array<Key> keys_;
  std::int64_t count_ = 0;
  Array<Entry> best_;
};

}  // namespace itemsim::eval
