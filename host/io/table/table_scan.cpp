#include "io/table/table_scan.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>

namespace itemsim {
namespace {

constexpr std::size_t kStretch = std::size_t{1} << 15;

struct Scan {
  std::size_t bytes = 0;  // of whole rows
  std::size_t cells = 0;  // in those rows
  bool escapes = false;
  bool spans_lines = false;
};

const char* find(const char* begin, const char* end, char byte) {
  return static_cast<const char*>(std::memchr(begin, byte, end - begin));
}

// The general rules, a cell at a time, for text that ends in a line break.
class CellFinder {
 public:
  CellFinder(Dialect dialect, const char* end) : dialect_(dialect), separator_(dialect.byte()), end_(end) {}

  struct Quoted {
    const char* close = nullptr;  // null if the text ends first
    bool backslashes = false;
  };

  [[nodiscard]] Quoted closing_quote(const char* open) const {
    if (dialect_.quoting == Quoting::backslash) return {close_by_backslashes(open), true};
    const char* first = find(open + 1, end_, '"');
    if (first != nullptr && !dialect_.quoting && first[-1] == '\\') {
      const char* on_line = close_by_doubling(first, find(first, end_, dialect_.newline));
      if (on_line != nullptr && cell_ends(on_line + 1)) return {on_line};
      const char* close = close_by_backslashes(open);
      if (close == nullptr || cell_ends(close + 1)) return {close, true};
    }
    return {first != nullptr ? close_by_doubling(first, end_) : nullptr};
  }

  // The separator or line break after the cell at `at`, or null if a quote is not closed.
  [[nodiscard]] const char* cell_end(const char* at) const {
    while (is_padding(*at)) ++at;
    if (*at == '"' && dialect_.quoting != Quoting::none) {
      const char* close = closing_quote(at).close;
      if (close == nullptr) return nullptr;
      // Otherwise the quotes are part of the text, as in "Weird Al" Yankovic, if they are on one line.
      if (cell_ends(close + 1)) {
        at = close + 1;
      } else if (find(at, close, dialect_.newline) != nullptr) {
        return nullptr;
      }
    }
    while (*at != dialect_.newline && !is_separator(at)) ++at;
    if (dialect_.separator != Separator::spaces) return at;
    const char* after = at;
    while (is_padding(*after)) ++after;
    return *after == dialect_.newline ? after : at;
  }

 private:
  [[nodiscard]] bool is_separator(const char* at) const {
    if (dialect_.separator == Separator::spaces) return *at == ' ' || *at == '\t';
    return *at == separator_ && (dialect_.separator != Separator::colons || at[1] == ':');
  }

  [[nodiscard]] bool is_padding(char byte) const {
    return is_blank(byte) && byte != dialect_.newline && (byte != '\t' || dialect_.separator != Separator::tab);
  }

  [[nodiscard]] bool cell_ends(const char* at) const {
    while (is_padding(*at) && !is_separator(at)) ++at;
    return *at == dialect_.newline || is_separator(at);
  }

  [[nodiscard]] const char* close_by_backslashes(const char* open) const {
    const char* at = open + 1;
    while (at < end_ && *at != '"') at += *at == '\\' ? 2 : 1;
    return at < end_ ? at : nullptr;
  }

  static const char* close_by_doubling(const char* quote, const char* end) {
    while (quote != nullptr && quote[1] == '"') quote = find(quote + 2, end, '"');
    return quote;
  }

