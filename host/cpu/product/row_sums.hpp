// The sums of one row of a product, in an array with an element for each column.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include "cpu/product/kernels.hpp"
#include "cpu/product/tails.hpp"

namespace itemsim::cpu {

// With kCount, every term is 1, so the sums count the shared users.
template <class Value, bool kCount = false>
class RowSums {
 public:
  static constexpr bool kWide = RowWalk<Value, kCount>::kWide;

  RowSums(const Layout<Value>& layout, std::int64_t columns) : columns_(columns), walk_{layout} {}

  // The sums must be all zeros, as taking leaves them. Moves the split to the end of the longest head.
  void add(const ProductRow& row, ColumnRange& range) {
    carries_ = !kWide && !kCount && row.context.can_carry();
    if (!kWide && narrow_.empty()) narrow_.resize(columns_, 0);
    if (is_wide() && wide_.empty()) wide_.resize(columns_, 0);
    walk_.next_user = 0;
    walk_.scattered_count = 0;
    while (walk_.next_user < std::ssize(row.users)) {
      with_sums([&]<class Sum>(Sum* sums) {
        std::get<WalkKernel<Value, kCount, Sum>>(walk_kernels_)(walk_, row, range, sums);
      });
      const std::span heads(walk_.heads.data(), std::exchange(walk_.head_count, 0));
      std::int64_t longest = 0;
      for (const auto& head : heads) longest = std::max<std::int64_t>(longest, head.blocks);
      range.split = std::clamp(longest * kBlock, range.split, range.end);
      if constexpr (!kWide) {
        if (carries_) {
          add_and_carry(heads, range);
          continue;
        }
      }
      add_heads(heads, range);
    }
    if (carries_) spill(range);
  }

  void erase(std::int32_t column) {
    with_sums([&](auto* sums) { sums[column] = 0; });
  }

  // Zeroes the sums whose count is below `least`, and all the counts. Both added the same row.
  void erase_rare(RowSums<Value, true>& counts, const ColumnRange& range, std::uint32_t least) {
    std::uint32_t* count_of = counts.narrow_.data();
    with_sums([&](auto* sums) {
      for (const std::int32_t column : scattered()) sums[column] = count_of[column] < least ? 0 : sums[column];
      for (std::int64_t at = range.begin; at < range.split; ++at)
        sums[at] = std::exchange(count_of[at], 0) < least ? 0 : sums[at];
    });
    for (const std::int32_t column : scattered()) count_of[column] = 0;
  }

  // Every column past the split that has a sum, some of them several times.
  [[nodiscard]] std::span<const std::int32_t> scattered() const {
    return std::span(walk_.scattered).first(walk_.scattered_count);
  }

  // As ProductKernels::Takers.
  int take(std::int64_t begin, std::int64_t end, const float* strip_factors, Cutoff cutoff, Candidates out) {
    return is_wide() ? kernels_.wide.strips(wide_.data(), begin, end, strip_factors, cutoff, out)
                     : kernels_.narrow.strips(narrow_.data(), begin, end, strip_factors, cutoff, out);
  }
  int take(std::span<const std::int32_t> columns, const float* strip_factors, Cutoff cutoff, Candidates out) {
    const auto count = static_cast<int>(columns.size());
    return is_wide() ? kernels_.wide.listed(wide_.data(), columns.data(), count, strip_factors, cutoff, out)
                     : kernels_.narrow.listed(narrow_.data(), columns.data(), count, strip_factors, cutoff, out);
  }

 private:
  template <class, bool>
  friend class RowSums;

  [[nodiscard]] bool is_wide() const { return kWide || carries_; }

  template <class Use>
  void with_sums(Use use) {
    if constexpr (!kCount) {
      if (is_wide()) return use(wide_.data());
    }
    if constexpr (!kWide) use(narrow_.data());
  }

  template <class AnyHead>
  void add_heads(std::span<AnyHead> heads, const ColumnRange& range) {
    if (heads.empty()) return;
    const auto call = [&](auto kernel, auto* sums) { kernel(heads, range.begin / kBlock, range.split / kBlock, sums); };
    if constexpr (!kWide)
      call(Layout<Value>::kSmall ? head_kernels_.add_nibbles : head_kernels_.add_bits, narrow_.data());
    else if constexpr (std::is_same_v<Value, float>)
      call(head_kernels_.add_floats, wide_.data());
    else
      call(head_kernels_.add_doubles, wide_.data());
  }

  // Heads are added in 32 bits even where the sums need more, and spilled before they could overflow.
  void add_and_carry(std::span<Head> heads, const ColumnRange& range) {
    std::size_t first = 0;
    for (std::size_t at = 0; at < heads.size(); ++at) {
      const std::uint64_t largest = std::uint64_t{heads[at].weight} * (Layout<Value>::kSmall ? kLargestNibble : 1);
      if (unspilled_ + largest > UINT32_MAX) {
        add_heads(heads.subspan(first, at - first), range);
        spill(range);
        first = at;
      }
      unspilled_ += largest;
    }
    add_heads(heads.subspan(first), range);
  }

  void spill(const ColumnRange& range) {
    if (std::exchange(unspilled_, 0) == 0) return;
    for (std::int64_t at = range.begin; at < range.split; ++at) wide_[at] += std::exchange(narrow_[at], 0);
  }

  const ProductKernels& kernels_ = product_kernels();
  const HeadKernels& head_kernels_ = head_kernels();
  const WalkKernels& walk_kernels_ = walk_kernels();
  std::int64_t columns_;
  Array<std::uint32_t> narrow_;
  Array<std::int64_t> wide_;
  bool carries_ = false;
  std::uint64_t unspilled_ = 0;  // a bound on the narrow sums of a row that carries
  RowWalk<Value, kCount> walk_;
};

}  // namespace itemsim::cpu
