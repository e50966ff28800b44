#include "recommend/list_product.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "base/memory.hpp"
#include "base/parallel.hpp"
#include "base/prefetch.hpp"
#include "base/stage.hpp"
#include "cpu/select/kernels.hpp"
#include "itemsim/spelling.hpp"
#include "model/keys.hpp"

namespace itemsim::eval {
namespace {

// No addition gives -0, so it marks the sums that a user has not touched.
constexpr double kUntouched = -0.0;
constexpr double kHidden = -std::numeric_limits<double>::infinity();
// Negative terms count a little more, so that the rounding error of terms that cancel leaves no positive sum.
constexpr double kNegativeBias = 1 + 0x1p-44;

// As integers, sums from 0 up keep their order, and untouched and hidden ones come before them.
std::int64_t bits_of(double sum) { return std::bit_cast<std::int64_t>(sum); }

void prefetch_row(std::span<const Entry> row) {
  constexpr std::size_t kMostEntries = 128;  // the processor follows longer rows by itself
  for (std::size_t at = 0; at < std::min(row.size(), kMostEntries); at += 64 / sizeof(Entry)) prefetch(&row[at]);
}

// Ranks for one user at a time. The terms are added in the order of the history, so no result
// depends on the threads.
//
// Without negative ratings, sums only rise. So once a step has found n items, their least score is a
// bar, and later steps look only at the leaders: the items whose sums have crossed it.
class alignas(64) Ranker {
 public:
  explicit Ranker(const ListProduct& product) : product_(product), sums_(product.histories.items) { reset_every_sum(); }

  void rank(std::int32_t user, const ListConsumer& consume, int worker) {
    start(user);
    for (std::size_t step = 0; step < product_.steps.size(); ++step) {
      const bool last = step + 1 == product_.steps.size();
      add(product_.steps[step]);
      choose_best(collect(last));
      consume(user, step, best_, worker);
      if (!last && rising_ && std::ssize(best_) == product_.n) raise_bar(best_.back().score);
    }
    finish();
  }

 private:
  void start(std::int32_t user) {
    const MatrixView& histories = product_.histories;
    history_ = histories.items_of(user);
    ratings_ = histories.ratings.empty() ? nullptr : histories.ratings.data() + histories.offsets[user];
    hidden_sums_.resize(history_.size());
    for (std::size_t at = 0; at < history_.size(); ++at) hidden_sums_[at] = std::exchange(sums_[history_[at]], kHidden);
    terms_ = 0;
    noting_ = true;
    rising_ = ratings_ == nullptr ||
              std::all_of(ratings_, ratings_ + history_.size(), [](double rating) { return rating >= 0; });
    bar_ = 0;
  }

  void add(const Lists& step) {
    constexpr std::size_t kLookAhead = 3;
    // Fetched together, the rows' places do not wait for one another.
    rows_.resize(history_.size());
    for (std::size_t at = 0; at < rows_.size(); ++at) terms_ += std::ssize(rows_[at] = step[history_[at]]);
    for (std::size_t at = 0; at < std::min(kLookAhead, rows_.size()); ++at) prefetch_row(rows_[at]);
    // With many terms, a pass over all sums is cheaper than noting which are touched.
    noting_ = noting_ && terms_ <= std::ssize(sums_) / (bar_ > 0 ? 8 : 1);
    if (noting_) grow_to(touched_, terms_ + cpu::kPadding);
    if (bar_ > 0) grow_to(leaders_, std::min(terms_, std::ssize(sums_)) + cpu::kPadding);

    for (std::size_t at = 0; at < rows_.size(); ++at) {
      if (at + kLookAhead < rows_.size()) prefetch_row(rows_[at + kLookAhead]);
      const double rating = ratings_ == nullptr ? 1 : ratings_[at] * (ratings_[at] < 0 ? kNegativeBias : 1);
      // Such a rating changes no float score, and its terms might round to -0.
      if (std::abs(rating) < 1e-250) continue;
      if (bar_ > 0) {
        noting_ ? add_row<true, true>(rows_[at], rating) : add_row<false, true>(rows_[at], rating);
      } else {
        noting_ ? add_row<true, false>(rows_[at], rating) : add_row<false, false>(rows_[at], rating);
      }
    }
  }

  template <bool kNoteTouched, bool kNoteLeaders>
  void add_row(std::span<const Entry> row, double rating) {
    double* sums = sums_.data();
    std::int32_t* touched = touched_.data();
    std::int64_t count = touched_count_;
    const std::int64_t bar = bits_of(bar_);
#pragma GCC unroll 4
    for (const auto [item, score] : row) {
      const double before = sums[item];
      const double after = before + rating * score;
      sums[item] = after;
      if constexpr (kNoteTouched) {
        touched[count] = item;
        count += bits_of(before) == bits_of(kUntouched) ? 1 : 0;
      }
      if (kNoteLeaders && (bits_of(before) < bar) != (bits_of(after) < bar)) [[unlikely]] {
        leaders_[leader_count_++] = item;
      }
    }
    touched_count_ = count;
  }

