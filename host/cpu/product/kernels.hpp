// The inner loops of the sparse product, for the vector instructions that the processor has.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/host_backend.hpp"
#include "cpu/select/kernels.hpp"

namespace itemsim::cpu {

inline constexpr int kStrip = 128;  // columns that share a least factor
inline constexpr int kBlock = 256;  // columns in one block of a head's bits
inline constexpr int kBlockWords = kBlock / 32;

// The least factor in each strip of columns.
inline Array<float> strip_factors_of(HostBackend& backend, std::span<const RankedItem> columns) {
  return tabulate<float>(backend, divide_up(std::ssize(columns), kStrip), [&](std::size_t strip) {
    const auto rest = columns.subspan(strip * kStrip);
    return std::ranges::min(rest.first(std::min<std::size_t>(kStrip, rest.size())), {}, &RankedItem::factor).factor;
  });
}

// The start of one user's history, as a bit a column.
struct Head {
  const std::uint8_t* bits;
  std::int32_t blocks;
  std::uint32_t weight;
};

// The same with a value for each set bit, which `left` multiplies.
template <class Value>
struct ValuedHead {
  const std::uint8_t* bits;
  std::int32_t blocks;
  const Value* values;  // from the first block to be added
  double left;
};

struct ProductKernels {
  // A block of bits is faster than a list of this many columns.
  int block_break_even;
  int valued_block_break_even;  // above kBlock where the processor cannot spread packed values

  // Adds each head's weight to its columns in blocks [first, last). Reorders the heads, each of
  // which must reach `first`.
  void (*add_heads)(Head* heads, int count, int first, int last, std::uint32_t* sums);
  void (*add_float_heads)(ValuedHead<float>* heads, int count, int first, int last, std::int64_t* sums);
  void (*add_double_heads)(ValuedHead<double>* heads, int count, int first, int last, std::int64_t* sums);

  // Each appends the sums that pass the cutoff and returns their number. The first two take whole
  // strips of columns, and zero them.
  int (*scan_narrow)(std::uint32_t* sums, std::int64_t begin, std::int64_t end, const float* strip_factors,
                     Cutoff cutoff, Candidates out);
  int (*scan_wide)(std::int64_t* sums, std::int64_t begin, std::int64_t end, const float* strip_factors, Cutoff cutoff,
                   Candidates out);
  int (*scan_listed)(const std::int32_t* columns, const std::int64_t* sums, int count, const float* strip_factors,
                     Cutoff cutoff, Candidates out);
};

const ProductKernels& product_kernels();

}  // namespace itemsim::cpu
