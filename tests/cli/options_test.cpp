#include "itemsim/options.hpp"

#include <iterator>
#include <sstream>

#include "cli/program.hpp"
#include "itemsim/tune.hpp"

namespace itemsim::cli {
namespace {

using testing::HasSubstr;

class CommandLine : public ProgramTest {
 protected:
  // No input exists, so status 2 also shows that the line is refused before anything is read.
  void expect_wrong(const std::string& line, const std::string& mention) const {
    std::istringstream stream(line);
    const Outcome outcome = run({std::istream_iterator<std::string>(stream), {}});
    EXPECT_EQ(outcome.status, 2) << line << "\n" << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr(mention)) << line;
    EXPECT_EQ(outcome.out, "") << line;
    EXPECT_THAT(files(), testing::IsEmpty()) << line;
  }

  // `line` is a whole command line that takes every option of Params.
  template <class Params>
  void expect_every_option(const std::string& line) const {
    const std::string help = succeed({line.substr(0, line.find(' ')), "--help"}).out;
    Params params;
    for_each_option(params, [&](const Option& option) {
      const std::string name(option.name);
      EXPECT_THAT(help, testing::ContainsRegex("\n  " + name + " "));
      EXPECT_THAT(help, HasSubstr(option.help().substr(0, option.help().find('\n'))));
      if (option.kind == OptionKind::integer || option.kind == OptionKind::number || !option.choices.empty()) {
        expect_wrong(line + " " + name + " nonsense", name + ": 'nonsense' is not");
      }
    });
  }
};

TEST_F(CommandLine, TakesEveryOptionOfTheTable) {
  expect_every_option<SimilarityParams>("similarity log -o out");
  expect_every_option<ReadOptions>("similarity log -o out");
  expect_every_option<WriteOptions>("similarity log -o out");
  expect_every_option<Execution>("similarity log -o out");
  expect_every_option<RecommendParams<std::string>>("recommend log -o out");
  expect_every_option<EvaluateParams<std::string>>("evaluate train test");
  expect_every_option<TuneParams>("tune train validation");
  expect_every_option<SplitParams>("split log --train a --test b");
}

TEST_F(CommandLine, HelpAndVersionGoToStandardOutput) {
  EXPECT_THAT(succeed({"--version"}).out, testing::MatchesRegex("itemsim [0-9.]+\n"));
  const std::string help = succeed({"--help"}).out;
  for (const char* command :
       {"similarity", "recommend", "evaluate", "split", "tune", "lookup", "inspect", "generate"}) {
    EXPECT_THAT(help, HasSubstr(command));
    EXPECT_THAT(succeed({command, "--help"}).out, HasSubstr("--threads"));
  }
}

TEST_F(CommandLine, RefusesWhatItCannotParse) {
  expect_wrong("", "name a command");
  expect_wrong("similar log -o out", "similar");
  expect_wrong("similarity log", "-o is required");
  expect_wrong("evaluate --neighbors n train --json test", "TEST is required");
  expect_wrong("similarity log -o out --colour", "--colour");
  expect_wrong("similarity log -o out -k 1 -k 2", "-k");
  expect_wrong("similarity log -o out --measure pearson", "jaccard");
  for (const char* k : {"1.5", "ten", "0", "-3", "99999999999999999999"})
    expect_wrong(std::string("similarity log -o out -k ") + k, "-k");
  for (const char* shrink : {"nan", "inf", "1,5", "-1"})
    expect_wrong(std::string("similarity log -o out --shrink ") + shrink, "--shrink");
  for (const char* shard : {"4/4", "1", "1/", "-1/2", "0/0", "1/2x"})
    expect_wrong(std::string("similarity log -o out --shard ") + shard, "--shard");
  for (const char* size : {"4", "G", "0G", "4X", "4Gb"})
    expect_wrong(std::string("similarity log -o out --gpu-memory ") + size, "--gpu-memory");
  expect_wrong("similarity log -o out --window 5", "--window");
  expect_wrong("similarity log -o out --measure covisit --time-window 5", "duration");
  expect_wrong("similarity log -o out --measure covisit --values bm25", "--values");
  expect_wrong("similarity log -o out --threads -1", "--threads");
  expect_wrong("evaluate train test --at 10,", "--at");
  expect_wrong("evaluate train test --at 0", "--at");
  expect_wrong("recommend log -o out -n 0", "-n");
  expect_wrong("lookup neighbors item -n 0", "-n");
}

TEST_F(CommandLine, RefusesAnOptionThatWouldHaveNoEffect) {
  expect_wrong("similarity log -o out --measure dot --shrink 1", "--shrink");
  expect_wrong("similarity log -o out --measure swing --values rating", "--values");
  expect_wrong("similarity log -o out --measure llr --alpha 1", "--alpha");
  expect_wrong("similarity log -o out --engine cpu --device 1", "--device");
  expect_wrong("similarity log -o out --engine cusparse --measure swing", "swing");
  expect_wrong("similarity log -o out.json --key-prefix p", "--key-prefix");
  expect_wrong("similarity log -o out --header --no-header", "--no-header");
  expect_wrong("recommend log -o out --neighbors n -k 100", "-k");
  expect_wrong("evaluate train test --neighbors n --engine cpu", "--engine");
  expect_wrong("recommend log -o out --reasons 2", "--explain");
  expect_wrong("recommend log -o out --explain --output-format redis", "--explain");
  expect_wrong("recommend log -o out --labels titles", "--labels");
  expect_wrong("recommend log --user u --output-format csv", "--output-format");
  expect_wrong("recommend log --user u --basket a", "--basket");
  expect_wrong("recommend --neighbors n --basket a --format lists", "--format");
  expect_wrong("recommend --neighbors n --basket a --fill popular", "LOG");
  expect_wrong("recommend log", "-o");
  expect_wrong("tune train validation --measure llr --shrink 0,10", "--shrink");
}

TEST_F(CommandLine, NoInputMayBeTheOutput) {
  save("log.csv", "user,item\na,x\n");
  save("ids.txt", "x\n");
  for (const Words& line : {Words{"similarity", "log.csv", "--only-items", "ids.txt", "-o", "./ids.txt"},
                            Words{"similarity", "log.csv", "--allow-neighbors", "ids.txt", "-o", "ids.txt"},
                            Words{"recommend", "log.csv", "--exclude-items", "ids.txt", "-o", "ids.txt"},
                            Words{"recommend", "log.csv", "--neighbors", "ids.txt", "-o", "ids.txt"},
                            Words{"tune", "log.csv", "ids.txt", "--report", "ids.txt"}, Words{"evaluate", "-", "-"}}) {
    EXPECT_EQ(run(line).status, 2) << testing::PrintToString(line);
  }
  EXPECT_EQ(load("ids.txt"), "x\n");
}

TEST_F(CommandLine, AnOutputThatCannotBeCreatedFailsBeforeTheLogIsRead) {
  const Outcome outcome = run({"similarity", "-", "-o", "missing/out.json"}, "not a log");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("missing/out.json"));
}

}  // namespace
}  // namespace itemsim::cli
