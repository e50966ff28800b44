// The progress bar and Ctrl-C, on a pseudo-terminal.
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <sstream>

#include "cli/program.hpp"

namespace itemsim::cli {
namespace {

using testing::HasSubstr;

class Terminal : public ProgramTest {
 protected:
  static constexpr int kWidth = 60;

  void SetUp() override {
    ASSERT_TRUE(master_ >= 0 && grantpt(master_) == 0 && unlockpt(master_) == 0);
    const winsize size{.ws_row = 24, .ws_col = kWidth};
    ioctl(master_, TIOCSWINSZ, &size);
  }
  ~Terminal() override { close(master_); }

  [[nodiscard]] pid_t start_on_terminal(Words arguments) const {
    arguments.insert(arguments.begin(), {"env", "TERM=xterm", ITEMSIM_PROGRAM});
    return start(arguments, "", ptsname(master_));
  }

  // Reads until `wanted` shows, the program ends, or it is silent for a minute.
  void watch(const std::string& wanted) {
    pollfd waiting{.fd = master_, .events = POLLIN};
    std::array<char, 4096> buffer{};
    while (screen_.find(wanted) == std::string::npos && poll(&waiting, 1, 60'000) > 0) {
      const ssize_t length = read(master_, buffer.data(), buffer.size());
      if (length <= 0) break;
      screen_.append(buffer.data(), length);
    }
  }

  int master_ = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  std::string screen_;
};

TEST_F(Terminal, LongWorkShowsABarAndStopsOnCtrlC) {
  succeed({"generate", "--shape", "tiny", "-o", "log.csv"});
  save("report.html", "old");
  // Thousands of settings, which no machine finishes before the key is pressed.
  std::string shrinks = "0";
  for (int shrink = 1; shrink < 3000; ++shrink) shrinks.append(",").append(std::to_string(shrink));
  const pid_t child = start_on_terminal(
      {"tune", "log.csv", "log.csv", "--shrink", shrinks, "--report", "report.html", "--engine", "cpu"});
  watch(" left");
  EXPECT_EQ(write(master_, "\x03", 1), 1);
  watch("the end of the program");
  const Outcome outcome = finish(child);

  EXPECT_THAT(screen_, testing::ContainsRegex("\rtune \\[[#.]{30}\\] +[0-9]+%  [0-9.]+ [a-z]+ left"));
  EXPECT_THAT(screen_, HasSubstr("\r\x1b[Kitemsim: interrupted"));
  std::istringstream redraws(screen_);
  for (std::string line; std::getline(redraws, line, '\r');) {
    if (!line.starts_with("tune")) continue;
    EXPECT_LT(line.find('\x1b'), kWidth) << line;
  }
  EXPECT_EQ(outcome.status, 128 + SIGINT);
  EXPECT_EQ(outcome.out, "");
  EXPECT_EQ(load("report.html"), "old");
  EXPECT_THAT(files(), testing::ElementsAre("log.csv", "report.html"));
}

}  // namespace
}  // namespace itemsim::cli
