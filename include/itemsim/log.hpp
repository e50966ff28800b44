#pragma once

#include <cstdint>
#include <memory>

#include "itemsim/array.hpp"
#include "itemsim/execution.hpp"
#include "itemsim/ids.hpp"
#include "itemsim/matrix.hpp"

namespace itemsim {

/// A log's rows as they came, repeats included, with each id replaced by its index.
struct Rows {
  std::shared_ptr<const Ids> user_ids;  ///< may name users who have no row
  std::shared_ptr<const Ids> item_ids;
  Array<std::int32_t> users;
  Array<std::int32_t> items;
  Array<double> ratings;  ///< empty means 1 everywhere
  Array<double> times;    ///< Unix seconds, NaN where missing; empty if there are none

  [[nodiscard]] std::int64_t size() const { return static_cast<std::int64_t>(users.size()); }
};

/// What several rows of one user and item mean.
enum class Repeats {
  sum,   ///< their ratings add up, and each row counts in the user's weight
  last,  ///< only the latest counts; on equal or missing times, the higher rating
};

/// A log ready for computing: its matrix, and the ids of the matrix's rows and columns.
struct Log {
  std::shared_ptr<const Ids> user_ids;
  std::shared_ptr<const Ids> item_ids;
  Matrix matrix;
};

/// Groups rows by user and merges repeats. The result does not depend on the order of the rows.
Log make_log(Rows rows, Repeats repeats = Repeats::sum, const Execution& execution = {});

}  // namespace itemsim