  Dialect dialect_;
  char separator_;
  const char* end_;
};

Scan scan_any(std::string_view text, Dialect dialect, std::uint32_t* ends) {
  const CellFinder finder(dialect, text.end());
  Scan scan{.escapes = true, .spans_lines = text.find('"') != std::string_view::npos};
  const std::uint32_t width = dialect.width();
  std::size_t cells = 0;
  for (const char* at = text.data(); at != text.end() && (at = finder.cell_end(at)) != nullptr;) {
    if (ends != nullptr) ends[cells++] = static_cast<std::uint32_t>(at - text.data());
    if (*at == dialect.newline) {
      scan.bytes = at + 1 - text.data();
      scan.cells = cells;
    }
    at += *at == dialect.newline ? 1 : width;
  }
  return scan;
}

// Bit n is the parity of the bits up to n.
std::uint64_t running_parity(std::uint64_t bits) {
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
}

// Baseline x86-64 has no instruction for this, and the library's call is slower.
int count_bits(std::uint64_t bits) {
  bits -= bits >> 1 & 0x5555555555555555;
  bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
  return static_cast<int>(((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
}

// Writes a fixed number of positions at a time, which spares a mispredicted branch.
std::size_t write_positions(std::uint64_t bits, std::uint32_t base, std::uint32_t* out) {
  const int count = count_bits(bits);
  const auto write = [&](int many) {
    for (int at = 0; at < many; ++at, bits &= bits - 1) *out++ = base + __builtin_ctzll(bits | std::uint64_t{1} << 63);
  };
  write(8);
  if (count > 8) write(6);
  for (int done = 14; done < count; done += 4) write(4);
  return count;
}

// A set of bytes in one 64-byte step after another.
class Follower {
 public:
  // The bytes that follow those in `bits`.
  std::uint64_t after(std::uint64_t bits) { return bits << 1 | std::exchange(carry_, bits >> 63); }

 private:
  std::uint64_t carry_ = 0;
};

// The same as scan_any, 64 bytes at a time, or nothing if the text is not strict RFC 4180.
template <bool kWriteEnds>
std::optional<Scan> scan_regular(std::string_view text, Dialect dialect, std::uint32_t* ends) {
  const char separator = dialect.byte();
  const bool one_byte = dialect.separator != Separator::colons && dialect.separator != Separator::spaces;
  Scan scan;
  std::uint64_t irregular = 0;
  std::uint64_t escapes = 0;
  std::uint64_t quoted_breaks = 0;
  std::uint64_t in_quotes = 0;
  const std::uint64_t quotes_count = dialect.quoting == Quoting::none ? 0 : ~std::uint64_t{0};
  Follower closings;
  Follower separators;
  for (std::size_t at = 0; at < text.size() && irregular == 0; at += 64) {
    const char* bytes = text.data() + at;
    const std::uint64_t present =
        text.size() - at >= 64 ? ~std::uint64_t{0} : ~(~std::uint64_t{0} << (text.size() - at));
    const std::uint64_t quotes = matches(bytes, '"') & present & quotes_count;
    std::uint64_t row_ends = matches(bytes, dialect.newline) & present;
    std::uint64_t cell_ends = matches(bytes, separator) & present;
    const bool starts_cell = at == 0 || bytes[-1] == separator || bytes[-1] == dialect.newline;
    if (!one_byte) {
      if (dialect.separator == Separator::colons) {
        cell_ends &= matches(bytes + 1, ':');
      } else {
        irregular |= (matches(bytes, '\t') & present) | (cell_ends & (row_ends << 1 | std::uint64_t{starts_cell}));
      }
      irregular |= quotes | (separators.after(cell_ends) & cell_ends);
    }
    cell_ends |= row_ends;

    const std::uint64_t inside = quotes == 0 ? in_quotes : running_parity(quotes) ^ in_quotes;
    const std::uint64_t after_closing = closings.after(quotes & ~inside);
    if ((quotes | after_closing) != 0) {
      const std::uint64_t misplaced = after_closing & ~(cell_ends | quotes);
      irregular |= quotes & inside & ~(cell_ends << 1 | std::uint64_t{starts_cell} | after_closing);
      if (misplaced != 0) irregular |= misplaced & ~(matches(bytes, '\r') & matches(bytes + 1, dialect.newline));
      irregular |= quotes & (matches(bytes, '\\') << 1 | std::uint64_t{at != 0 && bytes[-1] == '\\'});
      escapes |= quotes & after_closing;
      in_quotes = inside >> 63 != 0 ? ~std::uint64_t{0} : 0;
    }
    quoted_breaks |= row_ends & inside;
    row_ends &= ~inside;
    if (row_ends != 0) scan.bytes = at + 64 - __builtin_clzll(row_ends);
    if (kWriteEnds)
      scan.cells += write_positions(cell_ends & ~inside, static_cast<std::uint32_t>(at), ends + scan.cells);
  }
  if (irregular != 0 || (escapes != 0 && dialect.quoting == Quoting::backslash)) return std::nullopt;
  while (scan.cells > 0 && ends[scan.cells - 1] >= scan.bytes) --scan.cells;
  scan.escapes = escapes != 0 || dialect.quoting.value_or(Quoting::rfc) != Quoting::rfc;
  scan.spans_lines = quoted_breaks != 0;
  return scan;
}

template <bool kWriteEnds>
Scan scan_rows(std::string_view text, Dialect dialect, std::uint32_t* ends) {
  const std::optional<Scan> scan = scan_regular<kWriteEnds>(text, dialect, ends);
  return scan ? *scan : scan_any(text, dialect, ends);
}

std::size_t whole_rows(std::string_view text, Dialect dialect) {
  const std::string_view lines = text.substr(0, text.rfind(dialect.newline) + 1);
  std::size_t whole = 0;
  // In stretches, so that one odd cell slows only its own.
  for (std::size_t stretch = kStretch; whole < lines.size();) {
    const std::size_t quote = lines.find('"', whole);
    if (quote == std::string_view::npos) whole = lines.size();
    if (quote == std::string_view::npos) break;
    whole += lines.substr(whole, quote - whole).rfind(dialect.newline) + 1;
    const std::size_t end = lines.find(dialect.newline, std::min(quote + stretch, lines.size() - 1)) + 1;
    const std::size_t bytes = scan_rows<false>(lines.substr(whole, end - whole), dialect, nullptr).bytes;
    whole += bytes;
    if (end == lines.size()) break;
    if (bytes == 0) stretch *= 2;
  }
  if (text.size() - whole <= kLongestRow + 8) return whole;
  // The row is too long in any case. Its start is passed on, to be refused.
  whole = text.size() - 1;
  while (whole > text.size() - 5 && (text[whole] & 0xC0) == 0x80) --whole;
  return whole;
}

}  // namespace

BlockFormat table_blocks(Dialect dialect, std::int64_t start) {
  return {dialect.newline, false, start,
          [dialect](std::string_view text, std::size_t /*seen*/) { return whole_rows(text, dialect); }};
}

std::string_view unpadded(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  text = trimmed(text);
  while (text.starts_with(kNoBreakSpace)) text = trimmed(text.substr(kNoBreakSpace.size()));
  while (text.ends_with(kNoBreakSpace)) text = trimmed(text.substr(0, text.size() - kNoBreakSpace.size()));
  return text;
}

bool TableScanner::advance() {
  text_ = next_;
  for (std::size_t stretch = kStretch; text_ != end_; stretch *= 2) {
    const std::string_view rest(text_, end_);
    const std::string_view text = rest.substr(0, rest.find(dialect_.newline, std::min(stretch, rest.size() - 1)) + 1);
    ends_.resize(std::max(ends_.size(), text.size() + 64));
    const Scan scan = scan_rows<true>(text, dialect_, ends_.data());
    next_ = text_ + scan.bytes;
    count_ = scan.cells;
    escapes_ = scan.escapes;
    spans_lines_ = scan.spans_lines;
    if (scan.bytes > 0) return true;
    if (text.size() == rest.size()) break;
  }
  return false;
}

void TableScanner::check_finished(std::string_view advice) const {
  if (next_ == end_) return;
  throw BadText(next_,
                fmt::format("a quote in {} is not closed at the end of a cell, within the 1 MiB that a row may have{}",
                            shown({next_, find(next_, end_, dialect_.newline)}), advice));
}

Cell TableScanner::untidy_cell(char* begin, char* end) const {
  const std::string_view text = unpadded({begin, end});
  if (text.size() < 2 || text.front() != '"' || text.back() != '"' || dialect_.quoting == Quoting::none) return {text};
  const std::string_view inner = text.substr(1, text.size() - 2);
  if (inner.find(dialect_.quoting == Quoting::backslash ? '\\' : '"') == std::string_view::npos) return {inner, true};
  const auto [close, backslashes] = CellFinder(dialect_, end_).closing_quote(text.data());
  if (close != &text.back()) return {text};

  char* const first = begin + (inner.data() - begin);
  char* out = first;
  for (const char* at = first; at < close; ++at) {
    if (backslashes ? *at == '\\' && (at[1] == '"' || at[1] == '\\') : *at == '"') ++at;
    *out++ = *at;
  }
  // No line break is left twice, or messages would miscount.
  std::fill(out, first + inner.size(), ' ');
  return {{first, out}, true};
}

void refuse_long_row(const char* row) {
  throw BadText(row, fmt::format("the row {} is longer than the 1 MiB that a row may have", shown({row, 64})));
}

}  // namespace itemsim
