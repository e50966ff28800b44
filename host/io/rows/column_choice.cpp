#include "io/rows/column_choice.hpp"

#include <algorithm>

#include "base/message.hpp"

namespace itemsim {
namespace {

// A date alone would make each day's rows one step, where the next column may tell them apart.
std::optional<std::size_t> finer_time(const std::vector<std::string>& names, std::size_t time) {
  if (!plain_name(names[time]).ends_with("date")) return std::nullopt;
  const auto finer = std::ranges::find_if(names, [&](const std::string& name) {
    const std::string plain = plain_name(name);
    return name != names[time] && (plain.find("time") != std::string::npos || name.ends_with("_ts")) &&
           plain.find("zone") == std::string::npos && plain.find("sentiment") == std::string::npos;
  });
  return finer != names.end() ? std::optional<std::size_t>(finer - names.begin()) : std::nullopt;
}

constexpr int kNoMatch = INT32_MAX;

}  // namespace

ColumnChoice::ColumnChoice(std::string_view columns, bool weighs_events, const Part& part)
    : weighs_events_(weighs_events) {
  for (const auto& [key, value] : part.partitions) {
    if (find_bad_byte(value) != nullptr) throw InputError(part.path.string() + ": a folder's name is not UTF-8 text");
    partition_keys_.push_back(key);
    partition_values_.push_back('"' + value + std::string(kPadding, ' '));
  }
  for (std::string_view rest = columns; !rest.empty();) {
    const std::string_view pair = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(rest.size(), pair.size() + 1));
    const std::size_t equals = pair.find('=');
    const std::optional<Role> role = role_called(trimmed(pair.substr(0, equals)));
    const std::string_view name = equals == std::string_view::npos ? "" : trimmed(pair.substr(equals + 1));
    if (!role || name.empty() || position_in(name) == 0U) {
      throw OptionError(
          message("`--columns`: {} is not user=, item=, rating=, event= or time= with a name or a position from 1",
                  shown(pair)));
    }
    std::string& wanted = wanted_[*role];
    if (!wanted.empty()) throw OptionError(message("`--columns` names the {} twice", role_name(*role)));
    if (std::ranges::count(wanted_, name) != 0) throw OptionError(message("`--columns` names {} twice", shown(name)));
    wanted = name;
  }
  if (!columns.empty() && (wanted_[kUser].empty() || wanted_[kItem].empty())) {
    throw OptionError(spelled("`--columns` must name both the user and the item, such as user=1,item=2"));
  }
}

std::optional<Role> ColumnChoice::role_called(std::string_view word) const {
  for (const Role role : {kUser, kItem, kRating, kTime}) {
    if (role_name(role) == (word == "timestamp" ? "time" : word)) return role;
  }
  if (word == "event")
    throw OptionError(spelled("`--columns` names the event, which has no effect without `--event-weights`"));
  if (word == "rating")
    throw OptionError(spelled("`--columns` names a rating, but `--event-weights` gives the ratings; name the event"));
  return std::nullopt;
}

// Positions and names would give different logs.
void ColumnChoice::refuse_contradiction(Role role, std::size_t column, const std::string& name) const {
  const std::optional<KnownName> known = recognise(name);
  if (!known || known->role == role) return;
  throw InputError(message(
      "`--columns` takes column {} as the {}, but the header calls it {}; if that is meant, give the name, as in {}={}",
      column + 1, role_name(role), shown(name), role_name(role), name));
}

bool ColumnChoice::by_position() const {
  return given() && std::ranges::all_of(std::array{kUser, kItem, kRating, kTime}, [&](Role role) {
           return wanted_[role].empty() || position_in(wanted_[role]) || !candidates(role, {}).empty();
         });
}

bool ColumnChoice::takes_as_id(std::size_t column) const {
  return position_in(wanted_[kUser]) == column + 1 || position_in(wanted_[kItem]) == column + 1;
}

std::vector<std::string> ColumnChoice::with_partitions(std::vector<std::string> names) const {
  names.insert(names.end(), partition_keys_.begin(), partition_keys_.end());
  return names;
}

// The lowest is taken. A folder such as client=acme or date=2024-03-01 says less than a column of the file,
// so only a first choice gives ids or comes before one, and never as the time.
int ColumnChoice::rank_of(Role role, std::string_view name, bool partition) const {
  constexpr int kAfterOwnColumns = 100;
  int rank = kNoMatch;
  if (given()) {
    const std::string plain = plain_name(wanted_[role]);
    rank = name == wanted_[role] ? 0 : !plain.empty() && plain_name(name) == plain ? 1 : kNoMatch;
  } else if (const auto known = weighs_events_ ? recognise_with_events(name) : recognise(name);
             known && known->role == role) {
    if (!partition || role > kItem || known->rank == 0) rank = known->rank;
  }
  if (rank == kNoMatch) return rank;
  if (!partition) return 2 * rank;
  return rank == 0 && role != kTime ? 1 : kAfterOwnColumns + rank;
}

