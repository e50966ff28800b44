// Times the library's calls for bench/run.py, and hands logs and results to its other contenders.
// usage: itemsim_bench TASK KEY=VALUE...
#include <fmt/format.h>
#include <hwy/targets.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <functional>
#include <map>
#include <random>

#include "itemsim/evaluate.hpp"
#include "itemsim/io.hpp"
#include "itemsim/output.hpp"
#include "itemsim/similarity.hpp"
#include "itemsim/tune.hpp"

namespace itemsim {
namespace {

class Settings {
 public:
  explicit Settings(std::span<char*> words) {
    for (const std::string word : words) values_[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
  }

  [[nodiscard]] bool has(const std::string& key) const { return values_.contains(key); }
  [[nodiscard]] std::string text(const std::string& key, const std::string& otherwise = "") const {
    return has(key) ? values_.at(key) : otherwise;
  }
  template <class Number>
  [[nodiscard]] std::optional<Number> number(const std::string& key) const {
    return has(key) ? std::optional(static_cast<Number>(std::stod(text(key)))) : std::nullopt;
  }

  [[nodiscard]] SimilarityParams similarity() const {
    return {.measure = from_name<Measure>(text("measure", "itemcf")),
            .k = number<std::int64_t>("k").value_or(100),
            .alpha = number<double>("alpha"),
            .beta = number<double>("beta"),
            .values = from_name<Values>(text("values", "binary")),
            .max_item_users = number<std::int64_t>("max_item_users")};
  }

 private:
  std::map<std::string, std::string> values_;
};

struct StageTimes : Observer {
  std::map<std::string, double, std::less<>> seconds;
  std::string engine;

