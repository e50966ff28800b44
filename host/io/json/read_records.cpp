// Records, one a line or in an array.
#include <algorithm>
#include <cctype>

#include "io/json/record_parser.hpp"
#include "io/rows/row_source.hpp"
#include "itemsim/spelling.hpp"

namespace itemsim {
namespace {

// A text that was cut short may end in half an emoji, such as \ud83d, at which RapidJSON would stop. This
// overwrites it with bytes that are no text, so that it is an error only in an id.
void blot_lone_surrogates(char* begin, char* end) {
  constexpr std::size_t kEscapeLength = 6;
  const std::string_view text(begin, end);
  const auto is_surrogate = [&](std::size_t at, std::string_view second_digits) {
    return at + kEscapeLength <= text.size() && text.substr(at).starts_with("\\u") &&
           std::tolower(text[at + 2] & 0xff) == 'd' &&
           second_digits.find(static_cast<char>(std::tolower(text[at + 3] & 0xff))) != std::string_view::npos &&
           std::isxdigit(text[at + 4] & 0xff) != 0 && std::isxdigit(text[at + 5] & 0xff) != 0;
  };
  for (std::size_t at = 0; (at = text.find('\\', at)) != std::string_view::npos; at += 2) {
    if (is_surrogate(at, "89ab") && !is_surrogate(at + kEscapeLength, "cdef"))
      std::fill_n(begin + at, kEscapeLength, '\xFE');
  }
}

template <class Handler>
void parse_lines(Handler& handler, const Block& block, char newline, std::int64_t most_lines = INT64_MAX) {
  blot_lone_surrogates(block.begin, block.end);
  for_each_line(block, newline, [&](std::string_view line) {
    if (most_lines-- <= 0) return;
    line = trimmed(line);
    if (!line.starts_with('{'))
      throw BadText(line.data(), shown(line) + spelled(" is not a JSON object; check `--format`"));
    char* text = block.begin + (line.data() - block.begin);
    text[line.size()] = '\0';
    handler.parse(text);
  });
}

// Brackets make the block an array of its own.
template <class Handler>
void parse_elements(Handler& handler, const Block& block) {
  blot_lone_surrogates(block.begin, block.end);
  if (!block.first) *block.begin = '[';
  char* end = block.end;
  if (!block.last) *end++ = ']';
  *end = '\0';
  handler.parse(block.begin);
}

// Blocks are cut at a comma between the array's elements.
std::size_t whole_elements(std::string_view text, std::size_t /*seen*/) {
  std::size_t whole = 0;
  int depth = text.starts_with(',') ? 1 : 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    if (byte == '"') {
      for (++at; at < text.size() && text[at] != '"';) at += text[at] == '\\' ? 2 : 1;
    } else if (byte == ',') {
      if (depth == 1) whole = at;
    } else {
      depth += static_cast<int>(byte == '{' || byte == '[') - static_cast<int>(byte == '}' || byte == ']');
    }
  }
  return whole;
}

// Calls parse(block) on a copy of some of the head, which it may change.
template <class Parse>
void parse_copy(std::string_view text, char newline, const Parse& parse) {
  std::string copy(text);
  copy += newline;
  copy.resize(text.size() + 1 + kPadding);
  parse(Block{copy.data(), copy.data() + text.size() + 1, 0, true, true});
}

void find_line_keys(const Input& input, std::int64_t most_lines, KeyFinder& finder) {
  const char newline = newline_of(input.head());
  try {
    parse_copy(checked_head(input, SIZE_MAX), newline,
               [&](const Block& block) { parse_lines(finder, block, newline, most_lines); });
  } catch (const BadText& fault) {
    refuse_head(input, fault);
  }
}

RecordLayout layout_of(RowSource& source, const KeyFinder& finder) {
  if (finder.keys().empty() && !source.input.head_is_all()) {
    throw InputError(source.input.name() + spelled(": the first MiB has no whole object with keys; check `--format`"));
  }
  try {
    RecordLayout layout(finder.keys(), source.choice, source.builder.kept().times);
    report_columns(source.choice.with_partitions(layout.columns), layout.roles, source.report);
    return layout;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", source.input.name(), error.what()));
  }
}

}  // namespace

bool holds_json_lines(const RowSource& source) {
  KeyFinder finder(false);
  try {
    find_line_keys(source.input, 1, finder);
  } catch (const InputError&) {
    return false;
  }
  // The other JSON has only lists for values.
  if (std::ranges::none_of(finder.keys(), &KeyFinder::Key::has_plain_value)) return false;
  std::vector<std::string> names;
  for (const KeyFinder::Key& key : finder.keys()) {
    names.push_back(key.name);
    names.insert(names.end(), key.event_keys.begin(), key.event_keys.end());
  }
  return source.choice.found_in(names) || trimmed(source.input.head()).find('\n') != std::string_view::npos;
}

void read_json_lines(RowSource& source) {
  constexpr std::int64_t kSampleLines = 1000;
  KeyFinder finder(false);
  find_line_keys(source.input, kSampleLines, finder);
  source.report.format = LogFormat::jsonl;
  const RecordLayout layout = layout_of(source, finder);
  const char newline = newline_of(source.input.head());
  source.read({newline}, [&](const Block& block, RowSink sink) {
    RecordParser parser(layout, false, sink);
    parse_lines(parser, block, newline);
  });
}

void read_json_array(RowSource& source) {
  const Input& input = source.input;
  KeyFinder finder(true);
  try {
    parse_copy(input.head(), '\n', [&](const Block& block) { parse_elements(finder, block); });
  } catch (const BadText& fault) {
    // The head ends anywhere, and the reader will meet any other fault again.
    if (finder.keys().empty()) throw InputError(fmt::format("{}: {}", input.name(), fault.what()));
  }
  source.report.format = LogFormat::json;
  const RecordLayout layout = layout_of(source, finder);
  source.read({.by_offset = true, .whole_records = whole_elements}, [&](const Block& block, RowSink sink) {
    RecordParser parser(layout, true, sink);
    try {
      parse_elements(parser, block);
    } catch (BadText& fault) {
      if (fault.where == nullptr) fault.where = parser.place();
      throw;
    }
    if (parser.records() == 0) throw BadText(block.begin, "not valid JSON: no object follows a comma");
  });
}

}  // namespace itemsim
