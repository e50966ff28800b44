#pragma once

#include <cstdint>
#include <span>

#include "itemsim/array.hpp"

namespace itemsim {

/// Each user's rows in their order, repeats included, for a measure that needs it. They form "steps": a user's
/// rows with equal times are one step, as a basket is, and without times each row is one.
struct EventsView {
  std::span<const std::int64_t> offsets;  ///< users + 1, from 0; empty if the order is not known
  std::span<const std::int32_t> items;    ///< columns of the matrix
  std::span<const double> times;          ///< seconds, never falling within a user; may be empty
  std::span<const double> ratings;        ///< empty means 1 everywhere
  bool rows_are_steps = false;            ///< even where their times are equal
  bool times_lack_unit = false;           ///< so they give an order, but no durations
};

/// Owns what an EventsView shows.
struct Events {
  Array<std::int64_t> offsets;
  Array<std::int32_t> items;
  Array<double> times;
  Array<double> ratings;
  bool rows_are_steps = false;
  bool times_lack_unit = false;

  [[nodiscard]] EventsView view() const { return {offsets, items, times, ratings, rows_are_steps, times_lack_unit}; }
};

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
  EventsView events;  ///< the rows that the matrix adds up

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
  Events events;

  [[nodiscard]] MatrixView view() const {
    return {users, items, offsets, columns, ratings, row_counts, {}, events.view()};
  }
};

}  // namespace itemsim
