// Every option of the library's structs. A row gives the group, the name, the field, the meaning and the rules.
#include <set>

#include "itemsim/options.hpp"
#include "itemsim/tune.hpp"
#include "model/measures.hpp"

namespace itemsim {
namespace {

using Group = OptionGroup;

constexpr int kMostThreads = 4096;

bool takes_values(const MeasureDescriptor& descriptor) { return descriptor.takes_values; }
bool is_swing(const MeasureDescriptor& descriptor) { return descriptor.family == Family::swing; }

bool is_covisit(const MeasureDescriptor& descriptor) { return descriptor.family == Family::covisit; }

constexpr OptionRules kCovisitDuration{
    .least = 1e-6, .most = 1e15, .unset = "none", .kind = OptionKind::duration, .applies = is_covisit};

// clang-format off
void rows(SimilarityParams& params, const OptionVisitor& row) {
  row({Group::measure, "--measure", params.measure, "How similarity is defined"});
  row({Group::measure, "-k", params.k, "Neighbours an item", {.least = 1}});
  row({Group::measure, "--shrink", params.shrink, "Added to the denominator, against rare pairs",
       {.unset = "0", .parameter = &MeasureDescriptor::shrink}});
  row({Group::measure, "--alpha", params.alpha, "The a of the measure's formula",
       {.parameter = &MeasureDescriptor::alpha}});
  row({Group::measure, "--beta", params.beta, "The b of the measure's formula",
       {.parameter = &MeasureDescriptor::beta}});
  row({Group::measure, "--user-offset", params.user_offset, "A user weighs (offset + items)^-beta",
       {.least = 0, .most = 1e6, .unset = "0", .applies = is_swing}});
  row({Group::measure, "--window", params.window, "Pair rows that are at most this many steps apart",
       {.least = 0, .unset = "20", .applies = is_covisit}});
  row({Group::measure, "--time-window", params.time_window, "Pair only rows that are closer in time than this",
       kCovisitDuration});
  row({Group::measure, "--step-decay", params.step_decay, "Each step after the first multiplies a pair's term by this",
       {.least = 0, .most = 1, .unset = "0.9", .applies = is_covisit}});
  row({Group::measure, "--step-power", params.step_power, "A pair's term is divided by its steps to this power",
       {.least = 0, .most = 100, .unset = "0", .applies = is_covisit}});
  row({Group::measure, "--half-life", params.half_life, "A pair's term halves with each such time between its rows",
       kCovisitDuration});
  row({Group::measure, "--backward", params.backward, "What a neighbour that came before the item counts",
       {.least = 0, .most = 1, .unset = "0.5", .applies = is_covisit}});
  row({Group::measure, "--pairs", params.pairs, "Count a user's largest term for two items, or all of them",
       {.unset = "once", .applies = is_covisit}});
  row({Group::measure, "--user-weight", params.user_weight, "A user weighs 1 / ln(1 + rows), or 1",
       {.unset = "log", .applies = is_covisit}});
  row({Group::measure, "--values", params.values, "What a user-item pair counts as", {.applies = takes_values}});
  row({Group::measure, "--center", params.center, "With `--values rating`: whose mean to subtract",
       {.applies = takes_values}});
  row({Group::measure, "--normalize", params.normalize, "Divide each list by its best score or its total"});
  row({Group::measure, "--min-user-items", params.min_user_items, "Drop users with fewer distinct items",
       {.least = 0}});
  row({Group::measure, "--max-user-items", params.max_user_items, "Drop users with more distinct items", {.least = 1}});
  row({Group::measure, "--max-item-users", params.max_item_users, "Sample this many of an item's users",
       {.least = 2, .unset = "all", .applies = is_swing}});
  row({Group::measure, "--seed", params.seed, "Picks the users of `--max-item-users`", {.unset = "0"}});
  row({Group::measure, "--min-score", params.min_score, "The least score of a neighbour, before normalising",
       {.least = 0, .most = 1e30}});
  row({Group::measure, "--min-shared-users", params.min_shared_users, "The fewest users that a neighbour must share",
       {.least = 1, .most = INT32_MAX}});
  row({Group::measure, "--allow-neighbors", params.allowed_neighbors, "Only these ids may be neighbours"});
  row({Group::similarity, "--only-items", params.only_items, "Compute the lists of these ids only"});
}

void rows(Ranking& params, const OptionVisitor& row) {
  row({Group::ranking, "--scoring", params.scoring, "Whose lists score a candidate"});
  row({Group::ranking, "--history", params.history, "What a history item weighs"});
  row({Group::ranking, "--fill", params.fill, "What completes a short list"});
}

// What RecommendParams and EvaluateParams share.
template <class Params>
void ranking_rows(Params& params, const OptionVisitor& row) {
  rows(params.ranking, row);
  row({Group::ranking, "--exclude-items", params.excluded, "Never recommend these ids", {.kind = OptionKind::id_file}});
}

template <class Id>
void rows(RecommendParams<Id>& params, const OptionVisitor& row) {
  row({Group::call, "-n", params.n, "Recommendations a user", {.least = 1}});
  row({Group::call, "--user", params.users, "Recommend to these users only",
       {.kind = OptionKind::ids, .placeholder = "ID"}});
  row({Group::call, "--basket", params.basket, "Recommend to someone who has these items",
       {.kind = OptionKind::ids}});
  row({Group::call, "--reasons", params.reasons, "With `--explain`: the most history items to name for each",
       {.least = 0, .unset = "5"}});
  ranking_rows(params, row);
}

template <class Id>
void rows(EvaluateParams<Id>& params, const OptionVisitor& row) {
  row({Group::call, "--at", params.at, "The list lengths to measure", {.least = 1}});
  ranking_rows(params, row);
}

std::string measures_tuned_by_default() {
  std::string names;
  for (const std::string_view name : kNames<Measure>) {
    if (describe(from_name<Measure>(name)).is_tuned_by_default) names.append(names.empty() ? "" : ",").append(name);
  }
  return names;
}

void rows(TuneParams& params, const OptionVisitor& row) {
  // Takes the meaning and the rules from the option of that name above. `tried` is the default of a search.
  const auto like = [&](OptionGroup group, std::string_view name, auto& field, std::string_view tried = "") {
    Trial trial;
    const std::optional<Option> of_measure = find_option(trial.similarity, name);
    Option single = of_measure ? *of_measure : find_option(trial.ranking, name).value();
    if (group == Group::search) single.rules.unset = tried;
    row({group, name, field, single.meaning, single.rules});
  };
  static const std::string measures = measures_tuned_by_default();
  row({Group::call, "--metric", params.metric, "What ranks the settings"});
  row({Group::call, "--at", params.at, "The list length to measure", {.least = 1}});
  row({Group::call, "--sample-users", params.sample_users, "Evaluate on this many validation users, for speed",
       {.least = 1, .unset = "all"}});
  like(Group::search, "--measure", params.measures, measures);
  like(Group::search, "-k", params.ks, "5,10,20,30,50,100,200,300,500,1000");
  like(Group::search, "--shrink", params.shrinks);
  like(Group::search, "--alpha", params.alphas);
  like(Group::search, "--beta", params.betas);
  like(Group::search, "--values", params.values, "binary");
  like(Group::search, "--normalize", params.normalizations);
  like(Group::search, "--scoring", params.scorings, "history,candidate");
  like(Group::search, "--history", params.histories, "rating,binary");
  like(Group::every_setting, "--min-user-items", params.min_user_items);
  like(Group::every_setting, "--max-user-items", params.max_user_items);
  like(Group::every_setting, "--max-item-users", params.max_item_users);
}

void rows(Trial& trial, const OptionVisitor& row) {
  static const std::set<std::string_view> tuned = [] {
    std::set<std::string_view> names;
    TuneParams params;
    rows(params, [&](const Option& option) { names.insert(option.name); });
    return names;
  }();
  const auto row_if_tuned = [&](const Option& option) {
    if (tuned.contains(option.name)) row(option);
  };
  rows(trial.similarity, row_if_tuned);
  rows(trial.ranking, row_if_tuned);
}

void rows(SplitParams& params, const OptionVisitor& row) {
  row({Group::call, "--by", params.by, "Which rows are held out"});
  row({Group::call, "--test-share", params.test_share, "The share of rows to hold out", {.unset = "0.2"}});
  row({Group::call, "--seed", params.seed, "Picks the rows of `--by random`", {.unset = "0"}});
}

void rows(ReadOptions& params, const OptionVisitor& row) {
  row({Group::similarity, "--similar-users", params.swap_roles, "Find similar users: users and items swap roles"});
  row({Group::text, "--format", params.format, "The log's format", {.unset = "by its name"}});
  row({Group::table, "--columns", params.columns,
       "Names user, item, rating or event, and time, by header or by position from 1",
       {.kind = OptionKind::pairs, .placeholder = "ROLE=COLUMN,..."}});
  row({Group::text, "--separator", params.separator, "What separates a table's cells, or items in lists and baskets",
       {.unset = "by a table's first rows, else spaces"}});
  row({Group::text, "--quoting", params.quoting,
       R"(Whether a quoted cell has "" or \" for a quote, or quotes are text)", {.unset = "by each cell"}});
  row({Group::text, "--header", params.header, "The first row names the columns", {.unset = "by the first rows"}});
  row({Group::text, "--encoding", params.encoding, "The text's encoding, such as latin1 or utf-16",
       {.unset = "utf-8"}});
  row({Group::table, "--date-order", params.date_order, "Whether 03/04/2020 starts with the day or the month"});
  row({Group::table, "--time-unit", params.time_unit, "The unit of times that are numbers",
       {.unset = "by their size"}});
  row({Group::table, "--order", params.order, "What orders a user's rows; with file, each row is a step"});
  row({Group::table, "--event-weights", params.event_weights,
       "Each event's rating, where 0 drops its rows; `--values` then defaults to rating",
       {.kind = OptionKind::pairs, .placeholder = "EVENT=WEIGHT,..."}});
  row({Group::merging, "--last-steps", params.last_steps, "Keep only each user's last steps, but all of a test log",
       {.least = 1, .unset = "all"}});
  row({Group::merging, "--repeats", params.repeats, "Add up a pair's rows, or keep its latest"});
}

void rows(WriteOptions& params, const OptionVisitor& row) {
  row({Group::output, "--output-format", params.format, "The output's format", {.unset = "by its name"}});
  row({Group::output, "--key-separator", params.key_separator, "For lists: what follows a line's key",
       {.unset = "a tab"}});
  row({Group::output, "--entry-separator", params.entry_separator, "For lists: what separates entries",
       {.unset = ","}});
  row({Group::output, "--score-separator", params.score_separator, "For lists: what precedes a score", {.unset = ":"}});
  row({Group::output, "--key-prefix", params.key_prefix, "For redis: what precedes each key",
       {.unset = "similar: or recommended:"}});
}

void rows(Execution& params, const OptionVisitor& row) {
  row({Group::threads, "--threads", params.threads, "CPU threads",
       {.least = 0, .most = kMostThreads, .unset = "0: every core"}});
  row({Group::engine, "--engine", params.engine, "What computes the neighbours",
       {.unset = "auto: the one that finishes first"}});
  row({Group::device, "--device", params.device, "The CUDA device", {.least = 0}});
  row({Group::device, "--gpu-memory", params.device_budget, "The most GPU memory to use",
       {.least = 0, .unset = "what is free", .kind = OptionKind::bytes}});
}
// clang-format on

}  // namespace

template <class Params>
void for_each_option(Params& params, const OptionVisitor& visit) {
  rows(params, visit);
}

template void for_each_option(SimilarityParams&, const OptionVisitor&);
template void for_each_option(Ranking&, const OptionVisitor&);
template void for_each_option(RecommendParams<std::int32_t>&, const OptionVisitor&);
template void for_each_option(RecommendParams<std::string>&, const OptionVisitor&);
template void for_each_option(EvaluateParams<std::int32_t>&, const OptionVisitor&);
template void for_each_option(EvaluateParams<std::string>&, const OptionVisitor&);
template void for_each_option(TuneParams&, const OptionVisitor&);
template void for_each_option(Trial&, const OptionVisitor&);
template void for_each_option(SplitParams&, const OptionVisitor&);
template void for_each_option(ReadOptions&, const OptionVisitor&);
template void for_each_option(WriteOptions&, const OptionVisitor&);
template void for_each_option(Execution&, const OptionVisitor&);

}  // namespace itemsim
