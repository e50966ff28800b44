// The formats other than tables, and the ways in which bytes arrive.
#include <sys/stat.h>

#include <thread>

#include "io/files.hpp"
#include "itemsim/columns.hpp"
#include "itemsim/output.hpp"

namespace itemsim {
namespace {

using namespace std::string_literals;

class Reading : public FileTest {
 protected:
  [[nodiscard]] std::string gzip(const std::string& text) const {
    write_text(at("member.gz"), text);
    return load("member.gz");
  }
};

std::string long_log() {
  std::string log = "user,item\n";
  for (int row = 0; row < 300'000; ++row) log += fmt::format("{},caf\xC3\xA9{}\n", row / 10, row % 977);
  return log;
}

TEST_F(Reading, JsonEntriesMayBeShortOrBare) {
  const Rows rows =
      read_rows(save("log.json", R"({"1": [["a", 4.5, 1600000000], [7, "2"], ["7"], 8, "\u00e9", [null, 1], NaN],
                                                   "none": [], "2": [[2.0, 1, "1970-01-02"]]})"));
  EXPECT_EQ(lines_of(rows), (Lines{"1|a|4.5|1600000000", "1|7|2", "1|7|1", "1|8|1", "1|\xC3\xA9|1", "2|2.0|1|86400"}));
  EXPECT_EQ(lines_of(*rows.user_ids), (Lines{"1", "2", "none"}));
}

TEST_F(Reading, BadJsonNamesTheUserAndTheByte) {
  const auto refused = [&](const std::string& text) { return refusal(text, {}, "log.json"); };
  EXPECT_THAT(refused(R"({"ann": [["a", "great"]]})"), mentions("log.json, byte 16", "'ann'", "'great'"));
  EXPECT_THAT(refused(R"({"ann": [["a", null]]})"), mentions("rating"));
  EXPECT_THAT(refused(R"({"ann": [["a", 1, 2, 3]]})"), mentions("shape"));
  EXPECT_THAT(refused(R"({"ann": [["a", 1])"), mentions("not valid JSON at its end"));
  EXPECT_THAT(refused(R"({"ann": [1]} {"bob": [1]})"), mentions("not valid JSON"));
  EXPECT_THAT(refused("[1, 2]"), mentions("--format jsonl"));
  EXPECT_THAT(refused(R"({"user": [1, 2], "item": [3, 4]})"), mentions("columns", "--format json"));
  // RapidJSON after 1.1.0 refuses half a surrogate pair by itself.
  EXPECT_THAT(refused(R"({"ann": ["\udc00"]})"), ::testing::AnyOf(mentions("not text"), mentions("surrogate")));
  EXPECT_THAT(refused(R"({"ann": )" + std::string(3'000'000, '[')), mentions("shape"));
}

TEST_F(Reading, JsonLinesTakeKeysInAnyOrderAndIgnoreTheRest) {
  const std::string reviews =
      R"({"image": ["x"], "overall": 5.0, "reviewerID": "A1", "asin": "007", "style": {"user": 1}, "unixReviewTime": 60})"
      "\r\n\n"
      R"({"asin": 8, "reviewTime": "09 13, 2009", "reviewerID": "A2", "overall": "2", "verified": true})"
      "\n"
      R"({"asin": 8, "reviewerID": null})";
  for (const char* name : {"log.jsonl", "log.NDJSON", "reviews.json"}) {
    EXPECT_EQ(read(reviews, {}, name), (Lines{"A1|007|5|60", "A2|8|2"})) << name;
  }
  EXPECT_EQ(read(R"({"a": 1, "b": 2, "rating": 9})", {.columns = "user=b,item=a"}, "log.jsonl"), Lines{"2|1|1"});
}

TEST_F(Reading, BadJsonLinesNameTheLine) {
  const auto refused = [&](const std::string& line) {
    return refusal(R"({"user": "a\nb", "item": 2, "rating": 3})" + ("\n" + line), {}, "log.jsonl");
  };
  const auto nested = [](int levels) {
    return R"({"user": 1, "item": 2, "rating": 3, "x": )" + std::string(levels, '[') + std::string(levels, ']') + "}";
  };
  EXPECT_THAT(refused(R"({"user": 1, "item": 2})"), mentions("line 2", "no rating"));
  EXPECT_THAT(refused(R"({"user": 1, "item": [2, 3], "rating": 3})"), mentions("line 2", "'item'"));
  EXPECT_THAT(refused(R"({"user": 1, "user": 2, "item": 2, "rating": 3})"), mentions("line 2", "twice"));
  EXPECT_THAT(refused(R"({"user": 1, "item")"), mentions("line 2", "not valid JSON"));
  EXPECT_EQ(refused(nested(63)), "no error");
  EXPECT_THAT(refused(nested(64)), mentions("line 2", "64 levels"));
}

TEST_F(Reading, ListsMayGiveAUserSeveralLinesOrNoItems) {
  const Rows rows = read_rows(save("train.txt", "0 1 2 \r\n\n5\n0\t x\n"), {LogFormat::lists});
  EXPECT_EQ(lines_of(rows), (Lines{"0|1|1", "0|2|1", "0|x|1"}));
  EXPECT_EQ(lines_of(*rows.user_ids), (Lines{"0", "5"}));
}

TEST_F(Reading, AnOptionOfAnotherFormatIsRefused) {
  EXPECT_THROW(std::ignore = read(R"({"1": [2]})", {.columns = "user=1,item=2"}, "log.json"), OptionError);
  EXPECT_THROW(std::ignore = read("1 2\n", {.format = LogFormat::lists, .header = true}), OptionError);
}

TEST_F(Reading, RolesCanBeSwapped) { EXPECT_EQ(read("1,x,3\n", {.swap_roles = true}), Lines{"x|1|3"}); }

TEST_F(Reading, GzipPipesAndEncodingsGiveTheSameRows) {
  const std::string log = long_log();
  const Lines rows = read(log);
  EXPECT_EQ(read(gzip(log.substr(0, 999)) + gzip(log.substr(999)), {}, "log.csv.gz"), rows);

  std::string wide = "\xFF\xFE";
  for (const char byte : log) wide += byte == '\xC3' ? ""s : byte == '\xA9' ? "\xE9\0"s : byte + "\0"s;
  EXPECT_EQ(read(gzip(wide), {.encoding = "utf-16"}), rows);
  EXPECT_THAT(refusal(wide), mentions("--encoding", "utf-16"));
  EXPECT_THAT(refusal(wide + "x", {.encoding = "utf-16"}), mentions("line 300002", "--encoding"));
  EXPECT_THROW(std::ignore = read(log, {.encoding = "klingon"}), OptionError);

  ASSERT_EQ(mkfifo(at("pipe").c_str(), 0600), 0);
  const std::jthread writer([&] { write_text(at("pipe"), log); });
  EXPECT_EQ(lines_of(read_rows(at("pipe"))), rows);
}

TEST_F(Reading, DamagedGzipIsRefused) {
  std::string packed = gzip(long_log());
  EXPECT_THAT(refusal(packed.substr(0, packed.size() - 1)), mentions("log.csv", "truncated"));
  EXPECT_THAT(refusal(packed + "trailing"), mentions("damaged"));
  packed[packed.size() - 6] ^= 1;
  EXPECT_THAT(refusal(packed), mentions("damaged"));
}

TEST_F(Reading, GzipMembersMayMeetTheEndOfABufferAnywhere) {
  constexpr std::size_t kBufferBytes = 1 << 17;
  constexpr std::size_t kPlainHeaderBytes = 10;
  // With extra data, a name, a comment and the header's own checksum.
  const std::string header = "\x1f\x8b\x08\x1e\0\0\0\0\0\x03\x02\0xyname\0comment\0\x01\x7f"s;
  const std::string member = header + gzip("3,4\n").substr(kPlainHeaderBytes);
  const std::string first = gzip("1,2\n");
  for (std::size_t before_end = 0; before_end <= member.size(); ++before_end) {
    std::string bytes = first;
    bytes.resize(kBufferBytes - before_end, '\0');
    EXPECT_EQ(read(bytes.append(member).append(first)), (Lines{"1|2|1", "3|4|1", "1|2|1"})) << before_end;
  }
  for (std::size_t size = 1; size < member.size(); ++size) {
    EXPECT_THAT(refusal(first + member.substr(0, size)), mentions("truncated")) << size;
  }
  for (const std::size_t at : {0UL, 1UL, 2UL, header.size() - 1, member.size() - 5, member.size() - 1}) {
    std::string damaged = member;
    damaged[at] ^= 1;
    EXPECT_THAT(refusal(first + damaged), mentions("damaged")) << at;
  }
}

TEST_F(Reading, AFolderStandsForItsPartFiles) {
  save("parts/_SUCCESS", "");
  save("parts/.part-0.csv.crc", "\xFF");
  save("parts/day=1/part-0.csv", "item,user\n1,2\n");
  save("parts/day=1/part-1.csv", "");
  save("parts/day=2/part-0.csv.gz", gzip("item,user\n3,4\n"));
  EXPECT_EQ(lines_of(read_rows(at("parts"))), (Lines{"2|1|1", "4|3|1"}));
  save("parts/day=3/part-0.csv", "5,6\n");
  EXPECT_THAT(failure_of([&] { return read_rows(at("parts")); }), mentions("day=3", "other columns"));
}

TEST_F(Reading, ManyPartsKeepTheirOrder) {
  Lines rows;
  for (int part = 100; part < 140; ++part) {
    save(fmt::format("parts/part-{}.json", part), fmt::format(R"({{"user":"u{}","item":1}})", 1000 - part));
    rows.push_back(fmt::format("u{}|1|1", 1000 - part));
  }
  EXPECT_EQ(lines_of(read_rows(at("parts"), {}, {.threads = 4})), rows);
}

TEST_F(Reading, AFileThatShrinksOrAStopEndsTheCall) {
  struct Meddler : Observer {
    std::function<bool()> act;
    bool progress(std::string_view /*stage*/, double /*share_done*/) override { return act(); }
  } meddler;
  const auto path = save("log.csv", long_log());
  const auto call = [&] { return read_rows(path, {}, {.threads = 1, .observer = &meddler}); };
  meddler.act = [] { return false; };
  EXPECT_THROW(call(), Interrupted);
  meddler.act = [&] { return truncate(path.c_str(), 2'000'000) == 0; };
  EXPECT_THAT(failure_of<FileError>(call), mentions("log.csv", "shrank"));
  EXPECT_THAT(failure_of<FileError>([&] { return read_rows(at("absent.csv")); }), mentions("absent.csv", "No such"));
}

TEST_F(Reading, OffsetsPassTwoToThe31) {
  std::string member = R"(,"u":["x"])";
  member.resize(1 << 20, ' ');
  const std::string packed = gzip(member);
  std::string file = gzip(R"({"u":[])");
  for (int count = 0; count < 2049; ++count) file += packed;
  EXPECT_THAT(refusal(file + gzip("?"), {}, "log.json.gz"),
              mentions(fmt::format("byte {}:", 7 + (std::int64_t{2049} << 20))));
}

TEST(MakeRows, FollowsTheRulesForFiles) {
  const std::vector<std::int64_t> numbers{7, -1, 3'000'000'000, 9};
  const std::vector<std::uint8_t> all_but_last{0b01110};
  const std::string_view bytes = "7007tea1970-01-02";
  const std::vector<std::int32_t> offsets{0, 1, 4, 7, 7, 7, 17, 17, 17};
  const auto strings = [&](int first, int count) {
    return Chunk{PackedStrings<std::int32_t>{std::span(offsets).subspan(first, count + 1), bytes}};
  };
  const std::vector<double> ratings{1, 2.5, 3, NAN};
  Columns columns{{{std::span(numbers), all_but_last, 1}},
                  {strings(0, 1), strings(1, 0), strings(1, 3)},
                  {{std::span(ratings)}},
                  {strings(4, 4)}};
  ReadReport report;
  EXPECT_EQ(lines_of(make_rows(columns, {.report = &report})),
            (Lines{"7|7|1", "-1|007|2.5|86400", "3000000000|tea|3"}));
  EXPECT_EQ(report.skipped_rows, 1);

  columns.users = columns.items = {{std::span(numbers)}};
  EXPECT_THAT([&] { make_rows(columns); }, testing::ThrowsMessage<InputError>(mentions("row 3", "rating")));
  columns.items = {strings(0, 3)};
  EXPECT_THROW(make_rows(columns), InputError);
}

}  // namespace
}  // namespace itemsim
