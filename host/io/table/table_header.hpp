// Finds a table's header among its first rows. The layouts here have no roles yet.
#pragma once

#include <functional>
#include <optional>

#include "io/table/table_layout.hpp"
#include "io/table/table_sample.hpp"

namespace itemsim {

using HeaderTest = std::function<bool(const std::vector<std::string>&)>;

// The layout under the first row that `is_header` accepts, or else under a last comment that it accepts.
std::optional<TableLayout> find_header(const std::vector<TableSample>& samples, const HeaderTest& is_header);

// For a table in which no row names both the user and the item. `header` is --header or --no-header.
// Throws an InputError if the first row could be names or ids.
TableLayout layout_of_first_row(const Input& input, const TableSample& sample, const ColumnChoice& choice,
                                std::optional<bool> header);

}  // namespace itemsim
