#include "io/table/table_header.hpp"

#include <algorithm>

#include "base/message.hpp"
#include "io/text/times.hpp"

namespace itemsim {
namespace {

constexpr std::size_t kMostTitleLines = 40;

bool is_value(std::string_view cell) { return parse_number(cell) || looks_like_time(cell); }

// Whether the first row has a word above numbers, times or, with `digits_suffice`, ids with digits.
bool stands_out(SampleRows rows, std::size_t column, bool digits_suffice) {
  const std::string& word = rows.front().cells[column];
  if (word.empty() || is_missing_mark(word)) return false;
  return column_holds(rows.subspan(1), column, is_value) ||
         (digits_suffice && !has_digit(word) && rows.size() > 2 && column_holds(rows.subspan(1), column, has_digit));
}

// pandas numbers the columns of a frame that has no names.
bool numbers_columns(SampleRows rows) {
  const std::vector<std::string>& first = rows.front().cells;
  const std::size_t index_column = first.front().empty() ? 1 : 0;
  for (std::size_t column = index_column; column < first.size(); ++column) {
    if (first[column] != std::to_string(column - index_column)) return false;
  }
  // A real row could be the same, unless the column's other cells are of another kind.
  for (std::size_t column = 0; column < first.size(); ++column) {
    const auto unlike = [](const std::string& cell) {
      return looks_like_time(cell) || !std::ranges::all_of(cell, is_digit);
    };
    if (column_holds(rows.subspan(1), column, unlike)) return true;
  }
  return false;
}

bool starts_with_header(const Input& input, SampleRows rows, const ColumnChoice& choice) {
  if ((choice.given() && !choice.by_position()) || numbers_columns(rows)) return true;
  const std::vector<std::string>& first = rows.front().cells;
  if (std::ranges::any_of(first, is_value)) return false;
  bool may_be_names = false;
  for (std::size_t column = 0; column < first.size(); ++column) {
    // An id may be a word among numbers, as "guest" is, but a rating or a time may not.
    if (!choice.takes_as_id(column) && stands_out(rows, column, false)) return true;
    may_be_names = may_be_names || recognise(first[column]) || stands_out(rows, column, true);
  }
  // Without positions, a header that names nothing is refused anyway.
  if (!may_be_names || !choice.given()) return may_be_names;
  refuse_row(input, rows.front(), message("{} could be names or ids; give `--header` or `--no-header`", listed(first)));
}

TableLayout under_header(const TableSample& sample, const SampleRow& header, SampleRows titles, SampleRows rows) {
  TableLayout layout{sample.dialect, true, sample.comment_lines + std::ssize(titles), header.end, header.cells};
  // R quotes every id that is text.
  layout.quotes_all_text = header.quoted;
  // Its write.table gives row names no heading.
  const auto has_row_name = [&](const SampleRow& row) { return row.cells.size() == layout.names.size() + 1; };
  const auto fills_last = [](const SampleRow& row) { return !row.cells.back().empty(); };
  const auto repeats_name = [](const SampleRow& row, const SampleRow& next) { return row.cells[0] == next.cells[0]; };
  if (header.quoted && std::ranges::all_of(rows, has_row_name) && std::ranges::any_of(rows, fills_last) &&
      std::ranges::adjacent_find(rows, repeats_name) == rows.end()) {
    layout.names.insert(layout.names.begin(), "");
  }
  const auto row_like = std::ranges::find(titles, header.filled_length(), &SampleRow::filled_length);
  if (row_like != titles.end()) {
    layout.warnings.push_back(message(
        "line {} is skipped as a title above the header; give `--no-header` if it is a row", row_like->line + 1));
  }
  return layout;
}

TableLayout under_row(const TableSample& sample, std::size_t header) {
  const SampleRows rows = sample.rows;
  return under_header(sample, rows[header], rows.first(header), rows.subspan(header + 1));
}

std::optional<TableLayout> under_comment(const TableSample& sample, const HeaderTest& is_header) {
  for (const SampleRow& comment : sample.comment_readings) {
    if (sample.rows.empty() || comment.filled_length() != sample.rows.front().cells.size() || !is_header(comment.cells))
      continue;
    TableLayout layout = under_header(sample, comment, {}, sample.rows);
    --layout.title_lines;
    return layout;
  }
  return std::nullopt;
}

// How well a row of names fits as the header: the better, the greater.
struct HeaderFit {
  bool matches_next_row = false;   // a title such as "user item ratings" has names, too
  bool has_own_separator = false;  // spaces divide any title

  auto operator<=>(const HeaderFit&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

}  // namespace

std::optional<TableLayout> find_header(const std::vector<TableSample>& samples, const HeaderTest& is_header) {
  std::optional<TableLayout> found;
  HeaderFit best_fit;
  for (const TableSample& sample : samples) {
    const SampleRows rows = sample.rows;
    for (std::size_t at = 0; at < std::min(rows.size(), kMostTitleLines); ++at) {
      const std::size_t length = rows[at].filled_length();
      // Below rows of data, two ids may happen to be "user" and "item".
      const auto is_data = [&](const SampleRow& row) {
        return row.filled_length() == length && std::all_of(row.cells.begin(), row.cells.begin() + length, has_digit);
      };
      if (!is_header(rows[at].cells) || std::ranges::any_of(rows.first(at), is_data)) continue;
      const SampleRow& next = rows[std::min(at + 1, rows.size() - 1)];
      const HeaderFit fit{next.cells.size() >= length && next.filled_length() <= rows[at].cells.size() + 1,
                          sample.dialect.separator != Separator::spaces};
      if (!found || fit > best_fit) found = under_row(sample, at);
      best_fit = std::max(best_fit, fit);
      if (fit.matches_next_row) break;
    }
  }
  return found ? found : under_comment(likeliest_sample(samples), is_header);
}

TableLayout layout_of_first_row(const Input& input, const TableSample& sample, const ColumnChoice& choice,
                                std::optional<bool> header) {
  if (header == true && std::ranges::any_of(sample.rows.front().cells, is_value)) {
    if (auto layout = under_comment(sample, [](const auto& /*names*/) { return true; })) return std::move(*layout);
  }
  if (header ? *header : starts_with_header(input, sample.rows, choice)) return under_row(sample, 0);
  return {sample.dialect, false, sample.comment_lines, sample.start};
}

}  // namespace itemsim
