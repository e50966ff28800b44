#include "itemsim/tune.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/option_groups.hpp"
#include "cli/text.hpp"
#include "itemsim/output.hpp"

namespace itemsim::cli {
namespace {

std::string ranking_text(const Tuning& tuning, std::int64_t top) {
  const std::vector<Metric> shown = shown_metrics(tuning.metric);
  Table table{{"rank"}};
  for (const Metric metric : shown) table[0].push_back(metric_name(metric, tuning.popular.n));
  table[0].emplace_back("setting");
  const auto add_row = [&](const std::string& rank, const Metrics& metrics, const std::string& setting) {
    auto& row = table.emplace_back(1, rank);
    for (const Metric metric : shown) row.push_back(figure_text(metrics[metric]));
    row.push_back(setting);
  };
  // Below the top, each measure's best still shows.
  std::vector<bool> seen(kNames<Measure>.size());
  for (std::int64_t rank = 0; const Trial& trial : tuning.trials) {
    const auto measure = static_cast<std::size_t>(trial.similarity.measure);
    if (++rank <= top || !seen[measure]) add_row(std::to_string(rank), trial.metrics, options_text(trial));
    seen[measure] = true;
  }
  add_row("", tuning.popular, "most popular");
  return fmt::format("{}\n{} settings; means ± standard errors over {} users.\n",
                     table_text(table, std::string("r").append(shown.size() + 1, 'l')),
                     count_text(std::ssize(tuning.trials)), count_text(tuning.users));
}

class TuneCommand : public Command {
 public:
  TuneCommand() : Command("tune", "Find the measure and options that predict VALIDATION best") {
    options.add("TRAIN", "FILE", train_path_, "The users' histories").required = true;
    options.add("VALIDATION", "FILE", validation_path_, "What they went on to choose").required = true;
    options.add("--metric", "NAME", params_.metric, "What ranks the settings (recall)");
    options.add("--at", "N", params_.at, "The list length to measure (20)");
    options.add("--sample-users", "N", params_.sample_users, "Evaluate on this many validation users, for speed (all)");
    options.add("--top", "N", top_, "Settings to print, besides each measure's best (20)");
    options.add("--report", "FILE", report_path_, "Write an HTML page with plots and every setting");
    options.group("Search (each list replaces its default)");
    options.add("--measure", "NAME,...", params_.measures, "The measures");
    options.add("-k", "N,...", params_.ks, "Neighbours an item");
    options.add("--shrink", "X,...", params_.shrinks, "For the measures that have it");
    options.add("--alpha", "X,...", params_.alphas, "For the measures that have it");
    options.add("--beta", "X,...", params_.betas, "For the measures that have it");
    options.add("--values", "NAME,...", params_.values, "For the measures that have them");
    options.add("--normalize", "NAME,...", params_.normalizations, "Divide each list by its best score or its total");
    options.add("--scoring", "NAME,...", params_.scorings, "Whose lists score a candidate");
    options.add("--history", "NAME,...", params_.histories, "What a history item weighs");
    options.group("In every setting");
    declare_user_limits(options, params_.min_user_items, params_.max_user_items, params_.max_item_users);
    reading_.declare(options);
    execution_.declare(options, true);
  }

  void run(Console& console) override {
    validate(params_, execution_.engine());
    if (top_ < 1) throw OptionError("--top must be at least 1");
    if (report_path_ == "-") throw OptionError("--report needs a file, because the table goes to standard output");
    check_paths({train_path_, validation_path_}, {report_path_});
    const Execution execution = execution_.start(console, train_path_);
    train_ = reading_.read(train_path_, true, execution);
    validation_ = reading_.read(validation_path_, false, execution);
    const Tuning tuning = tune(train_, validation_, params_, execution);
    const std::string command = command_of(tuning.trials.front());
    print(fmt::format("{}\nThe best:\n{}\n", ranking_text(tuning, top_), command));
    if (report_path_.empty()) return;
    const ReportCaptions captions{printable(train_path_.string()), printable(validation_path_.string()), command};
    write_text(report_path_, tuning_report(tuning, captions));
  }

 private:
  [[nodiscard]] std::string command_of(const Trial& trial) const {
    // A name that starts with a dash would be taken for an option.
    const bool dashed = train_path_ != "-" && train_path_.string().starts_with('-');
    std::string command = fmt::format("itemsim recommend {} {}",
                                      shell_word((dashed ? "./" : "") + train_path_.string()), options_text(trial));
    for (const std::string& word : options.words_of(kReadingGroup)) command.append(" ").append(shell_word(word));
    return command + " -o recommendations.json";
  }

  Path train_path_;
  Path validation_path_;
  Path report_path_;
  std::int64_t top_ = 20;
  TuneParams params_;
  ReadingOptions reading_;
  ExecutionOptions execution_;
  Log train_;
  Log validation_;
};

}  // namespace

std::unique_ptr<Command> tune_command() { return std::make_unique<TuneCommand>(); }

}  // namespace itemsim::cli
