// Whatever ends a run, the old output stays and nothing else is left.
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <csignal>

#include "cli/program.hpp"
#include "io/bytes/file.hpp"

namespace itemsim::cli {
namespace {

using testing::HasSubstr;
using testing::UnorderedElementsAre;

class Failure : public ProgramTest {
 protected:
  Failure() {
    succeed({"generate", "--shape", "tiny", "-o", "log.csv"});
    save("out.json", "old");
  }

  // $0 is the program.
  [[nodiscard]] Outcome shell(const std::string& script) const {
    return finish(start({"/bin/bash", "-c", script, ITEMSIM_PROGRAM}));
  }

  void expect_untouched() const {
    EXPECT_EQ(load("out.json"), "old");
    EXPECT_THAT(files(), UnorderedElementsAre("log.csv", "out.json"));
  }

  void expect_failure(const std::string& script, const std::string& message) const {
    const Outcome outcome = shell(script);
    EXPECT_EQ(outcome.status, 1) << script;
    EXPECT_THAT(outcome.err, HasSubstr(message));
    expect_untouched();
  }
};

TEST_F(Failure, AFullDisk) {
  expect_failure("ulimit -f 100; $0 similarity log.csv -o out.json", "cannot write out.json: File too large");
  expect_failure("$0 split log.csv --train out.json --test /dev/full", "No space left on device");
}

TEST_F(Failure, AClosedPipe) {
  expect_failure("set -o pipefail; $0 split log.csv --train - --test out.json | head -c 1", "Broken pipe");
}

TEST_F(Failure, ATruncatedGzip) {
  expect_failure("gzip -1 <log.csv | head -c 400000 | $0 similarity - -o out.json", "truncated");
}

TEST_F(Failure, TooLittleMemory) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "AddressSanitizer cannot run under a limit on addresses";
#endif
  const std::string similarity = "(ulimit -v 300000; $0 similarity - -o out.json --engine cpu --threads 2";
  expect_failure("yes 1,2 | " + similarity + ")", "memory");
  expect_failure("yes | tr -d '\\n' | " + similarity + " --format lists)", "a line or a list in standard input needs");
  expect_failure("yes 1,2 | head -c 150M >big; exec <big; rm big; " + similarity + ")", "needs about 5");
  expect_failure("yes 1,2 | head -c 150M | gzip -1 | " + similarity + ")", "needs more than");
  // Short rows at the start say nothing about the rest.
  const std::string rows =
      "echo user,item,note; yes 1,2, | head -n 200000; yes 1,3,$(printf %0999d 0) | head -n 150000";
  EXPECT_EQ(shell("(" + rows + ") >big; exec <big; rm big; " + similarity + ")").status, 0);
}

TEST_F(Failure, EndlessInputIsRefusedAtItsLimit) {
  expect_failure("(echo 1,2; echo '1,\"3'; yes) | $0 similarity - -o out.json", "line 2: a quote");
  expect_failure("(echo '{\"a\":'; yes [) | $0 similarity - --format json -o out.json", "shape");
  expect_failure(R"((printf '{"a'; yes | tr -d '\n') | $0 similarity - --format json -o out.json)", "not valid JSON");
  expect_failure("$0 similarity /dev/zero -o out.json", "--encoding");
}

TEST_F(Failure, ASignalWhileWriting) {
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    // The first output is complete, but not in place, once the second has filled its pipe.
    const auto pipe = folder_ / "pipe";
    ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
    const File reader(open(pipe.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    const pid_t child = start({"/usr/bin/env", "--default-signal", ITEMSIM_PROGRAM, "split", "log.csv", "--train",
                               "out.json", "--test", "pipe"});
    pollfd filled{reader.get(), POLLIN, 0};
    EXPECT_EQ(poll(&filled, 1, 60'000), 1);
    kill(child, signal);
    const Outcome outcome = finish(child);
    std::filesystem::remove(pipe);
    EXPECT_EQ(outcome.status, 128 + signal);
    EXPECT_EQ(load("out.json"), "old");
    if (signal == SIGKILL) continue;
    EXPECT_THAT(outcome.err, HasSubstr("interrupted"));
    expect_untouched();
  }
}

TEST_F(Failure, AResultWithoutNeighboursReplacesNothing) {
  expect_failure("$0 similarity log.csv --min-shared-users 5000 -o out.json", "no item has a neighbour");
  EXPECT_EQ(shell("$0 similarity log.csv --min-shared-users 5000 -o - --output-format redis").out, "");
  EXPECT_EQ(shell("$0 recommend log.csv --min-shared-users 5000 -o - --output-format redis").out, "");
}

TEST_F(Failure, AMountedOutputIsRefusedBeforeAnyReading) {
  if (shell("unshare -rm true").status != 0) GTEST_SKIP() << "this system allows no mounts of one's own";
  expect_failure("unshare -rm sh -c \"mount --bind out.json out.json && $0 similarity missing.csv -o out.json\"",
                 "mount its folder");
}

TEST_F(Failure, ThreadsThatCannotStartAreDoneWithout) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer needs threads and address space of its own";
#endif
  // A thread's stack is as large as this limit, for which the address space has no room.
  const Outcome outcome = shell("ulimit -s 4000000 -v 2000000 && $0 similarity log.csv --threads 4 -o -");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_TRUE(outcome.out == succeed({"similarity", "log.csv", "-o", "-"}).out);
}

TEST_F(Failure, StandardOutputIsWrittenThroughByAnyName) {
  const Outcome outcome = shell("printf '1,2\\n1,3' | $0 similarity - --measure dot -o /dev/stdout >>out.json");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(load("out.json"), "old{\n\"2\": [[\"3\", 1]],\n\"3\": [[\"2\", 1]]\n}\n");
  EXPECT_EQ(shell("$0 similarity log.csv -o - >>log.csv").status, 2);
}

}  // namespace
}  // namespace itemsim::cli
