// How messages name options.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace itemsim {

enum class Spelling {
  command_line,  ///< --min-user-items, or --by random
  keywords,      ///< `min_user_items`, or `by='random'`
};

/// A front that is no command line sets this before its first call. Errors, notes and warnings follow it.
inline Spelling option_spelling = Spelling::command_line;

/// Such as "min_user_items" for "--min-user-items".
inline std::string keyword_of(std::string_view option) {
  if (option == "--user") return "users";  // the command repeats it, where a keyword takes a list
  std::string keyword(option.substr(option.find_first_not_of('-')));
  std::replace(keyword.begin(), keyword.end(), '-', '_');
  return keyword;
}

/// An option as messages name it. `option` is written as on the command line, with or without a value.
inline std::string spelled_option(std::string_view option) {
  constexpr std::string_view kNegation = "--no-";
  if (option_spelling == Spelling::command_line) return std::string(option);
  const std::size_t space = option.find(' ');
  const bool is_negated = option.starts_with(kNegation);
  std::string text = "`";
  text.append(keyword_of(is_negated ? option.substr(kNegation.size()) : option.substr(0, space)));
  if (space != std::string_view::npos) text.append("='").append(option.substr(space + 1)).append("'");
  return text.append(is_negated ? "=False`" : "`");
}

/// Spells the options that stand in backticks, as in "try `--by random`". Give it no text of a user's.
inline std::string spelled(std::string_view text) {
  std::string result;
  for (std::size_t open = 0; (open = text.find("`-")) != std::string_view::npos;) {
    const std::size_t close = text.find('`', open + 1);
    if (close == std::string_view::npos) break;
    result.append(text.substr(0, open)).append(spelled_option(text.substr(open + 1, close - open - 1)));
    text.remove_prefix(close + 1);
  }
  return result.append(text);
}

}  // namespace itemsim
