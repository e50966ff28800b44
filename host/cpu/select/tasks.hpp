#pragma once

#include <cstdint>
#include <vector>

namespace itemsim::cpu {

// Consecutive rows, cut into tasks that each have enough work to be worth handing out.
struct Tasks {
  std::vector<std::int64_t> edges{0};
  std::vector<double> work;
  double total = 0;

  template <class WorkOf>
  Tasks(std::int64_t rows, double enough, WorkOf work_of) {
    double gathered = 0;
    for (std::int64_t row = 0; row < rows; ++row) {
      gathered += work_of(row);
      if (gathered < enough && row + 1 < rows) continue;
      edges.push_back(row + 1);
      work.push_back(gathered);
      total += gathered;
      gathered = 0;
    }
  }

  [[nodiscard]] std::int64_t size() const { return std::ssize(work); }
};

}  // namespace itemsim::cpu
