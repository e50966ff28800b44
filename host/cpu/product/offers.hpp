// From sums to a selector, past a cutoff for each strip of columns.
#pragma once

#include <algorithm>
#include <span>

#include "base/host_backend.hpp"
#include "cpu/product/column_table.hpp"
#include "cpu/product/kernels.hpp"
#include "cpu/select/selector.hpp"

namespace itemsim::cpu {

// The least factor in each strip of columns.
inline Array<float> strip_factors_of(HostBackend& backend, std::span<const RankedItem> columns) {
  return tabulate<float>(backend, divide_up(std::ssize(columns), kStrip), [&](std::size_t strip) {
    const auto rest = columns.subspan(strip * kStrip);
    return std::ranges::min(rest.first(std::min<std::size_t>(kStrip, rest.size())), {}, &RankedItem::factor).factor;
  });
}

inline void offer_table(const ProductKernels& kernels, ColumnTable& table, const float* strip_factors,
                        Selector& selector) {
  for (std::int64_t at = 0; at < table.size(); at += Selector::kRoom) {
    const int count = static_cast<int>(std::min<std::int64_t>(Selector::kRoom, table.size() - at));
    selector.offer(kernels.scan_listed(table.columns() + at, table.sums() + at, count, strip_factors, selector.cutoff(),
                                       selector.room()));
  }
}

}  // namespace itemsim::cpu
