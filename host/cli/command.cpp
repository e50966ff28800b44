#include "cli/command.hpp"

#include <algorithm>

namespace itemsim::cli {

bool Options::given(std::string_view name) const {
  return std::ranges::any_of(all_, [&](const Option& option) { return option.names == name && !option.given.empty(); });
}

std::vector<std::string> Options::words_of(std::string_view heading) const {
  std::vector<std::string> words;
  for (const Option& option : all_) {
    if (option.group != heading) continue;
    for (const std::string& value : option.given) {
      words.push_back(option.name());
      if (!option.value.empty()) words.push_back(value);
    }
  }
  return words;
}

}  // namespace itemsim::cli
