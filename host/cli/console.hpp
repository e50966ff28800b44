#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "itemsim/execution.hpp"

namespace itemsim::cli {

// Writes to standard output, or throws a FileError.
void print(std::string_view text);

// Standard error: a progress bar if it is a terminal, then the summary or an error.
class Console : public Observer {
 public:
  Console();

  bool progress(std::string_view stage, double share_done) override;
  void stage_finished(std::string_view stage, double seconds) override;
  void engine_chosen(Engine engine) override { engine_ = engine; }
  void note(std::string_view text) override;
  void warning(std::string_view text) override;

  // Removes the notes so far from the summary, for a command that shows them itself.
  std::vector<std::string> take_notes() { return std::exchange(notes_, {}); }
  void summary();
  void error(std::string_view text);

 private:
  using Clock = std::chrono::steady_clock;

  void draw_bar(std::string_view stage, double share_done);
  void erase_bar();
  void say(std::string_view text);

  bool on_terminal_;
  bool bar_shown_ = false;
  Clock::time_point start_ = Clock::now();
  std::string stage_;
  Clock::time_point stage_start_;
  std::optional<Engine> engine_;
  std::vector<std::string> notes_;
  std::vector<std::pair<std::string, double>> stage_seconds_;
};

}  // namespace itemsim::cli
