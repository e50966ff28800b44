#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "base/prefetch.hpp"
#include "cpu/product/tails.hpp"
#include "model/column_order.hpp"

namespace itemsim::cpu {

// The rows of one task, with their users in one array, so that fetching ahead goes on from row to row.
class alignas(64) TaskRows {
 public:
  // `work` is 0 for a column whose row is not wanted. `small_scale` makes small ratings whole, and is else 1.
  std::span<const ProductRow> gather(const ProductRows<HostBackend>& model, std::span<const RankedItem> columns,
                                     const float* work, std::int64_t begin, std::int64_t end, double small_scale) {
    constexpr std::int64_t kAhead = 8;
    const Csr<HostBackend> by_item = model.by_item;
    rows_.clear();
    users_.clear();
    for (std::int64_t column = begin; column < end; ++column) {
      const std::int32_t later = columns[std::min(column + 2 * kAhead, end - 1)].item;
      for (const void* fact : std::initializer_list<const void*>{by_item.rows.offsets + later, model.products + later,
                                                                 model.factors + later, model.masses + later})
        prefetch(fact);
      prefetch(by_item.indices + by_item.rows.offsets[columns[std::min(column + kAhead, end - 1)].item]);
      if (work[column] == 0) continue;
      const std::int32_t item = columns[column].item;
      const std::int64_t first = by_item.rows.offsets[item];
      ProductRow& row =
          rows_.emplace_back(ProductRow{.item = item,
                                        .column = static_cast<std::int32_t>(column),
                                        .users = std::span(by_item.indices + first, by_item.rows.length(item)),
                                        .lefts = by_item.values != nullptr ? by_item.values + first : nullptr,
                                        .context = model.context(item),
                                        .products = static_cast<std::int64_t>(model.products[item])});
      row.context.scale *= small_scale;
      if (row.lefts != nullptr) {
        prefetch(row.lefts);
        prefetch(row.lefts + row.users.size());
      }
      users_.insert(users_.end(), row.users.begin(), row.users.end());
    }
    users_.resize(users_.size() + kUsersAhead, 0);
    const std::int32_t* next = users_.data();
    for (ProductRow& row : rows_) row.users = std::span(std::exchange(next, next + row.users.size()), row.users.size());
    return rows_;
  }

 private:
  std::vector<ProductRow> rows_;
  std::vector<std::int32_t> users_;
};

}  // namespace itemsim::cpu
