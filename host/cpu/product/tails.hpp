// Walks the histories of a row's users: adds up their tails, and sets their heads aside.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <tuple>
#include <type_traits>

#include "cpu/product/layout.hpp"
#include "model/product_model.hpp"

namespace itemsim::cpu {

inline constexpr int kUsersAhead = 64;

struct ProductRow {
  std::int32_t item;
  std::int32_t column;                  // its own, which is never listed
  std::span<const std::int32_t> users;  // followed by kUsersAhead others, whose histories are fetched early
  const double* lefts;                  // with values: times the context's scale, what multiplies each history
  RowContext context;
  std::int64_t products;
};

// Block edges. The sums in [begin, split) are scanned. Those in [split, end) are few, and are listed as they come.
struct ColumnRange {
  std::int64_t begin;
  std::int64_t split;
  std::int64_t end;
};

// With kCount, every term is 1, so the sums count the shared users.
template <class Value, bool kCount>
struct RowWalk {
  static constexpr bool kWide = Layout<Value>::kReal && !kCount;  // whether a term needs 64 bits

  const Layout<Value>& layout;
  std::int64_t next_user = 0;
  Array<std::int32_t> scattered;  // the column of each term from `split` on
  std::int64_t scattered_count = 0;
  int head_count = 0;
  std::array<std::conditional_t<kWide, ValuedHead<Value>, Head>, kWide ? 48 : kMostHeads> heads{};
};

// Goes on until the users end or the heads are full.
template <class Value, bool kCount, class Sum>
using WalkKernel = void (*)(RowWalk<Value, kCount>& walk, const ProductRow& row, const ColumnRange& range, Sum* sums);

template <class... Values>
using WalkKernelsOf =
    std::tuple<WalkKernel<Values, false, std::int64_t>..., WalkKernel<Values, true, std::uint32_t>...,
               WalkKernel<NoValues, false, std::uint32_t>, WalkKernel<SmallRating, false, std::uint32_t>>;
using WalkKernels = WalkKernelsOf<NoValues, SmallRating, float, double>;

const WalkKernels& walk_kernels();

}  // namespace itemsim::cpu
