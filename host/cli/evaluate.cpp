#include "itemsim/evaluate.hpp"

#include <fmt/core.h>

#include "cli/option_groups.hpp"
#include "cli/text.hpp"
#include "itemsim/output.hpp"

namespace itemsim::cli {
namespace {

// A JSON object with one part of each figure, where that part is defined.
std::string figures_json(const Evaluation& evaluation, double Figure::*part) {
  std::string text;
  for (std::size_t at = 0; at < kNames<Metric>.size(); ++at) {
    for (const Metrics& metrics : evaluation.at) {
      const double number = metrics.figures[at].*part;
      if (std::isnan(number)) continue;
      text += fmt::format("{}\n    \"{}\": {}", text.empty() ? "" : ",",
                          metric_name(static_cast<Metric>(at), metrics.n), number);
    }
  }
  return "{" + text + "\n  }";
}

std::string json_report(const Evaluation& evaluation) {
  return fmt::format(
      "{{\n  \"users\": {},\n  \"users_without_history\": {},\n  \"users_without_recommendations\": {},\n"
      "  \"users_without_test_items\": {},\n  \"metrics\": {},\n  \"standard_errors\": {}\n}}\n",
      evaluation.users, evaluation.users_without_history, evaluation.users_without_recommendations,
      evaluation.users_without_test_items, figures_json(evaluation, &Figure::value),
      figures_json(evaluation, &Figure::standard_error));
}

std::string text_report(const Evaluation& evaluation) {
  Table table{{"metric"}};
  for (const std::string_view name : kNames<Metric>) table.push_back({std::string(name)});
  for (const Metrics& metrics : evaluation.at) {
    table[0].push_back(fmt::format("@{}", metrics.n));
    for (std::size_t at = 0; at < metrics.figures.size(); ++at)
      table[at + 1].push_back(figure_text(metrics.figures[at], 6));
  }
  return fmt::format(
      "{}\nMeans ± standard errors over {} test users. Of these, {} have no history, {} no recommendations and {} no "
      "test items.\n",
      table_text(table, std::string(table[0].size(), 'l')), count_text(evaluation.users),
      count_text(evaluation.users_without_history), count_text(evaluation.users_without_recommendations),
      count_text(evaluation.users_without_test_items));
}

class EvaluateCommand : public Command {
 public:
  EvaluateCommand() : Command("evaluate", "Measure how well recommendations from TRAIN predict TEST") {
    options.add("TRAIN", "FILE", train_path_, "The users' histories").required = true;
    options.add("TEST", "FILE", test_path_, "What they went on to choose").required = true;
    options.add("--at", "N,...", at_, "The list lengths to measure (10,100)");
    options.flag("--json", json_, "Print JSON instead of a table");
    ranking_.declare(options);
    reading_.declare(options);
    execution_.declare(options, true);
  }

  void run(Console& console) override {
    EvaluateParams<std::string> params{.ranking = ranking_.ranking};
    if (!at_.empty()) params.at = at_;
    validate(params);
    check_paths(ranking_.inputs({train_path_, test_path_}), {});
    ranking_.prepare(options, execution_.engine(), reading_.values.encoding);
    params.excluded = std::move(ranking_.excluded);
    const bool computes = ranking_.neighbor_files.empty();
    const Execution execution = execution_.start(console, computes ? train_path_ : Path());

    train_ = reading_.read(train_path_, ranking_.needs_ratings(), execution);
    test_ = reading_.read(test_path_, false, execution);
    if (!computes) neighbors_ = read_neighbors(ranking_.neighbor_files, execution);
    const Evaluation evaluation =
        computes ? evaluate(train_, test_, ranking_.measure.params_for(train_, console), params, execution)
                 : evaluate(train_, test_, neighbors_, params, execution);
    print(json_ ? json_report(evaluation) : text_report(evaluation));
  }

 private:
  Path train_path_;
  Path test_path_;
  std::vector<std::int64_t> at_;
  bool json_ = false;
  RankingOptions ranking_;
  ReadingOptions reading_;
  ExecutionOptions execution_;
  Log train_;
  Log test_;
  NamedLists neighbors_;
};

}  // namespace

std::unique_ptr<Command> evaluate_command() { return std::make_unique<EvaluateCommand>(); }

}  // namespace itemsim::cli
