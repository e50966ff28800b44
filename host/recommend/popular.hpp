#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "itemsim/lists.hpp"
#include "itemsim/matrix.hpp"
#include "recommend/item_bits.hpp"

namespace itemsim::eval {

// Offsets whose differences are the columns' numbers of users.
Array<std::int64_t> column_offsets(const MatrixView& matrix, int threads);

// The segments of a CSR that are not empty: longest first, equal ones in order.
Array<std::int32_t> longest_first(std::span<const std::int64_t> offsets, int threads);

// `users`, who all have a history, by their most popular item. In that order the lists that one user
// reads are often in the cache from the user before, which pays when lists are long.
Array<std::int32_t> alike_together(const MatrixView& histories, std::span<const std::int32_t> users, int threads);

// Completes short lists with the items that have the most users.
class PopularFill {
 public:
  PopularFill(const MatrixView& matrix, std::span<const std::int32_t> excluded, int threads);

  // `list`, followed by popular items that are neither in it nor seen, up to `n` in all. The result
  // lasts until the worker's next call.
  std::span<const Entry> complete(std::span<const Entry> list, std::span<const std::int32_t> seen, std::int64_t n,
                                  int worker);

 private:
  struct alignas(64) Worker {
    ItemBits taken;
    std::vector<Entry> list;
  };

  Array<std::int32_t> order_;
  ItemBits excluded_;
  std::vector<Worker> workers_;
};

}  // namespace itemsim::eval
