// The fuzzers' checks on their seeds, so that neither decays between runs of the fuzzers.
#include <map>

#include "fuzz/harness.hpp"
#include "io/files.hpp"

namespace itemsim {
namespace {

// A check that fails aborts.
TEST(FuzzSeeds, PassTheFuzzersChecksWithEveryChoiceOfOptions) {
  const std::map<std::string, decltype(&fuzz::table)> checks{{"table", fuzz::table},
                                                             {"json", fuzz::json},
                                                             {"jsonl", fuzz::jsonl},
                                                             {"lists", fuzz::lists},
                                                             {"neighbors", fuzz::neighbors}};
  for (const auto& [reader, check] : checks) {
    int seeds = 0;
    for (const auto& file : std::filesystem::directory_iterator(std::filesystem::path(ITEMSIM_FUZZ_SEEDS) / reader)) {
      const std::string seed = (std::ostringstream() << std::ifstream(file.path(), std::ios::binary).rdbuf()).str();
      for (int choice = 0; choice <= UINT8_MAX; ++choice) check(choice, std::string_view(seed).substr(1));
      ++seeds;
    }
    EXPECT_GT(seeds, 0) << reader;
  }
}

}  // namespace
}  // namespace itemsim
