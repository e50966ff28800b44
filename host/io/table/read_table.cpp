#include <algorithm>

#include "io/rows/row_source.hpp"
#include "io/table/cell_ids.hpp"
#include "io/table/table_layout.hpp"
#include "io/text/values.hpp"

namespace itemsim {
namespace {

// Turns the rows of one block into rows of the log. Without partitions, a cell is found faster.
template <bool kPartitioned>
class RowParser {
 public:
  RowParser(const TableLayout& layout, const RowSource& source, const Block& block, RowSink sink)
      : layout_(layout),
        choice_(source.choice),
        scanner_(layout.dialect, block.begin, block.end),
        sink_(sink),
        scores_(source.scores),
        marks_(scores_                  ? Marks::ids
               : layout.quotes_all_text ? Marks::missing
                                        : Marks::undecided),
        decimal_comma_(layout.dialect.separator == Separator::semicolon),
        width_(layout.dialect.width()),
        columns_(layout.names.size()) {}

  void parse() {
    const char newline = layout_.dialect.newline;
    while (scanner_.advance()) {
      const bool doubt_quotes = scanner_.may_span_lines() && !layout_.dialect.quoting;
      char* text = scanner_.text();
      const std::uint32_t* ends = scanner_.ends().data();
      const std::uint32_t* const last = ends + scanner_.ends().size();
      for (std::uint32_t begin = 0; ends != last;) {
        std::size_t count = 1;
        while (text[ends[count - 1]] != newline) ++count;
        const Row row{text, begin, ends};
        if (ends[count - 1] - begin > kLongestRow) refuse_long_row(text + begin);
        if (doubt_quotes) refuse_swallowed_rows({text + begin, text + ends[count - 1]});
        if (count == columns_ || fits_anyway(row, count)) add(row, count);
        begin = ends[count - 1] + 1;
        ends += count;
      }
    }
    scanner_.check_finished(scores_ ? "" : quoting_advice());
  }

 private:
  struct Row {
    char* text;
    std::uint32_t begin;
    const std::uint32_t* ends;
  };

  [[nodiscard]] char* begin_of(Row row, std::size_t column) const {
    return row.text + (column == 0 ? row.begin : row.ends[column - 1] + width_);
  }
  [[nodiscard]] Cell cell(Row row, std::size_t column) const {
    if (kPartitioned && column >= columns_) return {choice_.partition_value(column - columns_)};
    return scanner_.cell(begin_of(row, column), row.text + row.ends[column]);
  }

  [[nodiscard]] bool is_blank_from(Row row, std::size_t first, std::size_t count) const {
    for (std::size_t column = first; column < count; ++column) {
      const std::string_view text = unpadded({begin_of(row, column), row.text + row.ends[column]});
      if (!is_empty_cell(text) && text != "\"\"") return false;
    }
    return true;
  }

  // Whether a line would be a row if quotes were text. Prose has commas, so there the ids must be codes, too.
  [[nodiscard]] bool could_be_row(std::string_view line) const {
    const Separator separator = layout_.dialect.separator;
    const std::vector<std::string_view> cells = pieces_of(line, separator_text(separator));
    const auto is_code = [&](std::size_t column) {
      return column >= columns_ ||
             (has_digit(cells[column]) && trimmed(cells[column]).find(' ') == std::string_view::npos);
    };
    const bool occurs_in_prose =
        separator == Separator::comma || separator == Separator::semicolon || separator == Separator::spaces;
    return cells.size() == columns_ &&
           (!occurs_in_prose || (is_code(layout_.roles.user) && is_code(layout_.roles.item)));
  }

  // Two stray quotes, as in "Intro and 12", make one cell of all the lines between them.
  [[gnu::noinline]] void refuse_swallowed_rows(std::string_view row) const {
    if (row.find(layout_.dialect.newline) == std::string_view::npos) return;
    const std::vector<std::string_view> lines = pieces_of(row, {&layout_.dialect.newline, 1});
    if (std::ranges::all_of(lines,
                            [&](std::string_view line) { return trimmed(line).empty() || could_be_row(line); })) {
      throw BadText(row.data(), fmt::format("a quoted cell in {} spans {} lines that could be rows of their own{}",
                                            shown(trimmed(lines.front())), lines.size(), quoting_advice()));
    }
  }

