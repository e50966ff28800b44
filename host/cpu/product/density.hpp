#pragma once

#include <algorithm>
#include <cstdint>

#include "base/host_backend.hpp"
#include "cpu/product/heads.hpp"

namespace itemsim::cpu {

// How often the columns come up, to guess where a row's terms will fall.
class Density {
 public:
  // frequency(column) must not rise with the column where it is asked about, or the guesses are poor.
  template <class Frequency>
  Density(HostBackend& backend, std::int32_t columns, Frequency frequency)
      : before_(backend.offsets_of(divide_up(columns, kBlock), [&](std::int64_t block) {
          std::int64_t total = 0;
          for (std::int64_t at = block * kBlock; at < std::min<std::int64_t>(columns, (block + 1) * kBlock); ++at)
            total += frequency(at);
          return total;
        })) {}

  // Between two block edges, the end of the blocks in which a row of `terms` should get `per_column` terms a column.
  [[nodiscard]] std::int64_t end_of_busy(double terms, double per_column, std::int64_t begin, std::int64_t end) const {
    const double enough = per_column * kBlock * static_cast<double>(before_.back()) / terms;
    const auto busy = [&](const std::int64_t& before) { return static_cast<double>((&before)[1] - before) >= enough; };
    return (std::partition_point(&before_[begin / kBlock], &before_[end / kBlock], busy) - before_.data()) * kBlock;
  }

 private:
  Array<std::int64_t> before_;
};

}  // namespace itemsim::cpu
