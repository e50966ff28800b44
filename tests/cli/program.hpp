// Runs the built program in a folder of the test's own.
#pragma once

#include <gmock/gmock.h>
#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

namespace itemsim::cli {

using Words = std::vector<std::string>;

struct Outcome {
  int status = 0;  // as a shell has it: 128 + the signal, if one ended the program
  std::string out;
  std::string err;
};

class ProgramTest : public testing::Test {
 protected:
  ProgramTest();
  ~ProgramTest() override;

  void save(const std::string& name, const std::string& content) const;
  [[nodiscard]] std::string load(const std::string& name) const;
  [[nodiscard]] Words files() const;

  // `terminal` names a pseudo-terminal that becomes the program's own, and its standard error.
  [[nodiscard]] pid_t start(const Words& command, const std::string& input = "",
                            const std::string& terminal = "") const;
  [[nodiscard]] Outcome finish(pid_t child) const;

  [[nodiscard]] Outcome run(Words arguments, const std::string& input = "") const;
  // Expects status 0.
  Outcome succeed(const Words& arguments, const std::string& input = "") const;

  std::filesystem::path folder_;

 private:
  std::filesystem::path streams_;  // holds standard input, output and error, out of the program's sight
};

}  // namespace itemsim::cli
