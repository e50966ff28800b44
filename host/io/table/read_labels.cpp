// The small files beside a log: lists of ids, and titles.
#include <algorithm>

#include "io/table/escape.hpp"
#include "io/table/table_layout.hpp"
#include "itemsim/io.hpp"

namespace itemsim {
namespace {

bool is_id_name(std::string_view name) {
  const std::optional<KnownName> known = recognise(name);
  return folded(name) == "id" || (known && known->role == kItem && known->rank == 0);
}

bool is_title_name(std::string_view name) {
  const std::string plain = folded(name.substr(0, name.find(':')));
  return plain.ends_with("title") || plain.ends_with("name") || plain == "label" || plain == "description";
}

}  // namespace

std::vector<std::string> read_ids(const std::filesystem::path& path, const std::string& encoding) {
  Input input(path, encoding);
  // A comma or a space can be part of an id. Spreadsheets end a row with tabs or nothing.
  const Dialect dialect{Separator::tab, newline_of(input.head()), false};
  std::vector<std::string> ids;
  for_each_block(input, table_blocks(dialect, 0), {}, [&](const Block& block, int /*worker*/) {
    TableScanner scanner(dialect, block.begin, block.end);
    for_each_row(scanner, dialect, [&](const std::vector<Cell>& cells, const char* row) {
      const std::size_t before = ids.size();
      for (const Cell& cell : cells) {
        if (!cell.text.empty()) ids.emplace_back(read_id(unguarded(cell.text)).text);
      }
      if (ids.size() > before + 1) throw BadText(row, "a line must hold one id, and this has several cells");
      return true;
    });
    scanner.check_finished();
  });
  return ids;
}

Labels read_labels(const std::filesystem::path& path, const std::string& encoding, std::string_view /*columns*/) {
  Input input(path, encoding);
  const std::vector<TableSample> samples = sample_table(input, std::nullopt);
  const std::optional<TableLayout> named =
      find_header(samples, [](const auto& names) { return std::ranges::any_of(names, is_id_name); });
  // Titles hold every kind of punctuation, so a separator that fits each row is taken without asking.
  const Dialect dialect = named ? named->dialect : likeliest_sample(samples).dialect;
  std::size_t id_column = 0;
  std::size_t title_column = 1;
  if (named) {
    const auto& names = named->names;
    id_column = std::ranges::find_if(names, is_id_name) - names.begin();
    title_column = std::ranges::find_if(names, is_title_name) - names.begin();
    if (title_column == names.size()) title_column = (id_column + 1) % names.size();
  }

  std::vector<std::pair<std::string, std::string>> rows;
  bool header_comes = named.has_value();
  for_each_block(input, table_blocks(dialect, named ? named->start : 0), {}, [&](const Block& block, int /*worker*/) {
    TableScanner scanner(dialect, block.begin, block.end);
    for_each_row(scanner, dialect, [&](const std::vector<Cell>& cells, const char* row) {
      if (std::exchange(header_comes, false) || std::ranges::all_of(cells, &std::string_view::empty, &Cell::text))
        return true;
      if (cells.size() <= std::max(id_column, title_column)) {
        throw BadText(row, fmt::format("the row of {} has no title beside its id", shown(cells.front().text)));
      }
      if (!cells[id_column].text.empty()) rows.emplace_back(unguarded(cells[id_column].text), cells[title_column].text);
      return true;
    });
    scanner.check_finished();
  });
  if (rows.empty()) throw InputError(input.name() + " has no titles");

  std::ranges::stable_sort(rows, id_before, [](const auto& row) { return std::string_view(row.first); });
  Labels labels;
  for (auto& [id, title] : rows) {
    if (labels.ids.size() > 0 && labels.ids[labels.ids.size() - 1] == id) continue;
    labels.ids.bytes.insert(labels.ids.bytes.end(), id.begin(), id.end());
    labels.ids.offsets.push_back(std::ssize(labels.ids.bytes));
    labels.titles.push_back(std::move(title));
  }
  return labels;
}

}  // namespace itemsim
