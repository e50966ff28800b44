#include "tune/search_space.hpp"

#include <algorithm>
#include <sstream>

#include "base/message.hpp"
#include "itemsim/options.hpp"
#include "itemsim/similarity.hpp"
#include "model/measures.hpp"

namespace itemsim::eval {
namespace {

// The caller's values without repeats, or else the default of the table or of the measure.
Words tried(const Option& option, Measure measure) {
  Words words;
  for (const std::string& word : option.get()) {
    if (std::ranges::count(words, word) == 0) words.push_back(word);
  }
  if (!words.empty() || option.group != OptionGroup::search) return words;
  if (option.rules.parameter != nullptr) {
    const MeasureDescriptor descriptor = describe(measure);
    for (const double number : (descriptor.*option.rules.parameter)->tried) words.push_back(word_of(number));
  }
  std::istringstream defaults{std::string(option.rules.unset)};
  for (std::string word; std::getline(defaults, word, ',');) words.push_back(word);
  return words;
}

// Every combination of what `grid` tries for the options of Params. Earlier rows of the table vary slowest.
template <class Params>
std::vector<Params> combinations(TuneParams grid, Measure measure) {
  std::vector<Params> settings(1);
  for_each_option(grid, [&](const Option& option) {
    if (!option.applies_to(measure) || !find_option(settings.front(), option.name)) return;
    std::vector<Params> varied;
    for (const Params& setting : settings) {
      for (const std::string& word : tried(option, measure)) {
        find_option(varied.emplace_back(setting), option.name)->assign({word});
      }
    }
    if (!varied.empty()) settings = std::move(varied);
  });
  return settings;
}

// With the measures and the rising ks filled in.
TuneParams completed(TuneParams grid) {
  for (const std::string_view name : {"--measure", "-k"}) {
    const Option option = find_option(grid, name).value();
    option.assign(tried(option, {}));
  }
  std::ranges::sort(grid.ks);
  return grid;
}

std::vector<Computation> computations_of(const TuneParams& params) {
  const std::vector<std::int64_t>& ks = params.ks;
  std::vector<Computation> computations;
  for (const Measure measure : params.measures) {
    TuneParams grid = params;
    grid.measures = {measure};
    grid.ks = {ks.back()};
    if (grid.normalizations.empty()) grid.normalizations = describe(measure).normalizations_tried;
    for (SimilarityParams setting : combinations<SimilarityParams>(grid, measure)) {
      // A list's total depends on its length, so there a shorter list does not start the longer one.
      const bool nested = setting.normalize != Normalize::sum;
      for (const std::int64_t k : nested ? grid.ks : ks) {
        setting.k = k;
        computations.push_back({setting, nested ? ks : std::vector{k}});
      }
    }
  }
  return computations;
}

}  // namespace

SearchSpace search_space(const TuneParams& params, bool has_ratings) {
  TuneParams grid = completed(params);
  if (grid.histories.empty() && !has_ratings) grid.histories = {History::rating};
  return {computations_of(grid), combinations<Ranking>(grid, {})};
}

}  // namespace itemsim::eval

namespace itemsim {

void validate(const TuneParams& params, Engine engine) {
  TuneParams grid = eval::completed(params);
  for_each_option(grid, [&](const Option& option) {
    option.check();
    if (option.is_set && std::ranges::none_of(grid.measures, [&](Measure each) { return option.applies_to(each); })) {
      throw OptionError(message("{} applies to none of the measures that are searched", spelled_option(option.name)));
    }
  });
  for (const eval::Computation& computation : eval::computations_of(grid)) validate(computation.params, engine);
}

}  // namespace itemsim
