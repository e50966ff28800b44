#include "eval/growing_lists.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <optional>

#include "core/keys.hpp"
#include "core/product_model.hpp"
#include "cpu/host_backend.hpp"
#include "eval/popular.hpp"
#include "support/group_by.hpp"
#include "support/stage.hpp"

namespace itemsim::eval {
namespace {

// Entries `begin` up to `end` of each list, where they are.
Lists slice(const Lists& lists, std::int64_t begin, std::int64_t end, int threads) {
  Lists part(lists.size());
  parallel_for(lists.size(), threads, [&](std::int64_t row) {
    const std::span<const Entry> start = lists[row].first(std::min(end, std::ssize(lists[row])));
    part.set(row, start.subspan(std::min(begin, std::ssize(start))));
  });
  return part;
}

// Row j lists the rows that list j.
Lists transpose(const Lists& lists, int threads) {
  const cpu::HostBackend backend({.threads = threads});
  const auto offsets = backend.offsets_of(lists.size(), [&](std::int64_t row) { return std::ssize(lists[row]); });
  Array<std::int32_t> items(offsets.back());
  parallel_segments(offsets.data(), lists.size(), threads, [&](std::int64_t row, int /*worker*/) {
    std::ranges::transform(lists[row], items.begin() + offsets[row], &Entry::item);
  });
  Grouping grouping(items, lists.size(), threads);
  Array<Entry> entries(items.size());
  grouping.scatter([&](std::int64_t first) {
    return [&, row = std::ranges::upper_bound(offsets, first) - offsets.begin() - 1](std::int64_t at,
                                                                                     std::int64_t to) mutable {
      while (at >= offsets[row + 1]) ++row;
      entries[to] = {static_cast<std::int32_t>(row), lists[row][at - offsets[row]].score};
    };
  });
  Lists turned(lists.size());
  const Array<std::int64_t>& starts = grouping.offsets();
  parallel_for(lists.size(), threads, [&](std::int64_t row) {
    turned.set(row, {entries.data() + starts[row], entries.data() + starts[row + 1]});
  });
  turned.adopt(std::move(entries));
  return turned;
}

}  // namespace

// Sums are never cleared between users: each user's start above all earlier ones, at `zero_`.
class alignas(64) GrowingLists::Worker {
 public:
  Worker(const GrowingLists& lists, const MatrixView& histories, std::int64_t n)
      : lists_(lists),
        histories_(histories),
        n_(n),
        sums_(histories.items, 0),
        leaders_(histories.items + std::int64_t{1}) {}

  void start(std::int32_t user) {
    history_ = histories_.items_of(user);
    ratings_ = histories_.ratings.empty() ? nullptr : histories_.ratings.data() + histories_.offsets[user];
    double largest = 0;
    for (std::size_t at = 0; at < history_.size(); ++at)
      largest = std::max(largest, rating(at) * lists_.largest_[history_[at]]);
    // The coarser scale, made for sums that cancel, leaves room for many users' sums.
    const int exponent = term_exponent(largest, 2 * std::ssize(history_), true);
    scale_ = power_of_two(exponent);
    unit_ = static_cast<float>(power_of_two(-exponent));
    const std::uint64_t most = (nearest_integer(largest * scale_) + 1) * history_.size() + 1;
    if (next_zero_ >= std::uint64_t{1} << 62) {
      std::ranges::fill(sums_, 0);
      next_zero_ = 0;
    }
    zero_ = next_zero_;
    next_zero_ += 2 * most;
    bar_ = zero_ + 1;
    count_ = 0;
    // Seen items start above any bar, so they never cross it.
    for (const std::int32_t item : history_) sums_[item] = zero_ + most;
  }

  void add(const Lists& step) {
    std::uint64_t* sums = sums_.data();
    std::int32_t* next = leaders_.data() + count_;
    const std::uint64_t zero = zero_;
    const std::uint64_t below_bar = bar_ - 1;
    // Fetched together, the rows' places do not wait for one another.
    rows_.resize(history_.size());
    for (std::size_t at = 0; at < rows_.size(); ++at) rows_[at] = step[history_[at]];
    for (const auto row : rows_) __builtin_prefetch(row.data());
    for (std::size_t at = 0; at < rows_.size(); ++at) {
      if (at + kLookAhead < rows_.size()) prefetch(rows_[at + kLookAhead]);
      const double weight = rating(at) * scale_;
#pragma GCC unroll 4
      for (const auto [item, score] : rows_[at]) {
        const std::uint64_t term = nearest_integer(weight * score);
        const std::uint64_t before = std::max(sums[item], zero);
        sums[item] = before + term;
        // A sum that is past the bar already makes the difference wrap around.
        if (below_bar - before < term) [[unlikely]] {
          *next++ = item;
        }
      }
    }
    count_ = next - leaders_.data();
  }

