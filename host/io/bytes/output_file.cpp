#include "io/bytes/output_file.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <random>

#include "base/parallel.hpp"
#include "io/bytes/gzip.hpp"
#include "io/bytes/input.hpp"
#include "io/bytes/turns.hpp"
#include "io/text/text.hpp"
#include "itemsim/output.hpp"

namespace itemsim {
namespace {

namespace fs = std::filesystem;

// While one exists, no signal handler runs on this thread, and abandon_outputs waits on any other.
class NameLock {
 public:
  NameLock() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &blocked_before_);
    acquire();
  }
  NameLock(const NameLock&) = delete;
  NameLock& operator=(const NameLock&) = delete;
  ~NameLock() {
    held.clear();
    pthread_sigmask(SIG_SETMASK, &blocked_before_, nullptr);
  }

  static void acquire() {
    while (held.test_and_set()) sched_yield();
  }

  // The hidden names of unfinished files, on file systems that cannot do without.
  static inline std::vector<const std::string*> names;

 private:
  static inline std::atomic_flag held;
  sigset_t blocked_before_{};
};

std::string hidden_name_beside(const fs::path& target) {
  std::random_device random;
  return target.parent_path() / fmt::format(".itemsim-{:08x}{:08x}", random(), random());
}

// The descriptor of this process that a name such as /dev/stdout or /dev/fd/3 leads to, or else -1.
// Follows symbolic links in `path` up to there.
int follow_links(fs::path& path) {
  constexpr int kMostLinks = 40;
  std::error_code error;
  for (int links = 0; links < kMostLinks && fs::is_symlink(path, error); ++links) {
    if (fs::equivalent(path.parent_path(), "/proc/self/fd", error)) return std::stoi(path.filename());
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return -1;
}

fs::path folder_of(const fs::path& file) { return file.has_parent_path() ? file.parent_path() : "."; }

// Refuses now what renaming would refuse after all the work.
void require_replaceable(const fs::path& target, std::string_view name) {
  if (faccessat(AT_FDCWD, target.c_str(), W_OK, AT_EACCESS) != 0) throw_file_error("write", name);
  struct statx file {};
  struct stat folder {};
  if (statx(AT_FDCWD, target.c_str(), 0, STATX_UID, &file) != 0 || stat(folder_of(target).c_str(), &folder) != 0)
    return;
  constexpr std::uint64_t kMountRoot = 0x2000;  // STATX_ATTR_MOUNT_ROOT, which headers before Linux 5.8 lack
  if ((file.stx_attributes & kMountRoot) != 0) {
    throw FileError(fmt::format("cannot replace {}, because it is a mount point; mount its folder instead", name));
  }
  const uid_t user = geteuid();
  const bool is_anothers =
      (folder.st_mode & S_ISVTX) != 0 && user != 0 && user != file.stx_uid && user != folder.st_uid;
  if (is_anothers || (file.stx_attributes & STATX_ATTR_APPEND) != 0) throw_file_error("replace", name, EPERM);
}

// Gives the file the old one's access control list, or none, in place of what it got from its folder.
bool copy_access_list(const fs::path& old, int file) {
  constexpr const char* kAttribute = "system.posix_acl_access";
  std::vector<char> list(XATTR_SIZE_MAX);
  const ssize_t size = getxattr(old.c_str(), kAttribute, list.data(), list.size());
  if (size >= 0) return fsetxattr(file, kAttribute, list.data(), size, 0) == 0;
  return fremovexattr(file, kAttribute) == 0 || errno == ENODATA || errno == ENOTSUP;
}

// Some file systems cannot sync, and say so with EINVAL.
bool sync_to_disk(const File& file) { return fsync(file.get()) == 0 || errno == EINVAL; }

}  // namespace

fs::path replaced_file(const fs::path& path) {
  fs::path target = path;
  if (path == "-" || follow_links(target) >= 0) return {};
  struct stat status {};
  return stat(target.c_str(), &status) == 0 ? (S_ISREG(status.st_mode) ? target : "") : (errno == ENOENT ? target : "");
}

OutputFile::OutputFile(const fs::path& path)
    : name_(path == "-" ? "standard output" : path.string()),
      gzip_(folded(path.extension().string()) == "gz"),
      target_(replaced_file(path)) {
  if (!gzip_ && has_compressed_name(path))
    throw OptionError(fmt::format("{}: an output can be compressed only as .gz", name_));
  if (!target_.empty()) {
    create_beside_target();
    return;
  }
  // A copy of a descriptor keeps its position, so that `>> all.json` appends.
  fs::path followed = path;
  const int descriptor = path == "-" ? STDOUT_FILENO : follow_links(followed);
  file_ = File(descriptor >= 0 ? fcntl(descriptor, F_DUPFD_CLOEXEC, 0)
                               : uninterrupted([&] { return open(path.c_str(), O_WRONLY | O_CLOEXEC); }));
  if (!file_) throw_file_error("write", name_);
}

OutputFile::~OutputFile() {
  if (hidden_.empty()) return;
  const NameLock lock;
  drop_hidden_name();
}

