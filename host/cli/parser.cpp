#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "cli/command.hpp"
#include "itemsim/execution.hpp"

namespace itemsim::cli {
namespace {

// Gives a usage line with what is required, which CLI11 is not told.
class Help : public CLI::Formatter {
 public:
  explicit Help(Command& command) : usage_("Usage: itemsim " + std::string(command.name)) {
    for (const Option& option : command.options.all()) {
      if (!option.required) continue;
      usage_.append(" ").append(option.name());
      if (option.names.starts_with('-')) usage_.append(" ").append(option.value);
    }
  }

  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override {
    return usage_ + " [OPTIONS]\n";
  }

 private:
  std::string usage_;
};

void declare(CLI::App& app, Option& option) {
  if (option.value.empty()) {
    const auto keep = [&option] { option.given = {""}; };
    app.add_flag_callback(option.names, keep, option.help)->group(option.group);
    return;
  }
  const CLI::callback_t keep = [&option](const CLI::results_t& values) {
    option.given = values;
    return true;
  };
  CLI::Option* declared = app.add_option(option.names, keep, option.help);
  declared->group(option.group);
  declared->option_text(option.value + (option.greedy ? "..." : ""));
  if (option.repeatable) declared->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  // With "extra" arguments allowed, CLI11 would take a word in square brackets apart.
  constexpr int kMostWords = 1 << 20;
  if (option.greedy) declared->expected(1, kMostWords)->allow_extra_args(false);
}

// In `--neighbors a.json b.json log.csv`, the option has taken the positional arguments too.
void recover_positionals(Options& options) {
  std::vector<Option*> positionals;
  Option* taker = nullptr;
  for (Option& option : options.all()) {
    if (option.greedy) taker = &option;
    if (option.names.starts_with('-')) continue;
    if (!option.given.empty() || options.given(option.waived_by)) return;
    positionals.push_back(&option);
  }
  if (taker == nullptr || taker->given.size() <= positionals.size()) return;
  for (; !positionals.empty(); positionals.pop_back(), taker->given.pop_back()) {
    positionals.back()->given = {taker->given.back()};
  }
}

void store_values(Command& command) {
  recover_positionals(command.options);
  for (const Option& option : command.options.all()) {
    if (option.required && option.given.empty() && !command.options.given(option.waived_by)) {
      throw OptionError(option.name() + " is required; --help lists the options");
    }
    try {
      for (const std::string& value : option.given) option.store(value);
    } catch (const OptionError& error) {
      throw OptionError(option.name() + ": " + error.what());
    }
  }
}

}  // namespace

Command* parse_command_line(int argc, const char* const* argv, const Commands& commands) {
  CLI::App app("From a log of users and items to each item's most similar items.", "itemsim");
  app.set_version_flag("--version", "itemsim " + std::string(version()));
  app.require_subcommand(0, 1);
  for (const auto& command : commands) {
    CLI::App* declared = app.add_subcommand(std::string(command->name), std::string(command->purpose));
    declared->group("Commands");
    declared->formatter(std::make_shared<Help>(*command));
    for (Option& option : command->options.all()) declare(*declared, option);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    print(text.str());
    return nullptr;
  } catch (const CLI::ParseError& error) {
    throw OptionError(std::string(error.what()) + "; --help lists the options");
  }
  std::string names;
  for (const auto& command : commands) {
    if (app.got_subcommand(std::string(command->name))) {
      store_values(*command);
      return command.get();
    }
    names.append(names.empty() ? "" : ", ").append(command->name);
  }
  throw OptionError("name a command: " + names + "; --help says what they do");
}

}  // namespace itemsim::cli
