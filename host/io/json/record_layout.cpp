#include "io/json/record_layout.hpp"

#include <algorithm>

#include "base/message.hpp"

namespace itemsim {
namespace {

constexpr std::size_t kMostKeys = 1000;

}  // namespace

void KeyFinder::key(std::string_view text) {
  if (depth_.is(Depth::kInRecord)) {
    current_ = std::ranges::find(keys_, text, &Key::name) - keys_.begin();
    if (current_ == keys_.size() && keys_.size() < kMostKeys) keys_.push_back({std::string(text)});
  } else if (depth_.is(Depth::kInEvent) && in_list_ && current_ < keys_.size()) {
    std::vector<std::string>& known = keys_[current_].event_keys;
    if (known.size() < kMostKeys && std::ranges::count(known, text) == 0) known.emplace_back(text);
  }
}

void KeyFinder::value(std::string_view /*text*/) {
  depth_.value();
  if (current_ == keys_.size()) return;
  keys_[current_].has_plain_value |= depth_.is(Depth::kInRecord);
  keys_[current_].has_bare_list |= depth_.is(Depth::kInList) && in_list_;
}

void KeyFinder::open(char bracket) {
  depth_.open(bracket);
  if (depth_.is(Depth::kInList)) in_list_ = bracket == '[';
}

RecordLayout::RecordLayout(const std::vector<KeyFinder::Key>& keys, const ColumnChoice& column_choice, bool need_time)
    : choice(column_choice), need_time_(need_time) {
  for (const KeyFinder::Key& key : keys) {
    sampled_keys_.insert(key.name);
    if (key.event_keys.empty()) columns.push_back(key.name);
  }
  const KeyFinder::Key* events = nullptr;
  for (const KeyFinder::Key& key : keys) {
    if (key.event_keys.empty() || choice.found_in(columns) || !choice.found_in(columns_with(key))) continue;
    if (events != nullptr) {
      throw InputError(message("both {} and {} could hold the events; choose with `--columns`, such as item={}.KEY",
                               shown(events->name), shown(key.name), key.name));
    }
    events = &key;
  }
  if (events != nullptr) {
    columns = columns_with(*events);
    list_key = events->name;
    sampled_keys_.insert(events->event_keys.begin(), events->event_keys.end());
  }
  roles = choice.find(columns, need_time);
  for (const KeyFinder::Key& key : keys) {
    const bool is_item = roles.item < columns.size() && key.name == columns[roles.item];
    if (!list_key && is_item && key.has_bare_list && !key.has_plain_value) list_key = key.name;
  }
}

// --columns may name an event's key as list.key.
std::string RecordLayout::event_column(std::string_view list, std::string_view key) const {
  const std::string full = fmt::format("{}.{}", list, key);
  return choice.given() && choice.role_of(full) ? full : std::string(key);
}

// An event's own time, rating or item comes before the record's.
std::vector<std::string> RecordLayout::columns_with(const KeyFinder::Key& list) const {
  std::vector<std::string> all = columns;
  std::vector<std::string> own;
  for (const std::string& key : list.event_keys) {
    const std::string& column = own.emplace_back(event_column(list.name, key));
    const std::optional<Role> role = choice.role_of(column);
    std::erase_if(all, [&](const std::string& outer) {
      return outer == column || (role > kUser && choice.role_of(outer) == role);
    });
  }
  all.insert(all.end(), own.begin(), own.end());
  return all;
}

std::optional<Role> RecordLayout::role_of(std::string_view key, bool of_event) const {
  const std::string name = of_event ? event_column(list_key.value_or(""), key) : std::string(key);
  const auto column = static_cast<std::size_t>(std::ranges::find(columns, name) - columns.begin());
  for (const Role role : {kUser, kItem, kRating, kTime}) {
    if (column < columns.size() && column_of(roles, role) == column)
      return role == kTime && !need_time_ ? std::nullopt : std::optional(role);
  }
  const std::optional<Role> role = sampled_keys_.contains(key) ? std::nullopt : choice.role_of(name);
  if (!role || (role == kTime && !need_time_)) return std::nullopt;
  const std::optional<std::size_t> taken = column_of(roles, *role);
  if (!taken) return role;
  const std::string rival = choice.with_partitions(columns)[*taken];
  if (choice.prefers(*role, rival, name)) return std::nullopt;
  throw BadText(nullptr,
                message("{}, which the first objects lack, could be the {} as well as {}; choose with `--columns`",
                        shown(name), choice.role_name(*role), shown(rival)));
}

}  // namespace itemsim
