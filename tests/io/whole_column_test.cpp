// What is decided for a whole column, in any order of the rows, and the readings that are refused as implausible.
#include "io/files.hpp"
#include "itemsim/columns.hpp"
#include "itemsim/similarity.hpp"

namespace itemsim {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class WholeColumn : public FileTest {
 protected:
  // More than the rows from which a layout is found, and than a block.
  static std::string many(const std::string& row) {
    std::string rows;
    while (rows.size() < 600'000) rows += row;
    return rows;
  }

  [[nodiscard]] Lines warnings_of(const std::string& content, ReadOptions options = {}) const {
    ReadReport report;
    options.report = &report;
    std::ignore = read(content, options);
    return report.warnings;
  }

  [[nodiscard]] Rows timed(const std::vector<std::string>& times, std::optional<TimeUnit> unit = {}) const {
    std::string log = "user,item,time\n";
    for (const std::string& time : times) log += "1,2," + time + "\n";
    return read_rows(save("log.csv", log), {.time_unit = unit});
  }
};

TEST_F(WholeColumn, NumbersHaveTheUnitOfTheLargest) {
  EXPECT_THAT(timed({"70000000000", "1600000000500", "0"}).times, ElementsAre(7e7, 1600000000.5, 0));
  EXPECT_THAT(timed({"1600000000000000000", "-1e18"}).times, ElementsAre(1.6e9, -1e9));
  EXPECT_THAT(timed({"1970-01-02", "1600000000000"}).times, ElementsAre(86400, 1.6e9));
  EXPECT_FALSE(timed({"1600000000"}).times_lack_unit);
  EXPECT_FALSE(timed({"1970-01-02"}).times_lack_unit);
  EXPECT_THAT(warnings_of("user,item,time\n1,2,1600000000\n1,3,20200324\n"), ElementsAre(mentions("20200324", "1970")));
}

TEST_F(WholeColumn, OtherNumbersOnlyGiveAnOrderUnlessTheirUnitIsGiven) {
  for (const double number : {43914.5, 20200324.0, 20200324130500.0}) {
    const Rows rows = timed({fmt::format("{}", number)});
    EXPECT_THAT(rows.times, ElementsAre(number));
    EXPECT_TRUE(rows.times_lack_unit);
  }
  EXPECT_THAT(timed({"1.5"}, TimeUnit::d).times, ElementsAre(129600));
  EXPECT_FALSE(timed({"1.5"}, TimeUnit::d).times_lack_unit);
  EXPECT_THAT(timed({"1600000000", "1600000000000"}, TimeUnit::ms).times, ElementsAre(1.6e6, 1.6e9));
  EXPECT_THROW(std::ignore = timed({"2020-03-24"}, TimeUnit::s), OptionError);
}

TEST_F(WholeColumn, TimesInTwoUnitsAreRefused) {
  EXPECT_THAT(failure_of([&] {
                return timed({"1600000000000", "1500000000"});
              }),
              mentions("1500000000", "--time-unit"));
  EXPECT_THAT(failure_of([&] { return timed({"2020-03-24", "43915"}); }), mentions("43915", "--time-unit"));
}

TEST_F(WholeColumn, ADateDoesNotHideAFinerTime) {
  EXPECT_EQ(find_columns({"user", "item", "date", "play_time_ms", "time_ms"}).time, 4U);
  EXPECT_THAT(failure_of([] {
                return find_columns({"user", "item", "timeframe", "eventdate"});
              }),
              mentions("'timeframe'", "--columns"));
  EXPECT_EQ(find_columns({"user", "item", "date", "timezone"}).time, 2U);
}

TEST_F(WholeColumn, NullIsMissingWhereMostIdsHaveDigits) {
  const std::string rows = many("1,7\na3f9,7\n");
  for (const std::string& log : {"guest,7\n" + rows + "NULL,8\n", "NULL,8\n" + rows + "guest,7\n"}) {
    ReadReport report;
    const Rows found = read_rows(save("log.csv", "user,item\n" + log), {.report = &report});
    EXPECT_EQ(lines_of(*found.user_ids), (Lines{"1", "a3f9", "guest"}));
    EXPECT_EQ(lines_of(*found.item_ids), Lines{"7"});
    EXPECT_THAT(report.warnings, ElementsAre(mentions("skipped", ": 1")));
  }
  const std::string names = "user,item\nnull,1\nann,2\n\"null\",3\n\\N,4\nbob,5\n";
  EXPECT_EQ(read(names), (Lines{"null|1|1", "ann|2|1", "null|3|1", "bob|5|1"}));
  EXPECT_THAT(warnings_of(names), ElementsAre(mentions("'null' is read as an id"), mentions("skipped")));
}

TEST_F(WholeColumn, WholeNumbersThatBecameFloatsAreTheSameIds) {
  save("days/1.csv", "user,item\n1,5\n20,5\n");
  save("days/2.csv", "user,item\n1.0,6\n3.0,6\n");
  const Rows rows = read_rows(at("days"));
  EXPECT_EQ(lines_of(rows), (Lines{"1|5|1", "20|5|1", "1|6|1", "3|6|1"}));
  EXPECT_EQ(lines_of(*rows.user_ids), (Lines{"1", "3", "20"}));
  EXPECT_EQ(read("user,item\n1.0,5\n2.0,5\n"), (Lines{"1.0|5|1", "2.0|5|1"}));
  EXPECT_THAT(warnings_of("user,item\n1,7\n1,7.0\n1,7.5\n"), ElementsAre(mentions("'7' and '7.0'")));
}

TEST_F(WholeColumn, IdsThatASpreadsheetRoundedAreAWarning) {
  EXPECT_THAT(warnings_of("user,isbn\n1,7\n1,9.78014E+12\n"), ElementsAre(mentions("'9.78014E+12'", "rounded")));
}

TEST_F(WholeColumn, APointAmongDecimalCommasIsRefusedWhereverItIs) {
  const std::string rows = many("1;2;3\n");
  EXPECT_THAT(refusal("1;2;1.234\n" + rows + "1;3;4,5\n"), mentions("'1.234'", "thousands"));
  EXPECT_EQ(read("1;2;1.234\n1;3;4.5\n").front(), "1|2|1.234");
}

TEST_F(WholeColumn, StrayQuotesSwallowNoRows) {
  const std::string inches = "user\titem\ttitle\n1\t10\t\"Intro\n1\t20\tRain\n2\t30\tSnow 12\"\n";
  EXPECT_THAT(refusal(inches), mentions("line 2", "--quoting"));
  EXPECT_EQ(read(inches, {.quoting = Quoting::none}), (Lines{"1|10|1", "1|20|1", "2|30|1"}));
  EXPECT_EQ(read(inches, {.quoting = Quoting::rfc}), Lines{"1|10|1"});
  EXPECT_THAT(refusal("user,item,title\n" + many("1,2,x\n") + "1,10,\"Intro\n2,30,12\"\n"), mentions("--quoting"));
  EXPECT_EQ(read("user,item,review\n1,10,\"Good\nsoft, warm, and 2 colours\"\n"), Lines{"1|10|1"});
  EXPECT_EQ(read("user,item\n\"1\",\"a\n", {.quoting = Quoting::none}), Lines{"\"1\"|\"a|1"});
}

TEST_F(WholeColumn, BackslashesCanBeNamed) {
  const std::string spark = "user,item\n1,\"27\\\", black\"\n2,\"a\\\\b\"\n";
  EXPECT_THAT(refusal(spark), mentions("line 2", "--quoting"));
  EXPECT_EQ(read(spark, {.quoting = Quoting::backslash}), (Lines{"1|27\", black|1", "2|a\\b|1"}));
}

TEST_F(WholeColumn, AFirstRowOfWordsIsNotDroppedOnAGuess) {
  const std::string log = "guest,home\nu1,p1\nu2,p2\n";
  EXPECT_THAT(refusal(log, {.columns = "user=1,item=2"}), mentions("--header", "--no-header"));
  EXPECT_EQ(read(log, {.columns = "user=1,item=2", .header = false}).front(), "guest|home|1");
  EXPECT_EQ(read("who,what,stars\n1,2,3\n", {.columns = "user=1,item=2"}), Lines{"1|2|1"});
  EXPECT_THAT(warnings_of("ann,tea\nuser,item\nbob,pen\n"), ElementsAre(mentions("line 1", "--no-header")));
}

TEST_F(WholeColumn, PositionsMustNotContradictTheHeader) {
  EXPECT_THAT(refusal("user,item\n1,2\n", {.columns = "user=2,item=1"}), mentions("header", "user=item"));
  EXPECT_EQ(read("user,item\n1,2\n", {.columns = "user=item,item=user"}), Lines{"2|1|1"});
}

TEST_F(WholeColumn, TimesAndEventsAreNotGuessedToBeIds) {
  for (const std::string& log : {std::string("1,2024-03-01T10:00:00Z,10\n1,2024-03-01T10:01:00Z,20\n"),
                                 std::string("1600000000,1,10\n1600000060,1,20\n"),
                                 std::string("1,view,10\n1,AddToCart,20\n"), many("1,0,10\n2,3,20\n")}) {
    EXPECT_THAT(refusal(log), mentions("would be the", "--columns")) << log.substr(0, 40);
    EXPECT_EQ(refusal(log, {.columns = "user=1,item=2,rating=3"}), "no error");
  }
  EXPECT_THAT(warnings_of("0,1,10\n1,1,20\n2,2,10\n"), ElementsAre(mentions("user=2,item=3")));
  EXPECT_THAT(warnings_of("1,tea,3\n1,pen,2\n2,tea,1\n"), IsEmpty());
}

TEST_F(WholeColumn, AListIsNotOneId) {
  for (const char* log :
       {"1\t10,20\n2\t10,20,30\n", "user,items\n1,10 20\n2,10 20 30\n", "user,item\n1,tea|pen\n2,tea|pen|ink\n",
        "user,items\n1,\"['tea', 'pen']\"\n2,\"['tea', 'pen', 'ink']\"\n"}) {
    EXPECT_THAT(refusal(log), mentions("whole lists", "--format lists")) << log;
  }
  EXPECT_THAT(refusal("1\t10,20\n2\t10,20,30\n", {LogFormat::lists}), mentions("--separator comma"));
  EXPECT_EQ(read("user,item\n1,12|red\n1,13|blue\n").size(), 2);
  EXPECT_EQ(read("user,item\n1,\"Matrix, The (1999)\"\n1,\"I, Robot, Too\"\n1,Toy Story 2\n").size(), 3);
}

TEST_F(WholeColumn, AMostlyEmptyUserDoesNotBeatASession) {
  const std::string log = "session_id,user_id,item\n1,7,5\n2,NA,5\n3,,6\n";
  EXPECT_THAT(refusal(log), mentions("2 of 3", "'session_id'", "--columns"));
  EXPECT_EQ(read(log, {.columns = "user=user_id,item=item"}), Lines{"7|5|1"});
}

TEST_F(WholeColumn, ColumnsInMemoryGetTheSameChecks) {
  const std::vector<std::int64_t> ids{1, 2, 3};
  const std::vector<std::int64_t> times{70'000'000'000, 1'600'000'000'000, 0};
  Columns columns{{{std::span(ids)}}, {{std::span(ids)}}, {}, {{std::span(times)}}};
  EXPECT_THAT(make_rows(columns).times, ElementsAre(7e7, 1.6e9, 0));
  EXPECT_TRUE(make_rows(columns).lacks_ratings);

  const std::vector<std::uint8_t> only_first{0b001};
  columns.users.front().validity = only_first;
  columns.spare_user = find_columns({"session_id", "user_id", "item"}).spare_user;
  EXPECT_THAT(failure_of([&] { return make_rows(columns); }), mentions("'session_id'"));
}

TEST_F(WholeColumn, PairsThatCountNothingAreNoInteractions) {
  const std::string rows = "\na,x,2\na,y,1\na,y,-1\nb,x,0\na,z,0.1\na,z,0.2\na,z,-0.3\nc,x,3\nc,x,-1\n";
  for (const bool keep_ratings : {true, false}) {
    for (const std::string header : {"user,item,plays", "user,item,label", "user,item,weight"}) {
      const Log log = read_log(save("log.csv", header + rows), {.keep_ratings = keep_ratings});
      EXPECT_EQ(lines_of(*log.user_ids), (Lines{"a", "c"}));
      EXPECT_EQ(lines_of(*log.item_ids), Lines{"x"});
      EXPECT_THAT(log.matrix.row_counts, ElementsAre(1, 2));
      EXPECT_EQ(log.matrix.ratings, (keep_ratings ? Array<double>{2, 2} : Array<double>()));
    }
  }
  EXPECT_THAT(read_log(save("log.csv", "user,item,rating" + rows)).matrix.ratings, ElementsAre(2, 0, 0, 0, 2));
  EXPECT_EQ(read_log(save("log.csv", "user,item,Quantity" + rows), {.columns = "user=1,item=2,rating=3"}).matrix.items,
            1);
}

TEST_F(WholeColumn, ValuesNeedRatingsOrRepeats) {
  const auto entries = [&](const std::string& log, Values values) {
    return similarity(read_log(save("log.csv", log)), {.measure = Measure::cosine, .values = values}).lists.entries();
  };
  EXPECT_THAT(failure_of([&] { return entries("user,item\n1,2\n1,3\n", Values::rating); }),
              mentions("--values rating"));
  EXPECT_EQ(entries("user,item\n1,2\n1,3\n1,3\n", Values::rating), 2);
  EXPECT_EQ(entries("user,item,rating\n1,2,1\n1,3,1\n", Values::rating), 2);
  EXPECT_EQ(entries("user,item\n1,2\n1,3\n2,4\n3,5\n", Values::tfidf), 2);
}

TEST_F(WholeColumn, RowNumbersAreNoUsers) {
  const Log log = read_log(save("log.csv", "0,1,10\n1,1,20\n2,2,10\n"));
  EXPECT_THAT(failure_of([&] { return similarity(log, {}); }), mentions("no user has two items", "--columns"));
}

TEST_F(WholeColumn, TitlesAreNotYears) {
  const auto titles = [&](const std::string& text, std::string_view columns = "") {
    return read_labels(save("labels.csv", text), "", columns).titles;
  };
  EXPECT_EQ(titles("book_id,original_title,title\n1,Lampe,Lamp\n"), Lines{"Lamp"});
  EXPECT_EQ(titles("sku,brand_name,product_name\n1,Acme,Lamp\n"), Lines{"Lamp"});
  EXPECT_THAT(failure_of([&] { return titles("1,2001,Lamp\n"); }), mentions("'2001'", "--label-columns"));
  EXPECT_THAT(failure_of([&] { return titles("id,item_id,title\n0,1,Lamp\n"); }), mentions("--label-columns"));
  EXPECT_EQ(titles("1,2001,Lamp\n", "id=1,title=3"), Lines{"Lamp"});
  EXPECT_EQ(titles("Nr,Jahr,Titel\n1,2001,Lamp\n", "id=nr,title=Titel"), Lines{"Lamp"});
  EXPECT_THROW(titles("1,Lamp\n", "id=1"), OptionError);
}

}  // namespace
}  // namespace itemsim
