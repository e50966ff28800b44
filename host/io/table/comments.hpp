// The lines that start with # or % above the rows, as SNAP, KONECT and NumPy write them.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

namespace itemsim {

inline constexpr std::string_view kCommentMarks = "#%";

struct Comments {
  std::vector<std::string_view> lines;
  std::int64_t bytes = 0;
};

// An id may start with a mark, too, as #tag does. So a line that has text right after its mark is a
// comment only if is_comment(line, the first line without a mark) is given and says so.
Comments leading_comments(std::string_view text, char newline,
                          const std::function<bool(std::string_view, std::string_view)>& is_comment = {});

}  // namespace itemsim
