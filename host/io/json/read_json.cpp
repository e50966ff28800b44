// {"user": [[item, rating, time], ...], ...}, and neighbours in the same shape.
#include <atomic>
#include <bit>

#include "io/json/json_events.hpp"
#include "io/rows/row_source.hpp"
#include "io/text/values.hpp"
#include "itemsim/spelling.hpp"

namespace itemsim {
namespace {

// Whether the comma at the start of `text` is certain to come before a key. The quote after it opens
// a string unless what follows could follow a string, so no earlier text need be known.
bool comes_before_key(std::string_view text) {
  const auto next_from = [&](std::size_t at) {
    while (at < text.size() && is_blank(text[at])) ++at;
    return at;
  };
  std::size_t at = next_from(1);
  if (at + 1 >= text.size() || text[at] != '"') return false;
  if (++at; is_blank(text[at]) || std::string_view(",:]}").find(text[at]) != std::string_view::npos) return false;
  while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
  at = next_from(at + 1);
  return at < text.size() && text[at] == ':';
}

// Where the text nests too deep or has a string too long for an id, or else 0.
std::size_t first_excess(std::string_view text) {
  constexpr std::size_t kLongestEscape = 6;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '[' && ++depth > 2) return at + 1;
    if (text[at] == ']') --depth;
    if (text[at] != '"') continue;
    const std::size_t open = at++;
    for (; at < text.size() && text[at] != '"'; at += text[at] == '\\' ? 2 : 1) {
      if (at - open > kLongestEscape * kLongestId && (text[at] & 0xC0) != 0x80) return at;
    }
  }
  return 0;
}

// Only the outer object has keys, so blocks are cut at the comma before one.
std::size_t whole_members(std::string_view text, std::size_t seen) {
  for (std::size_t at = text.size(); at > std::max<std::size_t>(seen, 1);) {
    if (text[--at] == ',' && comes_before_key(text.substr(at))) return at;
  }
  // A long member is looked over each time it doubles, so that one beyond the limits is refused early.
  return text.size() >> 20 != 0 && std::bit_width(seen) != std::bit_width(text.size()) ? first_excess(text) : 0;
}

class MemberParser : public JsonEvents<MemberParser> {
 public:
  MemberParser(RowSink sink, bool scores) : sink_(sink), scores_(scores) {}

  void parse_block(const Block& block) {
    place_ = block.begin;
    // Braces make the block an object of its own.
    if (!block.first) *block.begin = '{';
    char* end = block.end;
    if (!block.last) *end++ = '}';
    *end = '\0';
    try {
      parse(block.begin);
    } catch (const BadText& fault) {
      if (!keyed_) throw;
      throw BadText(fault.where, fmt::format("in or after the list of {}: {}", shown(key_.text), fault.what()));
    }
    if (!keyed_ && !block.last) throw BadText(block.end, "not valid JSON: a comma comes before the first key");
  }

  [[nodiscard]] bool rated() const { return rated_; }

  void key(std::string_view text) {
    key_ = read_id(text);
    keyed_ = true;
    listed_ = false;
    place_ = text.data();
  }

  void value(std::string_view text) {
    place_ = text.data();
    if (depth_ != kInEntry) return bare_id(text);
    switch (position_++) {
      case 0:
        // Its number is worked out later: so soon after RapidJSON has copied it, the load would stall.
        item_ = {-1, is_json_nan(text) ? "" : text};
        break;
      case 1:
        rated_ = true;
        if (!item_.missing()) rating_ = scores_ ? read_score(text) : read_rating(text);
        break;
      case 2:
        if (sink_.times != nullptr && !item_.missing()) time_ = sink_.times->read(text);
        break;
      default:
        refuse_shape(shown(text));
    }
  }

  void literal(std::string_view word) {
    const bool may_be_missing = depth_ == kInList || (depth_ == kInEntry && (position_ != 1 || item_.missing()));
    if (word == "null" && may_be_missing) return value({place_, place_});
    if (depth_ == kInEntry && position_ == 1)
      throw BadText(place_, fmt::format("the rating is {}, not a number", word));
    refuse_shape(word);
  }

  void open(char bracket) {
    if (depth_ == kInEntry || (bracket == '{') != (depth_ == 0))
      refuse_shape(bracket == '{' ? "an object" : "an array");
    ++depth_;
    position_ = 0;
    rating_ = 1;
    time_ = {};
  }

  void close() {
    if (depth_ == kInEntry) {
      if (position_ == 0 || (scores_ && position_ != 2)) refuse_shape("an entry of another length");
      sink_.rows.add(key_, read_id(item_.text), rating_, time_);
      listed_ |= !item_.missing();
    } else if (depth_ == kInList && !listed_) {
      sink_.rows.name_user(key_);
    }
    --depth_;
  }

 private:
  static constexpr int kInList = 2;
  static constexpr int kInEntry = 3;

  void bare_id(std::string_view text) {
    if (depth_ != kInList || scores_) refuse_shape(shown(text));
    item_ = read_json_id(text);
    sink_.rows.add(key_, item_);
    listed_ |= !item_.missing();
  }

  [[noreturn]] void refuse_shape(std::string_view found) const {
    throw BadText(
        place_, fmt::format("found {}, but the file must have the shape {}", found,
                            scores_ ? R"({"item": [["neighbor", score], ...], ...})"
                                    : spelled(R"({"user": [[item, rating, time], ...], ...})"
                                              ", or be an array of objects, or have one a line for `--format jsonl`")));
  }

  RowSink sink_;
  bool scores_;
  const char* place_ = nullptr;
  int depth_ = 0;
  int position_ = 0;
  bool keyed_ = false;
  bool listed_ = false;
  bool rated_ = false;
  RawId key_;
  RawId item_;
  double rating_ = 1;
  RawTime time_;
};

}  // namespace

void read_json(RowSource& source) {
  source.report.format = LogFormat::json;
  // A file that is not even an object has no place to be cut, and is refused from its first block.
  const bool object = trimmed(source.input.head()).starts_with('{');
  const auto anywhere = [](std::string_view text, std::size_t /*seen*/) { return text.find_last_of(",]\n") + 1; };
  std::atomic<bool> rated = false;
  source.read({.by_offset = true, .whole_records = object ? whole_members : +anywhere},
              [&](const Block& block, RowSink sink) {
                MemberParser parser(sink, source.scores);
                parser.parse_block(block);
                if (parser.rated()) rated = true;
              });
  source.report.rated = rated;
}

}  // namespace itemsim
