#include <fmt/format.h>

#include <cmath>

#include "base/parallel.hpp"
#include "io/bytes/input.hpp"
#include "io/bytes/output_file.hpp"
#include "io/text/numbers.hpp"
#include "io/text/piece_text.hpp"
#include "io/text/text.hpp"
#include "itemsim/io.hpp"
#include "itemsim/output.hpp"
#include "itemsim/parquet.hpp"
#include "log/counts.hpp"
#include "log/grouping.hpp"
#include "log/steps.hpp"

namespace itemsim {
namespace {

// The text of rows in one format. JSON and lists need them grouped by user.
class RowFormatter {
 public:
  RowFormatter(const Rows& rows, RowFormat format, int threads)
      : rows_(rows),
        format_(format),
        separator_(format == RowFormat::tsv ? "\t" : ","),
        timed_(!rows.times.empty()),
        rated_(!rows.ratings.empty() || !rows.named_ratings.empty() || (timed_ && !rows.lacks_ratings)),
        users_(*rows.user_ids, threads, [&](std::string& out, std::string_view id) { spell(out, id); }),
        items_(*rows.item_ids, threads, [&](std::string& out, std::string_view id) { spell(out, id); }) {
    if (format == RowFormat::json || format == RowFormat::lists) return;
    for (const EventWeight& event : rows.named_ratings) {
      spell(events_.emplace_back(EventWeight{"", event.weight}).name, event.name);
      longest_rating_ = std::max(longest_rating_, events_.back().name.size());
    }
  }

  std::string_view piece(std::int64_t begin, std::int64_t end, PieceText& text) const {
    constexpr std::int64_t kAhead = 16;
    const std::size_t row_bytes = users_.longest() + items_.longest() + longest_rating_ + kLongestNumber + 80;
    char* out = text.room(nullptr, row_bytes);
    if (begin == 0) out = opening(out);
    for (std::int64_t at = begin; at < end; ++at) {
      users_.prefetch(rows_.users[std::min(at + kAhead, end - 1)]);
      items_.prefetch(rows_.items[std::min(at + kAhead, end - 1)]);
      out = row(text.room(out, row_bytes), at);
    }
    if (end == rows_.size() && format_ == RowFormat::json) out = put(out, "\n}\n");
    return text.up_to(out);
  }

 private:
  void spell(std::string& out, std::string_view id) const {
    if (format_ == RowFormat::json || format_ == RowFormat::jsonl) return append_json_string(out, id);
    if (format_ != RowFormat::lists) return append_cell(out, id, separator_[0]);
    if (std::ranges::any_of(id, is_blank) || id.starts_with(kByteOrderMark)) {
      throw InputError(fmt::format("the id {} holds a blank, which the lists format cannot", shown(id)));
    }
    out += id;
  }

  char* opening(char* out) const {
    if (format_ == RowFormat::json) return put(out, "{");
    if (format_ != RowFormat::csv && format_ != RowFormat::tsv) return out;
    out = put(put(put(out, "user"), separator_), "item");
    if (rated_) out = put(put(out, separator_), events_.empty() ? "rating" : "event");
    if (timed_) out = put(put(out, separator_), "timestamp");
    return put(out, "\n");
  }

  char* put_rating(char* out, double rating) const {
    if (events_.empty()) return write_number(out, rating);
    const auto event = std::ranges::find(events_, rating, &EventWeight::weight);
    if (event == events_.end()) throw InputError(fmt::format("the rating {} is not among the named ratings", rating));
    return put(out, event->name);
  }

  char* row(char* out, std::int64_t at) const {
    const std::string_view user = users_[rows_.users[at]];
    const std::string_view item = items_[rows_.items[at]];
    const double rating = rows_.ratings.empty() ? 1 : rows_.ratings[at];
    const bool has_time = timed_ && std::isfinite(rows_.times[at]);
    const bool first = at == 0 || rows_.users[at - 1] != rows_.users[at];
    const bool last = at + 1 == rows_.size() || rows_.users[at + 1] != rows_.users[at];
    switch (format_) {
      case RowFormat::json:
        if (first) out = put(put_padded(put(out, at == 0 ? "\n" : ",\n"), user), ": [");
        out = put_padded(put(out, "["), item);
        if (!rows_.lacks_ratings || has_time)
          out = write_number(put(out, ", "), rating);  // a time is known by its place
        if (has_time) out = write_number(put(out, ", "), rows_.times[at]);
        return last ? put(out, "]]") : put(out, "], ");
      case RowFormat::jsonl:
        out = put_padded(put(put_padded(put(out, R"({"user": )"), user), R"(, "item": )"), item);
        if (rated_) out = put_rating(put(out, events_.empty() ? R"(, "rating": )" : R"(, "event": )"), rating);
        if (has_time) out = write_number(put(out, R"(, "timestamp": )"), rows_.times[at]);
        return put(out, "}\n");
      case RowFormat::lists:
        out = put_padded(put(first ? put_padded(out, user) : out, " "), item);
        return last ? put(out, "\n") : out;
      default:
        const auto separate = [&](char* end) { return *end = separator_[0], end + 1; };
        out = put_padded(separate(put_padded(out, user)), item);
        if (rated_) out = put_rating(separate(out), rating);
        if (timed_) out = separate(out);
        return put(has_time ? write_number(out, rows_.times[at]) : out, "\n");
    }
  }

