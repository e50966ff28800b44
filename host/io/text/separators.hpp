#pragma once

#include <array>
#include <string_view>

#include "itemsim/io.hpp"

namespace itemsim {

inline std::string_view separator_text(Separator separator) {
  static constexpr auto kTexts = std::to_array<std::string_view>({",", ";", "\t", "::", "|", " ", "\x01"});
  static_assert(kTexts.size() == kNames<Separator>.size());
  return kTexts[static_cast<std::size_t>(separator)];
}

}  // namespace itemsim
