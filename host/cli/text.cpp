#include "cli/text.hpp"

#include <fmt/format.h>
#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include <algorithm>
#include <cmath>

namespace itemsim::cli {
namespace {

// Terminals act on the C0 and C1 controls, and on those that change the direction of the text.
bool is_control(unsigned code) {
  return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x202a && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

// The columns that a cell takes: fmt pads by display width, in which a Chinese character counts two.
std::size_t display_width(const std::string& cell) {
  const std::size_t room = 2 * cell.size();
  return room - (fmt::formatted_size("{:<{}}", cell, room) - cell.size());
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    rapidjson::MemoryStream stream(text.data(), text.size());
    unsigned code = 0;
    const bool safe = rapidjson::UTF8<>::Decode(stream, &code) && !is_control(code);
    const std::size_t length = safe ? stream.Tell() : 1;
    shown += safe ? text.substr(0, length) : fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    text.remove_prefix(length);
  }
  return shown;
}

std::string shell_word(std::string_view word) {
  constexpr std::string_view kPlain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";
  if (!word.empty() && word.find_first_not_of(kPlain) == std::string_view::npos) return std::string(word);
  const bool plain_quotes = printable(word) == word;
  std::string inside;
  for (const char byte : word) {
    if (plain_quotes) {
      inside += byte == '\'' ? std::string("'\\''") : std::string(1, byte);
    } else {
      if (byte == '\'' || byte == '\\') inside += '\\';
      inside += byte;
    }
  }
  return (plain_quotes ? "'" : "$'") + printable(inside) + "'";
}

std::string count_text(std::int64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string size_text(const NamedLists& lists) {
  return fmt::format("{} lists with {} entries",
                     count_text(lists.listed ? std::ssize(*lists.listed) : lists.lists.size()),
                     count_text(lists.lists.entries()));
}

std::string duration_text(double seconds) {
  if (seconds < 1) return fmt::format("{:.0f} ms", 1000 * seconds);
  if (seconds < 60) return fmt::format("{:.2f} s", seconds);
  if (seconds < 3600) return fmt::format("{:.1f} min", seconds / 60);
  return seconds < 172800 ? fmt::format("{:.1f} h", seconds / 3600) : fmt::format("{:.0f} days", seconds / 86400);
}

std::string score_text(float score) {
  return std::abs(score) >= 1000 ? fmt::format("{:.0f}", score) : fmt::format("{:#.4g}", score);
}

std::string titled_text(std::string_view id, std::string_view title) {
  return title.empty() ? std::string(id) : fmt::format("{}  {}", id, title);
}

std::string table_text(const Table& rows, std::string_view alignment) {
  std::vector<std::size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (std::size_t at = 0; at < row.size(); ++at)
      widths[at] = std::max(widths[at], display_width(printable(row[at])));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t at = 0; at < row.size(); ++at) {
      const std::string cell = printable(row[at]);
      const std::string padding(widths[at] - display_width(cell), ' ');
      line.append(at == 0 ? "" : "  ").append(alignment[at] == 'r' ? padding + cell : cell + padding);
    }
    text.append(line, 0, line.find_last_not_of(' ') + 1).append("\n");
  }
  return text;
}

}  // namespace itemsim::cli
