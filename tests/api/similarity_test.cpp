#include "itemsim/similarity.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "common/matrices.hpp"
#include "itemsim/errors.hpp"

namespace itemsim::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

struct Recorder : Observer {
  bool progress(std::string_view /*stage*/, double /*share_done*/) override { return go_on; }
  void engine_chosen(Engine chosen) override { engine = chosen; }
  void warning(std::string_view text) override {
    warned = text;
    go_on = false;
  }

  bool go_on = true;
  Engine engine = Engine::automatic;
  std::string warned;
};

TEST(Similarity, RefusesMalformedInput) {
  const auto expect_refused = [](const char* cause, const SimilarityParams& params, auto spoil) {
    Matrix bad = matrix_of({{0, 1}, {1, 2}}, 3);
    spoil(bad);
    EXPECT_THAT([&] { similarity(bad.view(), params); }, ThrowsMessage<InputError>(HasSubstr(cause)));
  };
  expect_refused("row 1 of the matrix has columns that are unsorted", {}, [](Matrix& bad) { bad.columns[3] = 1; });
  expect_refused("out of range", {}, [](Matrix& bad) { bad.columns[1] = 3; });
  expect_refused("offset 2", {}, [](Matrix& bad) { bad.offsets[1] = 9; });
  expect_refused("lengths", {}, [](Matrix& bad) { bad.ratings = {1}; });
  expect_refused("not finite", {}, [](Matrix& bad) { bad.ratings = {1, 1, NAN, 1}; });
  expect_refused("row count", {}, [](Matrix& bad) { bad.row_counts = {2, 1}; });
  expect_refused("negative", {.values = Values::tfidf}, [](Matrix& bad) { bad.ratings = {1, -1, 1, 1}; });
  expect_refused("too large", {.values = Values::rating}, [](Matrix& bad) { bad.ratings = {1, 1e30, 1, 1}; });
  expect_refused("too small", {.values = Values::rating}, [](Matrix& bad) { bad.ratings = {1e-20, 1, 1, 1}; });

  const std::array outside{3};
  EXPECT_THROW(similarity(matrix_of({{0, 1}}, 3).view(), {.only_items = outside}), OptionError);
  EXPECT_THROW(validate({.measure = Measure::swing}, Engine::cusparse), OptionError);
}

TEST(Similarity, AutoTakesTheCpuForASmallLog) {
  Recorder recorder;
  similarity(random_matrix(1, 50, 20, 10).view(), {}, {.observer = &recorder});
  EXPECT_EQ(recorder.engine, Engine::cpu);
}

TEST(Similarity, AnEngineThatCannotRunSaysWhy) {
  const std::string obstacle = gpu_obstacle(99);
  EXPECT_THAT(
      [] {
        similarity(matrix_of({{0, 1}}, 2).view(), {}, {.engine = Engine::gpu, .device = 99});
      },
      ThrowsMessage<DeviceError>("--engine gpu cannot run: " + obstacle));
}

TEST(Similarity, StopsWhenTheObserverAsks) {
  Recorder recorder;
  recorder.go_on = false;
  EXPECT_THROW(similarity(random_matrix(2, 500, 200, 50).view(), {}, {.engine = Engine::cpu, .observer = &recorder}),
               Interrupted);
}

TEST(Similarity, WarnsAtOnceOfHoursOfSwing) {
  Matrix matrix{.users = 3'000'000, .items = 6};
  for (std::int32_t user = 0; user < matrix.users; ++user) {
    for (std::int32_t item = 0; item < matrix.items; ++item) matrix.columns.push_back(item);
    matrix.offsets.push_back(std::ssize(matrix.columns));
  }
  Recorder recorder;
  EXPECT_THROW(similarity(matrix.view(), {.measure = Measure::swing},
                          {.engine = Engine::cpu, .threads = 1, .observer = &recorder}),
               Interrupted);
  EXPECT_THAT(recorder.warned, HasSubstr("--max-item-users"));
}

TEST(Estimate, CountsTermsAndBoundsEntries) {
  const Matrix matrix = matrix_of(Baskets(10, {0, 1, 2}), 4);
  EXPECT_EQ(estimate(matrix.view()).terms, 10 * 3 * 2);
  EXPECT_EQ(estimate(matrix.view(), {.k = 2}).entries, 6);
  EXPECT_EQ(estimate(matrix.view(), {.measure = Measure::swing}).terms, 3 * 2 * 50);
}

TEST(Similarity, WarnsOfSwingOnMillionsWhoShareTwoItemsEvenWhereTheEstimateMissesThem) {
  struct StopsWhenWarned : Observer {
    void warning(std::string_view text) override { said = text; }
    bool progress(std::string_view /*stage*/, double /*share_done*/) override { return said.empty(); }
    std::string said;
  } observer;
  constexpr std::int32_t kSharers = 3'000'000;
  constexpr std::int32_t kLoners = 6'000'000;
  Matrix matrix{.users = kSharers + kLoners, .items = 2 + kLoners / 1000};
  for (std::int32_t user = 0; user < matrix.users; ++user) {
    if (user < kSharers) matrix.columns.push_back(0);
    matrix.columns.push_back(user < kSharers ? 1 : 2 + (user - kSharers) / 1000);
    matrix.offsets.push_back(std::ssize(matrix.columns));
  }
  EXPECT_THROW(similarity(matrix.view(), {.measure = Measure::swing}, {Engine::cpu, 1, &observer}), Interrupted);
  EXPECT_THAT(observer.said, ::testing::HasSubstr("--max-item-users"));
}

}  // namespace
}  // namespace itemsim::testing
