#include "io/bytes/input.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "io/text/text.hpp"
#include "itemsim/io.hpp"

namespace itemsim {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

constexpr std::size_t kHeadBytes = (std::size_t{1} << 20) + (std::size_t{1} << 16);
constexpr std::string_view kGzipMagic = "\x1f\x8b";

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
      return ::read(descriptor_, out + first + done, size - first - done);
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
  constexpr std::array kKinds = {
      std::pair{"PAR1\x15"sv, "is a Parquet file, which the Python package reads"},
      std::pair{"PK\x03\x04"sv, "is a zip archive or a workbook; unpack it, or save it as CSV"},
      std::pair{"\x28\xb5\x2f\xfd"sv, "is compressed with zstd; pipe it through `zstd -dc`, and read -"},
      std::pair{"\xfd\x37zXZ"sv, "is compressed with xz; pipe it through `xz -dc`, and read -"},
      std::pair{"BZh91AY&SY"sv, "is compressed with bzip2; pipe it through `bzip2 -dc`, and read -"},
  };
  for (const auto& [magic, advice] : kKinds) {
    if (head.starts_with(magic)) throw InputError(fmt::format("{} {}", name, advice));
  }
}

}  // namespace

Input::Input(const fs::path& path, const std::string& encoding)
    : name_(path == "-" ? "standard input" : path.string()),
      file_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                        : uninterrupted([&] { return open(path.c_str(), O_RDONLY | O_CLOEXEC); })) {
  if (!file_ || fstat(file_.get(), &opened_) != 0) throw_file_error("read", name_);
  const bool whole_file = S_ISREG(opened_.st_mode) && opened_.st_size > 0 && lseek(file_.get(), 0, SEEK_CUR) == 0;
  auto raw = std::make_unique<FileStream>(file_.get(), name_);
  gzip_ = raw->holds_gzip();
  stream_ = std::move(raw);
  if (gzip_) stream_ = gunzipped(std::move(stream_), name_);
  const bool utf8 = encoding.empty() || folded(encoding) == "utf8";
  if (!utf8) stream_ = decoded(std::move(stream_), name_, encoding);

  const bool seekable = whole_file && !gzip_ && utf8;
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

std::string extension_of(const fs::path& path) {
  const std::string last = folded(path.extension().string());
  return last == "gz" ? folded(path.stem().extension().string()) : last;
}

}  // namespace itemsim
