#include "io/table/table_sample.hpp"

#include <algorithm>

#include "base/message.hpp"
#include "io/table/comments.hpp"

namespace itemsim {
namespace {

constexpr std::size_t kSampleRows = 200;

// Commas and spaces also occur within the cells of other tables, so they come last.
constexpr std::array kSeparators = {Separator::hive, Separator::tab,   Separator::colons, Separator::semicolon,
                                    Separator::bar,  Separator::comma, Separator::spaces};

std::vector<SampleRow> rows_of(std::string_view head, std::int64_t start, Dialect dialect) {
  std::string text(head);
  if (!text.ends_with(dialect.newline)) text += dialect.newline;
  const std::size_t size = text.size();
  text.resize(size + kPadding);
  std::vector<SampleRow> rows;
  TableScanner scanner(dialect, text.data() + start, text.data() + size);
  const char* counted = text.data();
  std::int64_t line = 0;
  try {
    for_each_row(scanner, dialect, [&](const std::vector<Cell>& cells, const char* begin) {
      line += std::count(std::exchange(counted, begin), begin, dialect.newline);
      if (std::ranges::all_of(cells, is_empty_cell, &Cell::text)) return true;
      const std::size_t end =
          std::min(text.find(dialect.newline, cells.back().text.end() - text.data()) + 1, head.size());
      SampleRow& row = rows.emplace_back(SampleRow{{}, true, line, static_cast<std::int64_t>(end)});
      for (const Cell& cell : cells) {
        row.cells.emplace_back(cell.text);
        row.quoted &= cell.quoted || cell.text.empty();
      }
      return rows.size() < kSampleRows;
    });
  } catch (const BadText&) {  // NOLINT(bugprone-empty-catch): the reader will meet this row, too
  }
  return rows;
}

TableSample sample_with(std::string_view head, Dialect dialect) {
  const auto length = [&](std::string_view line) {
    return pieces_of(trimmed(line), separator_text(dialect.separator)).size();
  };
  const Comments comments = leading_comments(
      head, dialect.newline,
      [&](std::string_view line, std::string_view first_row) { return length(line) != length(first_row); });
  TableSample sample{dialect, comments.bytes, std::ssize(comments.lines), {}, rows_of(head, comments.bytes, dialect)};
  if (comments.lines.empty()) return sample;
  const std::string_view last = comments.lines.back();
  const std::string_view bare = last.substr(std::min(last.find_first_not_of(kCommentMarks), last.size()));
  // NumPy writes the header as it is given, whatever separates the rows.
  for (const Separator separator : {dialect.separator, Separator::spaces, Separator::comma}) {
    for (SampleRow& row : rows_of(bare, 0, {separator, dialect.newline, dialect.quoting})) {
      row.end = comments.bytes;
      sample.comment_readings.push_back(std::move(row));
    }
  }
  return sample;
}

// How well a separator fits: the better, the greater.
struct Agreement {
  double divided = 0;  // the share of rows that have several cells
  double alike = 0;    // and of those that also have as many as the first
  bool all_blank = false;

  auto operator<=>(const Agreement&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

Agreement agreement(const TableSample& sample) {
  if (sample.rows.empty()) return {.all_blank = true};
  Agreement counts;
  for (const SampleRow& row : sample.rows) {
    if (row.cells.size() < 2) continue;
    ++counts.divided;
    if (row.cells.size() == sample.rows.front().cells.size()) ++counts.alike;
  }
  const auto rows = static_cast<double>(sample.rows.size());
  return {counts.divided / rows, counts.alike / rows};
}

}  // namespace

std::size_t SampleRow::filled_length() const {
  std::size_t length = cells.size();
  while (cells[length - 1].empty()) --length;
  return length;
}

std::vector<TableSample> sample_table(const Input& input, std::optional<Separator> separator,
                                      std::optional<Quoting> quoting) {
  // Only long rows call for the whole head.
  constexpr std::size_t kUsualBytes = std::size_t{1} << 15;
  constexpr std::int64_t kFewestLines = 8;
  const char newline = newline_of(input.head());
  const std::size_t comment_bytes = leading_comments(input.head(), newline).bytes;
  std::string_view head = checked_head(input, comment_bytes + kUsualBytes);
  if (std::ranges::count(trimmed(head.substr(std::min(comment_bytes, head.size()))), newline) < kFewestLines)
    head = checked_head(input, SIZE_MAX);
  std::vector<TableSample> samples;
  for (const Separator candidate : kSeparators) {
    if (!separator || separator == candidate) samples.push_back(sample_with(head, {candidate, newline, quoting}));
  }
  return samples;
}

const TableSample& likeliest_sample(const std::vector<TableSample>& samples) {
  return *std::ranges::max_element(samples, {}, agreement);
}

const TableSample& only_fitting_sample(const Input& input, const std::vector<TableSample>& samples) {
  const TableSample& best = likeliest_sample(samples);
  const Separator first = best.dialect.separator;
  for (const TableSample& other : samples) {
    const Separator second = other.dialect.separator;
    const bool within_cells = second == Separator::spaces || first == Separator::tab || first == Separator::hive ||
                              (first == Separator::semicolon && second == Separator::comma);
    if (second == first || within_cells || agreement(best).divided == 0 || agreement(other) != agreement(best))
      continue;
    refuse_row(input, best.rows.front(),
               message("the rows could be separated in two ways; give `--separator {}` or {}", name_of(first),
                       name_of(second)));
  }
  return best;
}

void refuse_row(const Input& input, const SampleRow& row, const std::string& fault) {
  BadText bad(nullptr, fault);
  bad.lines_before = row.line;
  refuse_head(input, bad);
}

}  // namespace itemsim
