#include "io/table/table_layout.hpp"

#include <algorithm>
#include <span>

#include "io/text/times.hpp"
#include "io/text/values.hpp"

namespace itemsim {
namespace {

constexpr std::size_t kSampleRows = 200;
constexpr std::size_t kMostTitleLines = 40;
constexpr std::size_t kMostUnnamedColumns = 4;

// Commas and spaces also occur within the cells of other tables, so they come last.
constexpr std::array kSeparators = {Separator::tab, Separator::colons, Separator::semicolon,
                                    Separator::bar, Separator::comma,  Separator::spaces};

using SampleRows = std::span<const SampleRow>;

TableSample sample_with(std::string_view head, Dialect dialect) {
  std::string text(head);
  if (!text.ends_with(dialect.newline)) text += dialect.newline;
  const std::size_t size = text.size();
  text.resize(size + kPadding);
  TableSample sample{dialect};
  TableScanner scanner(dialect, text.data(), text.data() + size);
  const char* counted = text.data();
  std::int64_t line = 0;
  try {
    for_each_row(scanner, dialect, [&](const std::vector<Cell>& cells, const char* begin) {
      line += std::count(std::exchange(counted, begin), begin, dialect.newline);
      if (std::ranges::all_of(cells, is_empty_cell, &Cell::text)) return true;
      SampleRow& row = sample.rows.emplace_back(SampleRow{{}, true, line, begin - text.data()});
      for (const Cell& cell : cells) {
        row.cells.emplace_back(cell.text);
        row.quoted &= cell.quoted || cell.text.empty();
      }
      return sample.rows.size() < kSampleRows;
    });
  } catch (const BadText&) {  // NOLINT(bugprone-empty-catch): the reader will meet this row, too
  }
  return sample;
}

// Without the empty cells that a separator at the end of each row makes.
std::size_t filled_length(const SampleRow& row) {
  std::size_t length = row.cells.size();
  while (row.cells[length - 1].empty()) --length;
  return length;
}

bool has_digit(std::string_view text) { return std::ranges::any_of(text, is_digit); }

// Whether there are cells in the column, and `holds` is true for each that is not empty or NA.
template <class Holds>
bool column_holds(SampleRows rows, std::size_t column, const Holds& holds) {
  bool any = false;
  for (const SampleRow& row : rows) {
    if (column >= row.cells.size() || row.cells[column].empty() || is_missing_mark(row.cells[column])) continue;
    if (!holds(row.cells[column])) return false;
    any = true;
  }
  return any;
}

bool is_value(std::string_view cell) { return parse_number(cell) || looks_like_time(cell); }

// Whether the first row has only words, and some column has numbers, or ids with digits, below its word.
bool stands_out(SampleRows rows) {
  const std::vector<std::string>& first = rows.front().cells;
  if (std::ranges::any_of(first, is_value)) return false;
  for (std::size_t column = 0; column < first.size(); ++column) {
    if (first[column].empty() || is_missing_mark(first[column])) continue;
    if (column_holds(rows.subspan(1), column, is_value) ||
        (!has_digit(first[column]) && rows.size() > 2 && column_holds(rows.subspan(1), column, has_digit))) {
      return true;
    }
  }
  return false;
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

TableLayout under_header(const TableSample& sample, std::size_t header) {
  const SampleRows rows = SampleRows(sample.rows).subspan(header + 1);
  TableLayout layout{sample.dialect, true, static_cast<std::int64_t>(header), sample.rows[header].begin,
                     sample.rows[header].cells};
  // R's write.table gives row names no heading.
  const auto has_row_name = [&](const SampleRow& row) { return row.cells.size() == layout.names.size() + 1; };
  const auto fills_last = [](const SampleRow& row) { return !row.cells.back().empty(); };
  const auto repeats_name = [](const SampleRow& row, const SampleRow& next) { return row.cells[0] == next.cells[0]; };
  if (sample.rows[header].quoted && std::ranges::all_of(rows, has_row_name) && std::ranges::any_of(rows, fills_last) &&
      std::ranges::adjacent_find(rows, repeats_name) == rows.end()) {
    layout.names.insert(layout.names.begin(), "");
  }
  return layout;
}

[[noreturn]] void refuse_row(const Input& input, const SampleRow& row, const std::string& fault) {
  BadText bad(nullptr, fault);
  bad.lines_before = row.line;
  refuse_head(input, bad);
}

std::size_t common_length(const Input& input, SampleRows rows) {
  std::size_t filled = 0;
  for (const SampleRow& row : rows) filled = std::max(filled, filled_length(row));
  for (const SampleRow& row : rows) {
    if (row.cells.size() >= filled) continue;
    const SampleRow& other = &row == &rows.front() ? *std::ranges::max_element(rows, {}, filled_length) : row;
    refuse_row(
        input, other,
        fmt::format("the length of this row is {}, and of the first {}; if each line is a user and their items, give "
                    "--format lists, and if a header follows title lines, give its names with --columns",
                    filled_length(other), filled_length(rows.front())));
  }
  return filled;
}

void assign_unnamed_columns(const Input& input, SampleRows rows, TableLayout& layout) {
  const std::size_t columns = layout.names.size();
  if (columns < 2) {
    refuse_row(input, rows.front(),
               fmt::format("{} has no separator between a user and an item; check --format and "
                           "--separator",
                           shown(rows.front().cells.front())));
  }
  if (columns > kMostUnnamedColumns) {
    refuse_row(input, rows.front(),
               fmt::format("there are {} columns and no header; give their positions, such as "
                           "--columns user=1,item=2,time=5, or --format lists",
                           columns));
  }
  const auto timed = [](const SampleRow& row) { return looks_like_time(row.cells[kRating]); };
  if (columns > kRating && 2 * std::ranges::count_if(rows, timed) >= std::ssize(rows)) {
    refuse_row(input, rows.front(),
               fmt::format("the third column would be the rating, but holds times such as {}; give "
                           "--columns user=1,item=2,time=3",
                           shown(std::ranges::find_if(rows, timed)->cells[kRating])));
  }
  if (columns > kRating) layout.roles.rating = kRating;
  if (columns > kTime) layout.roles.time = kTime;
}

// Of a thousand rows, how many the separator divides, and how many into as many cells as the first.
// Last, whether all are blank.
std::tuple<std::size_t, std::size_t, bool> agreement(const TableSample& sample) {
  if (sample.rows.empty()) return {0, 0, true};
  std::size_t divided = 0;
  std::size_t alike = 0;
  for (const SampleRow& row : sample.rows) {
    if (row.cells.size() < 2) continue;
    divided += 1000;
    if (row.cells.size() == sample.rows.front().cells.size()) alike += 1000;
  }
  return {divided / sample.rows.size(), alike / sample.rows.size(), false};
}

const TableSample& only_fitting_sample(const Input& input, const std::vector<TableSample>& samples) {
  const TableSample& best = likeliest_sample(samples);
  const Separator first = best.dialect.separator;
  for (const TableSample& other : samples) {
    const Separator second = other.dialect.separator;
    const bool within_cells = second == Separator::spaces || first == Separator::tab ||
                              (first == Separator::semicolon && second == Separator::comma);
    if (second == first || within_cells || std::get<0>(agreement(best)) == 0 || agreement(other) != agreement(best))
      continue;
    refuse_row(input, best.rows.front(),
               fmt::format("the rows could be separated in two ways; give --separator {} or {}", name_of(first),
                           name_of(second)));
  }
  return best;
}

// For a first row that does not name both the user and the item.
bool starts_with_header(const Input& input, SampleRows rows, const ColumnChoice& choice) {
  if ((choice.given() && !choice.by_position()) || stands_out(rows) || numbers_columns(rows)) return true;
  const std::vector<std::string>& first = rows.front().cells;
  if (std::ranges::any_of(first, is_value) ||
      std::ranges::none_of(first, [](const auto& cell) { return recognise(cell).has_value(); })) {
    return false;
  }
  if (!choice.given()) return true;
  refuse_row(input, rows.front(), fmt::format("{} could be names or ids; give --header or --no-header", listed(first)));
}

const TableSample& sample_of(const std::vector<TableSample>& samples, Dialect dialect) {
  return *std::ranges::find(samples, dialect.separator, [](const auto& sample) { return sample.dialect.separator; });
}

}  // namespace

std::vector<TableSample> sample_table(const Input& input, std::optional<Separator> separator) {
  // Only long rows call for the whole head.
  constexpr std::size_t kUsualBytes = std::size_t{1} << 15;
  std::string_view head = checked_head(input, kUsualBytes);
  const char newline = newline_of(input.head());
  if (std::ranges::count(trimmed(head), newline) < 8) head = checked_head(input, SIZE_MAX);
  std::vector<TableSample> samples;
  for (const Separator candidate : kSeparators) {
    if (!separator || separator == candidate) samples.push_back(sample_with(head, {candidate, newline}));
  }
  return samples;
}

std::optional<TableLayout> find_header(const std::vector<TableSample>& samples,
                                       const std::function<bool(const std::vector<std::string>&)>& is_header) {
  std::optional<TableLayout> found;
  std::pair<bool, bool> best_fit;
  for (const TableSample& sample : samples) {
    const SampleRows rows = sample.rows;
    for (std::size_t at = 0; at < std::min(rows.size(), kMostTitleLines); ++at) {
      const std::size_t length = filled_length(rows[at]);
      // Below rows of data, two ids may happen to be "user" and "item".
      const auto is_data = [&](const SampleRow& row) {
        return filled_length(row) == length && std::all_of(row.cells.begin(), row.cells.begin() + length, has_digit);
      };
      if (length < 2 || !is_header(rows[at].cells) || std::ranges::any_of(rows.first(at), is_data)) continue;
      // A title such as "user item ratings" has names, too, but no rows to match.
      const SampleRow& next = rows[std::min(at + 1, rows.size() - 1)];
      const std::pair fit(next.cells.size() >= length && filled_length(next) <= rows[at].cells.size() + 1,
                          sample.dialect.separator != Separator::spaces);
      if (!found || fit > best_fit) found = under_header(sample, at);
      best_fit = std::max(best_fit, fit);
      if (fit.first) break;
    }
  }
  return found;
}

const TableSample& likeliest_sample(const std::vector<TableSample>& samples) {
  return *std::ranges::max_element(samples, {}, agreement);
}

TableLayout find_layout(const Input& input, const ReadOptions& options, bool need_time) {
  const ColumnChoice choice(options.columns);
  const std::vector<TableSample> samples = sample_table(input, options.separator);
  std::optional<TableLayout> named;
  if (options.header != false) named = find_header(samples, [&](const auto& names) { return choice.found_in(names); });
  const TableSample& sample = named ? sample_of(samples, named->dialect) : only_fitting_sample(input, samples);
  // Any text there is will be refused by the reader, as a row that has no end.
  if (sample.rows.empty()) return {sample.dialect, false, 0, 0, {"", ""}};
  const SampleRow& first = sample.rows[named ? named->title_lines : 0];

  const bool by_name = choice.given() && !choice.by_position();
  const bool header = named || (options.header ? *options.header : starts_with_header(input, sample.rows, choice));
  TableLayout layout = named ? *named : header ? under_header(sample, 0) : TableLayout{sample.dialect};
  const SampleRows rows = SampleRows(sample.rows).subspan(header ? layout.title_lines + 1 : 0);
  if (!header) layout.names.resize(choice.given() ? first.cells.size() : common_length(input, rows));
  if (!header && !choice.given()) {
    assign_unnamed_columns(input, rows, layout);
  } else {
    try {
      layout.roles = choice.find(layout.names, need_time);
    } catch (const InputError& error) {
      refuse_row(input, first,
                 error.what() + std::string(named || by_name ? "" : ", or give --no-header if this row is data"));
    }
  }
  if (const auto rating = layout.roles.rating; rating && layout.dialect.separator == Separator::semicolon) {
    layout.commas_seen = std::ranges::any_of(rows, [&](const SampleRow& row) {
      return *rating < row.cells.size() && row.cells[*rating].find(',') != std::string::npos;
    });
  }
  // R quotes every id that is text, and a word among numbers is no id.
  for (const Role role : {kUser, kItem}) {
    layout.marks_missing[role] =
        (header && first.quoted) || column_holds(rows, role == kUser ? layout.roles.user : layout.roles.item,
                                                 [](const auto& cell) { return parse_number(cell).has_value(); });
  }
  return layout;
}

}  // namespace itemsim
