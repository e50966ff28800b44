#include "itemsim/evaluate.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "eval/cases.hpp"

namespace itemsim::eval {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Evaluate : public testing::Test {
 protected:
  // Ann is recommended p, q, r and s, and Bob nothing.
  Log train_ = log_of({{"ann", {{"a", 1}}}, {"bob", {{"p", 1}, {"q", 1}, {"r", 1}, {"s", 1}}}});
  NamedLists neighbors_ = lists_of({{"a", {{"p", 4}, {"q", 3}, {"r", 2}, {"s", 1}}}});
};

TEST_F(Evaluate, EveryMetricOnPaper) {
  const Log test = log_of({{"ann", {{"q", 1}, {"s", 1}, {"s", 1}, {"new", 1}}}, {"bob", {{"a", 1}}}});
  const Evaluation got = evaluate(train_, test, neighbors_, {.at = {10, 2, 2}});
  ASSERT_EQ(got.at.size(), 2);
  const Metrics& all = got.at[1];
  EXPECT_EQ(all.n, 10);
  EXPECT_DOUBLE_EQ(all[Metric::recall].value, 1.0 / 3);
  EXPECT_NEAR(all[Metric::recall].standard_error, 1.0 / 3, 1e-12);
  EXPECT_DOUBLE_EQ(all[Metric::pooled_recall].value, 0.5);
  EXPECT_DOUBLE_EQ(all[Metric::precision].value, 0.1);
  EXPECT_DOUBLE_EQ(all[Metric::hit_rate].value, 0.5);
  EXPECT_DOUBLE_EQ(all[Metric::ndcg].value, (1 / std::log2(3) + 1 / std::log2(5)) / (1.5 + 1 / std::log2(3)) / 2);
  EXPECT_DOUBLE_EQ(all[Metric::map].value, (0.5 + 0.5) / 3 / 2);
  EXPECT_DOUBLE_EQ(all[Metric::mrr].value, 0.25);
  EXPECT_DOUBLE_EQ(all[Metric::coverage].value, 0.8);
  EXPECT_DOUBLE_EQ(got.at[0][Metric::map].value, 0.5 / 2 / 2);
  EXPECT_DOUBLE_EQ(got.at[0][Metric::coverage].value, 0.4);
}

TEST_F(Evaluate, ColdAndEmptyUsersCountAsZeroUnlessListsAreFilled) {
  const Log test = log_of({{"ann", {{"p", 1}}}, {"bob", {}}, {"cy", {{"a", 1}}}, {"dee", {{"a", 1}}}});
  const Evaluation got = evaluate(train_, test, neighbors_);
  EXPECT_EQ(got.users, 4);
  EXPECT_EQ(got.users_without_history, 2);
  EXPECT_EQ(got.users_without_recommendations, 3);
  EXPECT_EQ(got.users_without_test_items, 1);
  EXPECT_DOUBLE_EQ(got.at[0][Metric::recall].value, 0.25);

  const Evaluation filled = evaluate(train_, test, neighbors_, {.ranking = {.fill = Fill::popular}});
  EXPECT_EQ(filled.users_without_recommendations, 0);
  EXPECT_DOUBLE_EQ(filled.at[0][Metric::recall].value, 0.75);
}

TEST_F(Evaluate, AnyCutoffWorksAndOneUserHasNoStandardError) {
  const Evaluation got =
      evaluate(train_, log_of({{"ann", {{"s", 1}}}}), neighbors_, {.at = {INT64_MAX}, .excluded = {"p"}});
  EXPECT_DOUBLE_EQ(got.at[0][Metric::mrr].value, 1.0 / 3);
  EXPECT_DOUBLE_EQ(got.at[0][Metric::coverage].value, 0.6);
  EXPECT_EQ(figure_text(got.at[0][Metric::recall]), "1.0000");
  EXPECT_THROW(evaluate(train_, train_, neighbors_, {.at = {0}}), OptionError);
}

TEST_F(Evaluate, UnrelatedLogsShowAnIdOfEach) {
  EXPECT_THAT(
      [&] {
        evaluate(train_, log_of({{"ANN", {{"p", 1}}}}), neighbors_);
      },
      ThrowsMessage<InputError>(AllOf(HasSubstr("'ANN'"), HasSubstr("'ann'"))));
  EXPECT_THAT(
      [&] {
        evaluate(train_, log_of({{"ann", {{"P", 1}}}}), SimilarityParams{});
      },
      ThrowsMessage<InputError>(AllOf(HasSubstr("'P'"), HasSubstr("'a'"))));
}

Figure mean_of(const std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double deviations = 0;
  for (const double value : values) deviations += (value - mean) * (value - mean);
  return {mean, std::sqrt(deviations / (count - 1) / count)};
}

std::map<Metric, Figure> plain_metrics(const MatrixView& train, const MatrixView& test, const Lists& neighbors,
                                       const RecommendParams<std::int32_t>& params) {
  std::map<Metric, std::vector<double>> values;
  std::vector<std::pair<double, double>> hits_and_lengths;
  std::set<std::int32_t> shown;
  for (std::int32_t user = 0; user < test.users; ++user) {
    const auto wanted = test.items_of(user);
    if (wanted.empty()) continue;
    std::vector<double> ranks;
    for (double rank = 0; const Entry& entry : plain_recommendations(train, neighbors, params, user)) {
      ++rank;
      shown.insert(entry.item);
      if (std::ranges::count(wanted, entry.item) > 0) ranks.push_back(rank);
    }
    const std::int64_t most = std::min<std::int64_t>(params.n, std::ssize(wanted));
    double ideal = 0;
    for (std::int64_t rank = 1; rank <= most; ++rank) ideal += 1 / std::log2(1 + rank);
    double hits = 0;
    double gains = 0;
    double precisions = 0;
    for (const double rank : ranks) {
      gains += 1 / std::log2(1 + rank);
      precisions += ++hits / rank;
    }
    hits_and_lengths.emplace_back(hits, wanted.size());
    values[Metric::recall].push_back(hits / wanted.size());
    values[Metric::precision].push_back(hits / params.n);
    values[Metric::hit_rate].push_back(ranks.empty() ? 0 : 1);
    values[Metric::ndcg].push_back(gains / ideal);
    values[Metric::map].push_back(precisions / most);
    values[Metric::mrr].push_back(ranks.empty() ? 0 : 1 / ranks[0]);
  }
  const double mean_length = static_cast<double>(test.entries()) / hits_and_lengths.size();
  const double pooled = mean_of(values[Metric::precision]).value * params.n / mean_length;
  for (const auto& [hits, length] : hits_and_lengths) {
    values[Metric::pooled_recall].push_back(pooled + (hits - pooled * length) / mean_length);
  }
  std::set<std::int32_t> items(train.columns.begin(), train.columns.end());
  for (std::int32_t item = 0; item < neighbors.size(); ++item) {
    for (const Entry& entry : neighbors[item]) items.insert({item, entry.item});
  }
  std::map<Metric, Figure> figures{{Metric::coverage, {static_cast<double>(shown.size()) / items.size(), NAN}}};
  for (const auto& [metric, column] : values) figures[metric] = mean_of(column);
  return figures;
}

TEST(EvaluateMatrices, EqualsPlainCode) {
  for (int seed = 0; seed < 4; ++seed) {
    std::mt19937 random(seed);
    const Matrix train = random_matrix(random, 80, 20 + 30 * seed, 8);
    const Matrix test = random_matrix(random, 80, train.items, 6);
    const Lists neighbors = random_lists(random, train.items, 7);
    for (const Ranking& ranking : all_rankings()) {
      for (const Metrics& got : evaluate(train.view(), test.view(), neighbors, {{1, 4, 500}, ranking, {2}}).at) {
        const RecommendParams<std::int32_t> params{.n = got.n, .ranking = ranking, .excluded = {2}};
        for (const auto& [metric, expected] : plain_metrics(train.view(), test.view(), neighbors, params)) {
          SCOPED_TRACE(metric_name(metric, got.n));
          ASSERT_NEAR(got[metric].value, expected.value, 1e-12);
          ASSERT_THAT(got[metric].standard_error, testing::NanSensitiveDoubleNear(expected.standard_error, 1e-9));
        }
      }
    }
  }
}

TEST(EvaluateMatrices, ThreadsChangeNoBit) {
  std::mt19937 random(1);
  const Matrix train = random_matrix(random, 20000, 500, 20);
  const Matrix test = random_matrix(random, 20000, 500, 9);
  const Lists neighbors = random_lists(random, 500, 30);
  const auto figures = [&](int threads) {
    std::string text;
    for (const Metrics& metrics : evaluate(train.view(), test.view(), neighbors, {}, {.threads = threads}).at) {
      for (const Figure& figure : metrics.figures) text += figure_text(figure, 30);
    }
    return text;
  };
  EXPECT_EQ(figures(1), figures(5));
}

TEST(EvaluateMatrices, RefusesATestMatrixThatDoesNotFit) {
  std::mt19937 random(1);
  const Matrix train = random_matrix(random, 10, 20, 5);
  EXPECT_THROW(evaluate(train.view(), random_matrix(random, 11, 20, 5).view(), Lists(20)), InputError);
  EXPECT_THROW(evaluate(train.view(), random_matrix(random, 10, 20, 0).view(), Lists(20)), InputError);
  Matrix malformed = train;
  malformed.columns[0] = -1;
  EXPECT_THROW(evaluate(train.view(), malformed.view(), Lists(20)), InputError);
}

TEST(EvaluateLogs, TheNeighboursItemsCountAsKnown) {
  const NamedLists neighbors = lists_of({{"a", {{"c", 1}, {"d", 0.5}, {"e", 0.25}}}, {"f", {}}});
  const Metrics got = evaluate(log_of({{"ann", {{"a", 1}, {"b", 1}}}}), log_of({{"ann", {{"c", 1}}}}), neighbors).at[0];
  EXPECT_EQ(got[Metric::recall].value, 1);
  EXPECT_EQ(got[Metric::coverage].value, 0.5);
}

}  // namespace
}  // namespace itemsim::eval
