#include "fuzz/harness.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <optional>

#include "io/as_text.hpp"
#include "io/rows/row_source.hpp"
#include "itemsim/output.hpp"

namespace itemsim::fuzz {
namespace {

constexpr Execution kOneThread{.threads = 1};

class MemoryFile {
 public:
  explicit MemoryFile(std::string_view text = "") { write_text(path(), text); }
  [[nodiscard]] std::filesystem::path path() const { return fmt::format("/proc/self/fd/{}", file_.get()); }

 private:
  File file_{memfd_create("fuzz", 0)};
};

void require(bool holds, const char* claim) {
  if (holds) return;
  fmt::print(stderr, "not true: {}\n", claim);
  std::abort();
}

template <class Read>
auto unless_refused(const Read& read) -> std::optional<decltype(read())> {
  try {
    return read();
  } catch (const InputError&) {
  } catch (const OptionError&) {
  }
  return std::nullopt;
}

// Calls read(plan) for one block and for small ones.
template <class Read>
auto read_both_ways(std::uint8_t choice, const Read& read) {
  auto whole = unless_refused([&] { return read(BlockPlan{1, 1 << 13}); });
  const auto pieced = unless_refused([&] { return read(BlockPlan{1, 5 + 19 * static_cast<std::size_t>(choice % 4)}); });
  require(whole.has_value() == pieced.has_value(), "the size of blocks does not decide whether text is refused");
  require(!whole || lines_of(*whole) == lines_of(*pieced), "the size of blocks does not change the result");
  return whole;
}

void check_log(std::uint8_t choice, std::string_view text, ReadOptions options) {
  const MemoryFile file(text);
  if ((choice & 4) != 0) options.date_order = DateOrder::mdy;
  const bool times = (choice & 8) != 0;
  std::optional<Rows> rows = read_both_ways(choice, [&](const BlockPlan& plan) {
    return read_rows_in_blocks(file.path(), options, times, plan, kOneThread);
  });
  if (!rows) return;
  rows->times.clear();
  const MemoryFile copy;
  write_rows(copy.path(), *rows, RowFormat::jsonl, kOneThread);
  const std::string columns = rows->ratings.empty() ? "user=user,item=item" : "user=user,item=item,rating=rating";
  const Rows again = read_rows_in_blocks(copy.path(), {LogFormat::jsonl, columns}, false, {1, 1 << 13}, kOneThread);
  require(lines_of(again) == lines_of(*rows), "rows read back as they were written");
  unless_refused([&] { return make_log(std::move(*rows), Repeats::sum, kOneThread); });
}

}  // namespace

void table(std::uint8_t choice, std::string_view text) {
  const int kind = choice >> 4;
  if (kind == 15) {
    const MemoryFile file(text);
    unless_refused([&] { return read_labels(file.path()); });
    unless_refused([&] { return read_ids(file.path()); });
    return;
  }
  ReadOptions options{LogFormat::table};
  if (kind == 14) options.columns = "user=2,item=1,time=3";
  if (kind == 13) options.columns = "user=a,item=b";
  if (kind == 12) options.encoding = "latin1";
  if (kind == 11) options.header = false;
  if (kind == 10) options.quoting = Quoting::none;
  if (kind == 9) options.quoting = Quoting::backslash;
  check_log(choice, text, options);
}

void json(std::uint8_t choice, std::string_view text) { check_log(choice, text, {LogFormat::json}); }

void jsonl(std::uint8_t choice, std::string_view text) {
  check_log(choice, text, {LogFormat::jsonl, choice >> 4 == 15 ? "user=a,item=2" : ""});
}

void lists(std::uint8_t choice, std::string_view text) {
  ReadOptions options{(choice & 16) != 0 ? LogFormat::baskets : LogFormat::lists};
  if ((choice & 32) != 0) options.separator = Separator::comma;
  check_log(choice, text, options);
}

void neighbors(std::uint8_t choice, std::string_view text) {
  const MemoryFile file(text);
  const auto read = [](const MemoryFile& from, const BlockPlan& plan) {
    return read_neighbors_in_blocks({from.path()}, plan, kOneThread);
  };
  const std::optional<NamedLists> lists =
      read_both_ways(choice, [&](const BlockPlan& plan) { return read(file, plan); });
  if (!lists || lists->lists.entries() == 0) return;
  const MemoryFile copy;
  write_neighbors(copy.path(), *lists, {static_cast<ListFormat>((choice >> 2) % 3)}, kOneThread);
  require(lines_of(read(copy, {1, 1 << 13})) == lines_of(*lists), "neighbours read back as they were written");
}

}  // namespace itemsim::fuzz
