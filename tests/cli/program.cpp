#include "cli/program.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <sstream>

namespace itemsim::cli {
namespace {

std::string content_of(const std::filesystem::path& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

}  // namespace

ProgramTest::ProgramTest() {
  std::string name = testing::TempDir() + "itemsim-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
  streams_ = name;
  folder_ = streams_ / "work";
  std::filesystem::create_directory(folder_);
}

ProgramTest::~ProgramTest() {
  std::error_code ignored;
  std::filesystem::remove_all(streams_, ignored);
}

void ProgramTest::save(const std::string& name, const std::string& content) const {
  std::ofstream(folder_ / name, std::ios::binary) << content;
}

std::string ProgramTest::load(const std::string& name) const { return content_of(folder_ / name); }

Words ProgramTest::files() const {
  Words names;
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

pid_t ProgramTest::start(const Words& command, const std::string& input, const std::string& terminal) const {
  const std::string in = streams_ / "in";
  const std::string out = streams_ / "out";
  const std::string err = terminal.empty() ? (streams_ / "err").string() : terminal;
  std::ofstream(in, std::ios::binary) << input;
  std::vector<const char*> arguments;
  for (const std::string& word : command) arguments.push_back(word.c_str());
  arguments.push_back(nullptr);

  const pid_t child = fork();
  if (child < 0) throw std::runtime_error("cannot start a process");
  if (child > 0) return child;
  if (!terminal.empty()) setsid();
  // A test run in the background would hand down an ignored SIGINT.
  std::signal(SIGINT, SIG_DFL);
  dup2(open(in.c_str(), O_RDONLY), STDIN_FILENO);
  dup2(open(out.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600), STDOUT_FILENO);
  dup2(open(err.c_str(), O_RDWR | O_CREAT | O_TRUNC, 0600), STDERR_FILENO);
  if (chdir(folder_.c_str()) == 0) execvp(arguments[0], const_cast<char* const*>(arguments.data()));
  _exit(127);
}

Outcome ProgramTest::finish(pid_t child) const {
  int status = 0;
  waitpid(child, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), content_of(streams_ / "out"),
          content_of(streams_ / "err")};
}

Outcome ProgramTest::run(Words arguments, const std::string& input) const {
  arguments.insert(arguments.begin(), ITEMSIM_PROGRAM);
  return finish(start(arguments, input));
}

Outcome ProgramTest::succeed(const Words& arguments, const std::string& input) const {
  Outcome outcome = run(arguments, input);
  EXPECT_EQ(outcome.status, 0) << testing::PrintToString(arguments) << "\n" << outcome.err;
  return outcome;
}

}  // namespace itemsim::cli
