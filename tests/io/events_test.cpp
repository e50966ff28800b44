// The order of rows and the weights of events, from each source.
#include "io/files.hpp"
#include "itemsim/columns.hpp"

namespace itemsim {
namespace {

using testing::Contains;
using testing::ElementsAre;

class EventsTest : public FileTest {
 protected:
  [[nodiscard]] Lines events(const std::string& name, const std::string& content, ReadOptions options = {}) const {
    options.keep_order = true;
    return events_of(read_log(save(name, content), options));
  }
};

const std::string kWeights = "view=1, cart=6,remove=0";

TEST_F(EventsTest, EachFormatHasItsOrder) {
  const Lines written{"1|c|1", "1|a|1", "1|b|1", "2|a|1"};
  EXPECT_EQ(events("log.txt", "1 c a\n2 a\n1 b\n", {LogFormat::lists}), written);
  EXPECT_EQ(events("log.json", R"({"2": ["a"], "1": ["c", ["a"], "b"]})"), written);
  EXPECT_EQ(events("log.csv", "user,item\n1,c\n2,a\n1,a\n1,b\n", {.order = Order::file}), written);
  EXPECT_EQ(events("log.json", R"({"1": [["c", 2, 7], ["b", 1, 7], ["a", 1, 8]]})"),
            (Lines{"1|b|1|7", "1|c|2|7", "1|a|1|8"}));
  EXPECT_EQ(events("log.txt", "c a\nb\n", {LogFormat::baskets}), (Lines{"1|a|1|0", "1|c|1|0", "2|b|1|0"}));
  EXPECT_EQ(events("log.txt", "c a\nb\n", {.format = LogFormat::baskets, .order = Order::file}),
            (Lines{"1|c|1", "1|a|1", "2|b|1"}));
}

TEST_F(EventsTest, TablesAndRecordsWithoutTimesHaveNone) {
  const auto advises = mentions("--order file");
  EXPECT_THAT(failure_of([&] { return events("log.csv", "user,item\n1,c\n"); }), advises);
  EXPECT_THAT(failure_of([&] { return events("log.json", R"([{"user": 1, "item": 2}])"); }), advises);
  EXPECT_THAT(failure_of([&] { return events("log.json", R"({"1": ["a"]})", {.swap_roles = true}); }), advises);
  EXPECT_THAT(failure_of([&] { return events("log.json", R"({"1": [["a", 1, 5], "b"]})"); }), mentions("'b' has none"));
  EXPECT_THAT(failure_of<OptionError>([&] { return read_log(at("log.csv"), {.order = Order::file}); }),
              mentions("no effect"));
}

TEST_F(EventsTest, TimesAreSecondsOnlyIfTheirUnitIsKnown) {
  const auto path = save("log.csv", "user,item,time\n1,a,45000\n");
  EXPECT_TRUE(read_log(path, {.keep_order = true}).matrix.events.times_lack_unit);
  const Events days = read_log(path, {.time_unit = TimeUnit::d, .keep_order = true}).matrix.events;
  EXPECT_FALSE(days.times_lack_unit);
  EXPECT_THAT(days.times, ElementsAre(45000.0 * 86400));
}

TEST_F(EventsTest, ATestLogKeepsAllItsSteps) {
  const ReadOptions options{.order = Order::file, .last_steps = 1};
  const auto path = save("log.csv", "user,item\n1,c\n1,a\n");
  EXPECT_EQ(lines_of(*read_log(path, options).item_ids), Lines{"a"});
  EXPECT_EQ(lines_of(*read_log(path, options.for_test_log()).item_ids), (Lines{"a", "c"}));
}

TEST_F(EventsTest, WeightsAreTheRatingsInEverySource) {
  const Lines weighed{"1|a|6", "2|b|1"};
  ReadReport report;
  const ReadOptions options{.report = &report, .event_weights = kWeights};
  EXPECT_EQ(
      read("user,item,type,rating,Event Type\n1,a,x,5,cart\n3,c,x,5,remove\n,c,x,5,odd\n2,b,x,5,\"view\"\n", options),
      weighed);
  EXPECT_THAT(report.describe(), Contains(mentions("event = Event Type")));
  EXPECT_THAT(report.describe(), Contains(mentions("weighs 0: 1")));
  EXPECT_EQ(report.skipped_rows, 1);
  EXPECT_EQ(read("1,a,cart\n2,b,view\n", options), weighed);
  EXPECT_EQ(read("u,what,i\n1,cart,a\n2,view,b\n", {.columns = "user=u,item=i,event=what", .event_weights = kWeights}),
            weighed);
  EXPECT_EQ(read(R"([{"user": 1, "item": "a", "action": "cart"}, {"user": 2, "item": "b", "action": "view"}])", options,
                 "log.json"),
            weighed);
  EXPECT_EQ(read(R"({"session": 1, "events": [{"aid": "a", "type": "cart"}, {"aid": "c", "type": "remove"}]}
{"session": 2, "events": [{"aid": "b", "type": "view"}]})",
                 options, "log.jsonl"),
            weighed);
  save("parts/event=cart/0.csv", "user,item\n1,a\n");
  save("parts/event=view/0.csv", "user,item\n2,b\n");
  EXPECT_EQ(lines_of(read_rows(at("parts"), options)), weighed);

