#include <cstdlib>
#include <exception>
#include <new>

#include "cli/command.hpp"
#include "cli/signals.hpp"

namespace itemsim::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kWrongCommandLine = 2;

int run(int argc, const char* const* argv, Commands& commands) {
  handle_signals();
  Console console;
  try {
    for (const auto make : {similarity_command, recommend_command, evaluate_command, split_command, tune_command,
                            lookup_command, inspect_command, generate_command})
      commands.push_back(make());
    if (Command* command = parse_command_line(argc, argv, commands)) {
      command->run(console);
      console.summary();
    }
    return EXIT_SUCCESS;
  } catch (const OptionError& error) {
    console.error(error.what());
    return kWrongCommandLine;
  } catch (const std::bad_alloc&) {
    console.error("out of memory");
  } catch (const std::exception& error) {
    console.error(error.what());
  }
  return kFailed;
}

}  // namespace
}  // namespace itemsim::cli

int main(int argc, char** argv) {
  itemsim::cli::Commands commands;
  // All output is flushed by now. Freeing the data and closing CUDA would only keep the user waiting.
  std::_Exit(itemsim::cli::run(argc, argv, commands));
}
