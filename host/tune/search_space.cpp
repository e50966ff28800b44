#include "tune/search_space.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "itemsim/similarity.hpp"
#include "model/measures.hpp"
#include "recommend/product.hpp"

namespace itemsim::eval {
namespace {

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
  std::vector<Measure> defaults;
  for (std::size_t at = 0; at < kNames<Measure>.size(); ++at) {
    if (describe(static_cast<Measure>(at)).is_tuned_by_default) defaults.push_back(static_cast<Measure>(at));
  }
  return chosen(params.measures, defaults);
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
  const MeasureDescriptor rules = describe(measure);
  if (rules.family == Family::swing) settings[0].max_item_users = params.max_item_users;
  if (rules.shrink) vary(settings, &SimilarityParams::shrink, chosen(params.shrinks, rules.shrink->tried));
  if (rules.alpha) vary(settings, &SimilarityParams::alpha, chosen(params.alphas, rules.alpha->tried));
  if (rules.beta) vary(settings, &SimilarityParams::beta, chosen(params.betas, rules.beta->tried));
  if (rules.takes_values) vary(settings, &SimilarityParams::values, chosen(params.values, {}));
  vary(settings, &SimilarityParams::normalize, chosen(params.normalizations, rules.normalizations_tried));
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
              [](Measure measure) { return describe(measure).family == Family::swing; });
  for (const eval::Computation& computation : eval::computations_of(params)) validate(computation.params, engine);
}

}  // namespace itemsim
