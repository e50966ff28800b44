#include "cpu/product/small_ratings.hpp"

#include <gtest/gtest.h>

#include <random>

#include "common/matrices.hpp"
#include "common/reference.hpp"
#include "cpu/vector_targets.hpp"
#include "itemsim/similarity.hpp"

namespace itemsim::testing {
namespace {

constexpr SimilarityParams kCosine{.measure = Measure::cosine, .k = 30, .values = Values::rating};

// Multiples of `step`, from `fewest` to `most` of them.
Matrix rated(Matrix matrix, double step, int fewest, int most) {
  std::mt19937 random(most);
  matrix.ratings.resize(matrix.columns.size());
  for (double& rating : matrix.ratings) rating = step * (fewest + static_cast<int>(random() % (most - fewest + 1)));
  return matrix;
}

std::optional<cpu::SmallRatings> small_ratings_of(const Matrix& matrix, const SimilarityParams& params = kCosine) {
  cpu::HostBackend backend({.threads = 2});
  return cpu::find_small_ratings(backend, start_product_model(backend, cpu::histories_of(matrix.view()), params));
}

// A power of two changes no bit of a cosine, and takes the ratings to the general path.
void expect_as_for_any_ratings(const Matrix& matrix, const SimilarityParams& params) {
  Matrix large = matrix;
  for (double& rating : large.ratings) rating *= 1 << 12;
  ASSERT_TRUE(small_ratings_of(matrix, params));
  ASSERT_FALSE(small_ratings_of(large, params));
  const Execution execution{.engine = Engine::cpu, .threads = 3};
  const Lists expected = similarity(large.view(), params, execution);
  on_each_instruction_set([&] { expect_same(similarity(matrix.view(), params, execution), expected); });
}

TEST(SmallRatings, AreWholeAfterThreeDoublingsAndFitAByte) {
  const Matrix matrix = random_matrix(1, 300, 40, 30);
  const auto found = [&](double step, int fewest, int most) {
    const auto small = small_ratings_of(rated(matrix, step, fewest, most));
    return small ? std::pair(small->doublings, small->largest) : std::pair(-1, -1);
  };
  EXPECT_EQ(found(1, 0, 5), std::pair(0, 5));
  EXPECT_EQ(found(2, 1, 5), std::pair(0, 10));
  EXPECT_EQ(found(0.5, 1, 10), std::pair(1, 10));
  EXPECT_EQ(found(0.125, 250, 255), std::pair(3, 255));
  EXPECT_EQ(found(1, 250, 256), std::pair(-1, -1));
  EXPECT_EQ(found(0.0625, 1, 3), std::pair(-1, -1));
  EXPECT_EQ(found(0.1, 1, 10), std::pair(-1, -1));
  EXPECT_EQ(found(1, -1, 1), std::pair(-1, -1));
  EXPECT_EQ(found(1e11, 1, 2), std::pair(-1, -1));
}

TEST(SmallRatings, ScoreAsAnyRatingsDo) {
  // Dense enough for heads of several blocks, and for more heads in a row than one call takes.
  const Matrix matrix = random_matrix(2, 700, 900, 700, 2);
  for (const auto& [step, fewest, most] :
       {std::tuple(0.5, 1, 10), {1.0, 0, 3}, {1.0, 15, 15}, {1.0, 14, 16}, {0.125, 1, 255}}) {
    SCOPED_TRACE(most);
    SimilarityParams params = kCosine;
    for (const int shared : {1, 3}) {
      params.min_shared_users = shared;
      expect_as_for_any_ratings(rated(matrix, step, fewest, most), params);
    }
  }
}

TEST(SmallRatings, SumsMayPass32Bits) {
  const Matrix matrix = rated(matrix_of(Baskets(70'000, {0, 1, 2}), 3), 1, 254, 255);
  expect_as_for_any_ratings(matrix, kCosine);
  const SimilarityParams dot{.measure = Measure::dot, .values = Values::rating};
  const Lists lists = similarity(matrix.view(), dot, {.engine = Engine::cpu});
  EXPECT_GT(lists[0][0].score, 0x1p32F);
  expect_best_of(lists, reference_scores(matrix.view(), dot), dot);
}

}  // namespace
}  // namespace itemsim::testing