  std::span<const Entry> best() {
    keys_.resize(count_);
    for (std::int64_t at = 0; at < count_; ++at) {
      keys_[at] =
          make_key(static_cast<float>(static_cast<std::int64_t>(sums_[leaders_[at]] - zero_)) * unit_, leaders_[at]);
    }
    if (count_ > 1) sorter_(keys_.data(), keys_.size(), hwy::SortDescending());
    best_.clear();
    for (std::int64_t at = 0; at < std::min(n_, count_) && keys_[at] != 0; ++at) best_.push_back(entry_of(keys_[at]));
    if (std::ssize(best_) == n_) raise_bar(best_.back().score);
    return best_;
  }

 private:
  static constexpr std::size_t kLookAhead = 2;

  static void prefetch(std::span<const Entry> list) {
    for (std::size_t at = 0; at < std::min<std::size_t>(list.size(), 64); at += 8) __builtin_prefetch(&list[at]);
  }

  [[nodiscard]] double rating(std::size_t at) const { return ratings_ == nullptr ? 1 : ratings_[at]; }

  // The margin keeps every sum that rounds to `score`.
  void raise_bar(float score) {
    bar_ = std::max(bar_, zero_ + static_cast<std::uint64_t>(score * scale_ * (1 - 0x1p-22)));
    std::int64_t kept = 0;
    for (std::int64_t at = 0; at < count_; ++at) {
      leaders_[kept] = leaders_[at];
      kept += sums_[leaders_[at]] >= bar_ ? 1 : 0;
    }
    count_ = kept;
  }

  const GrowingLists& lists_;
  const MatrixView& histories_;
  std::int64_t n_;
  Array<std::uint64_t> sums_;
  Array<std::int32_t> leaders_;  // the first `count_` are the unseen items whose sums reach `bar_`
  std::int64_t count_ = 0;
  std::uint64_t zero_ = 0;
  std::uint64_t next_zero_ = 0;
  std::uint64_t bar_ = 0;
  std::span<const std::int32_t> history_;
  std::vector<std::span<const Entry>> rows_;
  const double* ratings_ = nullptr;
  double scale_ = 1;
  float unit_ = 1;
  Array<Key> keys_;
  Array<Entry> best_;
  hwy::Sorter sorter_;
};

Array<std::int32_t> alike_together(const MatrixView& histories, std::span<const std::int32_t> users, int threads) {
  const Array<std::int64_t> offsets = column_offsets(histories, threads);
  Array<std::int32_t> favourites(users.size());
  parallel_for(std::ssize(users), threads, [&](std::int64_t at) {
    favourites[at] = std::ranges::max(histories.items_of(users[at]), {},
                                      [&](std::int32_t item) { return offsets[item + 1] - offsets[item]; });
  });
  Array<std::int32_t> order(users.size());
  Grouping(favourites, histories.items, threads).scatter([&](std::int64_t /*first*/) {
    return [&](std::int64_t at, std::int64_t to) { order[to] = users[at]; };
  });
  return order;
}

GrowingLists::GrowingLists(const Lists& neighbors, std::span<const std::int64_t> ks, Scoring scoring, int threads)
    : largest_(neighbors.size(), 0) {
  for (std::int64_t begin = 0; const std::int64_t k : ks) {
    Lists& step = steps_.emplace_back(slice(neighbors, std::exchange(begin, k), k, threads));
    const bool turned = scoring == Scoring::candidate;
    if (turned) step = transpose(step, threads);
    parallel_ranges(step.size(), 1024, threads, [&](std::int64_t first, std::int64_t end, int /*worker*/) {
      for (std::int64_t row = first; row < end; ++row) {
        const std::span<const Entry> list = step[row];
        if (!list.empty())
          largest_[row] =
              std::max(largest_[row], turned ? std::ranges::max(list, {}, &Entry::score).score : list[0].score);
      }
    });
  }
}

void GrowingLists::rank(const MatrixView& histories, std::span<const std::int32_t> users, std::int64_t n,
                        const Execution& execution, const Consumer& consume) const {
  constexpr std::int64_t kUsersPerTask = 32;
  Stage stage(execution, "recommend", static_cast<double>(users.size()));
  const int threads = thread_count(execution);
  std::vector<std::optional<Worker>> workers(threads);
  parallel_ranges(std::ssize(users), kUsersPerTask, threads, [&](std::int64_t begin, std::int64_t end, int worker) {
    std::optional<Worker>& slot = workers[worker];
    Worker& mine = slot ? *slot : slot.emplace(*this, histories, n);
    for (const std::int32_t user : users.subspan(begin, end - begin)) {
      mine.start(user);
      for (std::size_t step = 0; step < steps_.size(); ++step) {
        mine.add(steps_[step]);
        consume(user, step, mine.best(), worker);
      }
    }
    stage.advance(static_cast<double>(end - begin));
  });
}

}  // namespace itemsim::eval
