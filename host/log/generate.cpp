#include "itemsim/generate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/hashing.hpp"
#include "base/memory.hpp"
#include "base/parallel.hpp"
#include "base/stage.hpp"
#include "log/grouping.hpp"
#include "log/row_collector.hpp"

namespace itemsim {
namespace {

struct Workload {
  std::int32_t users, items;
  std::int32_t min_degree, max_degree;
  double median_extra, sigma;                         // a degree is the minimum plus a log-normal number
  std::vector<std::pair<double, double>> popularity;  // (rank, weight), joined by lines on log-log axes
  std::int32_t tastes;                                // the item of rank r has taste r % tastes
};

// clang-format off
Workload workload_of(Shape shape) {
  switch (shape) {
    case Shape::tiny: return {943, 1682, 20, 737, 48, 1.12,
        {{1, 900}, {10, 560}, {100, 240}, {420, 75}, {841, 24}, {1682, 1}}, 6};
    case Shape::movies_1m: return {6040, 3706, 20, 2314, 80, 1.12,
        {{1, 5500}, {10, 3500}, {100, 1450}, {926, 320}, {1853, 105}, {2780, 28}, {3706, 1}}, 8};
    case Shape::movies_25m: return {162541, 59047, 20, 32202, 56, 1.32,
        {{1, 150000}, {10, 90000}, {100, 35000}, {1000, 5600}, {3800, 780}, {10000, 80}, {29500, 5}, {59047, 1}}, 8};
    case Shape::movies_100m: return {480189, 17770, 1, 17653, 112, 1.12,
        {{1, 420000}, {10, 280000}, {100, 150000}, {1000, 26000}, {4442, 2300}, {8885, 480}, {17770, 50}}, 8};
    case Shape::songs_48m: return {1019318, 384546, 10, 4400, 19, 1.17,
        {{1, 120000}, {10, 60000}, {100, 17000}, {1000, 4600}, {10000, 800}, {96000, 52}, {192000, 13}, {384546, 1}}, 64};
    case Shape::shop_76m: return {987994, 4162024, 1, 800, 58, 0.74,
        {{1, 25000}, {100, 5500}, {10000, 620}, {100000, 125}, {1040000, 9}, {2080000, 2.7}, {4162024, 0.9}}, 512};
    case Shape::many_users: return {10000000, 100000, 3, 3, 0, 0, {{1, 5000}, {100, 800}, {100000, 1}}, 64};
    case Shape::all_share: return {200000, 100, 100, 100, 0, 0, {{1, 1}, {100, 1}}, 1};
    case Shape::one_has_all: return {100000, 50000, 5, 500, 15, 0.8, {{1, 2000}, {100, 400}, {50000, 1}}, 16};
  }
  throw OptionError("unknown --shape");
}
// clang-format on

constexpr std::int64_t kFirstTime = 1'100'000'000;
constexpr std::int64_t kTimeSpan = 400'000'000;

class Random {
 public:
  Random(std::uint64_t seed, std::uint64_t stream) : key_(seeded_hash(seeded_hash(seed, 0), stream)) {}

  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(next() % limit); }
  double uniform() { return (static_cast<double>(next() >> 12) + 0.5) * 0x1p-52; }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  std::uint64_t next() { return seeded_hash(key_, draws_++); }

  std::uint64_t key_;
  std::uint64_t draws_ = 0;
};

// Draws positions by their weights in constant time, by Walker's alias method.
class WeightedChoice {
 public:
  explicit WeightedChoice(std::vector<double> weights) : cells_(weights.size()) {
    const double mean = std::accumulate(weights.begin(), weights.end(), 0.0) / static_cast<double>(weights.size());
    std::vector<std::int32_t> light;
    std::vector<std::int32_t> heavy;
    for (std::int32_t at = 0; at < std::ssize(weights); ++at) {
      cells_[at] = {1, at};
      ((weights[at] /= mean) < 1 ? light : heavy).push_back(at);
    }
    while (!light.empty() && !heavy.empty()) {
      cells_[light.back()] = {static_cast<float>(weights[light.back()]), heavy.back()};
      weights[heavy.back()] -= 1 - weights[light.back()];
      light.pop_back();
      if (weights[heavy.back()] >= 1) continue;
      light.push_back(heavy.back());
      heavy.pop_back();
    }
  }

