#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "itemsim/execution.hpp"
#include "itemsim/lists.hpp"
#include "itemsim/log.hpp"
#include "itemsim/names.hpp"

namespace itemsim {

enum class LogFormat { json, jsonl, table, lists };
enum class DateOrder { dmy, mdy };
enum class ListFormat { json, csv, tsv, lists, redis };

template <>
inline constexpr auto kNames<LogFormat> = std::to_array<std::string_view>({"json", "jsonl", "table", "lists"});
template <>
inline constexpr auto kNames<DateOrder> = std::to_array<std::string_view>({"dmy", "mdy"});
template <>
inline constexpr auto kNames<ListFormat> = std::to_array<std::string_view>({"json", "csv", "tsv", "lists", "redis"});
template <>
inline constexpr auto kNames<Repeats> = std::to_array<std::string_view>({"sum", "last"});

struct ReadOptions {
  std::optional<LogFormat> format;  ///< unset: by the file's name
  std::string columns;              ///< such as "user=CustomerID,item=2"; empty: by the header
  std::string encoding;             ///< an iconv name; empty: UTF-8
  std::optional<DateOrder> date_order;
  Repeats repeats = Repeats::sum;
  bool keep_ratings = true;  ///< false saves their memory; they are checked all the same
  bool swap_roles = false;   ///< reads users as items and items as users, for similar users
};

/// Reads a log with its times. "-" is standard input, and a folder stands for its part files.
Rows read_rows(const std::filesystem::path& path, const ReadOptions& options = {}, const Execution& execution = {});

/// Reads a log for computing. Times are read only if `options.repeats` needs them.
Log read_log(const std::filesystem::path& path, const ReadOptions& options = {}, const Execution& execution = {});

/// Reads one neighbour file, or the shards of one result.
NamedLists read_neighbors(const std::vector<std::filesystem::path>& paths, const Execution& execution = {});

struct WriteOptions {
  std::optional<ListFormat> format;  ///< unset: by the file's name
};

/// The file appears whole or not at all. "-" is standard output.
void write_neighbors(const std::filesystem::path& path, const NamedLists& neighbors, const WriteOptions& options = {},
                     const Execution& execution = {});
void write_recommendations(const std::filesystem::path& path, const NamedLists& recommendations,
                           const WriteOptions& options = {}, const Execution& execution = {});

}  // namespace itemsim
