#include "io/bytes/input.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "io/bytes/gzip.hpp"
#include "io/text/text.hpp"
#include "itemsim/io.hpp"

namespace itemsim {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

constexpr std::size_t kHeadBytes = (std::size_t{1} << 20) + (std::size_t{1} << 16);

// Calls read_some(done) until there are `size` bytes or it finds the end.
template <class ReadSome>
std::size_t read_fully(std::size_t size, const std::string& name, const ReadSome& read_some) {
  std::size_t done = 0;
  while (done < size) {
    const ssize_t count = uninterrupted([&] { return read_some(done); });
    if (count < 0) throw_file_error("read", name);
    if (count == 0) break;
    done += count;
  }
  return done;
}

class FileStream : public Stream {
 public:
  FileStream(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {
    std::string magic(kGzipMagic.size(), '\0');
    magic.resize(FileStream::read(magic.data(), magic.size()));
    peeked_ = magic;
  }

  [[nodiscard]] bool holds_gzip() const { return peeked_ == kGzipMagic; }

  std::size_t read(char* out, std::size_t size) override {
    const std::size_t first = peeked_.copy(out, size);
    peeked_.erase(0, first);
    if (ended_) return first;
    const std::size_t rest = read_fully(size - first, name_, [&](std::size_t done) {
      return when_ready(descriptor_, POLLIN,
                        [&] { return ::read(descriptor_, out + first + done, size - first - done); });
    });
    ended_ = first + rest < size;
    return first + rest;
  }

 private:
  int descriptor_;
  std::string name_;
  std::string peeked_;
  bool ended_ = false;  // a terminal would go on after its end
};

// Other kinds of file would only be refused as bad UTF-8, which would mislead.
void refuse_other_kinds(std::string_view head, const std::string& name) {
  struct Kind {
    std::size_t offset;
    std::string_view magic;
    std::string_view advice;
  };
  constexpr auto kKinds = std::to_array<Kind>({
      {0, "PAR1\x15",
       "Parquet, which is read as a log, neighbours or groups, but not from a pipe, compressed or beside text files"},
      {0, "ARROW1\0"sv, "an Arrow file; load it with pyarrow, and pass the table to the Python package"},
      {0, "Obj\x01", "an Avro file; export it as text or Parquet"},
      {0, "\x93NUMPY", "a NumPy array; load it, and pass it to the Python package"},
      {0, "\xD0\xCF\x11\xE0", "a workbook; save it as CSV"},
      {0, "SQLite format 3\0"sv, "a database; export the log as CSV"},
      {257, "ustar\0"sv, "a tar archive; unpack it"},
      {257, "ustar  \0"sv, "a tar archive; unpack it"},
  });
  for (const auto& [offset, magic, advice] : kKinds) {
    if (offset < head.size() && head.substr(offset).starts_with(magic))
      throw InputError(fmt::format("{} is {}", name, advice));
  }
}

std::string content_extension(const fs::path& path) {
  return folded((has_compressed_name(path) ? path.stem() : path).extension().string());
}

}  // namespace

Input::Input(const fs::path& path, const std::string& encoding)
    : name_(path == "-" ? "standard input" : path.string()),
      file_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                        : uninterrupted([&] { return open(path.c_str(), O_RDONLY | O_CLOEXEC); })) {
  if (!file_ || fstat(file_.get(), &opened_) != 0) throw_file_error("read", name_);
  const bool whole_file = S_ISREG(opened_.st_mode) && opened_.st_size > 0 && lseek(file_.get(), 0, SEEK_CUR) == 0;
  auto raw = std::make_unique<FileStream>(file_.get(), name_);
  // libarchive would not verify gzip's checksum.
  Unpacked bytes =
      raw->holds_gzip() ? Unpacked{gunzipped(std::move(raw), name_), "gzip"} : unpacked(std::move(raw), name_);
  stream_ = std::move(bytes.stream);
  compression_ = bytes.compression;
  extension_ = content_extension(bytes.member.empty() ? path : fs::path(bytes.member));
  const bool utf8 = encoding.empty() || folded(encoding) == "utf8";
  if (!utf8) stream_ = decoded(std::move(stream_), name_, encoding);

  const bool seekable = whole_file && compression_.empty() && utf8;
  const std::size_t wanted = seekable ? std::min<std::size_t>(kHeadBytes, opened_.st_size + 1) : kHeadBytes;
  start_.resize(wanted + kPadding);
  head_ = {start_.data(), stream_->read(start_.data(), wanted)};
  std::fill_n(start_.data() + head_.size(), kPadding, 0);
  head_is_all_ = head_.size() < wanted;
  while (head_.starts_with(kByteOrderMark)) head_.remove_prefix(kByteOrderMark.size());
  refuse_other_kinds(head_, name_);
  if (head_is_all_) {
    size_ = std::ssize(head_);
  } else if (seekable) {
    size_ = opened_.st_size - (head_.data() - start_.data());
  }
}

std::size_t Input::read(std::int64_t offset, char* out, std::size_t size) {
  const std::size_t known = offset < std::ssize(head_) ? head_.copy(out, size, offset) : 0;
  if (known == size || head_is_all_) return known;
  if (!size_) return known + stream_->read(out + known, size - known);
  const std::int64_t from = offset + static_cast<std::int64_t>(known);
  const auto wanted = static_cast<std::size_t>(std::clamp<std::int64_t>(*size_ - from, 0, size - known));
  const std::size_t found = read_fully(wanted, name_, [&](std::size_t done) {
    return pread(file_.get(), out + known + done, wanted - done, from + (head_.data() - start_.data()) + done);
  });
  if (found < wanted) throw FileError(name_ + " shrank while it was being read");
  return known + found;
}

void Input::check_unchanged() const {
  struct stat now {};
  if (!S_ISREG(opened_.st_mode) || fstat(file_.get(), &now) != 0) return;
  if (now.st_size != opened_.st_size || now.st_mtim.tv_sec != opened_.st_mtim.tv_sec ||
      now.st_mtim.tv_nsec != opened_.st_mtim.tv_nsec) {
    throw FileError(
        fmt::format("{} {} while it was being read", name_, now.st_size < opened_.st_size ? "shrank" : "changed"));
  }
}

std::vector<fs::path> part_files(const fs::path& path) {
  std::vector<fs::path> files;
  for (Part& part : list_parts(path)) files.push_back(std::move(part.path));
  return files;
}

bool has_compressed_name(const fs::path& path) {
  constexpr std::array kExtensions{"gz"sv, "bz2"sv, "xz"sv, "zst"sv, "zip"sv};
  return std::ranges::count(kExtensions, folded(path.extension().string())) != 0;
}

std::string extension_of(const fs::path& path) {
  const std::string last = folded(path.extension().string());
  return last == "gz" ? folded(path.stem().extension().string()) : last;
}

}  // namespace itemsim
