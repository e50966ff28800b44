// The inner loops that find the sums of a row that may enter its list.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/host_backend.hpp"
#include "cpu/select/kernels.hpp"

namespace itemsim::cpu {

inline constexpr int kStrip = 128;  // columns that share a least factor
inline constexpr int kMostListed = 512;

// The least factor in each strip of columns.
inline Array<float> strip_factors_of(HostBackend& backend, std::span<const RankedItem> columns) {
  return tabulate<float>(backend, divide_up(std::ssize(columns), kStrip), [&](std::size_t strip) {
    const auto rest = columns.subspan(strip * kStrip);
    return std::ranges::min(rest.first(std::min<std::size_t>(kStrip, rest.size())), {}, &RankedItem::factor).factor;
  });
}

// Each kernel appends the sums that pass the cutoff, and returns their number. A list has up to kMostListed columns,
// and kPadding.
struct ProductKernels {
  // These zero what they read, so a column that is listed twice is found once.
  template <class Sum>
  struct Takers {
    int (*strips)(Sum* sums, std::int64_t begin, std::int64_t end, const float* strip_factors, Cutoff cutoff,
                  Candidates out);
    int (*listed)(Sum* sums, const std::int32_t* columns, int count, const float* strip_factors, Cutoff cutoff,
                  Candidates out);
  };
  Takers<std::uint32_t> narrow;
  Takers<std::int64_t> wide;

  // Here `sums` has an element for each listed column.
  int (*scan_listed)(const std::int32_t* columns, const std::int64_t* sums, int count, const float* strip_factors,
                     Cutoff cutoff, Candidates out);
};

const ProductKernels& product_kernels();

}  // namespace itemsim::cpu
