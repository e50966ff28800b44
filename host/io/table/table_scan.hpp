// Finds the cells of a table.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "io/bytes/blocks.hpp"
#include "io/text/separators.hpp"
#include "itemsim/array.hpp"
#include "itemsim/io.hpp"
#include "itemsim/spelling.hpp"

namespace itemsim {

inline constexpr std::size_t kLongestRow = std::size_t{1} << 20;

// Ends the message about a row that quotes may have spoilt.
inline std::string quoting_advice() {
  return spelled(R"(; give `--quoting none` if quotes are only text, backslash if \" stands for one, or else rfc)");
}

struct Dialect {
  Separator separator = Separator::comma;
  char newline = '\n';
  // Unset, it is RFC 4180, and Spark's \" in a cell that this cannot explain.
  std::optional<Quoting> quoting;

  // The separator's first byte, and its length.
  [[nodiscard]] char byte() const { return separator_text(separator).front(); }
  [[nodiscard]] std::uint32_t width() const { return separator_text(separator).size(); }
};

// How for_each_block cuts a table whose rows begin at `start`.
BlockFormat table_blocks(Dialect dialect, std::int64_t start);

// Without the blanks and no-break spaces around it, which an unquoted cell loses, and without the
// byte-order mark that a file keeps when it is joined to another.
std::string_view unpadded(std::string_view text);

// DOS ends a file with Ctrl-Z.
inline bool is_empty_cell(std::string_view text) { return text.empty() || text == "\x1a"; }

struct Cell {
  std::string_view text;
  bool quoted = false;
};

// Walks the rows of some text, a cache-sized stretch at a time. Unquoting changes the text.
class TableScanner {
 public:
  // The text is padded, and ends in a line break.
  TableScanner(Dialect dialect, char* begin, char* end) : dialect_(dialect), text_(begin), next_(begin), end_(end) {}

  // Moves to the next stretch of whole rows, and returns false if there is none.
  bool advance();
  // Throws BadText unless `advance` has reached the end.
  void check_finished(std::string_view advice = "") const;

  [[nodiscard]] char* text() const { return text_; }
  // False if no cell of the stretch holds a line break.
  [[nodiscard]] bool may_span_lines() const { return spans_lines_; }
  // Where each cell of the stretch ends, at a separator or a line break.
  [[nodiscard]] std::span<const std::uint32_t> ends() const { return {ends_.data(), count_}; }

  // The bytes from `begin` to `end` without blanks around them, and unquoted. Once for each cell.
  [[nodiscard]] Cell cell(char* begin, char* end) const {
    // Most cells have ASCII at their edges, and neither a blank nor a quote.
    const auto plain = [](char byte) { return static_cast<signed char>(byte) > '"'; };
    if (end != begin && end[-1] == '\r') --end;
    if (begin == end || (plain(*begin) && plain(end[-1]))) return {{begin, end}};
    if (!escapes_ && end - begin > 1 && *begin == '"' && end[-1] == '"') return {{begin + 1, end - 1}, true};
    return untidy_cell(begin, end);
  }

 private:
  [[nodiscard]] Cell untidy_cell(char* begin, char* end) const;

  Dialect dialect_;
  char* text_;
  char* next_;
  char* end_;
  Array<std::uint32_t> ends_;
  std::size_t count_ = 0;
  bool escapes_ = false;  // whether a quoted cell of the stretch may hold an escape, or quotes are text
  bool spans_lines_ = false;
};

[[noreturn]] void refuse_long_row(const char* row);

// Calls visit(cells, the row's first byte) for each row. It returns whether to go on.
template <class Visit>
void for_each_row(TableScanner& scanner, Dialect dialect, const Visit& visit) {
  std::vector<Cell> cells;
  while (scanner.advance()) {
    char* row = scanner.text();
    char* begin = row;
    for (const std::uint32_t offset : scanner.ends()) {
      char* end = scanner.text() + offset;
      cells.push_back(scanner.cell(begin, end));
      begin = end + (*end == dialect.newline ? 1 : dialect.width());
      if (*end != dialect.newline) continue;
      if (static_cast<std::size_t>(end - row) > kLongestRow) refuse_long_row(row);
      if (!visit(cells, row)) return;
      cells.clear();
      row = begin;
    }
  }
}

}  // namespace itemsim
