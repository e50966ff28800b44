#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/matrices.hpp"
#include "common/reference.hpp"
#include "cpu/vector_targets.hpp"
#include "itemsim/similarity.hpp"
#include "model/column_order.hpp"

namespace itemsim::testing {
namespace {

using ::testing::ElementsAre;

Lists on_cpu(const Matrix& matrix, const SimilarityParams& params, int threads = 2) {
  return similarity(matrix.view(), with_groups(params, matrix), {.engine = Engine::cpu, .threads = threads});
}

// Right by the reference, and the same bits for every instruction set and number of threads.
void expect_right(const Matrix& matrix, const SimilarityParams& params) {
  const Lists lists = on_cpu(matrix, params, 1);
  expect_best_of(lists, reference_scores(matrix.view(), with_groups(params, matrix)), params);
  on_each_instruction_set([&] { expect_same(on_cpu(matrix, params, 3), lists); });
}

class Settings : public ::testing::TestWithParam<Setting> {};

TEST_P(Settings, MatchTheReferenceOnSmallLogs) {
  for (std::uint32_t seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    SimilarityParams params = GetParam().params;
    params.k = std::array{1, 5, 1000}[seed % 3];
    expect_right(seed < 3 ? random_matrix(seed, 80, 40, 30) : random_matrix(seed, 70, 600, 40), params);
  }
}

// Long lists are never pruned, so they are the yardstick where the reference would be too slow.
TEST_P(Settings, PruningChangesNothing) {
  SimilarityParams params = GetParam().params;
  const Matrix matrix = random_matrix(7, 1200, 1500, params.max_user_items ? 40 : 120);
  params.k = matrix.items;
  const Lists whole = on_cpu(matrix, params);
  params.k = 4;
  const Lists cut = on_cpu(matrix, params);
  for (std::int32_t item = 0; item < matrix.items; ++item) {
    ASSERT_TRUE(std::ranges::equal(cut[item], whole[item].first(std::min<std::size_t>(4, whole[item].size())))) << item;
  }
}

// From one large group to many small ones, so the columns are ordered by popularity or by group.
TEST(Groups, OfAnySizeLeaveTheWholeListsOwnEntries) {
  const Matrix matrix = random_matrix(11, 900, 2500, 400, 3);
  for (SimilarityParams params :
       {SimilarityParams{}, {.measure = Measure::llr}, {.values = Values::rating, .min_shared_users = 2}}) {
    params.k = matrix.items;
    const Lists whole = on_cpu(matrix, params);
    for (const std::int32_t count : {2, 9, 300}) {
      SCOPED_TRACE(count);
      std::vector<std::int32_t> groups(matrix.items);
      for (std::int32_t item = 0; item < matrix.items; ++item) groups[item] = item % 31 == 5 ? kNoGroup : item % count;
      params.k = 6;
      params.item_groups = groups;
      params.neighbors_from = NeighborsFrom::same_group;
      const Lists lists = similarity(matrix.view(), params, {.engine = Engine::cpu});
      for (std::int32_t item = 0; item < matrix.items; ++item) {
        std::vector<Entry> expected;
        for (const Entry entry : whole[item]) {
          if (std::ssize(expected) < params.k && may_be_neighbor(params, item, entry.item)) expected.push_back(entry);
        }
        ASSERT_TRUE(std::ranges::equal(lists[item], expected)) << item;
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Product, Settings, ::testing::ValuesIn(product_settings()),
                         ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Swing, Settings, ::testing::ValuesIn(swing_settings()), ::testing::PrintToStringParamName());

TEST(CpuEngine, SizesAtTheEdgesOfVectorsAndBlocks) {
  for (const std::int32_t size : {1, 2, 15, 16, 17, 127, 129, 255, 256, 257, 513}) {
    SCOPED_TRACE(size);
    expect_right(random_matrix(size, 20, size, 2 * size), {.k = 32});
    expect_right(random_matrix(size, size, 8, 6, 1), {.measure = Measure::swing, .beta = 0.5});
  }
}

TEST(CpuEngine, RowsThatTouchFewOfManyColumns) {
  const Matrix matrix = random_matrix(1, 500, 60000, 60, 1);
  expect_right(matrix, {.k = 20});
  expect_right(matrix, {.k = 20, .values = Values::rating, .min_shared_users = 2});
  expect_right(random_matrix(2, 200, 60000, 60, 1), {.measure = Measure::swing, .k = 20});
}

// Heads of one to four blocks, and from a few in a row to more than one call takes.
TEST(CpuEngine, DenseHistoriesOfEqualAndOfDifferentWeights) {
  const Matrix matrix = random_matrix(4, 190, 800, 500, 2);
  for (const Measure measure : {Measure::cosine, Measure::itemcf}) expect_right(matrix, {.measure = measure, .k = 20});
  for (const Values values : {Values::binary, Values::rating, Values::tfidf})
    expect_right(matrix, {.measure = Measure::cosine, .k = 20, .values = values, .min_shared_users = 12});
}

TEST(CpuEngine, ManyItems) {
  const Matrix matrix = random_matrix(8, 300, kManyItems, 120, 1);
  expect_right(matrix, {.k = 20});
  expect_right(matrix, {.k = 20, .values = Values::rating});
}

TEST(CpuEngine, SumsPast32Bits) {
  expect_right(random_matrix(3, 9000, 700, 4, 2), {});
  Baskets baskets(300, {0, 1});
  auto& longest = baskets.emplace_back(9000);
  std::iota(longest.begin(), longest.end(), 0);
  const std::array rows{0, 1, 2};
  expect_right(matrix_of(baskets, 9000), {.measure = Measure::rp3beta, .only_items = rows});
}

TEST(CpuEngine, EqualScoresGoInItemOrder) {
  Baskets baskets(2, std::vector<std::int32_t>(2000));
  for (auto& basket : baskets) std::iota(basket.begin(), basket.end(), 0);
  const Lists lists = on_cpu(matrix_of(baskets, 2000), {.measure = Measure::dot, .k = 3});
  EXPECT_THAT(lists[1], ElementsAre(Entry{0, 2}, Entry{2, 2}, Entry{3, 2}));
  EXPECT_THAT(lists[1999], ElementsAre(Entry{0, 2}, Entry{1, 2}, Entry{2, 2}));
}

TEST(CpuEngine, EmptyInputs) {
  for (const Matrix& matrix : {matrix_of({}, 0), matrix_of({}, 3), matrix_of({{}, {}}, 3), matrix_of({{1}, {1}}, 3)}) {
    for (const SimilarityParams& params : {SimilarityParams{}, {.values = Values::bm25}, {.measure = Measure::swing}}) {
      const Lists lists = on_cpu(matrix, params);
      EXPECT_EQ(lists.size(), matrix.items);
      EXPECT_EQ(lists.entries(), 0);
    }
  }
}

TEST(CpuEngine, AccurateOnHardCases) {
  for_each_hard_case(3000, [](const Matrix& matrix, const SimilarityParams& params) {
    expect_best_of(on_cpu(matrix, params, 1), reference_scores(matrix.view(), params), params);
  });
  for_each_hard_case(50, expect_right);
  for_each_hard_swing_case(expect_right);
}

TEST(CpuEngine, AFilteredOutlierSpoilsNoList) {
  Matrix matrix = matrix_of({{0, 1}, {0, 1}, {0, 2}}, 3);
  matrix.ratings = {1, 1, 1, 1, 1e11, 1e11};
  EXPECT_THAT(on_cpu(matrix, {.measure = Measure::dot, .values = Values::rating, .min_shared_users = 2})[0],
              ElementsAre(Entry{1, 2}));
}

TEST(CpuEngine, CentredRatingsThatCancelGiveNoNeighbour) {
  Matrix matrix = matrix_of(Baskets(4, {0, 1, 2}), 3);
  matrix.ratings = {2, 1, 1, 2, 2, 3, 5, 3, 3, 5, 5, 2};
  const SimilarityParams params{.measure = Measure::cosine, .values = Values::rating, .center = Center::user};
  EXPECT_TRUE(on_cpu(matrix, params)[0].empty());
  matrix.ratings.assign(12, 0.1);
  EXPECT_EQ(on_cpu(matrix, params).entries(), 0);
}

TEST(CpuEngine, NormalisesFinishedLists) {
  const Matrix matrix = matrix_of({{0, 1, 2}, {0, 1}, {0, 1, 3}, {0, 1, 2}}, 4);
  EXPECT_THAT(on_cpu(matrix, {.measure = Measure::dot, .k = 2, .normalize = Normalize::max})[0],
              ElementsAre(Entry{1, 1}, Entry{2, 0.5}));
  EXPECT_THAT(on_cpu(matrix, {.measure = Measure::dot, .k = 2, .normalize = Normalize::sum})[0],
              ElementsAre(Entry{1, 2.0F / 3}, Entry{2, 1.0F / 3}));
}

TEST(CpuSwing, AVeryPopularItemIsExactAndShared) {
  Baskets baskets;
  for (std::int32_t user = 0; user < 70000; ++user) baskets.push_back({0, 1 + user % 200});
  const Lists lists = on_cpu(matrix_of(baskets, 201), {.measure = Measure::swing, .k = 200}, 3);
  ASSERT_EQ(lists[0].size(), 200);
  for (const Entry entry : lists[0]) EXPECT_NEAR(entry.score / (350.0 * 349 / 2 / 3), 1, 1e-5);
}

TEST(CpuSwing, OverlapsOfMoreThanAByte) {
  expect_right(random_matrix(5, 14, 330, 30, 300), {.measure = Measure::swing, .k = 330});
}

TEST(CpuSwing, TheCapSamplesUsersButKeepsWholeHistories) {
  const Matrix matrix = matrix_of(Baskets(50, {0, 1, 2}), 3);
  EXPECT_FLOAT_EQ(on_cpu(matrix, {.measure = Measure::swing, .max_item_users = 10})[0][0].score, 45.0F / 4);

  const Matrix random = random_matrix(6, 200, 30, 15);
  const auto capped = [&](std::int64_t users, std::uint64_t seed) {
    return on_cpu(random, {.measure = Measure::swing, .max_item_users = users, .seed = seed});
  };
  EXPECT_TRUE(capped(10, 1) == capped(10, 1));
  EXPECT_FALSE(capped(10, 1) == capped(10, 2));
  expect_same(capped(200, 1), on_cpu(random, {.measure = Measure::swing}));
}

}  // namespace
}  // namespace itemsim::testing
