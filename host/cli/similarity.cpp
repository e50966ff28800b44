#include "itemsim/similarity.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/option_groups.hpp"
#include "itemsim/output.hpp"
#include "itemsim/shards.hpp"

namespace itemsim::cli {
namespace {

struct Shard {
  std::int32_t index = 0;
  std::int32_t count = 0;
};

Shard parse_shard(std::string_view text) {
  Shard shard;
  const char* end = text.data() + text.size();
  const auto [slash, error] = std::from_chars(text.data(), end, shard.index);
  if (error == std::errc() && slash != end && *slash == '/' &&
      std::from_chars(slash + 1, end, shard.count).ptr == end && shard.index >= 0 && shard.index < shard.count) {
    return shard;
  }
  throw OptionError(fmt::format("--shard: '{}' is not I/N with I from 0 to N - 1, such as 0/4", text));
}

class SimilarityCommand : public Command {
 public:
  SimilarityCommand() : Command("similarity", "Write each item's most similar items") {
    options.add("LOG", "FILE", log_path_, "The log; - is standard input").required = true;
    options.add("-o,--output", "FILE", output_, "The neighbours; - is standard output").required = true;
    options.add("--only-items", "FILE", only_file_, "Compute the lists of these ids only, one a line");
    options.add("--shard", "I/N", shard_, "Compute part I, from 0, of N parts of about equal work");
    options.flag("--similar-users", reading_.values.swap_roles, "Find similar users: users and items swap roles");
    measure_.declare(options);
    reading_.declare(options);
    declare_output(options, writing_);
    execution_.declare(options, true);
  }

  void run(Console& console) override {
    const Shard shard = shard_.empty() ? Shard{} : parse_shard(shard_);
    list_format(output_, writing_);
    check_paths({log_path_, only_file_, measure_.allowed_file}, {output_});
    measure_.prepare(options, execution_.engine(), reading_.values.encoding);
    const Execution execution = execution_.start(console, log_path_);
    std::vector<std::string> only_ids;
    if (!only_file_.empty()) only_ids = read_ids(only_file_, reading_.values.encoding);

    log_ = reading_.read(log_path_, measure_.needs_ratings(), execution);
    SimilarityParams params = measure_.params_for(log_, console);
    std::vector<std::int32_t> listed;
    if (!only_file_.empty()) {
      listed = columns_of(only_ids, log_, "--only-items", console);
      params.only_items = listed;
    }
    Array<std::int32_t> share;
    if (shard.count > 0) {
      share = shard_items(log_.matrix.view(), params, shard.index, shard.count, execution);
      if (params.only_items) std::erase_if(share, [&](auto item) { return !std::ranges::binary_search(listed, item); });
      params.only_items = share;
    }
    neighbors_ = similarity(log_, params, execution);
    write_neighbors(output_, neighbors_, writing_, execution);
    console.note("wrote " + size_text(neighbors_));
  }

 private:
  Path log_path_;
  Path output_;
  Path only_file_;
  std::string shard_;
  SimilarityOptions measure_;
  ReadingOptions reading_;
  WriteOptions writing_;
  ExecutionOptions execution_;
  Log log_;
  NamedLists neighbors_;
};

}  // namespace

std::unique_ptr<Command> similarity_command() { return std::make_unique<SimilarityCommand>(); }

}  // namespace itemsim::cli
