// The files that a folder stands for.
#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <deque>
#include <set>

#include "io/bytes/file.hpp"
#include "itemsim/io.hpp"

namespace itemsim {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kMissingPartition = "__HIVE_DEFAULT_PARTITION__";

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> entries;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    entries.push_back(entry->path());
  }
  if (error) throw_file_error("read", folder.string(), error.value());
  std::ranges::sort(entries);
  return entries;
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

bool is_partition(const fs::path& path) {
  const std::size_t equals = path.filename().string().find('=');
  return equals != 0 && equals != std::string::npos && is_folder(path);
}

// Spark and Hadoop name checksums, markers and unfinished work so.
bool is_hidden(const fs::path& path) {
  const std::string name = path.filename().string();
  return name.starts_with('.') || (name.starts_with('_') && !is_partition(path));
}

std::string percent_decoded(std::string_view text) {
  constexpr std::size_t kEscapeLength = 3;
  constexpr int kHexadecimal = 16;
  std::string decoded;
  while (!text.empty()) {
    unsigned char byte = 0;
    const bool escape = text.front() == '%' && text.size() >= kEscapeLength &&
                        std::from_chars(text.data() + 1, text.data() + kEscapeLength, byte, kHexadecimal).ptr ==
                            text.data() + kEscapeLength;
    decoded += escape ? static_cast<char>(byte) : text.front();
    text.remove_prefix(escape ? kEscapeLength : 1);
  }
  return decoded;
}

std::pair<std::string, std::string> partition_of(const fs::path& folder) {
  const std::string name = folder.filename().string();
  const std::size_t equals = name.find('=');
  const std::string value = name.substr(equals + 1);
  return {percent_decoded(name.substr(0, equals)), value == kMissingPartition ? "" : percent_decoded(value)};
}

// Such a table keeps the files of deleted and rewritten rows, and only its own records tell which they are.
void refuse_versioned_table(const fs::path& folder) {
  const auto is_snapshot = [](const fs::path& file) {
    return file.string().find(".metadata.json") != std::string::npos;
  };
  const bool iceberg =
      is_folder(folder / "metadata") && std::ranges::any_of(entries_of(folder / "metadata"), is_snapshot);
  const std::string_view kind = is_folder(folder / "_delta_log") ? "a Delta"
                                : is_folder(folder / ".hoodie")  ? "a Hudi"
                                : iceberg                        ? "an Iceberg"
                                                                 : "";
  if (kind.empty()) return;
  throw InputError(
      fmt::format("{} is {} table, whose files also hold deleted rows; load it with its own library or with Spark, and "
                  "pass the data frame to the Python package or export it",
                  folder.string(), kind));
}

class PartFinder {
 public:
  explicit PartFinder(const fs::path& folder) {
    std::error_code ignored;
    bool within_table = true;
    for (fs::path inner = fs::canonical(folder, ignored); inner.has_relative_path(); inner = inner.parent_path()) {
      // A link that leads up would bring in the folder's neighbours.
      is_new(inner.parent_path());
      within_table = within_table && (is_partition(inner) || inner.filename() == "data");
      if (within_table) refuse_versioned_table(inner.parent_path());
    }
    // Links come last, so that a file has the partitions of its own place.
    for (links_.push_back({folder}); !links_.empty(); links_.pop_front()) visit(links_.front());
    std::ranges::sort(parts_, {}, &Part::path);
  }

  std::vector<Part> parts() && { return std::move(parts_); }

 private:
  // A broken link is new, so that reading it fails.
  bool is_new(const fs::path& path) {
    struct stat status {};
    return stat(path.c_str(), &status) != 0 || seen_.emplace(status.st_dev, status.st_ino).second;
  }

  void visit(const Part& place) {
    if (!is_new(place.path)) return;
    if (!is_folder(place.path)) return parts_.push_back(place);
    refuse_versioned_table(place.path);
    for (const fs::path& entry : entries_of(place.path)) {
      if (is_hidden(entry)) continue;
      Part inner{entry, place.partitions};
      if (is_partition(entry)) inner.partitions.push_back(partition_of(entry));
      std::error_code ignored;
      fs::is_symlink(entry, ignored) ? links_.push_back(std::move(inner)) : visit(inner);
    }
  }

  std::set<std::pair<dev_t, ino_t>> seen_;
  std::deque<Part> links_;
  std::vector<Part> parts_;
};

}  // namespace

std::vector<Part> list_parts(const fs::path& path) {
  if (path == "-" || !is_folder(path)) return {{path}};
  return PartFinder(path).parts();
}

std::int64_t input_bytes(const fs::path& path) {
  std::int64_t total = 0;
  for (const Part& part : list_parts(path)) {
    struct stat status {};
    if ((part.path == "-" ? fstat(STDIN_FILENO, &status) : stat(part.path.c_str(), &status)) == 0)
      total += status.st_size;
  }
  return total;
}

}  // namespace itemsim
