#include "itemsim/lookup.hpp"

#include <fmt/core.h>

#include "cli/option_groups.hpp"
#include "cli/text.hpp"
#include "itemsim/output.hpp"

namespace itemsim::cli {
namespace {

std::string neighbors_text(const std::vector<TitledItem>& neighbors) {
  Table table;
  for (const TitledItem& item : neighbors) {
    table.push_back({std::to_string(table.size() + 1), score_text(item.score), item.id, item.title});
  }
  return table.empty() ? "no neighbours\n" : table_text(table, "rrll");
}

std::string other_matches_text(std::span<const TitledItem> others) {
  constexpr std::size_t kMostShown = 10;
  if (others.empty()) return "";
  Table table;
  for (const TitledItem& item : others.first(std::min(others.size(), kMostShown)))
    table.push_back({"", item.id, item.title});
  if (others.size() > kMostShown) table.push_back({"", "", fmt::format("and {} more", others.size() - kMostShown)});
  return "\nOther titles that match:\n" + table_text(table, "lll");
}

class LookupCommand : public Command {
 public:
  LookupCommand() : Command("lookup", "Show an item's neighbours, with titles") {
    options.add("NEIGHBORS", "FILE", neighbors_path_, "What `similarity` wrote").required = true;
    options.add("ITEM", "TEXT", query_, "An id or, with --labels, words of a title").required = true;
    options.add("-n", "N", n_, "Neighbours to show (10)");
    labeling_.declare(options, "A table of ids and titles, such as movies.csv");
    options.add("--encoding", "NAME", encoding_, "The encoding of --labels (utf-8)");
    execution_.declare(options, false);
  }

  void run(Console& console) override {
    if (n_ < 1) throw OptionError("-n must be at least 1");
    if (!encoding_.empty() && labeling_.file.empty()) throw OptionError("--encoding has no effect without --labels");
    check_paths({neighbors_path_, labeling_.file}, {});
    const Execution execution = execution_.start(console);
    labels_ = labeling_.read(encoding_);
    neighbors_ = read_neighbors({neighbors_path_}, execution);
    const Lookup found = lookup(neighbors_, query_, labels_, n_, execution);
    const TitledItem& item = found.matches.front();
    print(fmt::format("{}\n{}{}", printable(titled_text(item.id, item.title)), neighbors_text(found.neighbors),
                      other_matches_text(std::span(found.matches).subspan(1))));
  }

 private:
  Path neighbors_path_;
  LabelOptions labeling_;
  std::string query_;
  std::string encoding_;
  std::int64_t n_ = 10;
  ExecutionOptions execution_;
  Labels labels_;
  NamedLists neighbors_;
};

}  // namespace

std::unique_ptr<Command> lookup_command() { return std::make_unique<LookupCommand>(); }

}  // namespace itemsim::cli
