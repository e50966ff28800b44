#include <fmt/format.h>

#include "base/message.hpp"
#include "base/parallel.hpp"
#include "io/bytes/input.hpp"
#include "io/bytes/output_file.hpp"
#include "io/text/numbers.hpp"
#include "io/text/piece_text.hpp"
#include "io/text/scores.hpp"
#include "io/text/text.hpp"
#include "itemsim/io.hpp"
#include "itemsim/options.hpp"
#include "itemsim/output.hpp"
#include "itemsim/parquet.hpp"

namespace itemsim {
namespace {

constexpr std::size_t kEntriesAPiece = 1 << 15;
constexpr std::size_t kEntriesALine = kCacheLine / sizeof(Entry);

void append_bulk_string(std::string& out, std::string_view text) {
  out.append("$").append(std::to_string(text.size())).append("\r\n").append(text).append("\r\n");
}

// What a file of lists holds.
struct Content {
  std::string_view key_column;
  std::string_view entry_column;
  std::string_view key_prefix;  // keeps Redis keys apart from any others
};

constexpr Content kNeighbors{"item", "neighbor", "similar:"};
constexpr Content kRecommendations{"user", "item", "recommended:"};

// The text of lists in one format.
class ListFormatter {
 public:
  ListFormatter(const NamedLists& lists, Content content, ListFormat format, const WriteOptions& options, int threads)
      : format_(format),
        cell_separator_(format == ListFormat::tsv ? '\t' : ','),
        key_separator_(options.key_separator.value_or("\t")),
        entry_separator_(options.entry_separator.value_or(",")),
        score_separator_(options.score_separator.value_or(":")),
        key_prefix_(options.key_prefix.value_or(std::string(content.key_prefix))),
        seconds_to_live_(options.expire ? std::to_string(std::llround(*options.expire)) : ""),
        items_(*lists.item_ids, threads, [&](std::string& out, std::string_view id) { spell_item(out, id); }) {}

  [[nodiscard]] std::string opening(Content content) const {
    if (format_ == ListFormat::json) return "{";
    if (format_ != ListFormat::csv && format_ != ListFormat::tsv) return "";
    return fmt::format("{1}{0}{2}{0}score\n", cell_separator_, content.key_column, content.entry_column);
  }
  [[nodiscard]] std::string_view closing() const { return format_ == ListFormat::json ? "\n}\n" : ""; }

  // `next` is the list that follows, and `key` is scratch space.
  char* write(PieceText& text, char* out, bool first, std::string_view id, std::span<const Entry> list,
              std::span<const Entry> next, std::string& key) const {
    key.clear();
    spell_key(key, id, first, list.size());
    const std::size_t key_size = key.size();
    if (format_ == ListFormat::redis && !list.empty()) end_transaction(key, id);
    const std::size_t ending_size = key.size() - key_size;
    key.append(kCopyStep, ' ');
    const std::string_view spelled(key.data(), key_size);
    const std::string_view ending(key.data() + key_size, ending_size);
    const bool table = format_ == ListFormat::csv || format_ == ListFormat::tsv;
    const std::size_t entry_bytes =
        items_.longest() + kLongestNumber + entry_separator_.size() + 8 + (table ? key_size : 0);
    out = text.room(out, key.size() + list.size() * entry_bytes + kCopyStep);
    if (!table) out = put_padded(out, spelled);
    switch (format_) {
      case ListFormat::json:
        for_each_entry(list, next, [&](std::string_view item, const auto& write_score) {
          out = put(write_score(put_padded(out, item)), "], ");
        });
        return put(list.empty() ? out : out - 2, "]");
      case ListFormat::csv:
      case ListFormat::tsv:
        for_each_entry(list, next, [&](std::string_view item, const auto& write_score) {
          out = put(write_score(put_padded(put_padded(out, spelled), item)), "\n");
        });
        return out;
      case ListFormat::lists:
        for_each_entry(list, next, [&](std::string_view item, const auto& write_score) {
          out = put(write_score(put_padded(out, item)), entry_separator_);
        });
        return put(list.empty() ? out : out - entry_separator_.size(), "\n");
      case ListFormat::redis:
        for_each_entry(list, next, [&](std::string_view item, const auto& write_score) {
          out = put_padded(write_bulk_score(out, write_score), item);
        });
        return put(out, ending);
      case ListFormat::parquet:
        break;
    }
    return out;
  }

