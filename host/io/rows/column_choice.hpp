#pragma once

#include "io/rows/column_names.hpp"
#include "io/text/text.hpp"

namespace itemsim {

// Chooses a file's columns, by the value of --columns or else by their names. The file's partitions count
// as further columns, after its own.
class ColumnChoice {
 public:
  // With `weighs_events`, the events' column is chosen as the rating's. Throws OptionError.
  explicit ColumnChoice(std::string_view columns, bool weighs_events = false, const Part& part = {});

  [[nodiscard]] bool given() const { return !wanted_[kUser].empty(); }
  [[nodiscard]] std::string_view role_name(Role role) const {
    return role == kRating && weighs_events_ ? "event" : kRoleNames[role];
  }
  // Whether it needs no header: it gives only positions and partitions.
  [[nodiscard]] bool by_position() const;
  // Whether it gives the position of this column, from 0, for the user or the item.
  [[nodiscard]] bool takes_as_id(std::size_t column) const;
  // Whether `names` has the user's and the item's column, by the names given or else the usual ones.
  [[nodiscard]] bool found_in(const std::vector<std::string>& names) const;
  // The role of a column that is not among those seen before.
  [[nodiscard]] std::optional<Role> role_of(std::string_view name) const;
  [[nodiscard]] bool prefers(Role role, std::string_view name, std::string_view other) const {
    return rank_of(role, name, false) < rank_of(role, other, false);
  }

  // As find_columns.
  [[nodiscard]] ColumnRoles find(const std::vector<std::string>& own_names, bool need_time) const;
  // The roles of `columns` columns without names: user, item, rating and time in turn. Throws InputError.
  [[nodiscard]] ColumnRoles in_usual_order(std::size_t columns) const;

  [[nodiscard]] bool has_partitions() const { return !partition_keys_.empty(); }
  [[nodiscard]] std::vector<std::string> with_partitions(std::vector<std::string> names) const;
  // Padded as input text is, and after a quote.
  [[nodiscard]] std::string_view partition_value(std::size_t partition) const {
    const std::string& padded = partition_values_[partition];
    return {padded.data() + 1, padded.size() - 1 - kPadding};
  }

 private:
  [[nodiscard]] std::optional<Role> role_called(std::string_view word) const;
  void refuse_contradiction(Role role, std::size_t column, const std::string& name) const;
  [[nodiscard]] std::vector<std::size_t> candidates(Role role, const std::vector<std::string>& names) const;
  [[nodiscard]] int rank_of(Role role, std::string_view name, bool partition) const;

  bool weighs_events_;
  std::array<std::string, kRoleNames.size()> wanted_;
  std::vector<std::string> partition_keys_;
  std::vector<std::string> partition_values_;
};

}  // namespace itemsim
