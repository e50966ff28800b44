// Short lists go through a sorting network, because Highway 1.0 starts each of its sorts with a system call.
// The network sees a list as a table with a vector for each row, and sorts it column by column: the value at
// (row, lane) is number lane * rows + row. Most comparisons are then between whole vectors.
#include "base/sort.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "base/vector_targets.hpp"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "base/sort.cpp"
#include <hwy/contrib/sort/vqsort.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace itemsim::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int kMostRows = 32;

// What a value is compared as. AVX2 has no minimum of 64-bit integers, but the bits of doubles order alike.
template <class T>
struct Compared;

template <>
struct Compared<std::uint32_t> {
  using Lane = std::uint32_t;
  static constexpr std::uint32_t kLargest = UINT32_MAX;
  static constexpr std::uint32_t kBias = 0;
  static constexpr std::uint32_t kReversal = UINT32_MAX;
};

template <>
struct Compared<std::uint64_t> {
  using Lane = double;
  static constexpr std::uint64_t kBias = std::uint64_t{1} << 52;  // out of the subnormals, which may read as 0
  static constexpr std::uint64_t kReversal = std::uint64_t{1} << 63;
  static constexpr std::uint64_t kLargest = kReversal - 2 * kBias - 1;  // past this, infinity and NaN
};

template <class Tag, int kRows>
class Network {
 public:
  using Vector = hn::Vec<Tag>;

  static HWY_INLINE void sort(Vector* rows) {
    sort_columns<0, kRows>(rows);
    merge_columns<2>(rows);
  }

 private:
  static constexpr int kLanes = hn::MaxLanes(Tag());

  static HWY_INLINE void order(Vector& low, Vector& high) {
    const Vector least = hn::Min(low, high);
    high = hn::Max(low, high);
    low = least;
  }

  // Batcher's odd-even merge of the two halves of the rows kFirst, kFirst + kStride and so on.
  template <int kFirst, int kCount, int kStride>
  static HWY_INLINE void merge_rows(Vector* rows) {
    if constexpr (2 * kStride < kCount) {
      merge_rows<kFirst, kCount, 2 * kStride>(rows);
      merge_rows<kFirst + kStride, kCount, 2 * kStride>(rows);
      HWY_UNROLL(16)
      for (int row = kFirst + kStride; row + kStride < kFirst + kCount; row += 2 * kStride)
        order(rows[row], rows[row + kStride]);
    } else {
      order(rows[kFirst], rows[kFirst + kStride]);
    }
  }

  template <int kFirst, int kCount>
  static HWY_INLINE void sort_columns(Vector* rows) {
    if constexpr (kCount > 1) {
      sort_columns<kFirst, kCount / 2>(rows);
      sort_columns<kFirst + kCount / 2, kCount / 2>(rows);
      merge_rows<kFirst, kCount, 1>(rows);
    }
  }

  // Lane i gets lane i ^ kFlipped.
  template <int kFlipped>
  static HWY_INLINE Vector partners(Vector row) {
    if constexpr (kFlipped == 1) {
      return hn::Reverse2(Tag(), row);
    } else {
      constexpr hn::RebindToSigned<Tag> kIndices;
      return hn::TableLookupLanes(row, hn::IndicesFromVec(Tag(), hn::Xor(lanes(), hn::Set(kIndices, kFlipped))));
    }
  }

  static HWY_INLINE auto lanes() {
    alignas(64) static constexpr hwy::MakeSigned<hn::TFromD<Tag>> kNumbers[] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                                                8, 9, 10, 11, 12, 13, 14, 15};
    return hn::Load(hn::RebindToSigned<Tag>(), kNumbers);
  }

  // Compares each lane of `row` with lane ^ kFlipped of `other`, and gives the smaller to the lower lane.
  template <int kFlipped>
  static HWY_INLINE void order_across(Vector& row, Vector& other) {
    constexpr int kTopBit = std::bit_floor(unsigned{kFlipped});
    const auto is_upper = hn::RebindMask(Tag(), hn::TestBit(lanes(), hn::Set(hn::RebindToSigned<Tag>(), kTopBit)));
    Vector low = row;
    Vector high = partners<kFlipped>(other);
    order(low, high);
    other = partners<kFlipped>(hn::IfThenElse(is_upper, low, high));
    row = hn::IfThenElse(is_upper, high, low);
  }

  template <int kDistance>
  static HWY_INLINE void order_lanes(Vector& row) {
    if constexpr (kDistance > 0) {
      order_across<kDistance>(row, row);
      order_lanes<kDistance / 2>(row);
    }
  }

  // The last steps of a bitonic merge, depth first so that the rows stay in registers.
  template <int kCount>
  static HWY_INLINE void order_rows(Vector* rows) {
    if constexpr (kCount > 1) {
      HWY_UNROLL(16)
      for (int row = 0; row < kCount / 2; ++row) order(rows[row], rows[row + kCount / 2]);
      order_rows<kCount / 2>(rows);
      order_rows<kCount / 2>(rows + kCount / 2);
    }
  }

  // A bitonic merge of each kColumns columns, whose two halves are sorted.
  template <int kColumns>
  static HWY_INLINE void merge_columns(Vector* rows) {
    if constexpr (kColumns <= kLanes) {
      HWY_UNROLL(16)
      for (int row = 0; row < kRows / 2; ++row) {
        order_across<kColumns - 1>(rows[row], rows[kRows - 1 - row]);
        order_lanes<kColumns / 4>(rows[row]);
        order_lanes<kColumns / 4>(rows[kRows - 1 - row]);
      }
      order_rows<kRows>(rows);
      merge_columns<2 * kColumns>(rows);
    }
  }
};