  // For a row of another length. Returns false for a blank one, and throws unless only its end is blank.
  [[gnu::noinline]] bool fits_anyway(Row row, std::size_t count) const {
    if (is_blank_from(row, 0, count)) return false;
    if (count > columns_ && is_blank_from(row, columns_, count)) return true;
    // Only the header ends in separators.
    const auto lacks = [&](Role role) {
      const std::size_t column = column_of(layout_.roles, role).value_or(0);
      return column >= count && column < columns_;
    };
    if (count < columns_ && std::ranges::none_of(std::array{kUser, kItem, kRating, kTime}, lacks) && layout_.header &&
        std::all_of(layout_.names.begin() + count, layout_.names.end(), std::mem_fn(&std::string::empty))) {
      return true;
    }
    const std::string_view text = trimmed({row.text + row.begin, row.text + row.ends[count - 1]});
    const bool quotes = text.find('"') != std::string_view::npos && !layout_.dialect.quoting;
    throw BadText(text.data(), fmt::format("the row {} has {} cell{}, and {} has {}{}", shown(text), count,
                                           count == 1 ? "" : "s", layout_.header ? "the header" : "the first", columns_,
                                           quotes           ? quoting_advice()
                                           : layout_.header ? ""
                                                            : ragged_advice(layout_.dialect)));
  }

  // Files that were joined repeat their header.
  [[nodiscard]] bool repeats_header(std::string_view user, std::string_view item) const {
    const auto is_name = [&](std::size_t column, std::string_view id) {
      return (kPartitioned && column >= columns_) || id == layout_.names[column];
    };
    return layout_.header && is_name(layout_.roles.user, user) && is_name(layout_.roles.item, item);
  }

  void add(Row row, std::size_t count) {
    const RawId user = id_in_cell(cell(row, layout_.roles.user), marks_);
    const RawId item = id_in_cell(cell(row, layout_.roles.item), marks_);
    const std::string_view rating_text = layout_.roles.rating ? cell(row, *layout_.roles.rating).text : "";
    if (user.number < 0 || item.number < 0) {
      const bool marked = is_undecided_mark(user.text) || is_undecided_mark(item.text);
      // Whatever the mark turns out to be, a row that has no rating either lacks something.
      if (user.missing() || item.missing() ||
          (marked && layout_.roles.rating && (rating_text.empty() || is_missing_mark(rating_text)))) {
        if (!is_blank_from(row, 0, count)) sink_.rows.skip();
        return;
      }
      if (!scores_ && repeats_header(user.text, item.text)) return;
    }
    double rating = 1;
    if (layout_.roles.rating) {
      rating = scores_                          ? read_score(rating_text)
               : sink_.event_weights != nullptr ? sink_.event_weights->of(rating_text)
               : decimal_comma_                 ? sink_.comma_ratings.read(rating_text)
                                                : read_rating(rating_text);
      if (sink_.drops(rating)) return;
    }
    RawTime time;
    if (sink_.times != nullptr && layout_.roles.time) {
      const std::string_view text = cell(row, *layout_.roles.time).text;
      if (!is_missing_mark(text)) time = sink_.times->read(text);
    }
    sink_.rows.add(user, item, rating, time);
  }

  const TableLayout& layout_;
  const ColumnChoice& choice_;
  TableScanner scanner_;
  RowSink sink_;
  bool scores_;
  Marks marks_;
  bool decimal_comma_;
  std::uint32_t width_;
  std::size_t columns_;  // the file's own
};

}  // namespace

void read_table(RowSource& source, const TableLayout& layout) {
  source.report.format = LogFormat::table;
  source.report.separator = layout.dialect.separator;
  source.report.header = layout.header;
  source.report.title_lines = layout.title_lines;
  source.report.warnings = layout.warnings;
  report_columns(source.choice.with_partitions(layout.names), layout.roles, source.report);
  source.read(table_blocks(layout.dialect, layout.start), [&](const Block& block, RowSink sink) {
    if (source.choice.has_partitions()) return RowParser<true>(layout, source, block, sink).parse();
    RowParser<false>(layout, source, block, sink).parse();
  });
}

}  // namespace itemsim
