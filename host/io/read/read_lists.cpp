// Lines of items: "user item item ..." in lists, and "item item ..." in baskets.
#include <algorithm>

#include "io/rows/row_source.hpp"
#include "io/table/cell_ids.hpp"
#include "io/table/comments.hpp"
#include "log/edit_rows.hpp"

namespace itemsim {
namespace {

// Until number_baskets, a row's user says only whether the row starts a basket.
constexpr RawId kStartsBasket{0};
constexpr RawId kContinuesBasket{1};

// Turns a line's ids into rows.
class LineRows {
 public:
  LineRows(bool baskets, RowWriter& rows) : baskets_(baskets), rows_(rows) { begin_line(); }

  void add(const RawId& id) {
    if (!has_user_) {
      user_ = id;
      has_user_ = true;
      return;
    }
    rows_.add(user_, id);
    has_items_ = true;
    if (baskets_ && !id.missing()) user_ = kContinuesBasket;
  }

  [[nodiscard]] bool awaits_user() const { return !has_user_; }

  void end_line() {
    if (!baskets_ && has_user_ && !has_items_ && !is_undecided_mark(user_.text)) rows_.name_user(user_);
    begin_line();
  }

  // The text before a list's first tab, which is the user whatever it holds.
  [[nodiscard]] std::optional<std::string_view> user_before_tab(std::string_view line) const {
    const std::size_t tab = baskets_ ? std::string_view::npos : line.find('\t');
    return tab != std::string_view::npos ? std::optional(line.substr(0, tab)) : std::nullopt;
  }

 private:
  void begin_line() {
    user_ = kStartsBasket;
    has_user_ = baskets_;
    has_items_ = false;
  }

  bool baskets_;
  RowWriter& rows_;
  RawId user_;
  bool has_user_ = false;
  bool has_items_ = false;
};

// Blanks separate, and quotes are text.
void add_words(const Block& block, char newline, LineRows rows) {
  for_each_line(block, newline, [&](std::string_view line) {
    line = trimmed(line);
    const char* at = line.begin();
    if (const auto user = rows.user_before_tab(line)) {
      rows.add(read_id(trimmed(*user)));
      at = user->end();
    }
    while (at != line.end()) {
      while (is_blank(*at)) ++at;
      const char* begin = at;
      // The line is followed by a blank.
      while (*at > ' ' || !is_blank(*at)) ++at;
      rows.add(read_id({begin, at}));
    }
    rows.end_line();
  });
}

// The items are cells as in a table. A spreadsheet fills short lines with empty ones.
void add_cells(const Block& block, Dialect dialect, LineRows rows) {
  TableScanner scanner(dialect, block.begin, block.end);
  for_each_row(scanner, dialect, [&](const std::vector<Cell>& cells, const char* row) {
    const std::string_view line = {row, std::max(row, cells.back().text.end())};
    if (!dialect.quoting && line.find(dialect.newline) != std::string_view::npos) {
      throw BadText(row, fmt::format("a quote in {} is not closed on its line{}", shown(line), quoting_advice()));
    }
    const char* rest = row;
    if (const auto user = dialect.separator != Separator::tab ? rows.user_before_tab(line) : std::nullopt) {
      rows.add(id_in_cell({unpadded(*user)}, Marks::undecided));
      rest = user->end();
    }
    for (Cell cell : cells) {
      if (cell.text.end() < rest) continue;
      if (cell.text.begin() < rest) cell.text = trimmed({rest, cell.text.end()});
      if (!is_empty_cell(cell.text) || rows.awaits_user()) rows.add(id_in_cell(cell, Marks::undecided));
    }
    rows.end_line();
    return true;
  });
  scanner.check_finished(quoting_advice());
}

void read_lines(RowSource& source, LogFormat format) {
  const ReadOptions& options = source.options;
  const Dialect dialect{options.separator.value_or(Separator::spaces), newline_of(source.input.head()),
                        options.quoting};
  const bool words = dialect.separator == Separator::spaces && options.quoting.value_or(Quoting::none) == Quoting::none;
  const Comments comments = leading_comments(source.input.head(), dialect.newline);
  source.report.format = format;
  source.report.separator = options.separator;
  source.report.title_lines = std::ssize(comments.lines);
  const BlockFormat lines =
      words ? BlockFormat{dialect.newline, false, comments.bytes} : table_blocks(dialect, comments.bytes);
  source.read(lines, [&](const Block& block, RowSink sink) {
    const LineRows rows(format == LogFormat::baskets, sink.rows);
    words ? add_words(block, dialect.newline, rows) : add_cells(block, dialect, rows);
  });
}

}  // namespace

void read_lists(RowSource& source) { read_lines(source, LogFormat::lists); }
void read_baskets(RowSource& source) { read_lines(source, LogFormat::baskets); }

void number_baskets(Rows& rows) {
  auto numbers = std::make_shared<Ids>();
  for (std::int32_t& user : rows.users) {
    if (user == kStartsBasket.number) {
      if (numbers->size() == INT32_MAX) throw InputError("a log can have at most 2147483647 baskets");
      append_id(*numbers, std::to_string(numbers->size() + 1));
    }
    user = numbers->size() - 1;
  }
  rows.user_ids = std::move(numbers);
}

}  // namespace itemsim
