// Looking at input text.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "itemsim/errors.hpp"
#include "log/id_code.hpp"

namespace itemsim {

// Input text is followed by this many bytes that may be read, so that scans need not stop at its end.
inline constexpr std::size_t kPadding = 128;
inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// A fault at a place in a block of text. The block's reader adds the file and the line.
struct BadText : InputError {
  BadText(const char* place, const std::string& fault) : InputError(fault), where(place) {}
  const char* where;
  // The line breaks in the block before `where`, if the text has been changed since it was read.
  std::optional<std::int64_t> lines_before;
};

inline bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
inline bool has_digit(std::string_view text) { return std::ranges::any_of(text, is_digit); }
inline bool is_blank(char byte) { return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n'; }

inline std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

// The text between one `mark` and the next: one piece more than there are marks.
std::vector<std::string_view> pieces_of(std::string_view text, std::string_view mark);

// The letters and digits of a name in lower case, as names are compared.
std::string folded(std::string_view name);

// A value for a message: in quotes, cut short, and with its control characters spelled out.
std::string shown(std::string_view value);

// The first byte that is zero or is not UTF-8, or null.
const char* find_bad_byte(std::string_view text);

// Counts the line breaks, or throws BadText if the text is not UTF-8.
std::int64_t check_text(std::string_view text, char newline);

// '\r' if the first line ends in that alone, as old Macs and Excel's "CSV (Macintosh)" write.
char newline_of(std::string_view text);

[[noreturn]] void refuse_long_id(std::string_view text);

// `text` must be padded.
inline RawId read_id(std::string_view text) {
  if (text.size() > kLongestId) refuse_long_id(text);
  return {small_number(text), text};
}

}  // namespace itemsim
