#pragma once

#include <algorithm>

#include "base/parallel.hpp"
#include "generate/random.hpp"

namespace itemsim {

struct Workload {
  std::int32_t users, items;
  std::int32_t min_degree, max_degree;
  double median_extra, sigma;                         // a degree is the minimum plus a log-normal number
  std::vector<std::pair<double, double>> popularity;  // (rank, weight), joined by lines on log-log axes
  std::int32_t tastes;                                // the item of rank r has taste r % tastes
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

  [[nodiscard]] std::int32_t tastes() const { return static_cast<std::int32_t>(choices_.size() - 1); }

  std::int32_t draw(std::int32_t taste, Random& random) const {
    return items_[choices_[taste].draw(random) * tastes() + taste];
  }
  std::int32_t draw_any(Random& random) const { return items_[choices_.back().draw(random)]; }

  // `taken` has a flag for each item, all clear before and after.
  void pick(std::int64_t count, Random& random, std::vector<bool>& taken, std::vector<std::int32_t>& picked) const {
    constexpr int kPatience = 16;
    const auto taste = static_cast<std::int32_t>(random.below(tastes()));
    picked.clear();
    for (int misses = 0; std::ssize(picked) < count; ++misses) {
      const std::int32_t item = misses > kPatience    ? items_[random.below(std::ssize(items_))]
                                : random.below(5) < 2 ? draw(taste, random)
                                                      : draw_any(random);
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

}  // namespace itemsim
