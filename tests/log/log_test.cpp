#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <map>
#include <random>
#include <set>

#include "base/sort.hpp"
#include "io/as_text.hpp"
#include "itemsim/generate.hpp"
#include "itemsim/split.hpp"
#include "log/grouping.hpp"
#include "log/rows.hpp"

namespace itemsim {
namespace {

using testing::ElementsAre;

TEST(Interning, IdsComeOutDistinctAndInIdOrder) {
  using Spell = std::string (*)(std::uint64_t);
  for (const Spell spell : std::initializer_list<Spell>{
           [](std::uint64_t n) { return std::to_string(n); },
           [](std::uint64_t n) { return std::to_string(n * 1999); },
           [](std::uint64_t n) { return std::to_string(n * n * n); },
           [](std::uint64_t n) { return fmt::format("{:0{}}", n / 3, n % 11 + 1); },
           [](std::uint64_t n) { return fmt::format("https://shop.example/\xC3\xA9/{:x}/{}", n % 50, n); },
           [](std::uint64_t n) { return std::string(n % 40 + 1, "/0:9\xFF"[n / 40 % 5]); },
       }) {
    std::mt19937 random(1);
    std::vector<TextRow> texts;
    std::set<std::string, decltype(&id_before)> users(id_before);
    Lines lines;
    for (int row = 0; row < 140'000; ++row) {
      texts.push_back({spell(random() % 40'000), spell(random() % 100)});
      users.insert(texts.back().user);
      lines.push_back(fmt::format("{}|{}|1", texts.back().user, texts.back().item));
    }
    const Rows rows = rows_from(texts, 4);
    EXPECT_TRUE(lines_of(*rows.user_ids) == Lines(users.begin(), users.end())) << spell(77);
    EXPECT_TRUE(lines_of(rows) == lines) << spell(77);
  }
}

TEST(Interning, NeedsNoVectorInstructions) {
  hwy::DisableTargets(~(HWY_SCALAR | HWY_EMU128));
  std::vector<TextRow> texts;
  for (int user = 999; user >= 100; --user) texts.push_back({fmt::format("u{}", user), "x"});
  const Lines users = lines_of(*rows_from(texts).user_ids);
  EXPECT_FALSE(sorts_with_vectors());
  hwy::DisableTargets(0);
  EXPECT_EQ(users.size(), 900);
  EXPECT_TRUE(std::ranges::is_sorted(users));
}

TEST(MakeLog, RepeatsAddUpOrTheLatestCounts) {
  const Rows rows = rows_from({{"b", "y", 5, 1},
                               {"a", "x", 2},
                               {"b", "x", 1, 9},
                               {"b", "y", 3, 2},
                               {"b", "y", 4, 2},
                               {"a", "x", 1},
                               {"b", "y", 9}});
  const Matrix sum = make_log(rows).matrix;
  EXPECT_THAT(sum.offsets, ElementsAre(0, 1, 3));
  EXPECT_THAT(sum.columns, ElementsAre(0, 0, 1));
  EXPECT_THAT(sum.ratings, ElementsAre(3, 1, 21));
  EXPECT_THAT(sum.row_counts, ElementsAre(2, 5));
  const Matrix last = make_log(rows, Repeats::last).matrix;
  EXPECT_THAT(last.ratings, ElementsAre(2, 1, 4));
  EXPECT_THAT(last.row_counts, ElementsAre());
  EXPECT_THAT(make_log(rows_from({{"a", "x"}, {"a", "x"}})).matrix.ratings, ElementsAre(2));
}

TEST(MakeLog, EqualsAMapOfPairsInAnyOrderOfRows) {
  std::mt19937 random(2);
  for (const unsigned users : {1U, 300U, 70'000U}) {
    std::vector<TextRow> texts;
    std::map<std::pair<unsigned, unsigned>, std::multiset<double>> pairs;
    for (int row = 0; row < 140'000; ++row) {
      const std::pair<unsigned, unsigned> pair(random() % users, random() % 900);
      texts.push_back(
          {std::to_string(pair.first), std::to_string(pair.second), static_cast<double>(random() % 99) / 7});
      pairs[pair].insert(texts.back().rating);
    }
    Lines wanted;
    for (const auto& [pair, ratings] : pairs) {
      wanted.push_back(
          fmt::format("{} {} {}", pair.first, pair.second, std::accumulate(ratings.begin(), ratings.end(), 0.0)));
    }
    const Log log = make_log(rows_from(texts), Repeats::sum, {.threads = 3});
    Lines found;
    for (std::int32_t user = 0; user < log.matrix.users; ++user) {
      for (std::int64_t at = log.matrix.offsets[user]; at < log.matrix.offsets[user + 1]; ++at) {
        found.push_back(fmt::format("{} {} {}", (*log.user_ids)[user], (*log.item_ids)[log.matrix.columns[at]],
                                    log.matrix.ratings[at]));
      }
    }
    EXPECT_TRUE(found == wanted) << users;
  }
}

TEST(Grouping, KeepsEachUsersRowsInOrderAmongFewUsersOrMany) {
  for (const int users : {5'000, 300'000}) {
    std::vector<TextRow> texts(400'000);
    for (int row = 0; row < std::ssize(texts); ++row) {
      texts[row] = {std::to_string(row * 1009 % users), std::to_string(row % 7), 0.5 * row, 1.0 * row};
    }
    Rows rows = rows_from(texts);
    const Array<std::int64_t> starts = group_by_user(rows, 3);
    std::ranges::stable_sort(texts, id_before, &TextRow::user);
    EXPECT_TRUE(lines_of(rows) == lines_of(rows_from(texts))) << users;
    EXPECT_TRUE(starts == user_offsets(rows, 1)) << users;
  }
}

TEST(MakeLog, RefusesMalformedRows) {
  const auto changed = [](auto change) {
    Rows rows = rows_from({{"a", "x", 1e308}, {"a", "y", 1e308}});
    change(rows);
    return make_log(rows);
  };
  EXPECT_THROW(changed([](Rows& rows) { rows.items[0] = 2; }), InputError);
  EXPECT_THROW(changed([](Rows& rows) { rows.users[0] = -1; }), InputError);
  EXPECT_THROW(changed([](Rows& rows) { rows.ratings[0] = NAN; }), InputError);
  EXPECT_THROW(changed([](Rows& rows) { rows.ratings.pop_back(); }), InputError);
  EXPECT_THROW(changed([](Rows& rows) { rows.items[1] = 0; }), InputError);
  EXPECT_THROW(make_log({}), InputError);
}

Rows timed_rows() {
  return rows_from({{"a", "10", 1, 5}, {"a", "9", 1, 5}, {"a", "1", 1, 7}, {"a", "2", 1, -1}, {"b", "1", 1, 9}});
}

TEST(Split, EachWayHoldsOutItsRows) {
  const auto held_out = [](const SplitParams& params) { return lines_of(split(timed_rows(), params).test); };
  EXPECT_EQ(held_out({SplitBy::user_time, 0.5}), (Lines{"a|9|1|5", "a|10|1|5", "a|1|1|7"}));
  EXPECT_EQ(lines_of(split(timed_rows(), {SplitBy::user_time, 0.5}).train), (Lines{"a|2|1|-1", "b|1|1|9"}));
  EXPECT_EQ(held_out({SplitBy::last}), Lines{"a|1|1|7"});
  EXPECT_THROW(held_out({SplitBy::time, 0.1}), InputError);
  EXPECT_EQ(held_out({SplitBy::time, 0.6}), (Lines{"a|1|1|7", "b|1|1|9"}));
  EXPECT_EQ(held_out({SplitBy::time, 0.8}), (Lines{"a|9|1|5", "a|10|1|5", "a|1|1|7", "b|1|1|9"}));
}

TEST(Split, KeepsABasketTogetherAndTheFirstOneForTraining) {
  const Rows rows =
      rows_from({{"a", "1", 1, 5}, {"a", "2", 1, 7}, {"a", "3", 1, 7}, {"b", "1", 1, 9}, {"b", "2", 1, 9}});
  for (const SplitParams& params :
       {SplitParams{SplitBy::last}, {SplitBy::user_time, 0.5}, {SplitBy::user_time, 0.99}}) {
    EXPECT_EQ(lines_of(split(rows, params).test), (Lines{"a|2|1|7", "a|3|1|7"}));
  }
}

TEST(Split, TheShareIsAnExactDecimalAndTheSeedDecides) {
  std::vector<TextRow> texts;
  texts.reserve(90);
  for (int item = 0; item < 90; ++item) texts.push_back({"a", std::to_string(item % 80)});
  const Split parts = split(rows_from(texts), {SplitBy::random, 0.7});
  EXPECT_EQ(parts.test.size(), 63);
  EXPECT_EQ(parts.train.size(), 27);
  std::ranges::reverse(texts);
  EXPECT_EQ(lines_of(split(rows_from(texts), {SplitBy::random, 0.7, 0}).test), lines_of(parts.test));
  EXPECT_NE(lines_of(split(rows_from(texts), {SplitBy::random, 0.7, 1}).test), lines_of(parts.test));
}

TEST(Split, RefusesMissingTimesAndIdleOptions) {
  EXPECT_THROW(split(rows_from({{"a", "x"}})), InputError);
  EXPECT_THROW(split(rows_from({{"a", "x"}, {"a", "y", 1, 5}})), InputError);
  for (const SplitParams& params : std::initializer_list<SplitParams>{{SplitBy::last, 0.2},
                                                                      {SplitBy::time, 0.2, 1},
                                                                      {SplitBy::time, 0},
                                                                      {SplitBy::time, 1},
                                                                      {SplitBy::time, NAN}}) {
    EXPECT_THROW(validate(params), OptionError);
  }
}

TEST(Generate, OnlyTheSeedChangesTheRows) {
  GenerateParams params{Shape::tiny, 1, 2, true};
  Lines by_user = lines_of(generate(params, {.threads = 1}));
  EXPECT_TRUE(lines_of(generate(params, {.threads = 3})) == by_user);
  std::ranges::sort(by_user);
  for (const RowOrder order : {RowOrder::time, RowOrder::shuffled}) {
    params.order = order;
    const Rows rows = generate(params, {.threads = 3});
    EXPECT_EQ(std::ranges::is_sorted(rows.times), order == RowOrder::time);
    Lines lines = lines_of(rows);
    EXPECT_TRUE(lines == lines_of(generate(params, {.threads = 1})));
    std::ranges::sort(lines);
    EXPECT_TRUE(lines == by_user);
  }
  EXPECT_NE(generate({Shape::tiny, 1}).items, generate({Shape::tiny, 2}).items);
}

TEST(Generate, ShapesHaveTheirSizeAndSkew) {
  const Matrix movies = make_log(generate()).matrix;
  EXPECT_EQ(movies.users, 6040);
  EXPECT_NEAR(movies.columns.size(), 1e6, 5e4);
  EXPECT_TRUE(movies.row_counts.empty());
  std::vector<int> counts(movies.items);
  for (const std::int32_t item : movies.columns) ++counts[item];
  std::ranges::sort(counts);
  EXPECT_GT(counts.back(), 10 * counts[counts.size() / 2]);

  EXPECT_EQ(generate({Shape::many_users, 1, 1e-4}).size(), 3000);
  EXPECT_EQ(generate({Shape::all_share, 1, 1e-3}).size(), 200 * 100);
  EXPECT_EQ(make_log(generate({Shape::one_has_all, 1, 1e-3})).matrix.offsets[1], 50'000);
  EXPECT_THROW(generate({Shape::tiny, 1, 0}), OptionError);
  EXPECT_THROW(generate({Shape::movies_100m, 1, 4000}), MemoryError);
}

}  // namespace
}  // namespace itemsim
