#include "itemsim/generate.hpp"

#include <fmt/core.h>

#include "cli/option_groups.hpp"
#include "cli/text.hpp"
#include "itemsim/output.hpp"

namespace itemsim::cli {
namespace {

class GenerateCommand : public Command {
 public:
  GenerateCommand() : Command("generate", "Write a synthetic log with realistic skew and tastes") {
    options.add("-o,--output", "FILE", output_, "The log; - is standard output").required = true;
    options.add("--shape", "NAME", params_.shape, "Its size and skew (movies-1m)");
    options.add("--user-scale", "X", params_.user_scale, "Multiplies the number of users (1)");
    options.add("--seed", "N", params_.seed, "The same seed gives the same log (1)");
    options.flag("--text-ids", params_.text_ids, "Ids such as u5f0c2a91d37be648 in place of numbers");
    options.add("--order", "NAME", params_.order, "The order of the rows (user)");
    options.add("--output-format", "NAME", format_, "The output's format (by its name)");
    execution_.declare(options, false);
  }

  void run(Console& console) override {
    const RowFormat format = row_format(output_, format_);
    if (params_.order != RowOrder::user && (format == RowFormat::json || format == RowFormat::lists)) {
      throw OptionError(fmt::format("--order has no effect on {}, which groups rows by user", name_of(format)));
    }
    check_paths({}, {output_});
    const Execution execution = execution_.start(console);
    rows_ = generate(params_, execution);
    write_rows(output_, rows_, format, execution);
    console.note(fmt::format("wrote {} rows of {} users and {} items", count_text(rows_.size()),
                             count_text(rows_.user_ids->size()), count_text(rows_.item_ids->size())));
  }

 private:
  Path output_;
  GenerateParams params_;
  std::optional<RowFormat> format_;
  ExecutionOptions execution_;
  Rows rows_;
};

}  // namespace

std::unique_ptr<Command> generate_command() { return std::make_unique<GenerateCommand>(); }

}  // namespace itemsim::cli
