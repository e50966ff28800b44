#include "io/table/table_scan.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

#include "io/table/regular_scan.hpp"

namespace itemsim {
namespace {

constexpr std::size_t kStretch = std::size_t{1} << 15;

const char* find(const char* begin, const char* end, char byte) {
  return static_cast<const char*>(std::memchr(begin, byte, end - begin));
}

// The general rules, a cell at a time, for text that ends in a line break.
class CellFinder {
 public:
  CellFinder(Dialect dialect, const char* end) : dialect_(dialect), separator_(dialect.byte()), end_(end) {}

  struct Quoted {
    const char* close = nullptr;  // null if the text ends first
    bool backslashes = false;
  };

  [[nodiscard]] Quoted closing_quote(const char* open) const {
    if (dialect_.quoting == Quoting::backslash) return {close_by_backslashes(open), true};
    const char* first = find(open + 1, end_, '"');
    if (first != nullptr && !dialect_.quoting && first[-1] == '\\') {
      const char* on_line = close_by_doubling(first, find(first, end_, dialect_.newline));
      if (on_line != nullptr && cell_ends(on_line + 1)) return {on_line};
      const char* close = close_by_backslashes(open);
      if (close == nullptr || cell_ends(close + 1)) return {close, true};
    }
    return {first != nullptr ? close_by_doubling(first, end_) : nullptr};
  }

  // The separator or line break after the cell at `at`, or null if a quote is not closed.
  [[nodiscard]] const char* cell_end(const char* at) const {
    while (is_padding(*at)) ++at;
    if (*at == '"' && dialect_.quoting != Quoting::none) {
      const char* close = closing_quote(at).close;
      if (close == nullptr) return nullptr;
      // Otherwise the quotes are part of the text, as in "Weird Al" Yankovic, if they are on one line.
      if (cell_ends(close + 1)) {
        at = close + 1;
      } else if (find(at, close, dialect_.newline) != nullptr) {
        return nullptr;
      }
    }
    while (*at != dialect_.newline && !is_separator(at)) ++at;
    if (dialect_.separator != Separator::spaces) return at;
    const char* after = at;
    while (is_padding(*after)) ++after;
    return *after == dialect_.newline ? after : at;
  }

 private:
  [[nodiscard]] bool is_separator(const char* at) const {
    if (dialect_.separator == Separator::spaces) return *at == ' ' || *at == '\t';
    return *at == separator_ && (dialect_.separator != Separator::colons || at[1] == ':');
  }

  [[nodiscard]] bool is_padding(char byte) const {
    return is_blank(byte) && byte != dialect_.newline && (byte != '\t' || dialect_.separator != Separator::tab);
  }

  [[nodiscard]] bool cell_ends(const char* at) const {
    while (is_padding(*at) && !is_separator(at)) ++at;
    return *at == dialect_.newline || is_separator(at);
  }

  [[nodiscard]] const char* close_by_backslashes(const char* open) const {
    const char* at = open + 1;
    while (at < end_ && *at != '"') at += *at == '\\' ? 2 : 1;
    return at < end_ ? at : nullptr;
  }

  static const char* close_by_doubling(const char* quote, const char* end) {
    while (quote != nullptr && quote[1] == '"') quote = find(quote + 2, end, '"');
    return quote;
  }