  const std::vector<std::int64_t> ids{1, 2, 3};
  const Column column{{std::span(ids)}};
  EXPECT_EQ(lines_of(make_rows({column, column, column}, {.event_weights = "1=0.5,2=0,3=-2"})),
            (Lines{"1|1|0.5", "3|3|-2"}));
  EXPECT_THAT(failure_of([&] { return make_rows({column, column}, options); }), mentions("column of events"));
  EXPECT_EQ(find_columns({"user", "item", "rating", "behavior"}, "", true, true).rating, 3U);
}

TEST_F(EventsTest, WeightsThatCannotBeHonouredAreRefused) {
  const ReadOptions options{.event_weights = kWeights};
  EXPECT_THAT(refusal("user,item,event\n1,a,view\n1,b,order\n", options), mentions("log.csv", "3", "'order'"));
  EXPECT_THAT(refusal(R"({"user": 1, "item": 2, "type": "view"}
{"user": 1, "item": 3})",
                      options, "log.jsonl"),
              mentions("the event ''"));
  EXPECT_THAT(refusal("user,item,rating\n1,a,5\n", options), mentions("event=NAME"));
  EXPECT_THAT(refusal("user,item,event,action\n1,a,view,view\n", options), mentions("could be the event"));
  EXPECT_THAT(refusal("user,item,event\n1,a,remove\n", options), mentions("no rows", "weighs"));
  for (const ReadOptions& wrong : {ReadOptions{.event_weights = "view"},
                                   {.event_weights = "view=x"},
                                   {.event_weights = "view=1,view=2"},
                                   {.format = LogFormat::lists, .event_weights = kWeights},
                                   {.columns = "user=1,item=2,event=3"},
                                   {.columns = "user=1,item=2,rating=3", .event_weights = kWeights}}) {
    EXPECT_THAT(failure_of<OptionError>([&] { return read("1,a,view\n", wrong); }), mentions("--event-weights"));
  }
}

TEST_F(EventsTest, WrittenLogsKeepTheirOrderAndTheNamesOfEvents) {
  Rows rows = read_rows(save("log.csv", "user,item,rating,time\n1,a,6,9\n1,b,1,3\n"));
  write_rows(at("out.txt"), rows, RowFormat::lists);
  EXPECT_EQ(load("out.txt"), "1 b a\n");
  rows.named_ratings = {{"view", 1}, {"cart", 6}};
  write_rows(at("out.csv"), rows);
  EXPECT_EQ(load("out.csv"), "user,item,event,timestamp\n1,a,cart,9\n1,b,view,3\n");
  write_rows(at("out.jsonl"), rows);
  EXPECT_EQ(lines_of(read_rows(at("out.jsonl"), {.event_weights = kWeights})), lines_of(rows));
}

}  // namespace
}  // namespace itemsim
