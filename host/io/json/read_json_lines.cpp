// One object a line, whose keys are column names.
#include <algorithm>
#include <unordered_map>

#include "io/json/json_events.hpp"
#include "io/rows/column_names.hpp"
#include "io/rows/row_source.hpp"
#include "io/text/values.hpp"

namespace itemsim {
namespace {

// Parses a line of a block or of a copy of the head, both of which may be changed.
template <class Handler>
void parse_line(Handler& handler, std::string_view line) {
  line = trimmed(line);
  if (!line.starts_with('{')) throw BadText(line.data(), shown(line) + " is not a JSON object; check --format");
  char* text = const_cast<char*>(line.data());
  text[line.size()] = '\0';
  handler.parse(text);
}

// Keeps track of nesting. Only the outer object's keys are columns.
class Depth {
 public:
  void open() {
    if (++depth_ > kDeepestJson) throw BadText(nullptr, fmt::format("JSON may be nested {} levels deep", kDeepestJson));
  }
  void close() { --depth_; }
  [[nodiscard]] bool outer() const { return depth_ == 1; }

 private:
  int depth_ = 0;
};

class KeyFinder : public JsonEvents<KeyFinder> {
 public:
  std::vector<std::string> keys;
  bool plain_values = false;  // whether a key's value is a string or a number

  void key(std::string_view text) {
    constexpr std::size_t kMostKeys = 1000;
    if (depth_.outer() && keys.size() < kMostKeys && std::ranges::count(keys, text) == 0) keys.emplace_back(text);
  }
  void value(std::string_view /*text*/) { plain_values |= depth_.outer(); }
  void literal(std::string_view /*word*/) {}
  void open(char /*bracket*/) { depth_.open(); }
  void close() { depth_.close(); }

 private:
  Depth depth_;
};

// Gives the keys of the head's lines to `finder`, up to `most_lines`.
void find_keys(const Input& input, std::int64_t most_lines, KeyFinder& finder) {
  const char newline = newline_of(input.head());
  std::string text(checked_head(input, SIZE_MAX));
  text += newline;
  const std::size_t size = text.size();
  text.resize(size + kPadding);
  for_each_line({text.data(), text.data() + size}, newline, [&](std::string_view line) {
    if (most_lines-- > 0) parse_line(finder, line);
  });
}

struct Layout {
  ColumnChoice choice;
  std::vector<std::string> keys;
  ColumnRoles roles;

  // A key that the first lines lack has a role only if no other key has it.
  [[nodiscard]] std::optional<Role> role_of(std::string_view key) const {
    const auto column = static_cast<std::size_t>(std::ranges::find(keys, key) - keys.begin());
    for (const Role role : {kUser, kItem, kRating, kTime}) {
      if (column_of(roles, role) == column) return role;
    }
    const std::optional<Role> role = column == keys.size() ? choice.role_of(key) : std::nullopt;
    return role && !column_of(roles, *role) ? role : std::nullopt;
  }
};

class LineParser : public JsonEvents<LineParser> {
 public:
  LineParser(const Layout& layout, RowSink sink) : layout_(layout), sink_(sink) {}

  void add(std::string_view line) {
    values_ = {};
    member_ = 0;
    parse_line(*this, line);
    const RawId user = read_json_id(values_[kUser]);
    const RawId item = read_json_id(values_[kItem]);
    if (user.missing() || item.missing()) return sink_.rows.skip();
    const bool rated = values_[kRating].data() != nullptr;
    if (rated != layout_.roles.rating.has_value()) {
      throw BadText(nullptr, fmt::format("this line has {} rating, unlike the first lines; to read the log without "
                                         "ratings, name only the other keys with --columns",
                                         rated ? "a" : "no"));
    }
    sink_.rows.add(user, item, rated ? read_rating(values_[kRating]) : 1,
                   sink_.times != nullptr ? sink_.times->read(values_[kTime]) : RawTime());
  }

  void key(std::string_view text) {
    if (!depth_.outer()) return;
    // Most lines have the keys of the line before, in the same order.
    if (member_ == members_.size()) members_.push_back({text, role_of(text)});
    if (members_[member_].key != text) members_[member_] = {text, role_of(text)};
    role_ = members_[member_++].role;
  }

  void value(std::string_view text) {
    if (!role_) return;
    if (values_[*role_].data() != nullptr) refuse("is given twice");
    values_[*role_] = text;
    role_.reset();
  }

  void literal(std::string_view word) {
    if (role_ && word != "null") refuse(fmt::format("is {}", word));
    role_.reset();
  }

  void open(char /*bracket*/) {
    if (role_) refuse("is an array or an object");
    depth_.open();
  }
  void close() { depth_.close(); }

 private:
  struct Member {
    std::string_view key;
    std::optional<Role> role;
  };

  std::optional<Role> role_of(std::string_view key) {
    const auto [known, fresh] = roles_.try_emplace(key);
    if (fresh) known->second = layout_.role_of(key);
    return known->second == kTime && sink_.times == nullptr ? std::nullopt : known->second;
  }

  [[noreturn]] void refuse(std::string_view fault) const {
    throw BadText(nullptr, fmt::format("the {}, {}, {}; --columns names other keys", kRoleNames[role_.value_or(kUser)],
                                       shown(members_[member_ - 1].key), fault));
  }

  const Layout& layout_;
  RowSink sink_;
  Depth depth_;
  std::unordered_map<std::string_view, std::optional<Role>> roles_;
  std::vector<Member> members_;
  std::size_t member_ = 0;
  std::optional<Role> role_;
  std::array<std::string_view, kRoleNames.size()> values_;
};

}  // namespace

bool holds_json_lines(const Input& input, const ReadOptions& options) {
  KeyFinder finder;
  try {
    find_keys(input, 1, finder);
  } catch (const InputError&) {
    return false;
  }
  // The other JSON has only lists for values.
  return finder.plain_values && (ColumnChoice(options.columns).found_in(finder.keys) ||
                                 trimmed(input.head()).find('\n') != std::string_view::npos);
}

void read_json_lines(RowSource& source) {
  constexpr std::int64_t kSampleLines = 1000;
  KeyFinder finder;
  try {
    find_keys(source.input, kSampleLines, finder);
  } catch (const BadText& fault) {
    refuse_head(source.input, fault);
  }
  if (finder.keys.empty() && !source.input.head_is_all()) {
    throw InputError(source.input.name() + ": the first MiB has no whole line with keys; check --format");
  }
  Layout layout{ColumnChoice(source.options.columns), std::move(finder.keys)};
  try {
    layout.roles = layout.choice.find(layout.keys, source.builder.kept().times);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", source.input.name(), error.what()));
  }
  source.report.format = LogFormat::jsonl;
  report_columns(layout.keys, layout.roles, source.report);
  const char newline = newline_of(source.input.head());
  source.read({newline}, [&](const Block& block, RowSink sink) {
    LineParser parser(layout, sink);
    for_each_line(block, newline, [&](std::string_view line) { parser.add(line); });
  });
}

}  // namespace itemsim