  std::int32_t draw(Random& random) const {
    const double place = random.uniform() * static_cast<double>(cells_.size());
    const auto at = static_cast<std::int32_t>(place);
    return place - at < cells_[at].share ? at : cells_[at].alias;
  }

 private:
  struct Cell {
    float share;
    std::int32_t alias;
  };
  std::vector<Cell> cells_;
};

// Which items users pick: two times in five by their taste, and otherwise by popularity alone.
class Catalogue {
 public:
  Catalogue(const Workload& workload, std::uint64_t seed, int threads) : items_(workload.items) {
    std::vector<double> weights(workload.items);
    parallel_for(workload.items, threads, [&](std::int64_t at) {
      const auto rank = static_cast<double>(at + 1);
      auto high = workload.popularity.begin() + 1;
      while (high->first < rank) ++high;
      const auto low = high[-1];
      const double between = std::log(rank / low.first) / std::log(high->first / low.first);
      weights[at] = low.second * std::pow(high->second / low.second, between);
    });
    std::vector<std::vector<double>> by_taste(workload.tastes);
    for (std::int32_t rank = 0; rank < workload.items; ++rank)
      by_taste[rank % workload.tastes].push_back(weights[rank]);
    for (auto& taste : by_taste) choices_.emplace_back(std::move(taste));
    choices_.emplace_back(std::move(weights));

    // Ids carry no hint of popularity.
    Random random(seed, 0);
    std::iota(items_.begin(), items_.end(), 0);
    for (std::int32_t at = workload.items - 1; at > 0; --at) std::swap(items_[at], items_[random.below(at + 1)]);
  }

  // `taken` has a flag for each item, all clear before and after.
  void pick(std::int64_t count, Random& random, std::vector<bool>& taken, std::vector<std::int32_t>& picked) const {
    constexpr int kPatience = 16;
    const auto tastes = static_cast<std::int32_t>(choices_.size() - 1);
    const auto taste = static_cast<std::int32_t>(random.below(tastes));
    picked.clear();
    for (int misses = 0; std::ssize(picked) < count; ++misses) {
      const std::int32_t item = items_[misses > kPatience    ? random.below(std::ssize(items_))
                                       : random.below(5) < 2 ? choices_[taste].draw(random) * tastes + taste
                                                             : choices_.back().draw(random)];
      if (taken[item]) continue;
      taken[item] = true;
      picked.push_back(item);
      misses = -1;
    }
    for (const std::int32_t item : picked) taken[item] = false;
    std::ranges::sort(picked);
  }

 private:
  std::vector<std::int32_t> items_;      // by rank
  std::vector<WeightedChoice> choices_;  // one a taste, then one of all items
};

using IdText = std::array<char, 17>;

// Numbers from 1, or a letter and their hash, which is distinct for distinct numbers.
RawId make_id(std::int64_t index, char letter, bool as_text, IdText& text) {
  if (!as_text && index + 1 < kSmallNumbers) return {static_cast<IdCode>(index + 1)};
  if (!as_text) return {-1, {text.data(), fmt::format_to(text.data(), "{}", index + 1)}};
  std::uint64_t hash = seeded_hash(index, letter);
  text[0] = letter;
  for (std::size_t at = 1; at < text.size(); ++at, hash >>= 4) text[at] = "0123456789abcdef"[hash % 16];
  return {-1, {text.data(), text.size()}};
}

// Sorts by key_of(row), which is spread evenly below kTimeSpan.
template <class KeyOf>
void sort_rows(Rows& rows, int threads, const KeyOf& key_of) {
  constexpr std::int32_t kBuckets = 1024;
  constexpr std::int32_t kWidth = kTimeSpan / kBuckets + 1;
  Array<std::int32_t> buckets(rows.size());
  parallel_for(rows.size(), threads, [&](std::int64_t at) { buckets[at] = key_of(at) / kWidth; });
  const Array<std::int64_t> starts = group_rows(rows, buckets, kBuckets, threads);
  std::vector<RowShuffler> shufflers(threads);
  parallel_tasks(kBuckets, threads, [&](std::int64_t bucket, int worker) {
    const std::int64_t first = starts[bucket];
    const Array<std::int32_t> users(rows.users.begin() + first, rows.users.begin() + starts[bucket + 1]);
    Array<std::int64_t> order(users.size());
    for (std::int64_t at = 0; at < std::ssize(order); ++at) order[at] = key_of(first + at) << 32 | at;
    std::ranges::sort(order);
    for (std::int64_t at = 0; at < std::ssize(order); ++at) rows.users[first + at] = users[order[at] &= UINT32_MAX];
    shufflers[worker].reorder(rows, first, order);
  });
}

}  // namespace