  const Rows& rows_;
  RowFormat format_;
  std::string_view separator_;
  bool timed_;
  bool rated_;
  SpelledIds users_;
  SpelledIds items_;
  std::vector<EventWeight> events_;  // as the format spells them, if it can
  std::size_t longest_rating_ = kLongestNumber;
};

void fill(OutputFile& file, const Rows& given, RowFormat format, Stage& stage, const Execution& execution) {
  constexpr std::int64_t kRowsAPiece = 1 << 15;
  const int threads = thread_count(execution);
  const bool must_group = !check_rows(given, threads) && (format == RowFormat::json || format == RowFormat::lists);
  // The file will not say that its ratings are counts, so a return whose purchase is elsewhere must go.
  const bool must_drop =
      given.ratings_are_counts && std::ranges::any_of(given.ratings, [](double count) { return count <= 0; });
  // In lists, only a row's place can say when it came.
  const bool must_sort = format == RowFormat::lists && !given.times.empty();
  const bool must_copy = must_group || must_drop || must_sort;
  Rows copy = must_copy ? given : Rows();
  if (must_drop) drop_uncounted_pairs(copy, execution);
  if (must_sort) {
    sort_into_steps(copy, threads);
  } else if (must_group) {
    group_by_user(copy, threads);
  }
  const Rows& rows = must_copy ? copy : given;
  if (format == RowFormat::lists && !(rows.ratings.empty() && rows.times.empty())) {
    note(execution, "the lists format leaves out ratings and times");
  }
  if (format == RowFormat::parquet) {
    const std::string bytes = parquet_codec("the output").encode_rows(rows, execution);
    return file.write(1, 1, stage, [&](std::int64_t /*piece*/, int /*worker*/) -> std::string_view { return bytes; });
  }
  const RowFormatter formatter(rows, format, threads);
  std::vector<PieceText> texts(threads);
  const std::int64_t pieces = std::max<std::int64_t>((rows.size() + kRowsAPiece - 1) / kRowsAPiece, 1);
  file.write(pieces, threads, stage, [&](std::int64_t piece, int worker) {
    return formatter.piece(piece * kRowsAPiece, std::min(rows.size(), (piece + 1) * kRowsAPiece), texts[worker]);
  });
}

}  // namespace

RowFormat row_format(const std::filesystem::path& path, std::optional<RowFormat> format) {
  if (!format && has_parquet_name(path)) format = RowFormat::parquet;
  if (format == RowFormat::parquet) parquet_codec(path.string());  // which refuses if there is none
  if (format) return *format;
  const std::string extension = extension_of(path);
  if (extension == "parquet" || extension == "xlsx") {
    throw OptionError(fmt::format("a log cannot be written as {}; use .csv, .tsv, .json, .jsonl or .parquet",
                                  path.filename().string()));
  }
  if (extension == "json") return RowFormat::json;
  if (extension == "jsonl" || extension == "ndjson") return RowFormat::jsonl;
  return extension == "tsv" || extension == "inter" ? RowFormat::tsv : RowFormat::csv;
}

void write_rows(const std::filesystem::path& path, const Rows& rows, std::optional<RowFormat> format,
                const Execution& execution) {
  Stage stage(execution, "write");
  OutputFile file(path);
  fill(file, rows, row_format(path, format), stage, execution);
  file.commit();
}

void write_split(const std::filesystem::path& train, const std::filesystem::path& test, const Split& split,
                 std::optional<RowFormat> format, const Execution& execution) {
  check_paths({}, {train, test});
  const std::array formats{row_format(train, format), row_format(test, format)};
  Stage stage(execution, "write", 2);
  OutputFile train_file(train);
  OutputFile test_file(test);
  fill(train_file, split.train, formats[0], stage, execution);
  fill(test_file, split.test, formats[1], stage, execution);
  OutputFile::commit(std::array{&train_file, &test_file});
}

}  // namespace itemsim
