#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "base/hashing.hpp"
#include "itemsim/ids.hpp"
#include "itemsim/names.hpp"
#include "model/column_order.hpp"
#include "model/formula.hpp"
#include "runtime/launch_plan.hpp"

namespace itemsim {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(PortableMath, AgreesWithTheCLibrary) {
  for (int step = 0; step < 2000; ++step) {
    const double value = 1e-9 * std::pow(1.03, step);
    EXPECT_NEAR(portable_log(value), std::log(value), 1e-15 * std::max(1.0, std::abs(std::log(value))));
    for (const double exponent : {-3.0, -0.35, 0.2, 0.5, 2.0})
      EXPECT_NEAR(portable_pow(value, exponent) / std::pow(value, exponent), 1, 1e-13);
  }
  EXPECT_EQ(portable_log(1), 0);
}

TEST(Keys, OrderByScoreThenItem) {
  EXPECT_GT(make_key(2, 9), make_key(1, 0));
  EXPECT_GT(make_key(1, 3), make_key(1, 4));
  EXPECT_EQ(entry_of(make_key(0.25, INT32_MAX)), (Entry{INT32_MAX, 0.25}));
  for (const float score : {0.0F, -1.0F, INFINITY, NAN}) EXPECT_EQ(make_key(score, 1), 0);
}

TEST(Keys, ScoresThatNormalisingMakesEqualGoInItemOrder) {
  // Neighbouring floats just below 1 lie closer together than those just above 0.5.
  std::vector<Entry> list{
      {0, 1.9F}, {7, 1 - 2 * 0x1p-24F}, {5, 1 - 3 * 0x1p-24F}, {3, 1 - 4 * 0x1p-24F}, {2, 1 - 5 * 0x1p-24F}};
  ASSERT_EQ(normalize_list(list.data(), 5, Normalize::max), 5);
  const auto key = [](Entry entry) { return make_key(entry.score, entry.item); };
  EXPECT_NE(std::ranges::adjacent_find(list, {}, &Entry::score), list.end());
  EXPECT_TRUE(std::ranges::is_sorted(list, std::greater<>(), key));
}

TEST(Scorer, BoundsNeverRuleOutAScore) {
  std::mt19937 random(1);
  const auto up_to = [&](float most) {
    return std::ceil(std::pow(most, static_cast<float>(random() % 1000 + 1) / 1001));
  };
  for (std::size_t at = 0; at < kNames<Measure>.size(); ++at) {
    const auto measure = static_cast<Measure>(at);
    for (int trial = 0; trial < 20000; ++trial) {
      SimilarityParams params{.measure = measure};
      if (measure == Measure::tversky) params.alpha = up_to(99) / 30, params.beta = up_to(99) / 30;
      if (measure == Measure::cosine) params.alpha = up_to(99) / 99;
      if (options_of(measure).shrink && trial % 2 == 1) params.shrink = up_to(1e4);
      const Formula formula = formula_of(params);
      const float both = up_to(1e5);
      const float own = both + up_to(1e6) - 1;
      const float other = both + up_to(1e6) - 1;
      const Scorer scorer =
          formula.scorer(formula.factors(own).own, static_cast<std::int64_t>(own + other - both + up_to(1e9)));
      const float factor = formula.factors(other).other;
      const float score = scorer.score(both, factor);
      if (score <= 0) continue;
      ASSERT_GT(both, scorer.cutoff(score).at(factor)) << both << " of " << own << " and " << other;
      ASSERT_TRUE(scorer.can_reach(score, both, factor)) << both << " of " << own << " and " << other;
      ASSERT_TRUE(scorer.can_reach(score, both * 1.5F, factor * 0.9F)) << both << " of " << own << " and " << other;
    }
  }
}

TEST(Bands, CoverTheColumnsInOrder) {
  for (int band = 0; band_start(band) <= INT32_MAX; ++band) {
    EXPECT_EQ(band_of(static_cast<std::int32_t>(band_start(band))), band);
    EXPECT_EQ(band_of(static_cast<std::int32_t>(std::min<std::int64_t>(band_start(band + 1) - 1, INT32_MAX))), band);
  }
}

TEST(LaunchPlan, FitsEveryArchitecture) {
  for (const int kib : {64, 100, 164, 228}) {
    const DeviceLimits device{10, (kib == 64 ? kib : kib - 1) * 1024, kib * 1024};
    for (const std::int64_t k : {1L, 100L, 512L, 513L, 1L << 40}) {
      for (const std::int32_t items : {0, 1, 3000, 1 << 20, INT32_MAX}) {
        const auto plans = plan_fused(device, k, items);
        ASSERT_LE(plans.size(), kMostRowClasses);
        EXPECT_EQ(plans.back().least_products, 1);
        for (const BlockPlan& plan : plans) {
          EXPECT_LE(plan.shared_bytes, device.shared_per_block);
          EXPECT_LE(plan.blocks / device.multiprocessors * plan.shared_bytes, device.shared_per_multiprocessor);
          EXPECT_GE(plan.words, 1024);
          EXPECT_GT(plan.selection.capacity, plan.selection.most);
          EXPECT_EQ(plan.selection.k, std::clamp<std::int64_t>(items - 1, 1, k));
        }
      }
    }
    EXPECT_LE(plan_swing_pairs(device, INT32_MAX).shared_bytes, device.shared_per_block);
  }
}

TEST(Params, NameTheOptionThatCannotBeHonoured) {
  const auto expect_refused = [](const SimilarityParams& params, const char* option) {
    EXPECT_THAT([&] { validate(params); }, ::testing::ThrowsMessage<OptionError>(HasSubstr(option)));
  };
  expect_refused({.k = 0}, "-k");
  expect_refused({.shrink = -1}, "--shrink");
  expect_refused({.shrink = NAN}, "--shrink");
  expect_refused({.measure = Measure::dot, .shrink = 0}, "--shrink");
  expect_refused({.alpha = 0.5}, "--alpha");
  expect_refused({.measure = Measure::cosine, .alpha = 2}, "--alpha");
  expect_refused({.measure = Measure::swing, .values = Values::rating}, "--values");
  expect_refused({.values = Values::bm25, .center = Center::user}, "--center");
  expect_refused({.min_user_items = 5, .max_user_items = 4}, "--max-user-items");
  expect_refused({.max_item_users = 10}, "--max-item-users");
  expect_refused({.measure = Measure::swing, .seed = 1}, "--seed");
}

Ids ids_of(std::initializer_list<std::string_view> names) {
  Ids ids;
  for (const std::string_view name : names) {
    ids.bytes.insert(ids.bytes.end(), name.begin(), name.end());
    ids.offsets.push_back(std::ssize(ids.bytes));
  }
  return ids;
}

TEST(Ids, AreFoundInIdOrder) {
  const Ids ids = ids_of({"7", "z", "10", "é", "007"});
  EXPECT_EQ(ids.find("é"), 3);
  EXPECT_EQ(ids.find("07"), std::nullopt);
  EXPECT_THAT(ids_of({"8", "10", "007", "long"}).positions_in(ids), ElementsAre(-1, 2, 4, -1));
}

TEST(Ids, HashesAreFixed) {
  EXPECT_EQ(id_hash("a"), 0xaf63dc4c8601ec8c);
  EXPECT_EQ(seeded_hash(0, 0), 0xe220a8397b1dcdaf);
  for (const std::uint32_t number : {0U, 9U, 10U, 1000U, 2147483647U})
    EXPECT_EQ(decimal_id_hash(number), id_hash(std::to_string(number)));
}

}  // namespace
}  // namespace itemsim