 private:
  // Calls visit(spelled item, writer of its score). Fetches the next list's items one by one; all at once would stall.
  template <class Visit>
  void for_each_entry(std::span<const Entry> list, std::span<const Entry> next, const Visit& visit) const {
    for (std::size_t at = list.size(); at < next.size(); ++at) items_.prefetch(next[at].item);
    for (std::size_t first = 0; first < list.size(); first += ScoreDigits::kMostScores) {
      const std::span<const Entry> some = list.subspan(first, std::min(list.size() - first, ScoreDigits::kMostScores));
      const ScoreDigits digits(some);
      for (std::size_t at = 0; at < some.size(); ++at) {
        if (first + at < next.size()) items_.prefetch(next[first + at].item);
        visit(items_[some[at].item], [&](char* out) { return digits.write(out, at, some[at].score); });
      }
    }
  }

  static char* write_bulk_score(char* out, const auto& write_score) {
    std::array<char, kLongestNumber> digits;
    const std::string_view text(digits.data(), write_score(digits.data()));
    return put(put(put(write_number(put(out, "$"), static_cast<double>(text.size())), "\r\n"), text), "\r\n");
  }

  void check_plain(std::string_view id) const {
    for (const std::string_view separator :
         {std::string_view(key_separator_), std::string_view(entry_separator_), std::string_view(score_separator_),
          std::string_view("\n"), std::string_view("\r")}) {
      if (id.find(separator) == std::string_view::npos) continue;
      throw InputError(
          message("the id {} holds the separator {}; choose another `--output-format`, `--key-separator`, "
                  "`--entry-separator` or `--score-separator`",
                  shown(id), shown(separator)));
    }
  }

  // With all that comes before its score.
  void spell_item(std::string& out, std::string_view id) const {
    if (format_ == ListFormat::redis) return append_bulk_string(out, id);
    if (format_ == ListFormat::json) {
      append_json_string(out += '[', id);
      out += ", ";
    } else if (format_ == ListFormat::lists) {
      check_plain(id);
      out.append(id).append(score_separator_);
    } else {
      append_cell(out, id, cell_separator_);
      out += cell_separator_;
    }
  }

  void spell_key(std::string& out, std::string_view id, bool first, std::size_t entries) const {
    if (format_ == ListFormat::json) {
      append_json_string(out += first ? "\n" : ",\n", id);
      out += ": [";
    } else if (format_ == ListFormat::lists) {
      check_plain(id);
      out.append(id).append(key_separator_);
    } else if (format_ == ListFormat::redis) {
      // In a transaction, so that a reader never finds the set gone.
      const std::string key = key_prefix_ + std::string(id);
      append_bulk_string(out.append(entries > 0 ? "*1\r\n$5\r\nMULTI\r\n" : "").append("*2\r\n$3\r\nDEL\r\n"), key);
      if (entries > 0) append_bulk_string(out.append(fmt::format("*{}\r\n$4\r\nZADD\r\n", 2 + 2 * entries)), key);
    } else {
      spell_item(out, id);
    }
  }

  void end_transaction(std::string& out, std::string_view id) const {
    if (!seconds_to_live_.empty()) {
      append_bulk_string(out.append("*3\r\n$6\r\nEXPIRE\r\n"), key_prefix_ + std::string(id));
      append_bulk_string(out, seconds_to_live_);
    }
    out.append("*1\r\n$4\r\nEXEC\r\n");
  }

