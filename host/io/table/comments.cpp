#include "io/table/comments.hpp"

#include "io/text/text.hpp"

namespace itemsim {
namespace {

bool is_mark(char byte) { return kCommentMarks.find(byte) != std::string_view::npos; }

}  // namespace

Comments leading_comments(std::string_view text, char newline,
                          const std::function<bool(std::string_view, std::string_view)>& is_comment) {
  std::vector<std::string_view> marked;
  std::string_view first_row;
  for (std::size_t begin = 0; begin < text.size() && first_row.empty();) {
    const std::string_view line = text.substr(begin, text.find(newline, begin) - begin);
    begin += line.size() + 1;
    if (trimmed(line).empty()) continue;
    is_mark(line.front()) ? marked.push_back(line) : void(first_row = line);
  }
  Comments comments;
  for (const std::string_view line : marked) {
    const bool plainly = line.size() == 1 || is_blank(line[1]) || is_mark(line[1]);
    if (!plainly && !(is_comment && !first_row.empty() && is_comment(line, first_row))) break;
    comments.lines.push_back(trimmed(line));
    comments.bytes = std::min(line.end() + 1, text.end()) - text.begin();
  }
  return comments;
}

}  // namespace itemsim
