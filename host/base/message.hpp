#pragma once

#include <fmt/core.h>

#include "itemsim/spelling.hpp"

namespace itemsim {

// As fmt::format, for text that names options in backticks. They are spelled before the values go in, so a user's
// own text stays as it is.
template <class... Values>
std::string message(fmt::format_string<const Values&...> text, const Values&... values) {
  const fmt::string_view marked = text;
  return fmt::vformat(spelled({marked.data(), marked.size()}), fmt::make_format_args(values...));
}

}  // namespace itemsim
