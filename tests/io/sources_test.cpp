// Logs as other programs leave them: compressed, in folders, under comments, and as records or baskets.
#include <archive.h>
#include <archive_entry.h>

#include "io/files.hpp"
#include "io/rows/row_source.hpp"
#include "itemsim/output.hpp"

namespace itemsim {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

class Sources : public FileTest {
 protected:
  using Setting = int (*)(archive*);

  // Each file is a name and its text.
  [[nodiscard]] std::string packed(Setting format, Setting filter,
                                   const std::vector<std::pair<std::string, std::string>>& files) const {
    archive* writer = archive_write_new();
    format(writer);
    filter(writer);
    archive_write_open_filename(writer, at("packed").c_str());
    for (const auto& [name, text] : files) {
      archive_entry* entry = archive_entry_new();
      archive_entry_set_pathname(entry, name.c_str());
      archive_entry_set_filetype(entry, name.ends_with('/') ? AE_IFDIR : AE_IFREG);
      archive_entry_set_size(entry, std::ssize(text));
      archive_write_header(writer, entry);
      archive_write_data(writer, text.data(), text.size());
      archive_entry_free(entry);
    }
    archive_write_free(writer);
    return load("packed");
  }

  // In one block and in small ones, which must agree.
  [[nodiscard]] Lines read_in_pieces(const std::string& content, const ReadOptions& options,
                                     const std::string& name) const {
    Lines whole = read(content, options, name);
    EXPECT_EQ(lines_of(read_rows_in_blocks(at(name), options, true, {3, 7}, {})), whole) << content;
    return whole;
  }

  [[nodiscard]] Lines read_folder(const std::string& name, const ReadOptions& options = {}) const {
    return lines_of(read_rows(at(name), options));
  }
};

TEST_F(Sources, EveryCompressionGivesTheSameRowsOrAnError) {
  const std::string text = R"({"1": [2, 3]})";
  const Lines rows{"1|2|1", "1|3|1"};
  for (const auto& [name, filter] : {std::pair<std::string, Setting>("log.json.bz2", archive_write_add_filter_bzip2),
                                     {"log.json.xz", archive_write_add_filter_xz},
                                     {"log.json.zst", archive_write_add_filter_zstd}}) {
    const std::string bytes = packed(archive_write_set_format_raw, filter, {{"log", text}});
    EXPECT_EQ(read(bytes, {}, name), rows);
    EXPECT_THAT(refusal(bytes.substr(0, bytes.size() - 5), {}, name), mentions(name, "truncated"));
  }
  write_text(at("log.gz"), text);
  EXPECT_EQ(read(load("log.gz") + std::string(512, '\0'), {}, "log.json.gz"), rows);
}

TEST_F(Sources, AZipArchiveMustHoldOneFile) {
  const auto zip = [&](const std::vector<std::pair<std::string, std::string>>& files) {
    return packed(archive_write_set_format_zip, archive_write_add_filter_none, files);
  };
  EXPECT_EQ(read(zip({{"a/", ""}, {"a/log.json", R"({"1": [2]})"}, {"__MACOSX/a/._log.json", "x"}}), {}, "a.zip"),
            Lines{"1|2|1"});
  EXPECT_THAT(refusal(zip({{"a.csv", "1,2\n"}, {"b.csv", "3,4\n"}})), mentions("several files", "'b.csv'"));
  EXPECT_THAT(refusal(packed(archive_write_set_format_ustar, archive_write_add_filter_xz, {{"a.csv", "1,2\n"}})),
              mentions("tar"));
}

TEST_F(Sources, LinksAddNoFileTwice) {
  save("outside.csv", "9,9\n");
  save("days/day=b/part", "1,2\n");
  fs::create_directory_symlink("day=b", at("days/a"));
  fs::create_directory_symlink(".", at("days/here"));
  fs::create_directory_symlink("..", at("days/up"));
  fs::create_symlink(save("elsewhere/part", "3,4\n"), at("days/linked"));
  const std::vector<Part> parts = list_parts(at("days"));
  ASSERT_EQ(parts.size(), 2);
  EXPECT_THAT(parts[0].partitions, ElementsAre(testing::Pair("day", "b")));
  EXPECT_EQ(read_folder("days"), (Lines{"1|2|1", "3|4|1"}));
}

TEST_F(Sources, PartitionsAreColumns) {
  save("rating=1/a/user_id=a%2Fb/date=1970-01-02/part.csv", "item\n5\n");
  save("rating=1/a/user_id=__HIVE_DEFAULT_PARTITION__/date=1970-01-02/part.csv", "item\n6\n");
  EXPECT_EQ(read_folder("rating=1/a"), Lines{"a/b|5|1|86400"});
  save("b/rating=4/000000_0",
       "1\x01"
       "2\n");
  EXPECT_EQ(read_folder("b"), Lines{"1|2|4"});
  save("c/client=acme/date=1970-01-02/stars=3/part.json", R"({"session": 1, "item": 2, "time": 60})");
  EXPECT_EQ(read_folder("c"), Lines{"1|2|3|60"});
  save("d/user=7/part.csv", "5,3\n");
  EXPECT_THAT(failure_of([&] { return read_folder("d"); }), mentions("user=user,item=1"));
  EXPECT_EQ(read_folder("d", {.columns = "user=user,item=1,rating=2"}), Lines{"7|5|3"});
}

TEST_F(Sources, AnEmptyPartIsAWarning) {
  save("parts/0.csv", "");
  save("parts/1.csv", "1,2\n");
  ReadReport report;
  EXPECT_EQ(read_folder("parts", {.report = &report}), Lines{"1|2|1"});
  EXPECT_THAT(report.warnings, ElementsAre(mentions("empty", "0.csv")));
}

TEST_F(Sources, TablesWithDeletedFilesAreRefused) {
  for (const auto& [kind, record] : {std::pair<std::string, std::string>("Delta", "_delta_log/0.json"),
                                     {"Hudi", ".hoodie/hoodie.properties"},
                                     {"Iceberg", "metadata/v1.metadata.json"}}) {
    save(fmt::format("{}/{}", kind, record), "");
    save(kind + "/data/day=1/part", "1,2\n");
    for (const std::string& folder : {kind, kind + "/data/day=1"}) {
      EXPECT_THAT(failure_of([&] { return list_parts(at(folder)); }), mentions(kind + " table", "Spark"));
    }
  }
}

TEST_F(Sources, CommentsAreSkippedOrNameTheColumns) {
  for (const char* text :
       {"% bip weighted\n% 2 2 2\n1 2 3\n4 5 6\n", "# Directed graph\n#\n# From\tTo\tSign\n1\t2\t3\n4\t5\t6\n",
        "# item user rating\n2 1 3\n5 4 6\n", "# item user rating\n2,1,3\n5,4,6\n", "#made today\n1,2,3\n4,5,6\n",
        "# made, by, me\n#item,user,rating\n2,1,3\n5,4,6\n",
        "1\x01"
        "2\x01"
        "3\n4\x01"
        "5\x01"
        "6\n",
        "%%MatrixMarket matrix coordinate integer general\n%\n4 5 2\n1 2 3\n4 5 6\n"}) {
    EXPECT_EQ(read_in_pieces(text, {}, "log.txt"), (Lines{"1|2|3", "4|5|6"})) << text;
  }
  EXPECT_EQ(read("#a1,2\nb1,3\n"), (Lines{"#a1|2|1", "b1|3|1"}));
  EXPECT_THAT(refusal("%%MatrixMarket matrix coordinate real symmetric\n2 2 1\n2 1 3\n"), mentions("general"));
  EXPECT_EQ(from_name<Separator>("\\x01"), from_name<Separator>("\x01"));
}

TEST_F(Sources, RecordsMayStandInAnArray) {
  EXPECT_EQ(read_in_pieces(R"([ {"item": 2, "user": "a,\"]", "x": [{}, 1]},
                                {"user": 3, "item": 4, "text": "cut \ud83d"} ])",
                           {}, "log.json"),
            (Lines{"a,\"]|2|1", "3|4|1"}));
  EXPECT_THAT(refusal(R"([{"user": 1, "item": 2}, 3])", {}, "log.json"), mentions("only objects"));
  EXPECT_THAT(refusal(R"([{"user": 1, "item": 2})", {}, "log.json"), mentions("not valid JSON"));
  EXPECT_THAT(refusal(R"({"user": "\ud83d", "item": 2})", {}, "log.jsonl"), mentions("not text"));
}

