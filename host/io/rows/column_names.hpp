#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "itemsim/columns.hpp"

namespace itemsim {

// What a column can hold, as an index.
enum Role : std::size_t { kUser, kItem, kRating, kTime };
inline constexpr std::array<std::string_view, 4> kRoleNames{"user", "item", "rating", "time"};

// A name's usual role. Of several columns with one role, the one of lowest rank is taken.
struct KnownName {
  Role role;
  int rank;
};
std::optional<KnownName> recognise(std::string_view name);

// The value of --columns.
class ColumnChoice {
 public:
  // Throws OptionError.
  explicit ColumnChoice(std::string_view columns);

  [[nodiscard]] bool given() const { return !wanted_[kUser].empty(); }
  // Whether it gives only positions.
  [[nodiscard]] bool by_position() const;
  // Whether `names` has the user's and the item's column, by the names given or else the usual ones.
  [[nodiscard]] bool found_in(const std::vector<std::string>& names) const;
  // The role of a column that is not among those seen before.
  [[nodiscard]] std::optional<Role> role_of(std::string_view name) const;

  // As find_columns.
  [[nodiscard]] ColumnRoles find(const std::vector<std::string>& names, bool need_time) const;

 private:
  [[nodiscard]] std::vector<std::size_t> candidates(Role role, const std::vector<std::string>& names) const;

  std::array<std::string, kRoleNames.size()> wanted_;
};

std::optional<std::size_t> column_of(const ColumnRoles& roles, Role role);

// Fills in the report's columns.
void report_columns(const std::vector<std::string>& names, const ColumnRoles& roles, ReadReport& report);

// The first few, for a message.
std::string listed(const std::vector<std::string>& names);

}  // namespace itemsim
