#include "cpu/vector_targets.hpp"
#include "io/files.hpp"
#include "itemsim/columns.hpp"

namespace itemsim {
namespace {

using Table = FileTest;

TEST_F(Table, EveryUsualLayoutGivesTheSameRows) {
  const Lines rows{"1|20|4.5|1000000000", "2|x7|3|1000000060"};
  for (const char* text : {
           "userId,movieId,rating,timestamp\n1,20,4.5,1000000000\n2,x7,3,1000000060\n",
           "\xEF\xBB\xBFuser,item,rating,time\r\n1,20,4.5,1000000000\r\n2,x7,3,1000000060",
           "user,item,rating,time\r1,20,4.5,1000000000\r2,x7,3,1000000060\r",
           "1\t20\t4.5\t1000000000\n2\tx7\t3\t1000000060\n",
           "1::20::4.5::1000000000\n2::x7::3::1000000060\n",
           "1|20|4.5|1000000000\n2|x7|3|1000000060\n\x1a",
           "  1   20 4.5  1000000000 \n2 x7 3 1000000060\n",
           "1 , 20\xC2\xA0, \"4.5\" , 1000000000,\n2,x7,+3,1000000060,\n",
           "1;20;4,5;1000000000\n2;x7;3,0;1000000060\n",
           "user_id:token\titem_id:token\trating:float\ttimestamp:float\n1\t20\t4.5\t1e9\n2\tx7\t3\t1000000060.0\n",
           "\"User-ID\";\"ISBN\";\"Book-Rating\";\"Date\"\n\"1\";\"20\";\"4.5\";\"1000000000\"\n2;x7;3;1000000060\n",
           ("sep=,\nuser item ratings\nMade on Monday, by shop 4\n,,,\nuser,item,rating,date\n\n1,20,4.5,1000000000\n"
            ",,,\n2,x7,3,1000000060\n\n"),
           ",ts,weight,artistID,visitorid\n0,1000000000,4.5,20,1\n1,1000000060,3,x7,2\n",
           "\"user\" \"item\" \"rating\" \"time\"\n\"r1\" 1 20 4.5 1000000000\n\"r2\" 2 \"x7\" 3 1000000060\n",
           "user,item,rating,time,\n1,20,4.5,1000000000\n\xEF\xBB\xBF\"user\",item,rating,time\n2,x7,3,1000000060,\n",
           "user,note,item,rating,time\n1,\"a \"\"b\"\",\n3,4,5\",20,4.5,1000000000\n2,12\" disc,x7,3,1000000060\n",
           "user,item,rating,time,note\n1,20,4.5,1000000000,\"12\\\"\"\n2,x7,3,1000000060,\"say \\\"a\\\", b\"\n",
           "user\titem\tname\trating\ttime\n1\t20\t\"Al\" Y\t4.5\t1000000000\n2\tx7\t\"C:\\\"\t3\t1000000060\n",
       }) {
    testing::on_each_instruction_set([&] { EXPECT_EQ(read(text), rows) << text; });
  }
}

TEST_F(Table, IdsStayAsTheyAre) {
  EXPECT_EQ(read("user,item\n007,7\n\" a \",\"b,\"\"c\"\"\"\n1.0,\"x\\\"y\"\n'=1,'a\n"),
            (Lines{"007|7|1", " a |b,\"c\"|1", "1.0|x\"y|1", "=1|'a|1"}));
}

TEST_F(Table, RowsWithoutAnIdAreSkippedAndCounted) {
  ReadReport report;
  EXPECT_EQ(read("Title\nuser;item;rating;city\n1;2;3;x\n;2;;x\n1;\"\";3;x\nNA;2;3;x\n;;;\n", {.report = &report}),
            Lines{"1|2|3"});
  EXPECT_EQ(report.describe(),
            (Lines{"format table, separator semicolon, header", "user = user, item = item, rating = rating, no time",
                   "ignored 'city'", "title lines skipped: 1"}));
  EXPECT_EQ(report.warnings, Lines{"rows skipped for lack of a user or an item: 3"});
}

TEST_F(Table, NaIsAnIdAmongWordsOrInQuotes) {
  EXPECT_EQ(read("user,item\nann,NA\nbob,DE\n"), (Lines{"ann|NA|1", "bob|DE|1"}));
  EXPECT_EQ(read("\"user\",\"item\"\n\"ann\",\"NA\"\nNA,\"DE\"\n"), Lines{"ann|NA|1"});
}

TEST_F(Table, ColumnsAreNamedByHeaderOrPosition) {
  const std::string rows = "5,1,20,pv,1000000000\n6,2,21,buy,1000000060\n";
  const Lines wanted{"1|20|1|1000000000", "2|21|1|1000000060"};
  EXPECT_EQ(read(rows, {.columns = "user=2,item=3,time=5"}), wanted);
  EXPECT_EQ(read("rating,Who,What,how,when\n" + rows, {.columns = "user=who, item=What, time=5"}), wanted);
  EXPECT_EQ(read("a,b,c,d,e\n" + rows, {.columns = "user=2,item=3,time=5"}), wanted);
  EXPECT_EQ(read("0,1,2,3,4\n" + rows, {.columns = "user=2,item=3,time=5"}), wanted);
  EXPECT_THAT(refusal("a,b,c,d,e\n" + rows, {.columns = "user=a,item=z"}), mentions("'z'", "'a', 'b'"));
  for (const char* columns : {"user=1", "user=1,item=1", "user=0,item=1", "user=1,item=2,price=3", "user"}) {
    EXPECT_THROW(std::ignore = read(rows, {.columns = columns}), OptionError) << columns;
  }
}

TEST_F(Table, WhatIsAmbiguousNamesTheOptionThatSettlesIt) {
  EXPECT_THAT(refusal("foo,bar\n1,2\n"), mentions("--columns", "'foo'"));
  EXPECT_THAT(refusal("1,2,3,4,5\n"), mentions("--columns"));
  EXPECT_THAT(refusal("1,2,0\n1,3,2020-03-24\n"), mentions("--columns", "time=3"));
  EXPECT_THAT(refusal("user_id,customer_id,item\n1,2,3\n"), mentions("--columns", "'customer_id'"));
  EXPECT_THAT(refusal("0 1 2\n1 2\n"), mentions("--format lists", "line 2"));
  EXPECT_THAT(refusal("0 1\n1 2 3\n"), mentions("--format lists", "line 2"));
  EXPECT_THAT(refusal(R"({"1": [[2, 3]]})"), mentions("--format json"));

  EXPECT_THAT(refusal("a|b,c\nd|e,f\n"), mentions("--separator"));
  EXPECT_EQ(read("a|b,c\n", {.separator = Separator::comma}), Lines{"a|b|c|1"});
  EXPECT_THAT(refusal("ann,book\nbob,pen\n"), mentions("--no-header"));
  EXPECT_THAT(refusal("ann,book\nbob,pen\n", {.columns = "user=1,item=2"}), mentions("--header"));
  EXPECT_EQ(read("ann,book\nbob,pen\n", {.header = false}), (Lines{"ann|book|1", "bob|pen|1"}));
}

TEST_F(Table, IdsThatLookLikeNamesDoNotMakeAHeader) {
  EXPECT_EQ(read("user1,item1\nuser,item\n"), (Lines{"user1|item1|1", "user|item|1"}));
}

TEST_F(Table, AnErrorNamesTheFirstBadLine) {
  std::string start = "Title\nuser,item,rating\n";
  for (int row = 0; row < 100'000; ++row) start += "1,\"two\n\"\"lines\"\"\",3\n";
  EXPECT_THAT(refusal(start + "1,2,great\n" + start), mentions("log.csv, line 200003", "'great'"));
  EXPECT_THAT(refusal(start + "1,2,\n"), mentions("line 200003", "rating is empty"));
  EXPECT_THAT(refusal(start + "1,2,1e999\n", {.keep_ratings = false}), mentions("line 200003", "finite"));
  EXPECT_THAT(refusal(start + "1,2\n"), mentions("line 200003", "2 cells"));
  EXPECT_THAT(refusal(start + "1,2,3,4\n"), mentions("line 200003", "4 cells"));
  EXPECT_THAT(refusal(start + "1,\"2,3\n1,\"4\",5\n"), mentions("line 200003", "quote"));
  EXPECT_THAT(refusal(start + "1,caf\xE9,3\n"), mentions("line 200003", "0xE9", "--encoding"));
}

TEST_F(Table, LimitsAreExact) {
  const std::string header = "user,item,note\n1,2,x\n";
  EXPECT_EQ(read(header + "1," + std::string(1024, 'x') + ",\n").size(), 2);
  EXPECT_THAT(refusal(header + "1," + std::string(1025, 'x') + ",\n"), mentions("line 3", "1024"));
  EXPECT_EQ(read(header + "1,3," + std::string((1 << 20) - 4, 'x') + "\n1,4,x\n").size(), 3);
  EXPECT_THAT(refusal(header + "1,3," + std::string((1 << 20) - 3, 'x') + "\n"), mentions("line 3", "1 MiB"));
  EXPECT_THAT(refusal(header + "1,3,\"" + std::string(5 << 20, '\n')), mentions("line 3", "quote"));
  EXPECT_THAT(refusal(std::string(5 << 20, 'x')), mentions("line 1", "1 MiB"));
}

TEST_F(Table, ALogNeedsRows) {
  for (const char* text : {"", "\n\n", "user,item\n", "user,item\n,1\n", ",,\n"}) {
    EXPECT_THAT(refusal(text), mentions("log.csv has no rows")) << text;
  }
}

TEST_F(Table, EverySpellingOfATimeGivesTheSameMoment) {
  for (const std::string time :
       {"1585055100", "1585055100000", "1585055100000000", "2020-03-24T13:05:00Z", "2020-03-24 13:05",
        "20200324T130500Z", "2020-03-24T14:05:00.000+01:00", "2020-03-24 07:35:00-0530", "2020-03-24 13:05:00 UTC",
        "2020/3/24 13:05:00", "24/03/2020 13:05", "3/24/2020 1:05:00 PM", "24.03.2020 13:05:00", "24.03.20 13:05",
        "24-Mar-2020 1:05 pm", "March 24, 2020 13:05", "Tue, 24 Mar 2020 13:05:00 GMT"}) {
    EXPECT_EQ(read("user,item,time\n1,2,\"" + time + "\"\n"), Lines{"1|2|1|1585055100"}) << time;
  }
  EXPECT_EQ(read("user,item,time\n1,2,1970-01-02 12:00:00.25 AM\n1,3,\n1,4,NA\n"),
            (Lines{"1|2|1|86400.25", "1|3|1", "1|4|1"}));
  for (const std::string time : {"2021-02-29", "2020-03-24 25:00", "13:05:00", "2020-03-24 13:05 EST", "soon"}) {
    EXPECT_THAT(refusal("user,item,time\n1,2," + time + "\n"), mentions("line 2", time));
  }
}

TEST_F(Table, AnyRowCanShowWhichIsTheDay) {
  std::string log = "user,item,date\n";
  for (int row = 0; row < 100'000; ++row) log += "1,2,01/02/1970\n";
  EXPECT_EQ(read(log + "1,2,13/01/1970\n").front(), "1|2|1|2678400");
  EXPECT_EQ(read(log + "1,2,01/13/1970\n").front(), "1|2|1|86400");
  EXPECT_EQ(read(log, {.date_order = DateOrder::mdy}).front(), "1|2|1|86400");
  EXPECT_THAT(refusal(log), mentions("--date-order", "01/02/1970"));
  EXPECT_THAT(refusal(log + "1,2,13/01/1970\n1,2,01/13/1970\n"), mentions("13/01/1970", "01/13/1970"));
  EXPECT_THAT(refusal(log + "1,2,13/01/1970\n", {.date_order = DateOrder::mdy}), mentions("line 100002"));
  EXPECT_THAT(refusal("user,item,date\n1,2,20/03/24\n"), mentions("--date-order"));
  EXPECT_EQ(read_log(save("log.csv", log + "1,2,soon\n")).matrix.users, 1);
}

TEST(ColumnNames, TheMostSpecificNameWins) {
  const ColumnRoles roles = find_columns({"parent_asin", "username", "date", "asin", "user_id", "timestamp", "stars"});
  EXPECT_EQ(std::tuple(roles.user, roles.item, roles.rating, roles.time), std::tuple(4U, 3U, 6U, 5U));
  EXPECT_THROW(find_columns({"user", "item", "date", "time"}), InputError);
  EXPECT_FALSE(find_columns({"user", "item", "date", "time"}, "", false).time);
}

TEST_F(Table, LabelsAreFoundByNameOrPosition) {
  for (const char* text : {"movieId,title,genres\n10,\"Up, Up\",A|B\n9,Heat,C|D\n9,Again,E|F\n",
                           "10::Up, Up::A|B\n9::Heat::C|D\n", "year\tname\tid\n1\tUp, Up\t10\n2\tHeat\t9\n"}) {
    const Labels labels = read_labels(save("movies.csv", text));
    EXPECT_EQ(lines_of(labels.ids), (Lines{"9", "10"})) << text;
    EXPECT_EQ(labels.titles, (Lines{"Heat", "Up, Up"})) << text;
  }
}

TEST_F(Table, AListOfIdsHasOneALine) {
  EXPECT_EQ(read_ids(save("ids.txt", "\xEF\xBB\xBF 7 \r\n\r\na b,c\r\n\" x\"\r\n'=1")),
            (Lines{"7", "a b,c", " x", "=1"}));
  EXPECT_THAT(failure_of([&] { return read_ids(save("ids.txt", "1\n2\t3\n")); }), mentions("ids.txt, line 2"));
}

}  // namespace
}  // namespace itemsim