  ListFormat format_;
  char cell_separator_;
  std::string key_separator_;
  std::string entry_separator_;
  std::string score_separator_;
  std::string key_prefix_;
  std::string seconds_to_live_;  // empty if keys stay
  SpelledIds items_;
};

void write_lists(const std::filesystem::path& path, const NamedLists& lists, Content content,
                 const WriteOptions& options, const Execution& execution) {
  const ListFormat format = list_format(path, options);
  if (!lists.row_ids || !lists.item_ids || lists.row_ids->size() != lists.lists.size()) {
    throw InputError("the lists do not have an id each");
  }
  const int threads = thread_count(execution);
  Stage stage(execution, "write");
  if (format == ListFormat::parquet) {
    ParquetCodec& codec = parquet_codec(path.string());
    return write_text(path, codec.encode_lists(lists, content.key_column, content.entry_column, execution));
  }
  const ListFormatter formatter(lists, content, format, options, threads);
  const std::int64_t count = lists.listed ? std::ssize(*lists.listed) : lists.lists.size();
  const auto row_at = [&](std::int64_t at) {
    return lists.listed ? (*lists.listed)[at] : static_cast<std::int32_t>(at);
  };

  // Pieces of about equal length, from the lengths of groups of lists.
  constexpr std::int64_t kGroup = 16;
  Array<std::size_t> lengths((count + kGroup - 1) / kGroup);
  parallel_for(std::ssize(lengths), threads, [&](std::int64_t group) {
    lengths[group] = kGroup;
    for (std::int64_t at = group * kGroup; at < std::min(count, (group + 1) * kGroup); ++at) {
      lengths[group] += lists.lists[row_at(at)].size();
    }
  });
  std::vector<std::int64_t> starts{0};
  for (std::size_t group = 0, length = 0; group + 1 < lengths.size(); ++group) {
    if ((length += lengths[group]) < kEntriesAPiece) continue;
    starts.push_back(static_cast<std::int64_t>(group + 1) * kGroup);
    length = 0;
  }
  starts.push_back(count);

  std::vector<PieceText> texts(threads);
  OutputFile file(path);
  file.write(std::ssize(starts) - 1, threads, stage, [&](std::int64_t piece, int worker) {
    PieceText& text = texts[worker];
    std::string key = piece == 0 ? formatter.opening(content) : "";
    char* out = put(text.room(nullptr, key.size()), key);
    for (std::int64_t at = starts[piece]; at < starts[piece + 1]; ++at) {
      const std::int32_t row = row_at(at);
      const std::span<const Entry> after_next = lists.lists[row_at(std::min(at + 2, count - 1))];
      for (std::size_t entry = 0; entry < after_next.size(); entry += kEntriesALine) prefetch(&after_next[entry]);
      const std::span<const Entry> next = lists.lists[row_at(std::min(at + 1, count - 1))];
      out = formatter.write(text, out, at == 0, (*lists.row_ids)[row], lists.lists[row], next, key);
    }
    if (starts[piece + 1] == count) out = put(text.room(out, formatter.closing().size()), formatter.closing());
    return text.up_to(out);
  });
  file.commit();
}

void check_separators(const WriteOptions& options) {
  const std::array all{options.key_separator.value_or("\t"), options.entry_separator.value_or(","),
                       options.score_separator.value_or(":")};
  for (const std::string& separator : all) {
    if (separator.empty() || separator.find_first_of("\r\n0123456789.e+-") != std::string::npos) {
      throw OptionError(
          fmt::format("the separator {} is empty, or could be part of a score or a line break", shown(separator)));
    }
  }
  if (all[1].find(all[2]) != std::string::npos || all[2].find(all[1]) != std::string::npos) {
    throw OptionError(spelled("`--entry-separator` and `--score-separator` must differ"));
  }
}

}  // namespace

ListFormat list_format(const std::filesystem::path& path, const WriteOptions& options) {
  const std::string extension = extension_of(path);
  const ListFormat format = options.format.value_or(has_parquet_name(path) ? ListFormat::parquet
                                                    : extension == "csv"   ? ListFormat::csv
                                                    : extension == "tsv"   ? ListFormat::tsv
                                                                           : ListFormat::json);
  if (!options.format && format != ListFormat::parquet &&
      (extension == "parquet" || extension == "jsonl" || extension == "ndjson" || extension == "xlsx")) {
    throw OptionError(message("lists cannot be written as {}; use .json, .csv, .tsv, .parquet or `--output-format`",
                              path.filename().string()));
  }
  if (format == ListFormat::lists) {
    check_separators(options);
  } else if (options.key_separator || options.entry_separator || options.score_separator) {
    throw OptionError(
        spelled("`--key-separator`, `--entry-separator` and `--score-separator` need `--output-format lists`"));
  }
  if (options.key_prefix && format != ListFormat::redis)
    throw OptionError(spelled("`--key-prefix` needs `--output-format redis`"));
  if (options.expire && format != ListFormat::redis)
    throw OptionError(spelled("`--expire` needs `--output-format redis`"));
  check_options(options);
  if (format == ListFormat::parquet) parquet_codec(path.string());  // which refuses if there is none
  return format;
}

void write_neighbors(const std::filesystem::path& path, const NamedLists& neighbors, const WriteOptions& options,
                     const Execution& execution) {
  if (neighbors.lists.entries() == 0) {
    if (!neighbors.listed) throw InputError(spelled(kNoNeighbors));
    warn(execution, fmt::format("in this part, {}", spelled(kNoNeighbors)));
  }
  write_lists(path, neighbors, kNeighbors, options, execution);
}

void write_recommendations(const std::filesystem::path& path, const NamedLists& recommendations,
                           const WriteOptions& options, const Execution& execution) {
  if (options.format == ListFormat::redis && !recommendations.listed && recommendations.lists.entries() == 0) {
    throw InputError("nobody has a recommendation, so loading this into Redis would delete every list");
  }
  write_lists(path, recommendations, kRecommendations, options, execution);
}

}  // namespace itemsim