void OutputFile::create_beside_target() {
  struct stat old {};
  replaces_ = stat(target_.c_str(), &old) == 0;
  if (replaces_) require_replaceable(target_, name_);
  // Until it has the old file's permissions, only its owner may open it.
  const mode_t mode = replaces_ ? 0600 : 0666;
  const fs::path folder = folder_of(target_);

  // A file without a name leaves nothing behind, even after SIGKILL. It gets one through /proc.
  if (access("/proc/self/fd", X_OK) == 0) file_ = File(open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode));
  if (!file_) {
    const std::string name = hidden_name_beside(target_);
    const NameLock lock;
    NameLock::names.reserve(NameLock::names.size() + 1);
    file_ = File(open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode));
    if (!file_) throw_file_error("write", name_);
    hidden_ = name;
    NameLock::names.push_back(&hidden_);
  }
  if (!replaces_) return;
  // Another group must not get the old one's permissions.
  const bool same_group = fchown(file_.get(), old.st_uid, old.st_gid) == 0 || fchown(file_.get(), -1, old.st_gid) == 0;
  const bool same_list = copy_access_list(target_, file_.get());
  fchmod(file_.get(), old.st_mode & (same_group && same_list ? 0777 : 0707));
}

void OutputFile::write_bytes(std::string_view bytes, std::int64_t offset) const {
  while (!bytes.empty()) {
    const ssize_t count = when_ready(file_.get(), POLLOUT, [&] {
      return target_.empty() ? ::write(file_.get(), bytes.data(), bytes.size())
                             : pwrite(file_.get(), bytes.data(), bytes.size(), offset);
    });
    if (count < 0) throw_file_error("write", name_);
    bytes.remove_prefix(count);
    offset += count;
  }
}

void OutputFile::write(std::int64_t pieces, int threads, Stage& stage, const PieceFormatter& format) {
  Turns turns;
  std::int64_t size = 0;
  // Each piece is a gzip member of its own, so that pieces can be compressed side by side.
  std::vector<GzipPacker> packers(gzip_ ? threads : 0);
  // Even an empty gzip file has a member.
  const std::int64_t tasks = std::max<std::int64_t>(pieces, 1);
  parallel_tasks(tasks, threads, [&](std::int64_t piece, int worker) {
    std::string_view bytes;
    std::int64_t offset = 0;
    turns.take(
        piece,
        [&] {
          if (piece < pieces) bytes = format(piece, worker);
          if (gzip_) bytes = packers[worker].member(bytes);
        },
        [&] {
          offset = std::exchange(size, size + std::ssize(bytes));
          if (target_.empty()) write_bytes(bytes, offset);
        });
    if (!target_.empty()) write_bytes(bytes, offset);
    // The disk works meanwhile, so that little is left for the sync.
    if (replaces_) sync_file_range(file_.get(), offset, std::ssize(bytes), SYNC_FILE_RANGE_WRITE);
    stage.advance(1.0 / static_cast<double>(tasks));
  });
  // Or a power cut could lose both the old file and this one.
  if (replaces_ && !sync_to_disk(file_)) throw_file_error("write", name_);
  // Network file systems report a failed write when a descriptor is closed.
  if (close(dup(file_.get())) != 0 && errno != EINTR && errno != EBADF) throw_file_error("write", name_);
}

void OutputFile::give_hidden_name() {
  if (!hidden_.empty()) return;
  std::string name = hidden_name_beside(target_);
  const std::string descriptor = fmt::format("/proc/self/fd/{}", file_.get());
  if (linkat(AT_FDCWD, descriptor.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0)
    throw_file_error("write", name_);
  hidden_ = std::move(name);
}

void OutputFile::drop_hidden_name() {
  if (!hidden_.empty()) unlink(hidden_.c_str());
  std::erase(NameLock::names, &hidden_);
  hidden_.clear();
}

void OutputFile::commit(std::span<OutputFile* const> files) {
  std::vector<OutputFile*> waiting(files.begin(), files.end());
  std::erase_if(waiting, [](const OutputFile* file) { return file->target_.empty(); });
  put_in_place(waiting);
  for (const OutputFile* file : waiting) {
    // The old file is gone either way, so a failure here is no reason to report the output as lost.
    if (file->replaces_) sync_to_disk(File(open(folder_of(file->target_).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)));
  }
}

void OutputFile::put_in_place(
    std::span<OutputFile* const>
        waiting) {  // Each but the last keeps the old file under another name, to go back to if a later one fails.
  std::vector<std::string> old_names(waiting.size());
  const NameLock lock;
  std::size_t placed = 0;
  try {
    for (OutputFile* file : waiting) file->give_hidden_name();
    for (; placed < waiting.size(); ++placed) {
      const OutputFile& file = *waiting[placed];
      if (placed + 1 < waiting.size() && access(file.target_.c_str(), F_OK) == 0) {
        const std::string name = hidden_name_beside(file.target_);
        if (link(file.target_.c_str(), name.c_str()) != 0 && rename(file.target_.c_str(), name.c_str()) != 0) {
          throw_file_error("replace", file.name_);
        }
        old_names[placed] = name;
      }
      if (rename(file.hidden_.c_str(), file.target_.c_str()) != 0) throw_file_error("write", file.name_);
    }
  } catch (...) {
    for (std::size_t at = 0; at < waiting.size(); ++at) {
      const char* target = waiting[at]->target_.c_str();
      if (old_names[at].empty() && at < placed) unlink(target);
      if (!old_names[at].empty() && rename(old_names[at].c_str(), target) == 0) unlink(old_names[at].c_str());
      waiting[at]->drop_hidden_name();
    }
    throw;
  }
  for (std::size_t at = 0; at < waiting.size(); ++at) {
    if (!old_names[at].empty()) unlink(old_names[at].c_str());
    waiting[at]->drop_hidden_name();
  }
}

void abandon_outputs() noexcept {
  // Never released, so that no file gets a name before the process ends.
  NameLock::acquire();
  for (const std::string* name : NameLock::names) unlink(name->c_str());
}

}  // namespace itemsim
