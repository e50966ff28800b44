#include "base/parallel.hpp"
#include "io/rows/row_source.hpp"
#include "io/table/table_layout.hpp"
#include "itemsim/io.hpp"

namespace itemsim {
namespace {

LogFormat format_of(const std::filesystem::path& path, const Input& input, const ReadOptions& options) {
  if (options.format) return *options.format;
  const std::string extension = extension_of(path);
  if (extension == "jsonl" || extension == "ndjson") return LogFormat::jsonl;
  if (extension == "json") return holds_json_lines(input, options) ? LogFormat::jsonl : LogFormat::json;
  // As a table it would be misread, with its punctuation in the ids.
  if (const std::string_view head = trimmed(input.head());
      (head.starts_with('{') && trimmed(head.substr(1)).starts_with('"')) || head.starts_with("[{")) {
    throw InputError(input.name() + " looks like JSON; give --format json, jsonl or table");
  }
  return LogFormat::table;
}

// {"user": [1, 2], "item": [3, 4]} has the shape of a log of two users.
void refuse_json_columns(const Ids& users, const std::string& name) {
  constexpr std::int32_t kMostColumns = 50;
  if (users.size() > kMostColumns) return;
  std::vector<std::string> keys(users.size());
  for (std::int32_t at = 0; at < users.size(); ++at) keys[at] = users[at];
  if (!ColumnChoice("").found_in(keys)) return;
  throw InputError(
      fmt::format("{}: the keys {} look like columns; save it as a table or as JSON Lines, or give "
                  "--format json if they are users",
                  name, listed(keys)));
}

void read_part(RowSource& source, const std::filesystem::path& path) {
  const ReadOptions& options = source.options;
  const LogFormat format = format_of(path, source.input, options);
  const auto refuse = [&](std::string_view option) {
    throw OptionError(
        fmt::format("{} does not apply to {}, whose format is {}", option, source.input.name(), name_of(format)));
  };
  if (format != LogFormat::table && options.separator) refuse("--separator");
  if (format != LogFormat::table && options.header) refuse(*options.header ? "--header" : "--no-header");
  if ((format == LogFormat::json || format == LogFormat::lists) && !options.columns.empty()) refuse("--columns");
  switch (format) {
    case LogFormat::json:
      return read_json(source);
    case LogFormat::jsonl:
      return read_json_lines(source);
    case LogFormat::table:
      return read_table(source, find_layout(source.input, options, source.builder.kept().times));
    case LogFormat::lists:
    case LogFormat::baskets:
      return read_lists(source);
  }
}

}  // namespace

std::vector<std::string> ReadReport::describe() const {
  std::vector<std::string> sentences;
  if (files > 0) {
    std::string& kind = sentences.emplace_back(fmt::format("format {}", name_of(format)));
    if (separator) kind += fmt::format(", separator {}, {}", name_of(*separator), header ? "header" : "no header");
    if (gzip) kind += ", gzip";
    if (files > 1) kind += fmt::format(", {} files", files);
  }
  if (!user_column.empty()) {
    std::string& columns = sentences.emplace_back(fmt::format("user = {}, item = {}", user_column, item_column));
    columns += rating_column.empty() ? ", no rating" : ", rating = " + rating_column;
    columns += time_column.empty() ? ", no time" : ", time = " + time_column;
  }
  if (!ignored_columns.empty()) sentences.push_back("ignored " + listed(ignored_columns));
  if (title_lines > 0) sentences.push_back(fmt::format("title lines skipped: {}", title_lines));
  if (skipped_rows > 0)
    sentences.push_back(fmt::format("rows skipped for lack of a user or an item: {}", skipped_rows));
  return sentences;
}

Rows read_rows_in_blocks(const std::filesystem::path& path, const ReadOptions& options, bool need_times,
                         const BlockPlan& plan, const Execution& execution) {
  const ColumnChoice checked(options.columns);
  const std::string name = path == "-" ? "standard input" : path.string();
  Stage stage(execution, "read");
  ReadReport report;
  Rows rows =
      read_files(part_files(path), name, options, {options.keep_ratings, need_times}, plan, stage, report, read_part);
  if (report.format == LogFormat::json && !options.format) refuse_json_columns(*rows.user_ids, name);
  return deliver(std::move(rows), report, name, options, execution);
}

Rows read_rows(const std::filesystem::path& path, const ReadOptions& options, const Execution& execution) {
  return read_rows_in_blocks(path, options, true, {thread_count(execution)}, execution);
}

Log read_log(const std::filesystem::path& path, const ReadOptions& options, const Execution& execution) {
  const bool need_times = options.repeats == Repeats::last && options.keep_ratings;
  Log log = make_log(read_rows_in_blocks(path, options, need_times, {thread_count(execution)}, execution),
                     options.repeats, execution);
  if (!options.keep_ratings) log.matrix.ratings = Array<double>();
  return log;
}

}  // namespace itemsim