  // The scores of the items that may be among the best.
  cpu::ScoredItems collect(bool last) {
    if (bar_ > 0) return gather<false>(leaders_, leader_count_);
    if (noting_)
      return last ? gather<true>(touched_, std::exchange(touched_count_, 0)) : gather<false>(touched_, touched_count_);
    if (all_items_.empty()) {
      all_items_.resize(sums_.size() + cpu::kPadding);
      std::iota(all_items_.begin(), all_items_.end(), 0U);
    }
    grow_to(scores_, std::ssize(all_items_));
    std::ranges::copy(sums_, scores_.begin());
    return {scores_.data(), all_items_.data(), std::ssize(sums_)};
  }

  template <bool kReset>
  cpu::ScoredItems gather(const Array<std::int32_t>& items, std::int64_t count) {
    grow_to(scores_, count + cpu::kPadding);
    const cpu::ScoredItems candidates{scores_.data(), items.data(), count};
    double* sums = sums_.data();
#pragma GCC unroll 4
    for (std::int64_t at = 0; at < count; ++at) {
      candidates.scores[at] = static_cast<float>(sums[candidates.items[at]]);
      if constexpr (kReset) sums[candidates.items[at]] = kUntouched;
    }
    return candidates;
  }

  void choose_best(cpu::ScoredItems candidates) {
    grow_to(chosen_, candidates.count + cpu::kPadding);
    const std::int64_t count = kernels_.shortlist(candidates, product_.n, chosen_.data());
    keys_.resize(count);
    for (std::int64_t at = 0; at < count; ++at) keys_[at] = make_key(scores_[at], chosen_[at]);
    if (count > 1) sorter_(keys_.data(), keys_.size(), hwy::SortDescending());
    if (count > 0 && score_of(keys_[0]) == FLT_MAX) refuse_huge_scores();
    best_.resize(std::min(count, product_.n));
    for (std::size_t at = 0; at < best_.size(); ++at) best_[at] = entry_of(keys_[at]);
  }

  // To the least sum that rounds to `score`.
  void raise_bar(float score) {
    bar_ = (double{score} + std::bit_cast<float>(std::bit_cast<std::int32_t>(score) - 1)) / 2;
    if (static_cast<float>(bar_) < score) bar_ = std::bit_cast<double>(bits_of(bar_) + 1);
    grow_to(leaders_, std::ssize(keys_));
    for (leader_count_ = 0; leader_count_ < std::ssize(keys_) && keys_[leader_count_] >= least_key(score);
         ++leader_count_) {
      leaders_[leader_count_] = entry_of(keys_[leader_count_]).item;
    }
  }

  void finish() {
    if (!noting_) reset_every_sum();
    for (std::int64_t at = 0; noting_ && at < touched_count_; ++at) sums_[touched_[at]] = kUntouched;
    touched_count_ = 0;
    for (std::size_t at = 0; at < history_.size(); ++at) sums_[history_[at]] = hidden_sums_[at];
  }

  void reset_every_sum() {
    std::ranges::fill(sums_, kUntouched);
    for (const std::int32_t item : product_.excluded) sums_[item] = kHidden;
  }

  const cpu::SelectKernels& kernels_ = cpu::select_kernels();
  const ListProduct& product_;
  Array<double> sums_;
  Array<std::int32_t> all_items_;

  std::span<const std::int32_t> history_;
  const double* ratings_ = nullptr;
  Array<double> hidden_sums_;  // what the sums of the history's own items were
  std::vector<std::span<const Entry>> rows_;
  std::int64_t terms_ = 0;
  bool noting_ = true;  // whether `touched_` is complete
  Array<std::int32_t> touched_;
  std::int64_t touched_count_ = 0;
  bool rising_ = true;
  double bar_ = 0;  // 0 while there is none
  Array<std::int32_t> leaders_;
  std::int64_t leader_count_ = 0;

  Array<float> scores_;
  Array<std::int32_t> chosen_;
  Array<Key> keys_;
  Array<Entry> best_;
  hwy::Sorter sorter_;
};

}  // namespace

void refuse_huge_scores() {
  throw InputError(
      spelled("ratings times scores pass the range of float32; rescale the ratings, or use `--history binary`"));
}

void for_each_top_list(const ListProduct& product, const Execution& execution, const ListConsumer& consume) {
  const int threads = thread_count(execution);
  const std::int64_t users = product.user_count();
  const std::int64_t users_per_task = std::clamp<std::int64_t>(users / (256 * threads), 1, 256);
  Stage stage(execution, "recommend", static_cast<double>(users));
  std::vector<std::optional<Ranker>> rankers(threads);
  parallel_ranges(users, users_per_task, threads, [&](std::int64_t begin, std::int64_t end, int worker) {
    std::optional<Ranker>& slot = rankers[worker];
    Ranker& ranker = slot ? *slot : slot.emplace(product);
    for (std::int64_t at = begin; at < end; ++at) ranker.rank(product.user_at(at), consume, worker);
    stage.advance(static_cast<double>(end - begin));
  });
}

}  // namespace itemsim::eval
