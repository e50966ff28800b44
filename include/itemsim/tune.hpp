#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "itemsim/evaluate.hpp"

namespace itemsim {

/// What to search. An empty list takes the default that docs/tuning.md gives. A measure tries every
/// combination of the options that it honours; an option that no measure honours is an OptionError.
struct TuneParams {
  Metric metric = Metric::recall;
  std::int64_t at = 20;

  std::vector<Measure> measures;
  std::vector<std::int64_t> ks;
  std::vector<double> shrinks;
  std::vector<double> alphas;
  std::vector<double> betas;
  std::vector<Values> values;
  std::vector<Normalize> normalizations;
  std::vector<Scoring> scorings;
  std::vector<History> histories;

  /// The same in every setting.
  std::optional<std::int64_t> min_user_items;
  std::optional<std::int64_t> max_user_items;
  std::optional<std::int64_t> max_item_users;  ///< for Swing

  /// Evaluates on this many of the validation users, at even steps in id order. Unset means all.
  std::optional<std::int64_t> sample_users;
};

/// One setting, and what `evaluate` gives for it.
struct Trial {
  SimilarityParams similarity;
  Ranking ranking;
  Metrics metrics;
};

struct Tuning {
  Metric metric = Metric::recall;
  std::int64_t users = 0;     ///< those whom the means run over
  std::vector<Trial> trials;  ///< best first; of equal ones, the smaller k first
  Metrics popular;            ///< of recommending the items that have the most users
};

/// Throws OptionError unless every setting is valid. `tune` does this first.
void validate(const TuneParams& params, Engine engine = Engine::automatic);

/// Evaluates every setting. `train` and `validation` go together as in `evaluate`.
Tuning tune(const MatrixView& train, const MatrixView& validation, const TuneParams& params = {},
            const Execution& execution = {});
Tuning tune(const Log& train, const Log& validation, const TuneParams& params = {}, const Execution& execution = {});

/// The options of `recommend` and `evaluate` that give a trial, such as "--measure cosine -k 50".
std::string options_text(const Trial& trial);

/// The columns of a ranked table: that metric, then recall, NDCG and coverage.
std::vector<Metric> shown_metrics(Metric ranked_by);

/// What a report says about its origin. Any text is safe here.
struct ReportCaptions {
  std::string train;
  std::string validation;
  std::string command;  ///< how to run the winner; empty shows its options
};

/// One HTML page with plots and the ranked table. It loads nothing and runs no script.
std::string tuning_report(const Tuning& tuning, const ReportCaptions& captions = {});

}  // namespace itemsim
