#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "itemsim/log.hpp"

namespace itemsim {

// Short passes over few rows are done before other threads could join, above all on a busy machine.
inline int threads_for_rows(std::int64_t rows, int threads) { return rows < (1 << 17) ? 1 : threads; }

// Throws InputError unless the columns have one length, indices name ids, and ratings are finite.
// Returns whether the rows are in the order of their users.
bool check_rows(const Rows& rows, int threads);

// Orders the rows by user, keeping each user's in their order, and returns where each user's start.
Array<std::int64_t> group_by_user(Rows& rows, int threads);

// The same offsets for rows that are already in that order.
Array<std::int64_t> user_offsets(const Rows& rows, int threads);

// Orders the rows by `keys`, one a row and below `groups`, and returns where each group starts.
Array<std::int64_t> group_rows(Rows& rows, std::span<const std::int32_t> keys, std::int32_t groups, int threads);

// Reorders a stretch of rows within a core's cache. One for each thread.
class alignas(64) RowShuffler {
 public:
  // The row at `first + sources[n]` goes to `first + n`. Leaves out the users.
  void reorder(Rows& rows, std::int64_t first, std::span<const std::int64_t> sources);

 private:
  Array<std::int32_t> items_;
  Array<double> numbers_;
};

}  // namespace itemsim
