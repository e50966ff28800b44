#include <gmock/gmock.h>

#include <numeric>

#include "common/events.hpp"
#include "cpu/vector_targets.hpp"
#include "itemsim/errors.hpp"
#include "itemsim/shards.hpp"
#include "itemsim/similarity.hpp"

namespace itemsim::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr SimilarityParams kCounts{
    .measure = Measure::covisit, .alpha = 0, .beta = 0, .step_decay = 1, .user_weight = UserWeight::none};

Lists on_cpu(const Matrix& log, const SimilarityParams& params, int threads = 1) {
  return similarity(log.view(), params, {.engine = Engine::cpu, .threads = threads});
}

TEST(Covisit, OnPaper) {
  SimilarityParams params = kCounts;
  params.window = 2, params.step_decay = 0.5, params.backward = 0.25;
  const Lists lists = on_cpu(events_of({{0, 1, 0, 2}, {1, 2}}, 3), params);
  EXPECT_THAT(lists[0], ElementsAre(Entry{1, 1}, Entry{2, 1}));
  EXPECT_THAT(lists[1], ElementsAre(Entry{2, 1.5}, Entry{0, 1}));
  EXPECT_THAT(lists[2], ElementsAre(Entry{1, 0.375}, Entry{0, 0.25}));
}

TEST(Covisit, MatchesADoubleLoop) {
  for_each_covisit_case(1000, [](const Matrix& log, const SimilarityParams& params) {
    expect_best_of(on_cpu(log, params), reference_covisit(log.view(), params), params);
  });
}

TEST(Covisit, TheSameBitsOnAnyThreadsAndInstructions) {
  const Matrix log = random_events(1, 3000, 5000, 60);
  const SimilarityParams params{.measure = Measure::covisit, .k = 10, .half_life = 3600};
  const Lists lists = on_cpu(log, params);
  expect_best_of(lists, reference_covisit(log.view(), params), params);
  on_each_instruction_set([&] { expect_same(on_cpu(log, params, 3), lists); });
}

TEST(Covisit, WithoutOrderItIsItemcf) {
  const Matrix log = random_events(2, 60, 50, 30);
  const SimilarityParams params{.measure = Measure::covisit, .window = 1000, .step_decay = 1, .backward = 1};
  expect_best_of(on_cpu(log, params), reference_scores(log.view(), {}), {});
}

TEST(Covisit, AnItemsUsersAndTheCountsGiveItsList) {
  for_each_covisit_case(100, [](const Matrix& log, SimilarityParams params) {
    constexpr std::array kItem{5};
    params.only_items = kItem;
    const Lists whole = on_cpu(log, params);
    const Statistics counted = statistics(log.view(), params);
    Matrix part = matrix_of({}, log.items);
    part.events = {.offsets = {0}, .rows_are_steps = log.events.rows_are_steps};
    for (std::int32_t user = log.users - 1; user >= 0; --user) {
      if (!std::ranges::binary_search(log.view().items_of(user), kItem[0])) continue;
      for (std::int64_t at = log.events.offsets[user]; at < log.events.offsets[user + 1]; ++at) {
        part.events.items.push_back(log.events.items[at]);
        part.events.ratings.push_back(log.events.ratings[at]);
        if (!log.events.times.empty()) part.events.times.push_back(log.events.times[at]);
      }
      part.events.offsets.push_back(std::ssize(part.events.items));
      part.offsets.push_back(0);
      ++part.users;
    }
    params.statistics = &counted;
    expect_same(on_cpu(part, params), whole);
  });
}

TEST(Covisit, WindowsOfMoreThanSixteenBits) {
  constexpr std::int32_t kItems = 70000;
  Baskets basket(1, std::vector<std::int32_t>(kItems));
  std::iota(basket[0].begin(), basket[0].end(), 0);
  Matrix log = events_of(basket, kItems);
  log.events.times.assign(kItems, 0);
  constexpr std::array kEnds{0, kItems - 1};
  SimilarityParams params = kCounts;
  params.k = kItems, params.window = 0, params.only_items = kEnds;
  EXPECT_EQ(on_cpu(log, params).entries(), 2 * (kItems - 1));
}

TEST(Covisit, ARobotCostsItsWindowsOrIsAnnounced) {
  Baskets robot(1, std::vector<std::int32_t>(1'000'000));
  for (std::size_t at = 0; at < robot[0].size(); ++at) robot[0][at] = static_cast<std::int32_t>(at % 3);
  const Matrix log = events_of(robot, 3);
  SimilarityParams params = kCounts;
  params.window = 1'000'000;
  EXPECT_LE(estimate(log.view(), params).terms, 4e6);
  EXPECT_THAT(on_cpu(log, params)[0], ElementsAre(Entry{1, 1}, Entry{2, 1}));

  struct StopsWhenWarned : Observer {
    void warning(std::string_view text) override { said = text; }
    bool progress(std::string_view /*stage*/, double /*share_done*/) override { return said.empty(); }
    std::string said;
  } observer;
  params.pairs = Pairs::all;
  EXPECT_THROW(similarity(log.view(), params, {Engine::cpu, 1, &observer}), Interrupted);
  EXPECT_THAT(observer.said, HasSubstr("--window"));
}

TEST(Covisit, RefusesWhatItCannotUse) {
  const auto expect_refused = [](const Matrix& log, SimilarityParams params, const char* words) {
    params.measure = Measure::covisit;
    EXPECT_THAT([&] { on_cpu(log, params); }, ThrowsMessage<InputError>(HasSubstr(words)));
  };
  expect_refused(matrix_of({{0, 1}}, 2), {}, "order");
  Matrix log = events_of({{0, 1}}, 2);
  expect_refused(log, {.half_life = 1}, "needs times");
  log.events.times = {2, 1};
  expect_refused(log, {}, "times that fall");
  log.events.times = {1, 2};
  log.events.times_lack_unit = true;
  expect_refused(log, {.time_window = 1}, "--time-unit");
  log.events.ratings = {1, -1};
  expect_refused(log, {.values = Values::rating}, "negative");
  log.events.items = {0, 2};
  expect_refused(log, {}, "out of range");
}

}  // namespace
}  // namespace itemsim::testing
