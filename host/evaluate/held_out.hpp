#pragma once

#include <cstdint>
#include <span>

#include "itemsim/lists.hpp"
#include "itemsim/log.hpp"
#include "itemsim/matrix.hpp"

namespace itemsim::eval {

// A test set, related to the training matrix. Its "cases" are the users whom the means run over, each
// known by its row in the test matrix. Of more than `most_cases`, that many are taken at even steps.
struct HeldOut {
  // The cases are the rows of `test` that have an item.
  HeldOut(const MatrixView& train, const MatrixView& test, int threads, std::int64_t most_cases = INT64_MAX);
  // The cases are all users of `test`. The training matrix's columns follow `item_ids`.
  HeldOut(const Log& train, const Log& test, const Ids& item_ids, int threads, std::int64_t most_cases = INT64_MAX);

  MatrixView matrix;
  Array<std::int32_t> columns;       // each test column's training column, or -1
  Array<std::int32_t> case_of_user;  // for each row of the training matrix, or -1
  Array<std::int32_t> warm_users;    // the training rows that have a history and a case
  Array<std::int32_t> cold_cases;    // the cases without a history
  std::int64_t catalogue = 0;        // the items that coverage is a share of; at first, those that have a row
  std::int64_t pairs = 0;
  std::int64_t empty_cases = 0;
  std::int64_t longest_case = 0;
  double squared_lengths = 0;

  [[nodiscard]] std::int64_t cases() const { return std::ssize(warm_users) + std::ssize(cold_cases); }

  // Adds the items that the neighbours have. With ids, `places_in_train` is -1 for those that only they name.
  void widen_catalogue(const MatrixView& train, const Lists& neighbors, std::span<const std::int32_t> places_in_train,
                       int threads);

 private:
  void add_case(std::int32_t row, std::int32_t user, const MatrixView& train);
};

// Throws an InputError unless some user of `test` is in `train`, and some item among `known_items`.
void require_related(const Log& train, const Log& test, const Ids& known_items);

}  // namespace itemsim::eval