std::vector<std::size_t> ColumnChoice::candidates(Role role, const std::vector<std::string>& names) const {
  if (given() && wanted_[role].empty()) return {};
  if (const auto position = position_in(wanted_[role])) {
    return *position <= names.size() ? std::vector{*position - 1} : std::vector<std::size_t>();
  }
  std::vector<std::size_t> best;
  int best_rank = kNoMatch;
  for (std::size_t column = 0; column < names.size() + partition_keys_.size(); ++column) {
    const bool partition = column >= names.size();
    const int rank = rank_of(role, partition ? partition_keys_[column - names.size()] : names[column], partition);
    if (rank < best_rank) best.clear();
    best_rank = std::min(best_rank, rank);
    if (rank == best_rank && rank != kNoMatch) best.push_back(column);
  }
  return best;
}

bool ColumnChoice::found_in(const std::vector<std::string>& names) const {
  if (by_position()) {
    ColumnChoice usual = *this;
    usual.wanted_ = {};
    return usual.found_in(names);
  }
  if (!given()) return !candidates(kUser, names).empty() && !candidates(kItem, names).empty();
  return std::ranges::all_of(std::array{kUser, kItem, kRating, kTime}, [&](Role role) {
    const bool optional = role > kItem && !(position_in(wanted_[kUser]) && position_in(wanted_[kItem]));
    return wanted_[role].empty() || optional || !candidates(role, names).empty();
  });
}

std::optional<Role> ColumnChoice::role_of(std::string_view name) const {
  for (const Role role : {kUser, kItem, kRating, kTime}) {
    if (!position_in(wanted_[role]) && rank_of(role, name, false) != kNoMatch) return role;
  }
  return std::nullopt;
}

ColumnRoles ColumnChoice::in_usual_order(std::size_t columns) const {
  for (const std::string& key : partition_keys_) {
    const std::optional<KnownName> known = recognise(key);
    if (!known || known->role > kItem || known->rank > 0) continue;
    throw InputError(message(
        "the folders hold the {0}, and there is no header; name the columns with `--columns`, such as {0}={1},{2}=1",
        kRoleNames[known->role], key, kRoleNames[known->role == kUser ? kItem : kUser]));
  }
  const auto place = [&](Role role) -> std::optional<std::size_t> {
    if (role < columns) return role;
    const std::vector<std::size_t> partitions = candidates(role, std::vector<std::string>(columns));
    return partitions.size() == 1 ? std::optional(partitions[0]) : std::nullopt;
  };
  ColumnRoles roles{kUser, kItem, place(kRating), place(kTime)};
  roles.ratings_are_counts =
      !weighs_events_ && roles.rating >= columns && names_a_count(partition_keys_[roles.rating.value_or(0) - columns]);
  return roles;
}

ColumnRoles ColumnChoice::find(const std::vector<std::string>& own_names, bool need_time) const {
  const std::vector<std::string> names = with_partitions(own_names);
  std::array<std::optional<std::size_t>, kRoleNames.size()> found;
  for (const Role role : {kUser, kItem, kRating, kTime}) {
    std::vector<std::size_t> columns = candidates(role, own_names);
    if (columns.size() == 1 && position_in(wanted_[role])) refuse_contradiction(role, columns[0], names[columns[0]]);
    if (columns.size() == 1 && role == kTime && !given()) {
      if (const auto finer = finer_time(names, columns[0])) columns.push_back(*finer);
    }
    if (columns.size() > 1 && (role != kTime || need_time)) {
      throw InputError(message("both {} and {} could be the {}; choose with `--columns`", shown(names[columns[0]]),
                               shown(names[columns[1]]), role_name(role)));
    }
    if (columns.size() == 1 && std::ranges::count(found, columns[0]) != 0) {
      throw OptionError(message("`--columns` names column {} twice", columns[0] + 1));
    }
    if (columns.size() == 1) found[role] = columns[0];
    if (!columns.empty() || (role > kItem && wanted_[role].empty())) continue;
    if (given()) {
      throw InputError(message("`--columns` names {} as the {}, but the columns are {}", shown(wanted_[role]),
                               role_name(role), listed(names)));
    }
    throw InputError(
        message("none of the columns {} is known to be the {}; name them with `--columns user=NAME,item=NAME`",
                listed(names), kRoleNames[role]));
  }
  ColumnRoles roles{found[kUser].value_or(0), found[kItem].value_or(0), found[kRating], found[kTime]};
  roles.ratings_are_counts = !weighs_events_ && roles.rating && names_a_count(names[*roles.rating]);
  for (std::size_t column = 0; column < own_names.size() && !given(); ++column) {
    const std::optional<KnownName> known = recognise(names[column]);
    if (column != roles.user && known && known->role == kUser) roles.spare_user = names[column];
  }
  return roles;
}

ColumnRoles find_columns(const std::vector<std::string>& names, std::string_view columns, bool need_time,
                         bool weighs_events) {
  return ColumnChoice(columns, weighs_events).find(names, need_time);
}

}  // namespace itemsim
