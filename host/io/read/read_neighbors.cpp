#include <algorithm>
#include <bit>

#include "base/list_writer.hpp"
#include "base/memory.hpp"
#include "base/parallel.hpp"
#include "base/sort.hpp"
#include "io/rows/row_source.hpp"
#include "io/table/table_header.hpp"
#include "io/text/values.hpp"
#include "itemsim/parquet.hpp"
#include "itemsim/spelling.hpp"
#include "log/grouping.hpp"

namespace itemsim {
namespace {

// "item<TAB>neighbor:score,neighbor:score" a line.
void read_neighbor_lists(RowSource& source) {
  const char newline = newline_of(source.input.head());
  source.read({newline}, [&](const Block& block, RowSink sink) {
    for_each_line(block, newline, [&](std::string_view line) {
      const auto refuse = [&] {
        return BadText(nullptr, shown(line) +
                                    " is not item<TAB>neighbor:score,... and the file is neither JSON nor a "
                                    "table with the header item,neighbor,score");
      };
      const std::size_t tab = line.find('\t');
      if (tab == std::string_view::npos) throw refuse();
      const RawId item = read_id(line.substr(0, tab));
      if (tab + 1 == line.size()) return sink.rows.name_user(item);
      for (std::size_t begin = tab + 1; begin <= line.size();) {
        const std::string_view entry = line.substr(begin, line.find(',', begin) - begin);
        const std::size_t colon = entry.find(':');
        if (colon == std::string_view::npos) throw refuse();
        sink.rows.add(item, read_id(entry.substr(0, colon)), read_score(entry.substr(colon + 1)));
        begin += entry.size() + 1;
      }
    });
  });
}

bool is_neighbor_header(const std::vector<std::string>& names) {
  return names.size() == 3 && folded(names[0]) == "item" && folded(names[2]) == "score" &&
         (folded(names[1]) == "neighbor" || folded(names[1]) == "neighbour");
}

// By content, because --output-format can give any name any format.
void read_part(RowSource& source) {
  source.scores = true;
  const std::string_view head = trimmed(source.input.head());
  if (head.starts_with('{') && trimmed(head.substr(1)).find_first_of("\"}") == 0) return read_json(source);
  std::optional<TableLayout> layout = find_header(sample_table(source.input, std::nullopt), is_neighbor_header);
  if (!layout) return read_neighbor_lists(source);
  layout->roles.rating = 2;
  layout->dialect.quoting = Quoting::rfc;
  read_table(source, *layout);
}

// Sorts one thread's lists.
class alignas(64) ListSorter {
 public:
  // Returns an item that is listed twice, if there is one.
  std::optional<std::int32_t> find_repeat(std::span<const std::int32_t> items) {
    items_.assign(items.begin(), items.end());
    sort_indices(std::span(items_));
    const auto repeat = std::ranges::adjacent_find(items_);
    return repeat != items_.end() ? std::optional(*repeat) : std::nullopt;
  }

  // The entries with a positive score, best first.
  std::span<const Entry> ranked(const Rows& rows, std::int64_t begin, std::int64_t end) {
    entries_.clear();
    for (std::int64_t at = begin; at < end; ++at) {
      const auto score = static_cast<float>(rows.ratings.empty() ? 1 : rows.ratings[at]);
      if (score > 0) entries_.push_back({rows.items[at], score});
    }
    const auto better = [](Entry left, Entry right) {
      return left.score != right.score ? left.score > right.score : left.item < right.item;
    };
    if (!std::ranges::is_sorted(entries_, better)) std::ranges::sort(entries_, better);
    return entries_;
  }

 private:
  std::vector<std::int32_t> items_;
  std::vector<Entry> entries_;
};

}  // namespace

NamedLists read_neighbors_in_blocks(const std::vector<std::filesystem::path>& paths, const BlockPlan& plan,
                                    const Execution& execution) {
  if (paths.empty()) throw OptionError(spelled("`--neighbors` names no file"));
  if (const Paths all = paths; is_parquet(all)) return parquet_codec(all.name()).read_neighbors(all, execution);
  std::vector<Part> files;
  for (const auto& path : paths) {
    // Only a file of lists can be empty and whole.
    const std::string extension = extension_of(path);
    const bool has_opening = extension == "json" || extension == "csv" || extension == "tsv";
    if (has_opening && std::filesystem::is_regular_file(path) && input_bytes(path) == 0)
      throw InputError(path.string() + " is empty");
    std::ranges::move(list_parts(path), std::back_inserter(files));
  }
  const std::string name =
      paths.front().string() + (paths.size() > 1 ? spelled(" and the other `--neighbors` files") : "");
  Stage stage(execution, "read neighbours");
  ReadReport report;
  Rows rows = read_files(files, name, {}, {.ratings = true}, plan, stage, report, read_part);
  if (report.bytes == 0) throw InputError(name + " is empty");
  if (report.skipped_rows > 0) throw InputError(name + ": an entry has no item or no neighbour");

  for (const std::string& text : report.warnings) warn(execution, fmt::format("{}: {}", name, text));
  // Grouping holds a key and a second copy of the scores, which is more than the lists will take.
  require_memory(rows.size() * std::int64_t{sizeof(std::int32_t) + sizeof(double)}, "sorting " + name,
                 spelled("compute the neighbours with a lower `-k`"));

  const Array<std::int64_t> starts = group_by_user(rows, plan.threads);
  ListWriter lists(rows.user_ids->size(), plan.threads);
  std::vector<ListSorter> sorters(plan.threads);
  parallel_segments(starts.data(), rows.user_ids->size(), plan.threads, [&](std::int64_t at, int worker) {
    const auto row = static_cast<std::int32_t>(at);
    if (const auto repeat =
            sorters[worker].find_repeat({rows.items.data() + starts[at], rows.items.data() + starts[at + 1]})) {
      throw InputError(fmt::format("{}: item {} lists {} twice", name, shown((*rows.user_ids)[row]),
                                   shown((*rows.item_ids)[*repeat])));
    }
    const std::span<const Entry> list = sorters[worker].ranked(rows, starts[at], starts[at + 1]);
    std::ranges::copy(list, lists.append(row, list.size(), worker).begin());
  });
  return {rows.user_ids, rows.item_ids, lists.finish()};
}

NamedLists read_neighbors(const std::vector<std::filesystem::path>& paths, const Execution& execution) {
  return read_neighbors_in_blocks(paths, {thread_count(execution)}, execution);
}

}  // namespace itemsim
