#include "itemsim/recommend.hpp"

#include <fmt/core.h>

#include "cli/option_groups.hpp"
#include "cli/text.hpp"
#include "itemsim/lookup.hpp"
#include "itemsim/output.hpp"

namespace itemsim::cli {
namespace {

std::vector<std::string> basket_items(const std::vector<std::string>& words) {
  std::vector<std::string> items;
  for (const std::string& word : words) {
    items.emplace_back();
    for (std::size_t at = 0; at < word.size(); ++at) {
      if (word[at] == ',') {
        items.emplace_back();
      } else {
        items.back() += word[word.compare(at, 2, "\\,") == 0 ? ++at : at];
      }
    }
  }
  return items;
}

// One user's list, each recommendation above its reasons.
std::string list_text(const Recommendations<NamedLists>& result, std::int32_t row, const Labels& labels) {
  const Ids& items = *result.lists.item_ids;
  Table table;
  const auto add_reason = [&](float contribution, const std::string& source) {
    table.push_back({"", "", fmt::format("  {} from {}", score_text(contribution), source)});
  };
  for (std::int32_t position = 0; const Entry& entry : result.lists.lists[row]) {
    const std::string_view id = items[entry.item];
    table.push_back({std::to_string(position + 1), entry.score > 0 ? score_text(entry.score) : "popular",
                     titled_text(id, title_of(labels, id))});
    const std::span<const Reason> reasons = result.reasons.of(row, position++);
    float rest = entry.score;
    for (const Reason& reason : reasons) {
      const std::string_view source = items[reason.item];
      add_reason(reason.contribution, titled_text(source, title_of(labels, source)));
      rest -= reason.contribution;
    }
    if (!reasons.empty() && std::abs(rest) > 1e-4 * entry.score) add_reason(rest, "other items");
  }
  return table.empty() ? "no recommendations\n" : table_text(table, "rrl");
}

class RecommendCommand : public Command {
 public:
  RecommendCommand() : Command("recommend", "Recommend items to each user, to chosen users or for a basket") {
    Option& log = options.add("LOG", "FILE", log_path_, "The users' histories; - is standard input");
    log.required = true;
    log.waived_by = "--basket";
    options.add("-o,--output", "FILE", output_,
                "The recommendations; - is standard output\nWithout it, --user and --basket print a table");
    options.add("-n", "N", params_.n, "Recommendations a user (100)");
    options.add("--user", "ID", users_, "Recommend to this user only; may be repeated");
    options.add("--basket", "ITEM,...", basket_, "Recommend to someone who has these items; \\, is a comma in an id");
    options.flag("--explain", explain_, "Show which history items contributed what");
    options.add("--reasons", "N", reasons_, "With --explain: the most history items to name for each (5)");
    labeling_.declare(options, "Titles for the printed table, such as movies.csv");
    ranking_.declare(options);
    reading_.declare(options);
    declare_output(options, writing_);
    execution_.declare(options, true);
  }

  void run(Console& console) override {
    prepare();
    const bool computes = ranking_.neighbor_files.empty();
    const Execution execution = execution_.start(console, computes ? log_path_ : Path());
    const Labels labels = labeling_.read(reading_.values.encoding);
    if (!log_path_.empty()) log_ = reading_.read(log_path_, ranking_.needs_ratings(), execution);
    if (computes) {
      result_ = recommend(log_, ranking_.measure.params_for(log_, console), params_, execution);
    } else {
      neighbors_ = read_neighbors(ranking_.neighbor_files, execution);
      result_ = recommend(log_, neighbors_, params_, execution);
    }
    if (output_.empty()) return print_lists(labels);
    if (explain_) {
      write_reasons(output_, result_, writing_, execution);
    } else {
      write_recommendations(output_, result_.lists, writing_, execution);
    }
    console.note("wrote " + size_text(result_.lists));
  }

 private:
  void prepare() {
    if (!users_.empty()) params_.users = users_;
    if (!basket_.empty()) params_.basket = basket_items(basket_);
    if (reasons_ && !explain_) throw OptionError("--reasons has no effect without --explain");
    if (reasons_ == 0) throw OptionError("--reasons must be at least 1, not 0");
    if (explain_) params_.reasons = reasons_.value_or(5);
    params_.ranking = ranking_.ranking;
    validate(params_);

    if (log_path_.empty()) {
      if (ranking_.neighbor_files.empty() || params_.ranking.fill != Fill::none) {
        throw OptionError("LOG is required, except for --basket with --neighbors and without --fill");
      }
      refuse_group(options, kReadingGroup, "without LOG");
    }
    if (output_.empty()) {
      if (!params_.users && !params_.basket) throw OptionError("-o is required, except with --user or --basket");
      refuse_group(options, kOutputGroup, "without -o");
    } else {
      if (!labeling_.file.empty()) throw OptionError("--labels has no effect with -o");
      explain_ ? reasons_format(output_, writing_) : list_format(output_, writing_);
    }
    check_paths(ranking_.inputs({log_path_, labeling_.file}), {output_});
    ranking_.prepare(options, execution_.engine(), reading_.values.encoding);
    params_.excluded = std::move(ranking_.excluded);
  }

  void print_lists(const Labels& labels) const {
    if (params_.basket) return print(list_text(result_, 0, labels));
    for (const std::int32_t user : result_.lists.listed.value_or(Array<std::int32_t>())) {
      print(fmt::format("user {}\n{}\n", printable((*log_.user_ids)[user]), list_text(result_, user, labels)));
    }
  }

  Path log_path_;
  Path output_;
  LabelOptions labeling_;
  std::vector<std::string> users_;
  std::vector<std::string> basket_;
  bool explain_ = false;
  std::optional<std::int64_t> reasons_;
  RecommendParams<std::string> params_;
  RankingOptions ranking_;
  ReadingOptions reading_;
  WriteOptions writing_;
  ExecutionOptions execution_;
  Log log_;
  NamedLists neighbors_;
  Recommendations<NamedLists> result_;
};

}  // namespace

std::unique_ptr<Command> recommend_command() { return std::make_unique<RecommendCommand>(); }

}  // namespace itemsim::cli
