#include "cli/option_groups.hpp"

#include <fmt/core.h>

#include <cctype>

#include "cli/text.hpp"
#include "itemsim/lookup.hpp"
#include "itemsim/similarity.hpp"

namespace itemsim::cli {
namespace {

constexpr std::string_view kMeasureGroup = "Measure";
constexpr std::string_view kEngineGroup = "Engine";

std::int64_t parse_gpu_memory(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const std::string_view unit = text.substr(end - text.data());
  const std::size_t power = unit.empty() ? 0 : std::string_view("KMGT").find(std::toupper(unit[0] & 0xff)) + 1;
  const std::string_view ending = unit.substr(power == 0 ? 0 : 1);
  const double bytes = number * std::pow(ending == "B" ? 1000 : 1024, power);
  const bool known_unit = power > 0 && (ending.empty() || ending == "B" || ending == "iB");
  if (error == std::errc() && known_unit && bytes >= 1 && bytes < 0x1p62) return static_cast<std::int64_t>(bytes);
  throw OptionError(fmt::format("--gpu-memory: '{}' is not a size such as 512M or 1.5G", text));
}

}  // namespace

void ReadingOptions::declare(Options& options, bool merges_repeats) {
  options.group(std::string(kReadingGroup));
  options.add("--format", "NAME", values.format, "The log's format (by its name)");
  options.add("--columns", "ROLE=COLUMN,...", values.columns,
              "Names user, item, rating and time, by header or by position from 1");
  options.add("--separator", "NAME", values.separator,
              "What separates a table's cells (by its first rows), or items in lists and baskets (spaces)");
  options.add("--quoting", "NAME", values.quoting,
              "Whether a quoted cell has \"\" or \\\" for a quote, or quotes are text (by each cell)");
  options.flag("--header", header_, "The first row names the columns");
  options.flag("--no-header", no_header_, "The first row is data");
  options.add("--encoding", "NAME", values.encoding, "The text's encoding, such as latin1 or utf-16 (utf-8)");
  options.add("--date-order", "NAME", values.date_order, "Whether 03/04/2020 starts with the day or the month");
  options.add("--time-unit", "NAME", values.time_unit, "The unit of times that are numbers (by their size)");
  if (merges_repeats)
    options.add("--repeats", "NAME", values.repeats, "Add up a pair's rows, or keep its latest (sum)");
}

ReadOptions ReadingOptions::get() const {
  if (header_ && no_header_) throw OptionError("--header and --no-header exclude each other");
  ReadOptions options = values;
  if (header_ || no_header_) options.header = header_;
  return options;
}

Log ReadingOptions::read(const Path& path, bool keep_ratings, const Execution& execution) const {
  ReadOptions options = get();
  options.keep_ratings = keep_ratings;
  Log log = read_log(path, options, execution);
  const auto [users, items] =
      values.swap_roles ? std::pair(log.matrix.items, log.matrix.users) : std::pair(log.matrix.users, log.matrix.items);
  execution.observer->note(fmt::format("{}: {} users, {} items, {} pairs", path.string(), count_text(users),
                                       count_text(items), count_text(std::ssize(log.matrix.columns))));
  return log;
}

void LabelOptions::declare(Options& options, std::string help) {
  options.add("--labels", "FILE", file, std::move(help));
  options.add("--label-columns", "id=COLUMN,title=COLUMN", columns_,
              "Names the columns of --labels, by header or by position from 1");
}

Labels LabelOptions::read(const std::string& encoding) const {
  if (file.empty() && !columns_.empty()) throw OptionError("--label-columns has no effect without --labels");
  return file.empty() ? Labels() : read_labels(file, encoding, columns_);
}

void ExecutionOptions::declare(Options& options, bool engines) {
  options.group("Execution");
  options.add("--threads", "N", threads_, "CPU threads (every core)");
  if (!engines) return;
  options.group(std::string(kEngineGroup));
  options.add("--engine", "NAME", execution_.engine,
              "What computes the neighbours (auto: the one that finishes first)");
  options.add("--device", "N", device_, "The CUDA device (0)");
  options.add("--gpu-memory", "SIZE", gpu_memory_, "The most GPU memory to use, such as 4G (what is free)");
}

Execution ExecutionOptions::start(Console& console, const Path& log) {
  constexpr int kMostThreads = 4096;
  if (threads_ && (*threads_ < 1 || *threads_ > kMostThreads)) {
    throw OptionError(fmt::format("--threads must be from 1 to {}", kMostThreads));
  }
  if (device_.value_or(0) < 0) throw OptionError("--device must not be negative");
  if (execution_.engine == Engine::cpu && (device_ || !gpu_memory_.empty())) {
    throw OptionError(fmt::format("{} has no effect with --engine cpu", device_ ? "--device" : "--gpu-memory"));
  }
  execution_.threads = threads_.value_or(0);
  execution_.device = device_.value_or(0);
  if (!gpu_memory_.empty()) execution_.device_budget = parse_gpu_memory(gpu_memory_);
  execution_.observer = &console;
  if (!log.empty()) warm_up(execution_, input_bytes(log));
  return execution_;
}

void declare_output(Options& options, WriteOptions& writing) {
  options.group(std::string(kOutputGroup));
  options.add("--output-format", "NAME", writing.format, "The output's format (by its name)");
  options.add("--key-separator", "TEXT", writing.key_separator, "For lists: what follows a line's key (a tab)");
  options.add("--entry-separator", "TEXT", writing.entry_separator, "For lists: what separates entries (,)");
  options.add("--score-separator", "TEXT", writing.score_separator, "For lists: what precedes a score (:)");
  options.add("--key-prefix", "TEXT", writing.key_prefix,
              "For redis: what precedes each key (similar: or recommended:)");
}

void declare_user_limits(Options& options, std::optional<std::int64_t>& min_user_items,
                         std::optional<std::int64_t>& max_user_items, std::optional<std::int64_t>& max_item_users) {
  options.add("--min-user-items", "N", min_user_items, "Drop users with fewer distinct items");
  options.add("--max-user-items", "N", max_user_items, "Drop users with more distinct items");
  options.add("--max-item-users", "N", max_item_users, "For swing: sample this many of an item's users (all)");
}

void SimilarityOptions::declare(Options& options) {
  options.group(std::string(kMeasureGroup));
  options.add("--measure", "NAME", params_.measure, "How similarity is defined (itemcf)");
  options.add("-k", "N", params_.k, "Neighbours an item (100)");
  options.add("--shrink", "X", params_.shrink, "Added to the denominator, against rare pairs (0)");
  options.add("--alpha", "X", params_.alpha, "For cosine (0.5), tversky (1), rp3beta (1) and swing (1)");
  options.add("--beta", "X", params_.beta, "For tversky (1), rp3beta (0.5) and swing (0)");
  options.add("--user-offset", "X", params_.user_offset, "For swing: a user weighs (offset + items)^-beta (0)");
  options.add("--values", "NAME", params_.values, "What a user-item pair counts as (binary)");
  options.add("--center", "NAME", params_.center, "With --values rating: whose mean to subtract (none)");
  options.add("--normalize", "NAME", params_.normalize, "Divide each list by its best score or its total (none)");
  declare_user_limits(options, params_.min_user_items, params_.max_user_items, params_.max_item_users);
  options.add("--seed", "N", params_.seed, "Picks the users of --max-item-users (0)");
  options.add("--min-score", "X", params_.min_score, "The least score of a neighbour, before normalising");
  options.add("--min-shared-users", "N", params_.min_shared_users, "The fewest users that a neighbour must share");
  options.add("--allow-neighbors", "FILE", allowed_file, "Only these ids, one a line, may be neighbours");
}

void SimilarityOptions::prepare(const Options& options, Engine engine, const std::string& encoding) {
  validate(params_, engine);
  if (options.given("--values") && !options_of(params_.measure).values) {
    throw OptionError(fmt::format("--values does not apply to --measure {}", name_of(params_.measure)));
  }
  if (!allowed_file.empty()) allowed_ids_ = read_ids(allowed_file, encoding);
}

SimilarityParams SimilarityOptions::params_for(const Log& log, Console& console) {
  if (!allowed_file.empty()) {
    allowed_ = columns_of(allowed_ids_, log, "--allow-neighbors", console);
    params_.allowed_neighbors = allowed_;
  }
  return params_;
}

void RankingOptions::declare(Options& options) {
  options.group("Ranking");
  options.add("--neighbors", "FILE", neighbor_files, "Read the neighbours, or their shards, instead of computing them")
      .greedy = true;
  options.add("--scoring", "NAME", ranking.scoring, "Whose lists score a candidate (history)");
  options.add("--history", "NAME", ranking.history, "What a history item weighs (rating)");
  options.add("--fill", "NAME", ranking.fill, "What completes a short list (none)");
  options.add("--exclude-items", "FILE", excluded_file_, "Never recommend these ids, one a line");
  measure.declare(options);
}

void RankingOptions::prepare(const Options& options, Engine engine, const std::string& encoding) {
  if (!neighbor_files.empty()) {
    for (const auto group : {kMeasureGroup, kEngineGroup}) refuse_group(options, group, "with --neighbors");
  }
  measure.prepare(options, engine, encoding);
  if (!excluded_file_.empty()) excluded = read_ids(excluded_file_, encoding);
}

std::vector<Path> RankingOptions::inputs(std::vector<Path> others) const {
  others.insert(others.end(), neighbor_files.begin(), neighbor_files.end());
  others.insert(others.end(), {excluded_file_, measure.allowed_file});
  return others;
}

void refuse_group(const Options& options, std::string_view heading, std::string_view reason) {
  const std::vector<std::string> words = options.words_of(heading);
  if (!words.empty()) throw OptionError(fmt::format("{} has no effect {}", words.front(), reason));
}

std::vector<std::int32_t> columns_of(const std::vector<std::string>& ids, const Log& log, std::string_view option,
                                     Console& console) {
  if (ids.empty()) throw InputError(fmt::format("{}: the file has no id", option));
  std::vector<std::int32_t> columns = find_ids(ids, *log.item_ids);
  if (columns.empty()) {
    throw InputError(fmt::format("{}: none of its ids, such as '{}', is in the log, which has ids such as '{}'", option,
                                 ids.front(), (*log.item_ids)[0]));
  }
  console.note(fmt::format("{}: {} ids name {} of the log's", option, count_text(std::ssize(ids)),
                           count_text(std::ssize(columns))));
  return columns;
}

std::string size_text(const NamedLists& lists) {
  return fmt::format("{} lists with {} entries",
                     count_text(lists.listed ? std::ssize(*lists.listed) : lists.lists.size()),
                     count_text(lists.lists.entries()));
}

}  // namespace itemsim::cli
