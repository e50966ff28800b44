// Random draws that are the same with every standard library.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <vector>

#include "base/hashing.hpp"

namespace itemsim {

class Random {
 public:
  Random(std::uint64_t seed, std::uint64_t stream) : key_(seeded_hash(seeded_hash(seed, 0), stream)) {}

  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(next() % limit); }
  double uniform() { return (static_cast<double>(next() >> 12) + 0.5) * 0x1p-52; }
  bool chance(double probability) { return uniform() < probability; }
  double exponential(double mean) { return -mean * std::log(uniform()); }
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

}  // namespace itemsim
