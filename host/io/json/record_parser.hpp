#pragma once

#include <climits>
#include <unordered_map>

#include "base/message.hpp"
#include "io/json/record_layout.hpp"
#include "io/rows/log_builder.hpp"

namespace itemsim {

// Turns the records of one block into rows.
class RecordParser : public JsonEvents<RecordParser> {
 public:
  RecordParser(const RecordLayout& layout, bool in_array, RowSink sink)
      : layout_(layout), sink_(sink), depth_(in_array) {
    for (const Role role : {kUser, kItem, kRating, kTime}) {
      const std::optional<std::size_t> column = column_of(layout.roles, role);
      if (column && *column >= layout.columns.size())
        partitions_[role] = layout.choice.partition_value(*column - layout.columns.size());
    }
  }

  // The start of the last key, or null.
  [[nodiscard]] const char* place() const { return key_.data(); }
  [[nodiscard]] std::int64_t records() const { return records_; }

  void key(std::string_view text) {
    key_ = text;
    if (depth_.is(Depth::kInRecord)) {
      at_events_ = layout_.list_key == text;
      if (!at_events_) role_ = role_of(text, record_roles_);
    } else if (at_events_ && depth_.is(Depth::kInEvent)) {
      role_ = role_of(text, event_roles_);
    }
  }

  void value(std::string_view text) {
    if (role_) {
      std::string_view& place = (at_events_ ? events_.back() : record_)[*role_];
      if (place.data() != nullptr) refuse("is given twice");
      place = text;
      role_.reset();
    } else if (at_events_ && (depth_.is(Depth::kInRecord) || depth_.is(Depth::kInList))) {
      events_.emplace_back()[kItem] = text;
    } else {
      depth_.value();
    }
  }

  void literal(std::string_view word) {
    depth_.value();
    if (role_ && word != "null") refuse(fmt::format("is {}", word));
    if (at_events_ && depth_.is(Depth::kInList)) sink_.rows.skip();
    role_.reset();
  }

  void open(char bracket) {
    if (role_) refuse("is an array or an object");
    depth_.open(bracket);
    if (depth_.is(Depth::kInRecord)) {
      record_ = partitions_;
      record_roles_.next = 0;
    } else if (at_events_ && (depth_.is(Depth::kInList) || depth_.is(Depth::kInEvent))) {
      if ((bracket == '{') != depth_.is(Depth::kInEvent)) {
        throw BadText(nullptr,
                      fmt::format("{} must be a list of objects or ids", shown(layout_.list_key.value_or(""))));
      }
      if (bracket == '{') events_.emplace_back();
      event_roles_.next = 0;
    }
  }

  void close() {
    if (depth_.is(Depth::kInRecord)) end_record();
    depth_.close();
  }

 private:
  // By role. One that is absent has no data.
  using Values = std::array<std::string_view, kRoleNames.size()>;

  // The roles of the keys of records, or of events. Most have the keys of the one before, in the same order.
  struct KeyRoles {
    bool of_events = false;
    std::unordered_map<std::string_view, std::optional<Role>> known;
    std::vector<std::pair<std::string_view, std::optional<Role>>> previous;
    std::size_t next = 0;
  };

  // Keys are short and padded, and a call to memcmp would take longer.
  static bool is_same_key(std::string_view left, std::string_view right) {
    constexpr std::size_t kWord = sizeof(std::uint64_t);
    if (left.size() != right.size() || left.empty() || left.size() > 2 * kWord) return left == right;
    const auto difference = [&](std::size_t at) {
      return load_word<std::uint64_t>(&left[at]) ^ load_word<std::uint64_t>(&right[at]);
    };
    if (left.size() <= kWord) return difference(0) << (CHAR_BIT * (kWord - left.size())) == 0;
    return (difference(0) | difference(left.size() - kWord)) == 0;
  }

  std::optional<Role> role_of(std::string_view key, KeyRoles& roles) {
    if (roles.next == roles.previous.size() || !is_same_key(roles.previous[roles.next].first, key)) look_up(key, roles);
    return roles.previous[roles.next++].second;
  }

  [[gnu::noinline]] void look_up(std::string_view key, KeyRoles& roles) {
    const auto [known, fresh] = roles.known.try_emplace(key);
    if (fresh) known->second = layout_.role_of(key, roles.of_events);
    roles.previous.resize(std::max(roles.previous.size(), roles.next + 1));
    roles.previous[roles.next] = *known;
  }

  void end_record() {
    ++records_;
    at_events_ = false;
    if (!layout_.list_key || (events_.empty() && record_[kItem].data() != nullptr)) return add(record_);
    if (events_.empty()) sink_.rows.name_user(read_json_id(record_[kUser]));
    for (Values& event : events_) {
      for (const Role role : {kUser, kRating, kTime}) {
        if (event[role].data() == nullptr) event[role] = record_[role];
      }
      add(event);
    }
    events_.clear();
  }

  [[gnu::flatten]] void add(const Values& values) {
    const RawId user = read_json_id(values[kUser]);
    const RawId item = read_json_id(values[kItem]);
    if (user.missing() || item.missing()) return sink_.rows.skip();
    const double rating = sink_.event_weights != nullptr ? sink_.event_weights->of(values[kRating]) : rating_of(values);
    if (sink_.drops(rating)) return;
    sink_.rows.add(user, item, rating, sink_.times != nullptr ? sink_.times->read(values[kTime]) : RawTime());
  }

  [[nodiscard]] double rating_of(const Values& values) const {
    const bool rated = values[kRating].data() != nullptr;
    if (rated != layout_.roles.rating.has_value()) {
      throw BadText(nullptr, message("this object has {} rating, unlike the first ones; to read the log without "
                                     "ratings, name only the other keys with `--columns`",
                                     rated ? "a" : "no"));
    }
    return rated ? read_rating(values[kRating]) : 1;
  }

  [[noreturn]] void refuse(std::string_view fault) const {
    throw BadText(nullptr, message("the {}, {}, {}; `--columns` names other keys",
                                   layout_.choice.role_name(role_.value_or(kUser)), shown(key_), fault));
  }

  const RecordLayout& layout_;
  RowSink sink_;
  Depth depth_;
  KeyRoles record_roles_;
  KeyRoles event_roles_{true};
  std::string_view key_;
  std::optional<Role> role_;  // of the value to come
  bool at_events_ = false;    // whether the record's last key holds them
  Values partitions_;
  Values record_;
  std::vector<Values> events_;
  std::int64_t records_ = 0;
};

}  // namespace itemsim
