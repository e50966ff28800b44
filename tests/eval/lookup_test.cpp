#include "itemsim/lookup.hpp"

#include <gmock/gmock.h>

#include "eval/cases.hpp"

namespace itemsim::eval {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

class LookUp : public testing::Test {
 protected:
  [[nodiscard]] std::vector<std::string> matches(std::string_view query) const {
    std::vector<std::string> ids;
    for (const TitledItem& item : lookup(neighbors_, query, labels_).matches) ids.push_back(item.id);
    return ids;
  }

  NamedLists neighbors_ = lists_of({{"1", {{"3", 0.5}, {"99", 0.25}, {"2", 0.125}}}, {"2", {}}, {"3", {}}, {"4", {}}});
  Labels labels_{*lists_of({{"1", {}}, {"2", {}}, {"3", {}}, {"4", {}}, {"5", {}}}).row_ids,
                 {"Story of a Toy", "Toy Story 3 (2010)", "Toy Story (1995)", "Amélie", "Toy Story 4"}};
};

TEST_F(LookUp, GivesTheFirstNeighborsWithTitles) {
  EXPECT_THAT(lookup(neighbors_, "1", labels_, 2).neighbors,
              ElementsAre(FieldsAre("3", "Toy Story (1995)", 0.5), FieldsAre("99", "", 0.25)));
}

TEST_F(LookUp, AnIdGoesBeforeATitle) { EXPECT_THAT(matches("3"), ElementsAre("3")); }

TEST_F(LookUp, FindsWordsInAnyOrderAndCaseAmongListedItems) {
  EXPECT_THAT(matches("toy STORY"), ElementsAre("3", "2", "1"));
  EXPECT_THAT(matches("AMÉL"), ElementsAre("4"));
  neighbors_.listed = Array<std::int32_t>{0, 1};
  EXPECT_THAT(matches("toy story"), ElementsAre("2", "1"));
}

TEST_F(LookUp, AnUnknownItemIsAnError) {
  for (const char* query : {"story 4", "alien", " ", "\xff"})
    EXPECT_THROW(lookup(neighbors_, query, labels_), InputError) << query;
  EXPECT_THAT([&] { lookup(neighbors_, "toy"); }, testing::ThrowsMessage<InputError>(testing::HasSubstr("--labels")));
}

TEST_F(LookUp, FindsIdsOnceAndInOrder) { EXPECT_THAT(find_ids({"4", "x", "1", "4"}, labels_.ids), ElementsAre(0, 3)); }

}  // namespace
}  // namespace itemsim::eval
