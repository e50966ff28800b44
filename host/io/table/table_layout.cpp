#include "io/table/table_layout.hpp"

#include <algorithm>

#include "base/message.hpp"
#include "io/table/table_header.hpp"
#include "io/text/times.hpp"

namespace itemsim {
namespace {

constexpr std::size_t kMostUnnamedColumns = 4;
constexpr std::string_view kMatrixMarket = "%%MatrixMarket";

std::size_t common_length(const Input& input, const TableSample& sample) {
  const SampleRows rows = sample.rows;
  const SampleRow& longest = *std::ranges::max_element(rows, {}, &SampleRow::filled_length);
  for (const SampleRow& row : rows) {
    if (row.cells.size() >= longest.filled_length()) continue;
    const SampleRow& other = &row == &rows.front() ? longest : row;
    const bool quotes =
        std::ranges::any_of(other.cells, [](const auto& cell) { return cell.find('"') != std::string::npos; });
    refuse_row(input, other,
               fmt::format("the length of this row is {}, and of the first {}{}", other.filled_length(),
                           rows.front().filled_length(),
                           quotes ? quoting_advice()
                                  : ragged_advice(sample.dialect) +
                                        spelled("; if a header follows title lines, give its names with `--columns`")));
  }
  return longest.filled_length();
}

// Throws unless the columns can be a user, an item, a rating and a time, or the first of those.
std::size_t usual_columns(const Input& input, const TableSample& sample) {
  const SampleRows rows = sample.rows;
  const std::size_t columns = common_length(input, sample);
  if (columns < 2) {
    refuse_row(input, rows.front(),
               message("{} has no separator between a user and an item; check `--format` and `--separator`",
                       shown(rows.front().cells.front())));
  }
  if (columns > kMostUnnamedColumns) {
    refuse_row(
        input, rows.front(),
        message("there are {} columns and no header; give their positions, such as `--columns user=1,item=2,time=5`{}",
                columns, ragged_advice(sample.dialect)));
  }
  const auto timed = [](const SampleRow& row) { return looks_like_time(row.cells[kRating]); };
  if (columns > kRating && 2 * std::ranges::count_if(rows, timed) >= std::ssize(rows)) {
    refuse_row(input, rows.front(),
               message("the third column would be the rating, but holds times or ids such as {}; give the columns' "
                       "positions, such as `--columns user=1,item=2,time=3`",
                       shown(std::ranges::find_if(rows, timed)->cells[kRating])));
  }
  return columns;
}

// Its first row gives the matrix's size.
TableLayout matrix_market_layout(const Input& input, const ColumnChoice& choice) {
  const std::string kind = folded(input.head().substr(0, input.head().find(newline_of(input.head()))));
  const TableSample sample = sample_table(input, Separator::spaces).front();
  const bool pattern = kind.ends_with("coordinatepatterngeneral");
  if (sample.rows.empty() ||
      !(pattern || kind.ends_with("coordinaterealgeneral") || kind.ends_with("coordinateintegergeneral"))) {
    throw InputError(
        input.name() +
        ": a MatrixMarket file must be coordinate, real, integer or pattern, and general, and give its size");
  }
  TableLayout layout{sample.dialect, true, sample.comment_lines, sample.rows.front().end, {"row", "column"}};
  if (!pattern) layout.names.emplace_back("value");
  layout.roles = choice.given() ? choice.find(layout.names, false) : choice.in_usual_order(layout.names.size());
  return layout;
}

const TableSample& sample_of(const std::vector<TableSample>& samples, Dialect dialect) {
  return *std::ranges::find(samples, dialect.separator, [](const auto& sample) { return sample.dialect.separator; });
}

}  // namespace

std::string ragged_advice(Dialect dialect) {
  const std::string separator =
      dialect.separator == Separator::spaces ? "" : message(" `--separator {}`", name_of(dialect.separator));
  return message(
      "; if each line is a user and their items, give `--format lists`{0}, and if it has only items, `--format "
      "baskets`{0}",
      separator);
}

TableLayout find_layout(const Input& input, const ReadOptions& options, const ColumnChoice& choice, bool need_time) {
  if (input.head().starts_with(kMatrixMarket)) return matrix_market_layout(input, choice);
  const std::vector<TableSample> samples = sample_table(input, options.separator, options.quoting);
  std::optional<TableLayout> named;
  if (options.header != false) named = find_header(samples, [&](const auto& names) { return choice.found_in(names); });
  const TableSample& sample = named ? sample_of(samples, named->dialect) : only_fitting_sample(input, samples);
  // Any text there is will be refused by the reader, as a row that has no end.
  if (sample.rows.empty()) return {sample.dialect, false, sample.comment_lines, sample.start, {"", ""}};

  TableLayout layout = named ? *named : layout_of_first_row(input, sample, choice, options.header);
  const bool in_usual_order = !layout.header && !choice.given();
  if (!layout.header)
    layout.names.resize(in_usual_order ? usual_columns(input, sample) : sample.rows.front().cells.size());
  try {
    layout.roles = in_usual_order ? choice.in_usual_order(layout.names.size()) : choice.find(layout.names, need_time);
  } catch (const InputError& error) {
    const bool may_be_data = layout.header && !named && (!choice.given() || choice.by_position());
    const auto header = std::ranges::find(sample.rows, layout.start, &SampleRow::end);
    refuse_row(input, header != sample.rows.end() ? *header : sample.rows.front(),
               error.what() + (may_be_data ? spelled(", or give `--no-header` if this row is data") : ""));
  }
  return layout;
}

}  // namespace itemsim
