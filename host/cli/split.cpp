#include "itemsim/split.hpp"

#include <fmt/core.h>

#include "cli/option_groups.hpp"
#include "cli/text.hpp"
#include "itemsim/output.hpp"

namespace itemsim::cli {
namespace {

class SplitCommand : public Command {
 public:
  SplitCommand() : Command("split", "Divide a log into a training log and a test log") {
    options.add("LOG", "FILE", log_path_, "The log; - is standard input").required = true;
    options.add("--train", "FILE", train_path_, "The rows to learn from").required = true;
    options.add("--test", "FILE", test_path_, "The rows that are held out").required = true;
    options.add("--by", "NAME", params_.by, "Which rows are held out (user-time)");
    options.add("--test-share", "X", params_.test_share, "The share of rows to hold out (0.2)");
    options.add("--seed", "N", params_.seed, "Picks the rows of --by random (0)");
    options.add("--output-format", "NAME", format_, "The outputs' format (by their names)");
    reading_.declare(options, false);
    execution_.declare(options, false);
  }

  void run(Console& console) override {
    validate(params_);
    for (const Path& path : {train_path_, test_path_}) row_format(path, format_);
    check_paths({log_path_}, {train_path_, test_path_});
    const Execution execution = execution_.start(console);
    parts_ = split(read_rows(log_path_, reading_.get(), execution), params_, execution);
    write_split(train_path_, test_path_, parts_, format_, execution);
    console.note(fmt::format("wrote {} training rows and {} test rows", count_text(parts_.train.size()),
                             count_text(parts_.test.size())));
  }

 private:
  Path log_path_;
  Path train_path_;
  Path test_path_;
  SplitParams params_;
  std::optional<RowFormat> format_;
  ReadingOptions reading_;
  ExecutionOptions execution_;
  Split parts_;
};

}  // namespace

std::unique_ptr<Command> split_command() { return std::make_unique<SplitCommand>(); }

}  // namespace itemsim::cli
