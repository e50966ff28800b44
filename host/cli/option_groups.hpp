// Options that several commands share.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.hpp"
#include "itemsim/io.hpp"
#include "itemsim/recommend.hpp"

namespace itemsim::cli {

using Path = std::filesystem::path;

inline constexpr std::string_view kReadingGroup = "Reading";
inline constexpr std::string_view kOutputGroup = "Output";

// Options are bound to the members of these groups, which must therefore stay where they are.
class ReadingOptions {
 public:
  // `merges_repeats` is false for a command that keeps every row.
  void declare(Options& options, bool merges_repeats = true);
  [[nodiscard]] ReadOptions get() const;
  // Reads a log for computing, and puts its counts in the summary.
  [[nodiscard]] Log read(const Path& path, bool keep_ratings, const Execution& execution) const;

  ReadOptions values;

 private:
  bool header_ = false;
  bool no_header_ = false;
};

class LabelOptions {
 public:
  // `help` is that of --labels.
  void declare(Options& options, std::string help);
  // Empty without --labels.
  [[nodiscard]] Labels read(const std::string& encoding) const;

  Path file;

 private:
  std::string columns_;
};

class ExecutionOptions {
 public:
  // Without `engines`, only --threads.
  void declare(Options& options, bool engines);
  [[nodiscard]] Engine engine() const { return execution_.engine; }
  // Call it before reading: it refuses what cannot work, and may start the GPU for the log at `log`.
  Execution start(Console& console, const Path& log = {});

 private:
  Execution execution_;
  std::optional<int> threads_;
  std::optional<int> device_;
  std::string gpu_memory_;
};

void declare_output(Options& options, WriteOptions& writing);

// The options that every setting of a measure shares.
void declare_user_limits(Options& options, std::optional<std::int64_t>& min_user_items,
                         std::optional<std::int64_t>& max_user_items, std::optional<std::int64_t>& max_item_users);

class SimilarityOptions {
 public:
  void declare(Options& options);
  // Checks the options and reads the file that they name.
  void prepare(const Options& options, Engine engine, const std::string& encoding);
  // Valid while this lives.
  SimilarityParams params_for(const Log& log, Console& console);
  [[nodiscard]] bool needs_ratings() const { return params_.values != Values::binary; }

  Path allowed_file;

 private:
  SimilarityParams params_;
  std::vector<std::string> allowed_ids_;
  std::vector<std::int32_t> allowed_;
};

// Where `recommend` and `evaluate` get their neighbours, and how they rank with them.
class RankingOptions {
 public:
  void declare(Options& options);
  // Refuses options that --neighbors leaves without effect, and checks the others.
  void prepare(const Options& options, Engine engine, const std::string& encoding);
  [[nodiscard]] std::vector<Path> inputs(std::vector<Path> others) const;
  [[nodiscard]] bool needs_ratings() const { return ranking.history == History::rating || measure.needs_ratings(); }

  SimilarityOptions measure;
  Ranking ranking;
  std::vector<Path> neighbor_files;
  std::vector<std::string> excluded;

 private:
  Path excluded_file_;
};

// Throws an OptionError if any option of the group was given.
void refuse_group(const Options& options, std::string_view heading, std::string_view reason);

// The columns of those of `ids` that the log has, for `option`. It is an InputError if there are none.
std::vector<std::int32_t> columns_of(const std::vector<std::string>& ids, const Log& log, std::string_view option,
                                     Console& console);

// Such as "9,724 lists with 970,112 entries".
std::string size_text(const NamedLists& lists);

}  // namespace itemsim::cli
