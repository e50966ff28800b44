#include "itemsim/recommend.hpp"

#include <gmock/gmock.h>

#include <algorithm>

#include "eval/cases.hpp"
#include "itemsim/similarity.hpp"

namespace itemsim::eval {
namespace {

using testing::ElementsAreArray;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Params = RecommendParams<std::string>;
using Names = std::vector<std::string>;

class Recommend : public testing::Test {
 protected:
  [[nodiscard]] ScoredById lists(const Params& params, const Execution& execution = {}) const {
    return plain(recommend(log_, neighbors_, params, execution).lists);
  }

  Log log_ = log_of({{"ann", {{"a", 2}, {"b", 1}}}, {"bob", {{"b", 4}, {"c", 1}, {"d", 1}}}, {"cy", {}}});
  NamedLists neighbors_ = lists_of(
      {{"a", {{"b", 1}, {"c", 0.5}, {"d", 0.25}}}, {"b", {{"d", 0.75}, {"a", 0.5}}}, {"c", {{"b", 0.125}}}, {"d", {}}});
};

TEST_F(Recommend, AddsRatingTimesScoreAndLeavesOutSeenItems) {
  EXPECT_EQ(lists({}), (ScoredById{{"ann", {{"d", 1.25}, {"c", 1}}}, {"bob", {{"a", 2}}}, {"cy", {}}}));
}

TEST_F(Recommend, ScoresByTheCandidatesListOrWithoutRatings) {
  EXPECT_EQ(lists({.ranking = {.scoring = Scoring::candidate}}),
            (ScoredById{{"ann", {{"c", 0.125}}}, {"bob", {{"a", 4.75}}}, {"cy", {}}}));
  EXPECT_EQ(lists({.ranking = {.history = History::binary}})["ann"], (Scored{{"d", 1}, {"c", 0.5}}));
}

TEST_F(Recommend, ExcludesBeforeTheCut) {
  EXPECT_EQ(lists({.n = 1, .users = Names{"ann", "ann"}, .excluded = {"d", "gone"}}),
            (ScoredById{{"ann", {{"c", 1}}}}));
}

TEST_F(Recommend, FillsWithPopularItemsBelowEveryScore) {
  EXPECT_EQ(lists({.n = 2, .ranking = {.fill = Fill::popular}, .excluded = {"d"}}),
            (ScoredById{{"ann", {{"c", 1}}}, {"bob", {{"a", 2}}}, {"cy", {{"b", -1}, {"a", -2}}}}));
}

TEST_F(Recommend, ServesABasketWithOrWithoutALog) {
  NoteTaker observer;
  const Params params{.basket = Names{"b", "new", "a", "b"}};
  const ScoredById expected{{"basket", {{"d", 1}, {"c", 0.5}}}};
  EXPECT_EQ(lists(params, {.observer = &observer}), expected);
  EXPECT_THAT(observer.warnings, HasSubstr("'new'"));
  EXPECT_EQ(plain(recommend(Log{}, neighbors_, params).lists), expected);
}

TEST_F(Recommend, RefusesWhatItCannotServe) {
  EXPECT_THAT([&] { return lists({.users = Names{"dee"}}); }, ThrowsMessage<InputError>(HasSubstr("'dee'")));
  EXPECT_THAT([&] { return lists({.basket = Names{"new"}}); }, ThrowsMessage<InputError>(HasSubstr("'new'")));
  EXPECT_THROW(static_cast<void>(lists({.users = Names{"ann"}, .basket = Names{"a"}})), OptionError);
  EXPECT_THROW(static_cast<void>(lists({.n = 0})), OptionError);
  EXPECT_THROW(recommend(Log{}, neighbors_), OptionError);
  EXPECT_THAT([&] { recommend(log_, lists_of({{"a.0", {{"b", 1}}}})); }, ThrowsMessage<InputError>(HasSubstr("'a.0'")));
}

TEST_F(Recommend, MatchesAnotherLogsNeighborsById) {
  neighbors_ = lists_of({{"0", {{"a", 1}}}, {"b", {{"00", 0.5}, {"zz", 0.5}, {"c", 0.25}}}});
  NoteTaker observer;
  const ScoredById got = lists({}, {.observer = &observer});
  EXPECT_EQ(got.at("ann"), (Scored{{"00", 0.5}, {"zz", 0.5}, {"c", 0.25}}));
  EXPECT_EQ(got.at("bob"), (Scored{{"00", 2}, {"zz", 2}}));
  EXPECT_THAT(observer.notes, HasSubstr("no list for 3 of the log's 4 items"));
  EXPECT_EQ(lists({.ranking = {.scoring = Scoring::candidate}})["ann"], (Scored{{"0", 2}}));
}

TEST_F(Recommend, CountsRatingsThatAddNothing) {
  log_ = log_of({{"ann", {{"a", 0}, {"b", -1}, {"c", 1}}}});
  NoteTaker observer;
  EXPECT_EQ(lists({}, {.observer = &observer})["ann"], Scored{});
  EXPECT_THAT(observer.notes, testing::AllOf(HasSubstr("2 ratings"), HasSubstr("--history binary")));
}

TEST_F(Recommend, WarnsOfAMissingShardAndOfExclusionsThatMatchNothing) {
  const auto warnings = [&](const NamedLists& neighbors, const Params& params) {
    NoteTaker observer;
    recommend(log_, neighbors, params, {.observer = &observer});
    return observer.warnings;
  };
  NamedLists whole = lists_of({{"a", {{"b", 1}}}, {"b", {{"a", 1}}}});
  EXPECT_EQ(warnings(whole, {.excluded = {"a", "unknown"}}), "");
  EXPECT_THAT(warnings(whole, {.excluded = {"a.0"}}), HasSubstr("'a.0'"));
  EXPECT_THAT(warnings(lists_of({{"a", {{"b", 1}}}}), {}), HasSubstr("shard"));
  whole.listed = Array<std::int32_t>{0};
  EXPECT_THAT(warnings(whole, {}), HasSubstr("shard"));
}

TEST(RecommendFromALog, ChosenUsersGetTheListsOfAWholeRun) {
  std::mt19937 random(1);
  ScoredById histories;
  for (int row = 0; row < 400; ++row)
    histories[std::to_string(random() % 60)].emplace_back(std::to_string(random() % 90), 2);
  const Log log = log_of(histories);
  for (const Ranking& ranking : all_rankings()) {
    const ScoredById all = plain(recommend(log, similarity(log, {.k = 4}), {.ranking = ranking}).lists);
    const auto chosen = recommend(log, SimilarityParams{.k = 4}, {.ranking = ranking, .users = Names{"7", "31"}});
    EXPECT_EQ(plain(chosen.lists), (ScoredById{{"7", all.at("7")}, {"31", all.at("31")}}));
  }
}

std::vector<Entry> plain_reasons(const MatrixView& histories, const Lists& neighbors,
                                 const RecommendParams<std::int32_t>& params, std::int32_t user, Entry recommended) {
  std::vector<Entry> terms;
  for (const std::int32_t source : histories.items_of(user)) {
    const auto term = plain_term(histories, neighbors, params.ranking, user, source, recommended.item);
    if (term && recommended.score > 0) terms.push_back({source, *term});
  }
  std::ranges::stable_sort(terms, std::greater(), &Entry::score);
  terms.resize(std::min<std::size_t>(terms.size(), params.reasons));
  return terms;
}

TEST(RecommendFromAMatrix, ListsAndReasonsEqualPlainCode) {
  for (int seed = 0; seed < 12; ++seed) {
    std::mt19937 random(seed);
    const std::int32_t items = std::array{2, 30, 64, 300}[seed % 4];
    const Matrix matrix = random_matrix(random, seed % 2 == 0 ? 128 : 70, items, 12, seed % 3 - 1);
    const Lists neighbors = random_lists(random, items, 9);
    for (const Ranking& ranking : all_rankings()) {
      const RecommendParams<std::int32_t> params{
          .n = 1 + 5 * seed, .ranking = ranking, .excluded = {1}, .reasons = 1 + seed % 3};
      const auto got = recommend(matrix.view(), neighbors, params, {.threads = 1 + seed % 3});
      for (std::int32_t user = 0; user < matrix.users; ++user) {
        const std::vector<Entry> expected = plain_recommendations(matrix.view(), neighbors, params, user);
        ASSERT_THAT(got.lists[user], ElementsAreArray(expected)) << "seed " << seed << ", user " << user;
        for (std::int32_t position = 0; position < std::ssize(expected); ++position) {
          std::vector<Entry> reasons;
          for (const Reason& reason : got.reasons.of(user, position))
            reasons.push_back({reason.item, reason.contribution});
          ASSERT_EQ(reasons, plain_reasons(matrix.view(), neighbors, params, user, expected[position]));
        }
      }
    }
  }
}

TEST(RecommendFromAMatrix, RefusesMalformedInput) {
  std::mt19937 random(1);
  Matrix matrix = random_matrix(random, 10, 20, 5);
  const Lists neighbors = random_lists(random, 20, 5);
  using Numbers = std::vector<std::int32_t>;
  EXPECT_THROW(recommend(matrix.view(), Lists(19)), InputError);
  EXPECT_THROW(recommend(matrix.view(), neighbors, {.users = Numbers{10}}), InputError);
  EXPECT_THROW(recommend(matrix.view(), neighbors, {.basket = Numbers{-1}}), InputError);
  EXPECT_THROW(recommend(matrix.view(), neighbors, {.excluded = {20}}), InputError);

  Lists stray(20);
  const std::array entries{Entry{20, 1}};
  stray.set(3, entries);
  EXPECT_THROW(recommend(matrix.view(), stray), InputError);
  matrix.columns[0] = 20;
  EXPECT_THROW(recommend(matrix.view(), neighbors), InputError);
}

}  // namespace
}  // namespace itemsim::eval
