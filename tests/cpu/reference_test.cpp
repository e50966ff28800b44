// The reference, against sums done on paper.
#include "common/reference.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "common/matrices.hpp"

namespace itemsim::testing {
namespace {

// Item 0 has 3 users, item 1 has 2, and they share 2, whose histories have 2 and 3 items.
double score_of_first_two(const SimilarityParams& params) {
  Matrix matrix = matrix_of({{0, 1}, {0, 1, 2}, {0}, {2, 3}}, 4);
  matrix.ratings = {4, 2, 1, 3, 5, 2, 1, 1};
  const Scores scores = reference_scores(matrix.view(), params);
  return scores[0].contains(1) ? scores[0].at(1) : 0;
}

TEST(Reference, BinaryMeasures) {
  using enum Measure;
  EXPECT_DOUBLE_EQ(score_of_first_two({}), (1 / std::log(3) + 1 / std::log(4)) / std::sqrt(6));
  EXPECT_DOUBLE_EQ(score_of_first_two({.measure = cosine, .shrink = 1, .alpha = 1}), 2.0 / 4);
  EXPECT_DOUBLE_EQ(score_of_first_two({.measure = jaccard}), 2.0 / 3);
  EXPECT_DOUBLE_EQ(score_of_first_two({.measure = dice}), 4.0 / 5);
  EXPECT_DOUBLE_EQ(score_of_first_two({.measure = tversky, .alpha = 0.5, .beta = 9}), 2 / 2.5);
  EXPECT_DOUBLE_EQ(score_of_first_two({.measure = lift}), 8.0 / 6);
  EXPECT_DOUBLE_EQ(score_of_first_two({.measure = rp3beta}), (1.0 / 2 + 1.0 / 3) / (3 * std::sqrt(2)));
  EXPECT_DOUBLE_EQ(score_of_first_two({.measure = llr}), 2 * (2 * std::log(4.0 / 3) + std::log(2.0 / 3) + std::log(2)));
}

TEST(Reference, Ratings) {
  EXPECT_DOUBLE_EQ(score_of_first_two({.measure = Measure::dot, .values = Values::rating}), 4 * 2 + 1 * 3);
  EXPECT_DOUBLE_EQ(score_of_first_two({.measure = Measure::cosine, .values = Values::rating}), 11 / std::sqrt(21 * 13));
  EXPECT_DOUBLE_EQ(score_of_first_two({.measure = Measure::dot, .values = Values::tfidf}),
                   std::sqrt(8) * std::pow(std::log(4.0 / 3), 2));
  // (4 - 3)(2 - 3) + (1 - 3)(3 - 3) is negative.
  EXPECT_EQ(score_of_first_two({.measure = Measure::dot, .values = Values::rating, .center = Center::user}), 0);
}

TEST(Reference, Swing) {
  // The three pairs overlap in 4, 2 and 2 items.
  const Scores scores =
      reference_scores(matrix_of({{0, 1, 2, 3}, {0, 1, 2, 3}, {0, 3, 4}}, 5).view(), {.measure = Measure::swing});
  EXPECT_DOUBLE_EQ(scores[0].at(3), 1.0 / 5 + 1.0 / 3 + 1.0 / 3);
  EXPECT_DOUBLE_EQ(scores[0].at(1), 1.0 / 5);
  EXPECT_FALSE(scores[0].contains(4));
}

}  // namespace
}  // namespace itemsim::testing
