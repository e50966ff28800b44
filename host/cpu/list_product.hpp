// Recommendation as a sparse product: histories × neighbour lists, with the top n of each row.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "itemsim/execution.hpp"
#include "itemsim/lists.hpp"
#include "itemsim/matrix.hpp"

namespace itemsim::cpu {

struct ListProduct {
  MatrixView histories;          // without ratings, each item counts 1
  const Lists* lists = nullptr;  // one for each column of `histories`; entries are such columns too
  std::int64_t n = 100;
  std::int64_t list_prefix = INT64_MAX;                // only this many entries of each list count
  bool by_candidate = false;                           // scores j from the history items that j lists
  std::optional<std::span<const std::int32_t>> users;  // distinct; unset means all
  std::span<const std::int32_t> excluded;              // never returned, like a user's own items
};

using ListConsumer = std::function<void(std::int32_t user, std::span<const Entry> best, int worker)>;

// Calls `consume` once for each user, in no fixed order, from workers below thread_count(execution).
// The span lasts for the call. Reports as the stage "recommend".
void for_each_top_list(const ListProduct& product, const Execution& execution, const ListConsumer& consume);

}  // namespace itemsim::cpu