TEST_F(Sources, ARecordMayHoldAListOfEvents) {
  EXPECT_EQ(
      read_in_pieces(R"({"session": 1, "events": [{"aid": 5, "ts": 1600000000000, "type": "clicks"}, {"aid": 6}]})"
                     "\n"
                     R"({"events": [{"aid": 7, "more": {"aid": 8}}], "session": 2})"
                     "\n"
                     R"({"session": 3, "events": []})",
                     {}, "log.json"),
      (Lines{"1|5|1|1600000000", "1|6|1", "2|7|1"}));
  EXPECT_EQ(read(R"({"user": 1, "time": 60, "items": [5, 6]})", {}, "log.jsonl"), (Lines{"1|5|1|60", "1|6|1|60"}));
  const std::string two = R"({"user": 1, "seen": [{"sku": 5}], "bought": [{"sku": 6}]})";
  EXPECT_THAT(refusal(two, {}, "log.jsonl"), mentions("'seen'", "--columns"));
  EXPECT_EQ(read(two, {.columns = "user=user,item=bought.sku"}, "log.jsonl"), Lines{"1|6|1"});
}

TEST_F(Sources, AKeyThatComesLateDoesNotLoseSilently) {
  std::string log;
  for (int line = 0; line < 2000; ++line)
    log += R"({"session": 1, "item": 2})"
           "\n";
  EXPECT_THAT(refusal(log + R"({"session": 1, "user": 5, "item": 2})", {}, "log.jsonl"),
              mentions("line 2001", "--columns"));
}

TEST_F(Sources, ListsAndBasketsTakeASeparator) {
  const Lines rows{"1|10|1", "1|a b|1", "2|x,y|1"};
  const ReadOptions lists{.format = LogFormat::lists, .separator = Separator::comma};
  EXPECT_EQ(read_in_pieces("# lists\n1\t10,a b\n\n2,\"x,y\",,\n", lists, "log.txt"), rows);
  EXPECT_EQ(read("Lee, Ann\t10,20\n", lists), (Lines{"Lee, Ann|10|1", "Lee, Ann|20|1"}));
  EXPECT_EQ(lines_of(*read_rows(save("log.txt", "1,10\nNULL\nNULL,20\nNA\n"), lists).user_ids), Lines{"1"});
  EXPECT_EQ(read("Ann Lee\t10 20\n", {LogFormat::lists}), (Lines{"Ann Lee|10|1", "Ann Lee|20|1"}));
  EXPECT_EQ(read_in_pieces("10, a b\n\n,\"x,y\",\n", {.format = LogFormat::baskets, .separator = Separator::comma},
                           "log.txt"),
            rows);
  EXPECT_EQ(read("5 6\n7\n", {LogFormat::baskets}), (Lines{"1|5|1", "1|6|1", "2|7|1"}));
  EXPECT_THAT(refusal("10,20\n10,20,30\n"),
              mentions("--format lists --separator comma", "--format baskets --separator comma"));
}

}  // namespace
}  // namespace itemsim
