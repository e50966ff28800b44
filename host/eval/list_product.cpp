#include "eval/list_product.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "core/keys.hpp"
#include "eval/shortlist.hpp"
#include "support/parallel.hpp"
#include "support/prefetch.hpp"
#include "support/stage.hpp"

namespace itemsim::eval {
namespace {

// No addition gives -0, so it marks the sums that a user has not touched.
constexpr double kUntouched = -0.0;
constexpr double kHidden = -std::numeric_limits<double>::infinity();

template <class T>
void make_room(Array<T>& array, std::int64_t size) {
  if (std::ssize(array) < size) array.resize(size + size / 2);
}

// Ranks for one user at a time. The terms are added in the order of the history, so no result
// depends on the threads.
class alignas(64) Ranker {
 public:
  explicit Ranker(const ListProduct& product) : product_(product), sums_(product.histories.items, kUntouched) {
    for (const std::int32_t item : product.excluded) sums_[item] = kHidden;
  }

  void rank(std::int32_t user, const ListConsumer& consume, int worker) {
    start(user);
    for (std::size_t step = 0; step < product_.steps.size(); ++step) {
      add(product_.steps[step]);
      step + 1 < product_.steps.size() ? collect<false>() : collect<true>();
      consume(user, step, best(), worker);
    }
    for (std::size_t at = 0; at < history_.size(); ++at) sums_[history_[at]] = hidden_sums_[at];
  }

 private:
  void start(std::int32_t user) {
    const MatrixView& histories = product_.histories;
    history_ = histories.items_of(user);
    ratings_ = histories.ratings.empty() ? nullptr : histories.ratings.data() + histories.offsets[user];
    hidden_sums_.resize(history_.size());
    for (std::size_t at = 0; at < history_.size(); ++at) hidden_sums_[at] = std::exchange(sums_[history_[at]], kHidden);
    terms_ = 0;
    touched_count_ = 0;
    noise_ = 0;
  }

  // With more terms than items, reading every sum is cheaper than noting which are touched.
  [[nodiscard]] bool dense() const { return terms_ > std::ssize(sums_); }

  void add(const Lists& step) {
    constexpr std::size_t kLookAhead = 3;
    // Fetched together, the rows' places do not wait for one another.
    rows_.resize(history_.size());
    for (std::size_t at = 0; at < rows_.size(); ++at) terms_ += std::ssize(rows_[at] = step[history_[at]]);
    for (std::size_t at = 0; at < std::min(kLookAhead, rows_.size()); ++at) prefetch_row(rows_[at]);
    if (!dense()) make_room(touched_, terms_ + 1);
    for (std::size_t at = 0; at < rows_.size(); ++at) {
      if (at + kLookAhead < rows_.size()) prefetch_row(rows_[at + kLookAhead]);
      const double rating = ratings_ == nullptr ? 1 : ratings_[at];
      // Such a rating changes no float score, and its terms might round to -0.
      if (std::abs(rating) < 1e-250) continue;
      dense() ? add_row<false>(rows_[at], rating) : add_row<true>(rows_[at], rating);
      if (rating > 0) continue;
      for (const Entry& entry : rows_[at]) noise_ -= rating * entry.score * 0x1p-50;
    }
  }

  static void prefetch_row(std::span<const Entry> row) {
    constexpr std::size_t kMostEntries = 128;  // the processor follows longer rows by itself
    for (std::size_t at = 0; at < std::min(row.size(), kMostEntries); at += 64 / sizeof(Entry)) prefetch(&row[at]);
  }

  template <bool kNoteTouched>
  void add_row(std::span<const Entry> row, double rating) {
    double* sums = sums_.data();
    std::int32_t* touched = touched_.data();
    std::int64_t count = touched_count_;
#pragma GCC unroll 4
    for (const auto [item, score] : row) {
      const double before = sums[item];
      sums[item] = before + rating * score;
      if constexpr (kNoteTouched) {
        touched[count] = item;
        count += std::bit_cast<std::uint64_t>(before) == std::bit_cast<std::uint64_t>(kUntouched) ? 1 : 0;
      }
    }
    touched_count_ = count;
  }

  // Copies the sums to `scores_` and, after the last step, resets them.
  template <bool kReset>
  void collect() {
    candidates_ = dense() ? std::ssize(sums_) : touched_count_;
    make_room(scores_, candidates_ + kShortlistPadding);
    make_room(touched_, candidates_ + kShortlistPadding);
    double* sums = sums_.data();
    float* scores = scores_.data();
    std::int32_t* items = touched_.data();
    if (dense()) {
      std::iota(items, items + candidates_, 0);
      std::copy_n(sums, candidates_, scores);
      if (!kReset) return;
      std::ranges::fill(sums_, kUntouched);
      for (const std::int32_t item : product_.excluded) sums[item] = kHidden;
      return;
    }
#pragma GCC unroll 4
    for (std::int64_t at = 0, end = candidates_; at < end; ++at) {
      scores[at] = static_cast<float>(sums[items[at]]);
      if constexpr (kReset) sums[items[at]] = kUntouched;
    }
  }

  std::span<const Entry> best() {
    make_room(chosen_, candidates_ + kShortlistPadding);
    const std::int64_t count = shortlist({scores_.data(), touched_.data(), candidates_}, product_.n,
                                         static_cast<float>(noise_), chosen_.data());
    keys_.resize(count);
    for (std::int64_t at = 0; at < count; ++at) keys_[at] = make_key(scores_[at], chosen_[at]);
    if (count > 1) sorter_(keys_.data(), keys_.size(), hwy::SortDescending());
    best_.resize(std::min(count, product_.n));
    std::transform(keys_.begin(), keys_.begin() + std::ssize(best_), best_.begin(),
                   [](Key key) { return entry_of(key); });
    return best_;
  }

  const ListProduct& product_;
  Array<double> sums_;

  std::span<const std::int32_t> history_;
  const double* ratings_ = nullptr;
  Array<double> hidden_sums_;  // what the history's own sums were
  std::vector<std::span<const Entry>> rows_;
  std::int64_t terms_ = 0;
  Array<std::int32_t> touched_;
  std::int64_t touched_count_ = 0;
  double noise_ = 0;  // what may be left of terms that cancel

  std::int64_t candidates_ = 0;
  Array<float> scores_;
  Array<std::int32_t> chosen_;
  Array<Key> keys_;
  Array<Entry> best_;
  hwy::Sorter sorter_;
};

}  // namespace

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
