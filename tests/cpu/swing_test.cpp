// The paths of Swing's engine that only dense logs take.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>
#include <set>

#include "common/matrices.hpp"
#include "common/reference.hpp"
#include "cpu/swing/corner.hpp"
#include "cpu/swing/kernels.hpp"
#include "cpu/vector_targets.hpp"
#include "itemsim/similarity.hpp"

namespace itemsim::testing {
namespace {

constexpr std::int32_t kPopular = 40;

// The regulars share the popular items. One has a long history, which gives some rows another unit. Each rare
// item has two to four users.
Matrix dense_log() {
  constexpr std::int32_t kUsers = 1300;
  constexpr std::int32_t kRegulars = 200;
  constexpr std::int32_t kRare = 700;
  std::mt19937 random(1);
  Baskets baskets(kUsers);
  for (std::int32_t item = 0; item < kPopular; ++item) {
    for (auto& basket : std::span(baskets).first(kRegulars)) {
      if (random() % (2 + item / 16) == 0) basket.push_back(item);
    }
  }
  baskets[0] = {0, 3, 4, 9, 20, 21, 30};
  for (std::int32_t item = kPopular; item < kPopular + kRare; ++item) {
    const std::set<std::size_t> users{item % 3 == 0 ? 0U : 1U + item % 50, 60U + item % 7, 100U + item % 11,
                                      random() % kUsers};
    for (const std::size_t user : users) baskets[user].push_back(item);
  }
  return matrix_of(baskets, kPopular + kRare);
}

Lists swing_of(const Matrix& matrix, const SimilarityParams& params, int threads) {
  return similarity(matrix.view(), params, {.engine = Engine::cpu, .threads = threads});
}

TEST(SwingCorner, HasTheRowsOfADenseLogUnlessTheirUsersAreSampled) {
  if (cpu::swing_kernels().bit_break_even >= 1) GTEST_SKIP() << "without vectors, these groups are lists";
  const Matrix matrix = dense_log();
  cpu::HostBackend backend({});
  const auto exponents_in_corner = [&](const SimilarityParams& params) {
    auto model = make_swing_model(backend, cpu::histories_of(matrix.view()), params);
    const cpu::SwingHead head(backend, model.rows());
    EXPECT_TRUE(head.suits(kPopular - 1));
    EXPECT_FALSE(head.suits(kPopular + 1));
    EXPECT_GT(head.tails().rows.entries, 0);
    std::multiset<int> exponents;
    for (const std::int32_t item : cpu::SwingCorner(head, model.rows()).items())
      exponents.insert(model.scales[item].exponent);
    return exponents;
  };
  const auto exponents = exponents_in_corner({.measure = Measure::swing, .alpha = 0, .beta = 0.5});
  ASSERT_GT(exponents.size(), kPopular / 2);
  EXPECT_NE(*exponents.begin(), *exponents.rbegin());
  EXPECT_TRUE(exponents_in_corner({.measure = Measure::swing, .max_item_users = 50}).empty());
}

TEST(SwingCorner, GivesARowTheSumsThatItWouldFindAlone) {
  const Matrix matrix = dense_log();
  for (SimilarityParams params : {SimilarityParams{.alpha = 0, .beta = 0.5}, {.beta = 2}, {.min_shared_users = 15}}) {
    params.measure = Measure::swing;
    const Lists lists = swing_of(matrix, params, 1);
    expect_best_of(lists, reference_scores(matrix.view(), params), params);
    on_each_instruction_set([&] { expect_same(swing_of(matrix, params, 3), lists); });
    for (std::int32_t item = 0; item < kPopular; ++item) {
      params.only_items = std::span(&item, 1);
      ASSERT_TRUE(std::ranges::equal(swing_of(matrix, params, 1)[item], lists[item])) << item;
    }
  }
}

TEST(SwingHead, IsEmptyOnASparseLog) {
  Baskets baskets;
  for (std::int32_t user = 0; user < 3000; ++user) baskets.push_back({0, 1 + user / 2, 2000 + user / 3, 3000 + user});
  const Matrix matrix = matrix_of(baskets, 6000);
  cpu::HostBackend backend({});
  auto model = make_swing_model(backend, cpu::histories_of(matrix.view()), {.measure = Measure::swing});
  EXPECT_EQ(cpu::SwingHead(backend, model.rows()).items().size(), 1);
}

// More members than one stretch, overlaps past a byte, and terms from one limb to the largest there is.
TEST(SwingKernels, AddTermsOfEverySizeExactly) {
  constexpr std::int64_t kMembers = 37 * cpu::kMemberBlock;
  constexpr std::int64_t kStride = kMembers / 8;
  constexpr std::int64_t kMember = 70;
  constexpr std::uint32_t kGroups = 50 * cpu::kGroupBatch;
  constexpr std::uint32_t kFullGroups = 300;
  std::mt19937 random(2);
  Array<std::uint8_t> bits((kGroups + 1) * kStride, UINT8_MAX);
  std::generate(bits.begin() + kFullGroups * kStride, bits.end(), [&] { return static_cast<std::uint8_t>(random()); });
  const auto is_in = [&](std::uint32_t group, std::int64_t member) {
    return bits[group * kStride + member / 8] >> member % 8 & 1;
  };
  std::vector<std::uint32_t> groups(kGroups);
  std::iota(groups.begin(), groups.end(), 0);

  for (int exponent = 10; exponent <= 38; ++exponent) {
    SCOPED_TRACE(exponent);
    Array<float> weights(kMembers);
    std::ranges::generate(weights,
                          [&] { return std::ldexp(std::uniform_real_distribution(0.5F, 1.0F)(random), exponent); });
    weights[2 * kMember] *= 1000;  // a term may be too large for a limb where no sum is
    std::vector<std::uint64_t> expected(kGroups);
    for (std::int64_t other = kMember + 1; other < kMembers; ++other) {
      std::int32_t overlap = 1;
      for (const std::uint32_t group : groups) overlap += is_in(group, other);
      const auto term = static_cast<std::uint64_t>(Formula::swing_term(weights[kMember], weights[other], 1, overlap));
      for (const std::uint32_t group : groups) expected[group] += is_in(group, other) * term;
    }
    on_each_instruction_set([&] {
      Array<std::int32_t> overlaps(kMembers, 0);
      Array<float> terms(kMembers);
      Array<std::uint64_t> totals(std::size_t{kGroups} * cpu::kTotalsOfABitGroup, 0);
      cpu::swing_kernels().meet({kMember, kMembers, weights.data(), 1, bits.data(), kStride, groups, groups},
                                {overlaps.data(), terms.data()}, totals.data());
      std::vector<std::uint64_t> sums(kGroups);
      for (std::size_t at = 0; at < totals.size(); ++at) sums[at / cpu::kTotalsOfABitGroup] += totals[at];
      ASSERT_EQ(sums, expected);
      ASSERT_EQ(std::ranges::count(overlaps, 0), kMembers);
    });
  }
}

}  // namespace
}  // namespace itemsim::testing