Rows generate(const GenerateParams& params, const Execution& execution) {
  const int threads = thread_count(execution);
  const Workload workload = workload_of(params.shape);
  const double scaled_users = workload.users * params.user_scale;
  if (!(scaled_users >= 1 && scaled_users <= INT32_MAX)) {
    throw OptionError(fmt::format("--user-scale {} does not give from 1 to {} users", params.user_scale, INT32_MAX));
  }
  const double mean_degree = workload.min_degree + workload.median_extra * std::exp(std::pow(workload.sigma, 2) / 2);
  require_memory(static_cast<std::int64_t>(scaled_users * mean_degree * 36), "the log", "lower --user-scale");
  Stage stage(execution, "generate", scaled_users);
  const Catalogue catalogue(workload, params.seed, threads);
  std::vector<IdText> item_texts(workload.items);
  std::vector<RawId> item_ids(workload.items);
  parallel_for(workload.items, threads,
               [&](std::int64_t item) { item_ids[item] = make_id(item, 'i', params.text_ids, item_texts[item]); });

  constexpr std::int64_t kUsersATask = 512;
  RowCollector collector({.ratings = true, .times = true}, threads);
  parallel_ranges(
      static_cast<std::int64_t>(scaled_users), kUsersATask, threads,
      [&](std::int64_t begin, std::int64_t end, int worker) {
        std::vector<IdText> user_texts(kUsersATask);
        std::vector<bool> taken(workload.items);
        std::vector<std::int32_t> picked;
        RowWriter& writer = collector.writer(worker);
        writer.begin_block(begin);
        for (std::int64_t user = begin; user < end; ++user) {
          Random random(params.seed, user + 1);
          const double drawn = workload.min_degree + workload.median_extra * std::exp(workload.sigma * random.normal());
          const bool has_all = params.shape == Shape::one_has_all && user == 0;
          const auto degree = static_cast<std::int64_t>(std::min<double>(drawn, workload.max_degree));
          catalogue.pick(has_all ? workload.items : degree, random, taken, picked);
          const RawId id = make_id(user, 'u', params.text_ids, user_texts[user - begin]);
          for (const std::int32_t item : picked) {
            const auto rating = static_cast<double>(1 + random.below(5));
            writer.add(id, item_ids[item], rating, {static_cast<double>(kFirstTime + random.below(kTimeSpan))});
          }
        }
        writer.flush();
        stage.advance(static_cast<double>(end - begin));
      });

  Rows rows = collector.finish();
  const auto moment = [&](std::int64_t at) { return static_cast<std::int64_t>(rows.times[at]) - kFirstTime; };
  if (params.order == RowOrder::time) sort_rows(rows, threads, moment);
  if (params.order == RowOrder::shuffled) {
    sort_rows(rows, threads,
              [&](std::int64_t at) { return static_cast<std::int64_t>(seeded_hash(moment(at), 0) % kTimeSpan); });
  }
  return rows;
}

}  // namespace itemsim
