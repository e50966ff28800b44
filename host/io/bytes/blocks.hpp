// Reads text in blocks of whole records, on several threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

#include "io/bytes/input.hpp"
#include "io/text/text.hpp"

namespace itemsim {

// Whole records, ending in a line break. The text, the byte before it and its padding may be changed.
struct Block {
  char* begin;
  char* end;
  std::int64_t index;
  bool first;
  bool last;
};

struct BlockFormat {
  char newline = '\n';
  bool by_offset = false;  // whether messages give a byte offset, not a line
  std::int64_t start = 0;  // where the first record is, within the head
  // The bytes of whole records at the start of `text`, of which the first `seen` held none. Unset,
  // a record is a line.
  std::function<std::size_t(std::string_view text, std::size_t seen)> whole_records;
  bool must_end_line = false;  // whether a last line without a line break shows that the file was cut short
};

struct BlockPlan {
  int threads = 1;
  std::size_t bytes = std::size_t{1} << 19;  // with its rows, a block stays in a core's cache
};

// Calls parse(block, worker) and returns the bytes read. BadText becomes an InputError with the
// file and the line; of several, it is always the first in the file.
std::int64_t for_each_block(Input& input, const BlockFormat& format, const BlockPlan& plan,
                            const std::function<void(const Block&, int)>& parse);

// Throws `fault`, which is about the input's head, as an InputError with the file and the line.
[[noreturn]] void refuse_head(const Input& input, const BadText& fault);

// The head's whole lines, checked to be text.
std::string_view checked_head(const Input& input, std::size_t most_bytes);

// Calls visit(line) with each line of the block that is not blank. It may change the line.
template <class Visit>
void for_each_line(const Block& block, char newline, const Visit& visit) {
  std::string_view rest(block.begin, block.end);
  for (std::int64_t lines = 0; !rest.empty(); ++lines) {
    std::string_view line = rest.substr(0, rest.find(newline));
    rest.remove_prefix(line.size() + 1);
    // Files that were joined keep their marks.
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    while (line.ends_with('\r')) line.remove_suffix(1);
    try {
      if (!trimmed(line).empty()) visit(line);
    } catch (BadText& fault) {
      fault.lines_before = lines;
      throw;
    }
  }
}

}  // namespace itemsim
