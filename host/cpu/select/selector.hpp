#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "base/memory.hpp"
#include "base/sort.hpp"
#include "cpu/select/kernels.hpp"
#include "itemsim/array.hpp"

namespace itemsim::cpu {

// Keeps the k best of a row's candidates, and the cutoff that further ones must pass.
class Selector {
 public:
  static constexpr int kRoom = 512;  // for candidates, in each `room()`

  Selector(std::int64_t k, const RankedItem* columns, GroupRule groups)
      : k_(std::min<std::int64_t>(k, INT32_MAX)), most_(keys_worth_sorting(k_)), columns_(columns), groups_(groups) {}

  void start(std::int32_t item, const Scorer& scorer, Key least) {
    item_ = item;
    scorer_ = scorer;
    count_ = 0;
    raise(least);
  }

  [[nodiscard]] Cutoff cutoff() const { return cutoff_; }
  // For columns whose factors are `factor` or more. No line follows llr closely, so its floor is
  // found by trying counts.
  Cutoff cutoff_from(float factor) {
    if (!scorer_.is_llr()) return cutoff_;
    if (std::exchange(tried_factor_, factor) == factor) return tried_cutoff_;
    tried_cutoff_ = cutoff_;
    float count = std::floor(cutoff_.at(factor));
    for (float step = 1; count < scorer_.form.own && !scorer_.can_reach(score_of(least_), count + step, factor);
         step = std::ceil(count / 8)) {
      tried_cutoff_.floor = count += step;
    }
    return tried_cutoff_;
  }

  Candidates room() { return {pending_columns_.data() + pending_, pending_sums_.data() + pending_}; }

  // Takes the first `count` candidates of `room()`.
  void offer(int count) {
    pending_ += count;
    if (pending_ >= kEnough) settle(k_ + most_);
  }

  // A score that the list's last entry will reach.
  float threshold() {
    settle(most_);
    if (count_ >= k_) raise(*std::min_element(keys_.data(), keys_.data() + count_));
    return score_of(least_);
  }

  // The best first. Valid until the next row starts.
  std::span<const Key> finish() {
    settle(most_);
    sort_falling(keys_.data(), count_);
    return {keys_.data(), std::min(count_, k_)};
  }

 private:
  static constexpr int kEnough = 128;

  void settle(std::size_t allowed) {
    grow_to(keys_, count_ + pending_ + kPadding);
    Key* added = keys_.data() + count_;
    const std::size_t made =
        kernels_.make_keys({pending_columns_.data(), pending_sums_.data()}, pending_, columns_, scorer_, least_, added);
    count_ += groups_.groups != nullptr ? keep_allowed(added, made) : made;
    pending_ = 0;
    if (count_ <= allowed) return;
    const Narrowed narrowed = kernels_.narrow(keys_.data(), count_, k_, most_);
    count_ = narrowed.count;
    raise(narrowed.least);
  }

  std::size_t keep_allowed(Key* keys, std::size_t count) const {
    const GroupRule groups = groups_;  // which no store can change
    const std::int32_t item = item_;
    std::size_t kept = 0;
    for (const Key key : std::span(keys, count)) {
      keys[kept] = key;
      kept += groups.allows(item, entry_of(key).item) ? 1 : 0;
    }
    return kept;
  }

  void raise(Key least) {
    least_ = least;
    tried_factor_ = 0;
    cutoff_ = scorer_.cutoff(score_of(least));
  }

  const SelectKernels& kernels_ = select_kernels();
  std::size_t k_;
  std::size_t most_;
  const RankedItem* columns_;
  GroupRule groups_;
  std::int32_t item_ = 0;
  Scorer scorer_;
  Key least_ = 1;
  Cutoff cutoff_{};
  float tried_factor_ = 0;
  Cutoff tried_cutoff_{};
  Array<std::int32_t> pending_columns_ = Array<std::int32_t>(kEnough + kRoom + kPadding, 0);
  Array<float> pending_sums_ = Array<float>(kEnough + kRoom + kPadding, 0);
  int pending_ = 0;
  Array<Key> keys_;
  std::size_t count_ = 0;
};

}  // namespace itemsim::cpu