  void stage_finished(std::string_view stage, double taken) override { seconds[std::string(stage)] += taken; }
  void engine_chosen(Engine chosen) override { engine = name_of(chosen); }
};

// Some evenly spaced lists as JSON, for comparing answers.
std::string sample_of(const NamedLists& named) {
  constexpr std::int32_t kSampleRows = 200;
  std::string json = "{";
  for (std::int32_t row = 0; row < named.lists.size(); row += std::max(1, named.lists.size() / kSampleRows)) {
    append_json_string(json += row == 0 ? "" : ",", (*named.row_ids)[row]);
    json += ":[";
    for (const Entry& entry : named.lists[row]) {
      append_json_string(json += json.back() == '[' ? "[" : ",[", (*named.item_ids)[entry.item]);
      append_score(json += ',', entry.score);
      json += ']';
    }
    json += ']';
  }
  return json + '}';
}

double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Prints the best of several runs, and what answer_of says of the last one's result.
template <class Run, class AnswerOf>
void time_runs(const Settings& settings, Execution execution, const Run& run, const AnswerOf& answer_of) {
  const int repeats = settings.number<int>("repeats").value_or(1);
  const double patience = settings.number<double>("patience").value_or(HUGE_VAL);
  StageTimes best;
  double best_seconds = HUGE_VAL;
  std::string answer;
  double spent = 0;
  for (int done = 0; done < repeats && spent < patience; ++done) {
    // Replacing a file takes longer than writing a new one.
    for (const char* part : {"", ".train.csv", ".test.csv"}) {
      if (settings.has("output")) std::filesystem::remove(settings.text("output") + part);
    }
    StageTimes stages;
    execution.observer = &stages;
    const auto start = std::chrono::steady_clock::now();
    const auto result = run(execution);
    const double seconds = seconds_since(start);
    if (seconds < best_seconds) best = stages;
    best_seconds = std::min(best_seconds, seconds);
    spent += seconds;
    answer = answer_of(result);
  }
  std::string stages;
  for (const auto& [name, seconds] : best.seconds)
    stages += fmt::format(R"({}"{}":{})", stages.empty() ? "" : ",", name, seconds);
  fmt::print(R"({{"seconds":{},"stages":{{{}}},"engine":"{}","answer":{}}})", best_seconds, stages, best.engine,
             answer);
}

template <class Values>
void save(const std::string& path, const Values& values) {
  write_text(path, {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(values[0])});
}

// As raw arrays that NumPy can load.
void export_log(const Log& log, const std::string& prefix) {
  save(prefix + ".offsets", log.matrix.offsets);
  save(prefix + ".columns", log.matrix.columns);
  save(prefix + ".ratings", log.matrix.ratings);
  for (const auto& [name, ids] : {std::pair(".user", log.user_ids), std::pair(".item", log.item_ids)}) {
    save(prefix + name + "_bytes", ids->bytes);
    save(prefix + name + "_offsets", ids->offsets);
  }
}

void print_counts(const Log& log) {
  double products = 0;
  for (std::int32_t user = 0; user < log.matrix.users; ++user)
    products += std::pow(log.matrix.view().items_of(user).size(), 2);
  fmt::print(R"({{"users":{},"items":{},"pairs":{},"products":{}}})", log.matrix.users, log.matrix.items,
             log.matrix.columns.size(), products);
}

void export_lists(const Lists& lists, const std::string& prefix) {
  std::vector<std::int64_t> offsets{0};
  std::vector<Entry> entries;
  for (std::int32_t row = 0; row < lists.size(); ++row) {
    entries.insert(entries.end(), lists[row].begin(), lists[row].end());
    offsets.push_back(std::ssize(entries));
  }
  save(prefix + ".list_offsets", offsets);
  save(prefix + ".list_entries", entries);
}

// The same whole numbers in every run, for a log that has no ratings of its own.
Log with_stars(Log log) {
  constexpr unsigned kSeed = 1;
  constexpr unsigned kMostStars = 5;
  std::mt19937 random(kSeed);
  log.matrix.ratings.resize(log.matrix.columns.size());
  for (double& rating : log.matrix.ratings) rating = static_cast<double>(1 + random() % kMostStars);
  return log;
}

// As a plain table with one row for each pair, which every peer reads alike.
void flatten(const Log& log, const std::string& path) {
  Rows rows{log.user_ids, log.item_ids, {}, log.matrix.columns, log.matrix.ratings};
  for (std::int32_t user = 0; user < log.matrix.users; ++user) rows.users.resize(log.matrix.offsets[user + 1], user);
  write_rows(path, rows);
}

// Runs a command and writes its seconds and peak memory to `report`. A child of run.py itself would
// be charged with run.py's own peak.
int watch(const char* report, char** command) {
  const auto start = std::chrono::steady_clock::now();
  pid_t child = 0;
  int status = 0;
  rusage usage{};
  if (posix_spawnp(&child, command[0], nullptr, nullptr, command, environ) != 0 ||
      wait4(child, &status, 0, &usage) < 0) {
    throw FileError(fmt::format("cannot run {}", command[0]));
  }
  write_text(report, fmt::format("{} {}", seconds_since(start), usage.ru_maxrss * 1024));
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void run_task(const std::string& task, const Settings& settings) {
  const Execution execution{from_name<Engine>(settings.text("engine", "cpu")),
                            settings.number<int>("threads").value_or(0)};
  const SimilarityParams params = settings.similarity();
  const std::string path = settings.text("log");
  const std::string output = settings.text("output");
  ReadOptions reading{.columns = settings.text("columns")};
  if (settings.has("format")) reading.format = from_name<LogFormat>(settings.text("format"));
  reading.keep_ratings = params.values != Values::binary || (task != "similarity" && task != "read");
  const auto read = [&](const std::string& from, const Execution& how) { return read_log(from, reading, how); };
  const auto nothing = [](const auto& /*result*/) { return "null"; };
  const auto recall = [](const Evaluation& found) { return fmt::format("{}", found.at.back()[Metric::recall].value); };
  const auto time = [&](const auto& run, const auto& answer_of) { time_runs(settings, execution, run, answer_of); };

  if (task == "gpu") return fmt::print("{}", gpu_obstacle());
  if (task == "simd") return fmt::print("{}", hwy::TargetName(hwy::SupportedAndGeneratedTargets().front()));
  if (task == "sample") return fmt::print("{}", sample_of(read_neighbors({output})));
  if (task == "flatten") return flatten(read(path, execution), output);
  if (task == "add-stars") return flatten(with_stars(read(path, execution)), output);
  if (task == "estimate")
    return fmt::print("{}", estimate(read(path, execution).matrix.view(), params, execution).cpu_seconds);
  if (task == "count") return print_counts(read(path, execution));
  if (task == "export") return export_log(read(path, execution), output);
  if (task == "export-lists") return export_lists(similarity(read(path, execution), params, execution).lists, output);
  if (task == "read") return time([&](const Execution& how) { return read(path, how); }, nothing);
  if (task == "read-times") return time([&](const Execution& how) { return read_rows(path, reading, how); }, nothing);
  // A context is started once, not for each call.
  if (execution.engine != Engine::cpu) gpu_obstacle();

  if (!settings.has("whole")) {
    const Log log = read(path, execution);
    if (task == "similarity")
      return time([&](const Execution& how) { return similarity(log, params, how); }, sample_of);
    const NamedLists neighbors = similarity(log, params, execution);
    if (task == "recommend")
      return time([&](const Execution& how) { return recommend(log, neighbors, {}, how).lists; }, sample_of);
    const Log test = read(settings.text("test"), execution);
    return time([&](const Execution& how) { return evaluate(log, test, neighbors, {}, how); }, recall);
  }
  if (task == "evaluate") {
    return time(
        [&](const Execution& how) {
          return evaluate(read(path, how), read(settings.text("test"), how), params, {}, how);
        },
        recall);
  }
  const std::map<std::string, std::function<void(const Execution&)>> jobs{
      {"similarity",
       [&](const Execution& how) { write_neighbors(output, similarity(read(path, how), params, how), {}, how); }},
      {"recommend",
       [&](const Execution& how) {
         write_recommendations(output, recommend(read(path, how), params, {}, how).lists, {}, how);
       }},
      {"tune", [&](const Execution& how) { tune(read(path, how), read(settings.text("test"), how), {}, how); }},
      {"split",
       [&](const Execution& how) {
         write_split(output + ".train.csv", output + ".test.csv", split(read_rows(path, {}, how), {}, how), {}, how);
       }},
  };
  time([&](const Execution& how) { return jobs.at(task)(how), 0; }, nothing);
}

}  // namespace
}  // namespace itemsim

int main(int argc, char** argv) {
  try {
    if (argc < 2) throw itemsim::OptionError("usage: itemsim_bench TASK KEY=VALUE...");
    if (argc > 3 && std::string_view(argv[1]) == "watch") return itemsim::watch(argv[2], argv + 3);
    itemsim::run_task(argv[1], itemsim::Settings({argv + 2, argv + argc}));
    return 0;
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
  }
}