// Returns false, and changes nothing, if the values are too many or one is too large.
template <class T, int kRows = 2>
HWY_NOINLINE bool network_sort(T* values, std::size_t count, bool falling) {
  using As = Compared<T>;
  constexpr hn::ScalableTag<T> kBits;
  constexpr hn::ScalableTag<typename As::Lane> kCompared;
  constexpr int kLanes = hn::MaxLanes(kBits);
  if (count > std::size_t{kRows} * kLanes) {
    if constexpr (kRows < kMostRows) return network_sort<T, 2 * kRows>(values, count, falling);
    return false;
  }

  HWY_ALIGN T table[kRows * kLanes];
  const auto filler = hn::Set(kBits, falling ? 0 : As::kLargest);
  HWY_UNROLL(16)
  for (int row = kRows == 2 ? 0 : kRows / 2; row < kRows; ++row) hn::Store(filler, kBits, table + row * kLanes);
  std::memcpy(table, values, count * sizeof(T));

  const auto bias = hn::Set(kBits, As::kBias);
  const auto reversal = hn::Set(kBits, falling ? As::kReversal : 0);
  hn::Vec<decltype(kCompared)> rows[kRows];
  auto excess = hn::Zero(kBits);
  HWY_UNROLL(32)
  for (int row = 0; row < kRows; ++row) {
    const auto bits = hn::Load(kBits, table + row * kLanes);
    excess = hn::Or(excess, hn::Or(bits, hn::Sub(hn::Set(kBits, As::kLargest), bits)));
    rows[row] = hn::BitCast(kCompared, hn::Xor(hn::Add(bits, bias), reversal));
  }
  if (As::kBias != 0 && !hn::AllFalse(kBits, hn::TestBit(excess, hn::Set(kBits, As::kReversal)))) return false;

  Network<std::remove_const_t<decltype(kCompared)>, kRows>::sort(rows);

  HWY_UNROLL(32)
  for (int row = 0; row < kRows; ++row)
    hn::Store(hn::Sub(hn::Xor(hn::BitCast(kBits, rows[row]), reversal), bias), kBits, table + row * kLanes);
  HWY_ALIGN T sorted[kRows * kLanes];
  for (int row = 0; row < kRows; ++row) {
    HWY_UNROLL(16)
    for (int lane = 0; lane < kLanes; ++lane) sorted[lane * kRows + row] = table[row * kLanes + lane];
  }
  std::memcpy(values, sorted, count * sizeof(T));
  return true;
}

bool is_vector_target() { return (HWY_TARGET & (HWY_SCALAR | HWY_EMU128)) == 0; }

bool sort_narrow(std::uint32_t* values, std::size_t count, bool falling) {
  return network_sort(values, count, falling);
}
bool sort_wide(std::uint64_t* values, std::size_t count, bool falling) { return network_sort(values, count, falling); }

}  // namespace
}  // namespace itemsim::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace itemsim::detail {
namespace {

HWY_EXPORT(is_vector_target);
HWY_EXPORT(sort_narrow);
HWY_EXPORT(sort_wide);

template <class T>
void long_sort(T* values, std::size_t count, bool falling) {
  thread_local const hwy::Sorter kSorter;
  if (falling) return kSorter(values, count, hwy::SortDescending());
  kSorter(values, count, hwy::SortAscending());
}

}  // namespace

void vector_sort(std::uint32_t* values, std::size_t count, bool falling) {
  if (count > 1 && !HWY_DYNAMIC_DISPATCH(sort_narrow)(values, count, falling)) long_sort(values, count, falling);
}

void vector_sort(std::uint64_t* values, std::size_t count, bool falling) {
  if (count > 1 && !HWY_DYNAMIC_DISPATCH(sort_wide)(values, count, falling)) long_sort(values, count, falling);
}

}  // namespace itemsim::detail

// Asking hwy::SupportedTargets would switch targets on again that the program has disabled.
bool itemsim::sorts_with_vectors() {
  using namespace detail;
  return HWY_DYNAMIC_DISPATCH(is_vector_target)();
}
#endif
