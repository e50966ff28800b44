#include "tune/search_space.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "itemsim/similarity.hpp"
#include "recommend/product.hpp"

namespace itemsim::eval {
namespace {

// What a measure tries where the caller names nothing. An empty list leaves the option unset.
struct Grid {
  std::vector<double> shrinks;
  std::vector<double> alphas;
  std::vector<double> betas;
  std::vector<Normalize> normalizations;
};

Grid default_grid(Measure measure) {
  switch (measure) {
    case Measure::cosine:
      return {{0, 10}, {0.2, 0.5, 0.8}, {}};
    case Measure::tversky:
      return {{0, 10}, {0.3, 1}, {0.3, 1}};
    case Measure::rp3beta:
      return {{}, {0.5, 0.75}, {0.2, 0.4, 0.6}};
    case Measure::lift:
      return {{100, 1000, 10000}, {}, {}};
    case Measure::llr:
      return {{}, {}, {}, {Normalize::none, Normalize::max}};
    case Measure::swing:
      return {{}, {1, 5}, {0, 0.5}};
    default:
      return {{0, 10}, {}, {}};
  }
}

// The caller's values, or else the defaults: without repeats.
template <class Value>
std::vector<Value> chosen(const std::vector<Value>& given, const std::vector<Value>& defaults) {
  const std::vector<Value>& values = given.empty() ? defaults : given;
  std::vector<Value> distinct;
  for (const Value& value : values) {
    if (std::ranges::count(distinct, value) == 0) distinct.push_back(value);
  }
  return distinct;
}

std::vector<Measure> measures_of(const TuneParams& params) {
  return chosen(params.measures, {Measure::itemcf, Measure::cosine, Measure::jaccard, Measure::llr, Measure::rp3beta});
}

// Replaces each setting by one for each value of `field`.
template <class Field, class Value>
void vary(std::vector<SimilarityParams>& settings, Field SimilarityParams::*field, const std::vector<Value>& values) {
  if (values.empty()) return;
  std::vector<SimilarityParams> varied;
  for (const SimilarityParams& setting : settings) {
    for (const Value& value : values) varied.emplace_back(setting).*field = value;
  }
  settings = std::move(varied);
}

std::vector<SimilarityParams> settings_of(Measure measure, const TuneParams& params) {
  std::vector<SimilarityParams> settings{
      {.measure = measure, .min_user_items = params.min_user_items, .max_user_items = params.max_user_items}};
  if (measure == Measure::swing) settings[0].max_item_users = params.max_item_users;
  const MeasureOptions honoured = options_of(measure);
  const Grid grid = default_grid(measure);
  if (honoured.shrink) vary(settings, &SimilarityParams::shrink, chosen(params.shrinks, grid.shrinks));
  if (honoured.alpha) vary(settings, &SimilarityParams::alpha, chosen(params.alphas, grid.alphas));
  if (honoured.beta) vary(settings, &SimilarityParams::beta, chosen(params.betas, grid.betas));
  if (honoured.values) vary(settings, &SimilarityParams::values, chosen(params.values, {}));
  vary(settings, &SimilarityParams::normalize, chosen(params.normalizations, grid.normalizations));
  return settings;
}

std::vector<Computation> computations_of(const TuneParams& params) {
  std::vector<std::int64_t> ks = chosen(params.ks, {5, 10, 20, 30, 50, 100, 200, 300, 500, 1000});
  std::ranges::sort(ks);
  std::vector<Computation> computations;
  for (const Measure measure : measures_of(params)) {
    for (SimilarityParams setting : settings_of(measure, params)) {
      // A list's total depends on its length, so there a shorter list does not start the longer one.
      const bool nested = setting.normalize != Normalize::sum;
      for (const std::int64_t k : nested ? std::vector{ks.back()} : ks) {
        setting.k = k;
        computations.push_back({setting, nested ? ks : std::vector{k}});
      }
    }
  }
  return computations;
}

}  // namespace

SearchSpace search_space(const TuneParams& params, bool has_ratings) {
  std::vector<History> histories{History::rating};
  if (has_ratings) histories.push_back(History::binary);
  return {computations_of(params), chosen(params.scorings, {Scoring::history, Scoring::candidate}),
          chosen(params.histories, histories)};
}

}  // namespace itemsim::eval

namespace itemsim {

void validate(const TuneParams& params, Engine engine) {
  eval::require_positive(params.at, "--at");
  eval::require_positive(params.sample_users.value_or(1), "--sample-users");
  for (const std::int64_t k : params.ks) eval::require_positive(k, "-k");
  const std::vector<Measure> measures = eval::measures_of(params);
  const auto require_use = [&](bool given, std::string_view option, const auto& honours) {
    if (given && std::ranges::none_of(measures, honours)) {
      throw OptionError(fmt::format("{} applies to none of the measures that are searched", option));
    }
  };
  require_use(!params.shrinks.empty(), "--shrink", [](Measure measure) { return options_of(measure).shrink; });
  require_use(!params.alphas.empty(), "--alpha", [](Measure measure) { return options_of(measure).alpha; });
  require_use(!params.betas.empty(), "--beta", [](Measure measure) { return options_of(measure).beta; });
  require_use(!params.values.empty(), "--values", [](Measure measure) { return options_of(measure).values; });
  require_use(params.max_item_users.has_value(), "--max-item-users",
              [](Measure measure) { return measure == Measure::swing; });
  for (const eval::Computation& computation : eval::computations_of(params)) validate(computation.params, engine);
}

}  // namespace itemsim