  Dialect dialect_;
  char separator_;
  const char* end_;
};

Scan scan_any(std::string_view text, Dialect dialect, std::uint32_t* ends) {
  const CellFinder finder(dialect, text.end());
  Scan scan{.escapes = true, .spans_lines = text.find('"') != std::string_view::npos};
  const std::uint32_t width = dialect.width();
  std::size_t cells = 0;
  for (const char* at = text.data(); at != text.end() && (at = finder.cell_end(at)) != nullptr;) {
    if (ends != nullptr) ends[cells++] = static_cast<std::uint32_t>(at - text.data());
    if (*at == dialect.newline) {
      scan.bytes = at + 1 - text.data();
      scan.cells = cells;
    }
    at += *at == dialect.newline ? 1 : width;
  }
  return scan;
}

Scan scan_rows(std::string_view text, Dialect dialect, std::uint32_t* ends) {
  const std::optional<Scan> scan = scan_regular(text, dialect, ends);
  return scan ? *scan : scan_any(text, dialect, ends);
}

std::size_t whole_rows(std::string_view text, Dialect dialect) {
  const std::string_view lines = text.substr(0, text.rfind(dialect.newline) + 1);
  std::size_t whole = 0;
  // In stretches, so that one odd cell slows only its own.
  for (std::size_t stretch = kStretch; whole < lines.size();) {
    const std::size_t quote = lines.find('"', whole);
    if (quote == std::string_view::npos) whole = lines.size();
    if (quote == std::string_view::npos) break;
    whole += lines.substr(whole, quote - whole).rfind(dialect.newline) + 1;
    const std::size_t end = lines.find(dialect.newline, std::min(quote + stretch, lines.size() - 1)) + 1;
    const std::size_t bytes = scan_rows(lines.substr(whole, end - whole), dialect, nullptr).bytes;
    whole += bytes;
    if (end == lines.size()) break;
    if (bytes == 0) stretch *= 2;
  }
  if (text.size() - whole <= kLongestRow + 8) return whole;
  // The row is too long in any case. Its start is passed on, to be refused.
  whole = text.size() - 1;
  while (whole > text.size() - 5 && (text[whole] & 0xC0) == 0x80) --whole;
  return whole;
}

}  // namespace

BlockFormat table_blocks(Dialect dialect, std::int64_t start) {
  return {dialect.newline, false, start,
          [dialect](std::string_view text, std::size_t /*seen*/) { return whole_rows(text, dialect); }};
}

std::string_view unpadded(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  text = trimmed(text);
  while (text.starts_with(kNoBreakSpace)) text = trimmed(text.substr(kNoBreakSpace.size()));
  while (text.ends_with(kNoBreakSpace)) text = trimmed(text.substr(0, text.size() - kNoBreakSpace.size()));
  return text;
}

bool TableScanner::advance() {
  text_ = next_;
  for (std::size_t stretch = kStretch; text_ != end_; stretch *= 2) {
    const std::string_view rest(text_, end_);
    const std::string_view text = rest.substr(0, rest.find(dialect_.newline, std::min(stretch, rest.size() - 1)) + 1);
    ends_.resize(std::max(ends_.size(), text.size() + 64));
    const Scan scan = scan_rows(text, dialect_, ends_.data());
    next_ = text_ + scan.bytes;
    count_ = scan.cells;
    escapes_ = scan.escapes;
    spans_lines_ = scan.spans_lines;
    if (scan.bytes > 0) return true;
    if (text.size() == rest.size()) break;
  }
  return false;
}

void TableScanner::check_finished(std::string_view advice) const {
  if (next_ == end_) return;
  throw BadText(next_,
                fmt::format("a quote in {} is not closed at the end of a cell, within the 1 MiB that a row may have{}",
                            shown({next_, find(next_, end_, dialect_.newline)}), advice));
}

Cell TableScanner::untidy_cell(char* begin, char* end) const {
  const std::string_view text = unpadded({begin, end});
  if (text.size() < 2 || text.front() != '"' || text.back() != '"' || dialect_.quoting == Quoting::none) return {text};
  const std::string_view inner = text.substr(1, text.size() - 2);
  if (inner.find(dialect_.quoting == Quoting::backslash ? '\\' : '"') == std::string_view::npos) return {inner, true};
  const auto [close, backslashes] = CellFinder(dialect_, end_).closing_quote(text.data());
  if (close != &text.back()) return {text};

  char* const first = begin + (inner.data() - begin);
  char* out = first;
  for (const char* at = first; at < close; ++at) {
    if (backslashes ? *at == '\\' && (at[1] == '"' || at[1] == '\\') : *at == '"') ++at;
    *out++ = *at;
  }
  // No line break is left twice, or messages would miscount.
  std::fill(out, first + inner.size(), ' ');
  return {{first, out}, true};
}

void refuse_long_row(const char* row) {
  throw BadText(row, fmt::format("the row {} is longer than the 1 MiB that a row may have", shown({row, 64})));
}

}  // namespace itemsim
