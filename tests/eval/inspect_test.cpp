#include "itemsim/inspect.hpp"

#include <gmock/gmock.h>

#include "eval/cases.hpp"

namespace itemsim::eval {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

TEST(Inspect, CountsOnPaper) {
  const Log log = log_of({{"ann", {{"b", 1}, {"b", 5}}},
                          {"bob", {{"a", -2}, {"b", 1}, {"c", 1}, {"d", 1}, {"e", 1}}},
                          {"cat", {{"e", 1}}},
                          {"dee", {}}});
  const Inspection found = inspect(log.matrix.view(), 2);
  EXPECT_EQ(found.rows, 8);
  EXPECT_EQ(found.pairs, 7);
  EXPECT_EQ(found.lowest_rating, -2);
  EXPECT_EQ(found.highest_rating, 6);
  EXPECT_THAT(found.users, FieldsAre(3, 1, ElementsAre(2, 0, 1), ElementsAre(FieldsAre(1, 5), FieldsAre(0, 1))));
  EXPECT_THAT(found.items, FieldsAre(5, 1, ElementsAre(3, 2), ElementsAre(FieldsAre(1, 2), FieldsAre(4, 2))));
  EXPECT_GT(found.itemcf.terms, 0);
}

TEST(Inspect, AnEmptyMatrixHasNoMembersAndAMalformedOneIsRefused) {
  EXPECT_THAT(inspect(Matrix().view()).items, FieldsAre(0, 0, ElementsAre(), ElementsAre()));
  EXPECT_THROW(inspect(Matrix{1, 1, {0, 1}, {7}}.view()), InputError);
}

}  // namespace
}  // namespace itemsim::eval
