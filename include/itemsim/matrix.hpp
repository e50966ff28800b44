#pragma once

#include <cstdint>
#include <span>

#include "itemsim/array.hpp"

namespace itemsim {

/// A users × items matrix in CSR form, in memory that the caller keeps alive. Equal scores are
/// ordered by column, so a log's columns are its items in id order.
struct MatrixView {
  std::int32_t users = 0;
  std::int32_t items = 0;
  std::span<const std::int64_t> offsets;  ///< users + 1, from 0
  std::span<const std::int32_t> columns;  ///< strictly rising within a user
  std::span<const double> ratings;        ///< one a column; empty means 1 everywhere
  /// Each user's rows in the log, repeats included. Empty means one a column.
  std::span<const std::int64_t> row_counts;
  /// `id_hash` of each user's id, by which Swing's cap picks users. Empty means that a user's id is
  /// its row number in decimal.
  std::span<const std::uint64_t> user_hashes;

  [[nodiscard]] std::int64_t entries() const { return static_cast<std::int64_t>(columns.size()); }
  [[nodiscard]] std::span<const std::int32_t> items_of(std::int32_t user) const {
    return columns.subspan(offsets[user], offsets[user + 1] - offsets[user]);
  }
};

/// Owns what a MatrixView shows.
struct Matrix {
  std::int32_t users = 0;
  std::int32_t items = 0;
  Array<std::int64_t> offsets{0};
  Array<std::int32_t> columns;
  Array<double> ratings;
  Array<std::int64_t> row_counts;

  [[nodiscard]] MatrixView view() const { return {users, items, offsets, columns, ratings, row_counts, {}}; }
};

}  // namespace itemsim
