#include "io/bytes/blocks.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "base/memory.hpp"
#include "base/parallel.hpp"
#include "io/bytes/turns.hpp"
#include "itemsim/spelling.hpp"

namespace itemsim {
namespace {

// Ends the tasks of a stream, whose length is not known beforehand.
struct EndOfInput : std::exception {};

struct BlockFault : InputError {
  BlockFault(const BadText& fault, std::int64_t in_block, std::int64_t at)
      : InputError(fault), block(in_block), place(at) {}
  std::int64_t block;
  std::int64_t place;  // lines into the block, or bytes into the text
};

// Each task reads a stretch of bytes. In turn, it puts the unfinished record of the task before in
// front and leaves its own for the next. The rest of the work is in parallel.
class BlockReader {
 public:
  BlockReader(Input& input, const BlockFormat& format, const BlockPlan& plan)
      : input_(input), format_(format), plan_(plan), buffers_(plan.threads), offset_(format.start) {}

  std::int64_t run(const std::function<void(const Block&, int)>& parse) {
    const auto stretch = static_cast<std::int64_t>(plan_.bytes);
    const std::int64_t tasks = input_.size() ? (*input_.size() - format_.start) / stretch + 1 : INT64_MAX / 2;
    try {
      parallel_tasks(tasks, plan_.threads, [&](std::int64_t task, int worker) { run_task(task, worker, parse); });
    } catch (const EndOfInput&) {  // NOLINT(bugprone-empty-catch): every block has been parsed
    } catch (const BlockFault& fault) {
      input_.check_unchanged();
      throw InputError(fmt::format("{}, {}: {}", input_.name(), place_of(fault), fault.what()));
    }
    input_.check_unchanged();
    return offset_;
  }

 private:
  // Before a stretch, for the record that the task before left unfinished.
  static constexpr std::size_t kRoom = std::size_t{1} << 16;

  struct Buffers {
    Array<char> usual;
    Array<char> large;
  };

  void run_task(std::int64_t task, int worker, const std::function<void(const Block&, int)>& parse) {
    Buffers& buffers = buffers_[worker];
    Block block{nullptr, nullptr, task};
    std::size_t size = 0;
    std::int64_t offset = 0;
    const auto read = [&] {
      buffers.usual.resize(kRoom + plan_.bytes + kPadding);
      size = input_.read(format_.start + task * static_cast<std::int64_t>(plan_.bytes), &buffers.usual[kRoom],
                         plan_.bytes);
    };
    turns_.take(
        task, [&] { input_.size() ? read() : void(); },
        [&] {
          if (ended_) throw EndOfInput();
          if (!input_.size()) read();
          block.last = ended_ = size < plan_.bytes;
          block.first = offset_ == format_.start;
          cut(buffers, size, block);
          offset = std::exchange(offset_, offset_ + (block.end - block.begin));
        });
    if (block.begin == block.end) return;
    if (block.end[-1] != format_.newline) {
      if (format_.must_end_line && block.end != block.begin) {
        throw InputError(input_.name() +
                         " ends within a line, so it may have been cut short; if it is whole, add a line break");
      }
      *block.end++ = format_.newline;
    }
    try {
      const std::int64_t lines = check_text({block.begin, block.end}, format_.newline);
      parse(block, worker);
      const std::lock_guard lock(mutex_);
      lines_[task] = lines;
    } catch (const BadText& fault) {
      const char* where = std::clamp<const char*>(fault.where, block.begin, block.end);
      if (format_.by_offset) throw BlockFault(fault, task, offset + (where - block.begin));
      throw BlockFault(fault, task,
                       fault.lines_before.value_or(std::count<const char*>(block.begin, where, format_.newline)));
    }
  }

  void cut(Buffers& buffers, std::size_t size, Block& block) {
    char* fresh = &buffers.usual[kRoom];
    const std::size_t seen = unfinished_.size() - 1;
    const std::size_t total = seen + size;
    const bool large = seen >= kRoom;
    if (large) {
      if (total + kPadding >= unfinished_.capacity()) {
        require_memory(2 * std::ssize(unfinished_), "a line or a list in " + input_.name(),
                       spelled("check `--format`"));
      }
      unfinished_.insert(unfinished_.end(), fresh, fresh + size + kPadding);
      block.begin = &unfinished_[1];
    } else {
      block.begin = std::copy_backward(unfinished_.begin() + 1, unfinished_.end(), fresh);
    }
    const std::string_view text(block.begin, total);
    const std::size_t whole = block.last ? total : whole_records(text, seen);
    block.end = block.begin + whole;
    if (large && whole == 0) return unfinished_.resize(1 + total);
    if (large) buffers.large = std::move(unfinished_);
    unfinished_.assign(1, 0);
    unfinished_.insert(unfinished_.end(), text.begin() + whole, text.end());
  }

  [[nodiscard]] std::size_t whole_records(std::string_view text, std::size_t seen) const {
    if (format_.whole_records) return format_.whole_records(text, seen);
    const std::size_t last = text.substr(seen).rfind(format_.newline);
    return last == std::string_view::npos ? 0 : seen + last + 1;
  }

  [[nodiscard]] std::string place_of(const BlockFault& fault) const {
    if (format_.by_offset) return fmt::format("byte {}", fault.place);
    std::int64_t line = 1 + fault.place + std::ranges::count(input_.head().substr(0, format_.start), format_.newline);
    for (const auto& [block, lines] : lines_) line += block < fault.block ? lines : 0;
    return fmt::format("line {}", line);
  }

  Input& input_;
  const BlockFormat& format_;
  BlockPlan plan_;
  std::vector<Buffers> buffers_;
  std::mutex mutex_;
  std::map<std::int64_t, std::int64_t> lines_;

  Turns turns_;
  Array<char> unfinished_{0};  // after a spare byte
  std::int64_t offset_;
  bool ended_ = false;
};

}  // namespace

std::int64_t for_each_block(Input& input, const BlockFormat& format, const BlockPlan& plan,
                            const std::function<void(const Block&, int)>& parse) {
  return BlockReader(input, format, plan).run(parse);
}

void refuse_head(const Input& input, const BadText& fault) {
  const std::int64_t lines =
      fault.lines_before ? *fault.lines_before : std::count(input.head().data(), fault.where, newline_of(input.head()));
  throw InputError(fmt::format("{}, line {}: {}", input.name(), lines + 1, fault.what()));
}

std::string_view checked_head(const Input& input, std::size_t most_bytes) {
  std::string_view text = input.head().substr(0, most_bytes);
  const char newline = newline_of(text);
  if (text.size() < input.head().size() || !input.head_is_all()) text = text.substr(0, text.rfind(newline) + 1);
  try {
    check_text(text, newline);
  } catch (const BadText& fault) {
    refuse_head(input, fault);
  }
  return text;
}

}  // namespace itemsim
