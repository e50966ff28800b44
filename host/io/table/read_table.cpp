#include <algorithm>

#include "io/rows/row_source.hpp"
#include "io/table/escape.hpp"
#include "io/table/table_layout.hpp"
#include "io/text/values.hpp"

namespace itemsim {
namespace {

// Turns the rows of one block into rows of the log.
class RowParser {
 public:
  RowParser(const TableLayout& layout, bool scores, const Block& block, RowSink sink)
      : layout_(layout),
        scanner_(layout.dialect, block.begin, block.end),
        sink_(sink),
        scores_(scores),
        decimal_comma_(layout.dialect.separator == Separator::semicolon),
        width_(layout.dialect.width()),
        header_comes_(layout.header && block.first) {}

  void parse() {
    const std::size_t columns = layout_.names.size();
    const char newline = layout_.dialect.newline;
    while (scanner_.advance()) {
      char* text = scanner_.text();
      const std::uint32_t* ends = scanner_.ends().data();
      const std::uint32_t* const last = ends + scanner_.ends().size();
      for (std::uint32_t begin = 0; ends != last;) {
        std::size_t count = 1;
        while (text[ends[count - 1]] != newline) ++count;
        const Row row{text, begin, ends};
        if (ends[count - 1] - begin > kLongestRow) refuse_long_row(text + begin);
        if (header_comes_) {
          header_comes_ = false;
        } else if (count == columns || fits_anyway(row, count)) {
          add(row, count);
        }
        begin = ends[count - 1] + 1;
        ends += count;
      }
    }
    scanner_.check_finished();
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
    return scanner_.cell(begin_of(row, column), row.text + row.ends[column]);
  }

  [[nodiscard]] bool is_blank_from(Row row, std::size_t first, std::size_t count) const {
    for (std::size_t column = first; column < count; ++column) {
      const std::string_view text = unpadded({begin_of(row, column), row.text + row.ends[column]});
      if (!is_empty_cell(text) && text != "\"\"") return false;
    }
    return true;
  }

  // For a row of another length. Returns false for a blank one, and throws unless only its end is blank.
  [[gnu::noinline]] bool fits_anyway(Row row, std::size_t count) const {
    const std::size_t columns = layout_.names.size();
    if (is_blank_from(row, 0, count)) return false;
    if (count > columns && is_blank_from(row, columns, count)) return true;
    // Only the header ends in separators.
    const auto needed = [&](Role role) { return column_of(layout_.roles, role).value_or(0) >= count; };
    if (count < columns && std::ranges::none_of(std::array{kUser, kItem, kRating, kTime}, needed) && layout_.header &&
        std::all_of(layout_.names.begin() + count, layout_.names.end(), std::mem_fn(&std::string::empty))) {
      return true;
    }
    throw BadText(row.text + row.begin,
                  fmt::format("the row {} has {} cell{}, and {} has {}{}",
                              shown(trimmed({row.text + row.begin, row.text + row.ends[count - 1]})), count,
                              count == 1 ? "" : "s", layout_.header ? "the header" : "the first", columns,
                              layout_.header ? "" : "; if each line is a user and their items, give --format lists"));
  }

  template <Role kRole>
  [[nodiscard]] RawId id_in(Row row) const {
    const Cell found = cell(row, kRole == kUser ? layout_.roles.user : layout_.roles.item);
    RawId id{small_number(found.text), found.text};
    if (id.number >= 0 || id.text.empty()) return id;
    if (id.text.size() <= 4 && layout_.marks_missing[kRole] && !found.quoted && is_missing_mark(id.text)) return {};
    id.text = unguarded(id.text);
    if (id.text.size() > kLongestId) refuse_long_id(id.text);
    return id;
  }

  // Files that were joined repeat their header.
  [[nodiscard]] bool repeats_header(std::string_view user, std::string_view item) const {
    return layout_.header && user == layout_.names[layout_.roles.user] && item == layout_.names[layout_.roles.item];
  }

  void add(Row row, std::size_t count) {
    const RawId user = id_in<kUser>(row);
    const RawId item = id_in<kItem>(row);
    if (user.number < 0 || item.number < 0) {
      if (user.missing() || item.missing()) {
        if (!is_blank_from(row, 0, count)) sink_.rows.skip();
        return;
      }
      if (!scores_ && repeats_header(user.text, item.text)) return;
    }
    double rating = 1;
    if (layout_.roles.rating) {
      const std::string_view text = cell(row, *layout_.roles.rating).text;
      if (layout_.commas_seen && text.size() > 4 && text[text.size() - 4] == '.') {
        throw BadText(text.data(), fmt::format("other ratings have a decimal comma, so the point in {} is ambiguous; "
                                               "save the numbers without separators between thousands",
                                               shown(text)));
      }
      rating = scores_ ? read_score(text) : read_rating(text, decimal_comma_);
    }
    RawTime time;
    if (sink_.times != nullptr && layout_.roles.time) {
      const std::string_view text = cell(row, *layout_.roles.time).text;
      if (!is_missing_mark(text)) time = sink_.times->read(text);
    }
    sink_.rows.add(user, item, rating, time);
  }

  const TableLayout& layout_;
  TableScanner scanner_;
  RowSink sink_;
  bool scores_;
  bool decimal_comma_;
  std::uint32_t width_;
  bool header_comes_;
};

}  // namespace

void read_table(RowSource& source, const TableLayout& layout) {
  source.report.format = LogFormat::table;
  source.report.separator = layout.dialect.separator;
  source.report.header = layout.header;
  source.report.title_lines = layout.title_lines;
  report_columns(layout.names, layout.roles, source.report);
  source.read(table_blocks(layout.dialect, layout.start),
              [&](const Block& block, RowSink sink) { RowParser(layout, source.scores, block, sink).parse(); });
}

}  // namespace itemsim
