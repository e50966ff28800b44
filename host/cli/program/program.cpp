#include "cli/program/program.hpp"

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <functional>
#include <new>

#include "cli/command.hpp"
#include "cli/program/signals.hpp"
#include "itemsim/parquet.hpp"

namespace itemsim::cli {

void run_program(int argc, const char* const* argv, void (*on_parquet)(const char* const* argv)) {
  constexpr int kWrongCommandLine = 2;
  handle_signals();
  Console console;
  Commands commands;
  int status = EXIT_FAILURE;
  try {
    for (const auto make : {similarity_command, recommend_command, evaluate_command, split_command, tune_command,
                            lookup_command, inspect_command, generate_command})
      commands.emplace_back(make())->declare_reporting();
    // Parsing takes milliseconds to learn the options of all the commands.
    const auto is_named = [&](const auto& command) { return argc > 1 && command->name == argv[1]; };
    if (std::ranges::any_of(commands, is_named)) std::erase_if(commands, std::not_fn(is_named));
    if (Command* command = parse_command_line(argc, argv, commands)) {
      command->run(console);
      command->finish(console);
    }
    status = EXIT_SUCCESS;
  } catch (const OptionError& error) {
    if (on_parquet != nullptr && dynamic_cast<const NoParquetCodec*>(&error) != nullptr) on_parquet(argv);
    console.error(error.what());
    status = kWrongCommandLine;
  } catch (const std::bad_alloc&) {
    console.error("out of memory");
  } catch (const std::exception& error) {
    console.error(error.what());
  }
  // All output is flushed by now. Freeing the data and closing CUDA would only keep the user waiting.
  std::_Exit(status);
}

}  // namespace itemsim::cli
