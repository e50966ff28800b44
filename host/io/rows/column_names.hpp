// What the names of columns mean.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "itemsim/columns.hpp"

namespace itemsim {

// What a column can hold, as an index. Where events are weighed, their column has the rating's role.
enum Role : std::size_t { kUser, kItem, kRating, kTime };
inline constexpr std::array<std::string_view, 4> kRoleNames{"user", "item", "rating", "time"};

// A name's usual role. Of several columns with one role, the one of lowest rank is taken.
struct KnownName {
  Role role;
  int rank;
};
std::optional<KnownName> recognise(std::string_view name);
// The same where events are weighed: their names have the rating's role, and those of ratings have none.
std::optional<KnownName> recognise_with_events(std::string_view name);
// Whether a rating column of this name counts something.
bool names_a_count(std::string_view name);
// Folded, and without a RecBole type such as ":token".
std::string plain_name(std::string_view name);

std::optional<std::size_t> column_of(const ColumnRoles& roles, Role role);

// A position from 1, if the text is a number.
std::optional<std::size_t> position_in(std::string_view text);

// Fills in the report's columns.
void report_columns(const std::vector<std::string>& names, const ColumnRoles& roles, ReadReport& report);

// The first few, for a message.
std::string listed(const std::vector<std::string>& names);

}  // namespace itemsim
