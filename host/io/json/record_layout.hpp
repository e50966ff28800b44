// A record is a JSON object whose keys are column names. It is one row or, if it holds a list of
// events, one for each of them. An event is an object with more columns, or a bare item.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "io/json/json_events.hpp"
#include "io/rows/column_choice.hpp"

namespace itemsim {

// How deep a place in the text is, counted from outside a record.
class Depth {
 public:
  static constexpr int kInRecord = 1;
  static constexpr int kInList = 2;
  static constexpr int kInEvent = 3;

  explicit Depth(bool in_array) : depth_(in_array ? -1 : 0) {}

  void open(char bracket) {
    if (++depth_ > kDeepestJson) throw BadText(nullptr, fmt::format("JSON may be nested {} levels deep", kDeepestJson));
    if (depth_ == kInRecord && bracket != '{') refuse_value();
  }
  void close() { --depth_; }
  void value() const {
    if (depth_ < kInRecord) refuse_value();
  }
  [[nodiscard]] bool is(int depth) const { return depth_ == depth; }

 private:
  [[noreturn]] static void refuse_value() { throw BadText(nullptr, "the array must hold only objects"); }

  int depth_;
};

// Collects the keys of the first records.
class KeyFinder : public JsonEvents<KeyFinder> {
 public:
  struct Key {
    std::string name;
    bool has_plain_value = false;  // a string or a number
    bool has_bare_list = false;
    std::vector<std::string> event_keys;  // of the objects in its list
  };

  explicit KeyFinder(bool in_array) : depth_(in_array) {}

  [[nodiscard]] const std::vector<Key>& keys() const { return keys_; }

  void key(std::string_view text);
  void value(std::string_view text);
  void literal(std::string_view /*word*/) { depth_.value(); }
  void open(char bracket);
  void close() { depth_.close(); }

 private:
  Depth depth_;
  std::vector<Key> keys_;
  std::size_t current_ = 0;
  bool in_list_ = false;
};

// The roles of the keys.
class RecordLayout {
 public:
  // Throws InputError.
  RecordLayout(const std::vector<KeyFinder::Key>& keys, const ColumnChoice& choice, bool need_time);

  // Throws BadText for a key that the first records lack, if it would have changed the choice.
  [[nodiscard]] std::optional<Role> role_of(std::string_view key, bool of_event) const;

  const ColumnChoice& choice;
  std::vector<std::string> columns;
  ColumnRoles roles;
  std::optional<std::string> list_key;  // holds the events

 private:
  [[nodiscard]] std::string event_column(std::string_view list, std::string_view key) const;
  [[nodiscard]] std::vector<std::string> columns_with(const KeyFinder::Key& list) const;

  std::set<std::string, std::less<>> sampled_keys_;
  bool need_time_;
};

}  // namespace itemsim
