#include "base/sort.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

#include "cpu/select/kernels.hpp"
#include "cpu/vector_targets.hpp"

namespace itemsim::testing {
namespace {

template <class T>
void expect_sorts(T mask) {
  std::mt19937_64 random(mask);
  for (std::size_t count = 0; count < 600; count += 1 + count / 70) {
    std::vector<T> values(count);
    for (T& value : values) value = random() % 9 == 0 ? mask : static_cast<T>(random()) & mask;
    std::vector<T> expected = values;
    std::ranges::sort(expected);
    std::vector<T> rising = values;
    sort_rising(rising.data(), count);
    ASSERT_EQ(rising, expected) << mask;
    sort_falling(values.data(), count);
    std::ranges::reverse(expected);
    ASSERT_EQ(values, expected) << mask;
  }
}

TEST(Sort, AnyLengthAndAnyValues) {
  on_each_instruction_set([] {
    for (const std::uint32_t mask : {0U, 7U, UINT32_MAX}) expect_sorts(mask);
    // The last two hold values whose bits are no finite double.
    for (const std::uint64_t mask : {0UL, 7UL, UINT64_MAX >> 2, 0x7f7fffffffffffffUL, UINT64_MAX >> 1, UINT64_MAX})
      expect_sorts(mask);
  });
}

TEST(Narrow, KeepsTheBestEvenWhereEvenlySpacedKeysAreAllTheLargest) {
  constexpr std::size_t kCount = 320;
  on_each_instruction_set([] {
    for (const std::size_t period : {1, 7, 10}) {
      for (const std::size_t fewest : {1, 31, 100, 300}) {
        std::vector<Key> keys(kCount + cpu::kPadding);
        for (std::size_t at = 0; at < kCount; ++at) keys[at] = 1 + at + (at % period == 0 ? kCount : 0);
        std::vector<Key> expected(keys.begin(), keys.begin() + kCount);
        std::ranges::sort(expected, std::greater<>());
        const cpu::Narrowed narrowed = cpu::select_kernels().narrow(keys.data(), kCount, fewest, fewest + 3);
        ASSERT_GE(narrowed.count, fewest);
        ASSERT_LE(narrowed.count, fewest + 3);
        keys.resize(narrowed.count);
        expected.resize(narrowed.count);
        EXPECT_TRUE(std::ranges::is_permutation(keys, expected));
        EXPECT_EQ(narrowed.least, expected.back());
      }
    }
  });
}

}  // namespace
}  // namespace itemsim::testing
