#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include "io/as_text.hpp"
#include "itemsim/io.hpp"

namespace itemsim {

// A test with a folder of its own.
class FileTest : public ::testing::Test {
 protected:
  FileTest() {
    std::string name = ::testing::TempDir() + "itemsim-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
    folder_ = name;
  }
  ~FileTest() override {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  [[nodiscard]] std::filesystem::path at(const std::string& name) const { return folder_ / name; }

  std::filesystem::path save(const std::string& name, const std::string& content) const {
    std::filesystem::create_directories(at(name).parent_path());
    std::ofstream(at(name), std::ios::binary) << content;
    return at(name);
  }

  [[nodiscard]] std::string load(const std::string& name) const {
    return (std::ostringstream() << std::ifstream(at(name), std::ios::binary).rdbuf()).str();
  }

  [[nodiscard]] Lines read(const std::string& content, const ReadOptions& options = {},
                           const std::string& name = "log.csv") const {
    return lines_of(read_rows(save(name, content), options));
  }

  // The message of the error that `call` must throw.
  template <class Failure = InputError, class Call>
  static std::string failure_of(const Call& call) {
    try {
      call();
    } catch (const Failure& failure) {
      return failure.what();
    }
    return "no error";
  }

  [[nodiscard]] std::string refusal(const std::string& content, const ReadOptions& options = {},
                                    const std::string& name = "log.csv") const {
    return failure_of([&] { return read(content, options, name); });
  }

  std::filesystem::path folder_;
};

template <class... Words>
auto mentions(const Words&... words) {
  return ::testing::AllOf(::testing::HasSubstr(words)...);
}

}  // namespace itemsim
