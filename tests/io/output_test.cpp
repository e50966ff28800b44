#include "itemsim/output.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <bit>
#include <charconv>
#include <thread>

#include "cpu/vector_targets.hpp"
#include "io/bytes/file.hpp"
#include "io/files.hpp"

namespace itemsim {
namespace {

namespace fs = std::filesystem;

// Files as the first release wrote them. Every later one must read them.
constexpr const char* kJson = R"({
"7": [["=1", 0.5], ["a \"b\"", 1e-07]],
"=1": [],
"007": [["7", 0.33333334]]
}
)";
constexpr const char* kCsv = "item,neighbor,score\n7,'=1,0.5\n7,\"a \"\"b\"\"\",1e-07\n007,7,0.33333334\n";
constexpr const char* kTsv = "item\tneighbor\tscore\n7\t'=1\t0.5\n7\t\"a \"\"b\"\"\"\t1e-07\n007\t7\t0.33333334\n";
constexpr const char* kLists = "7\t=1:0.5,a \"b\":1e-07\n=1\t\n007\t7:0.33333334\n";

class Writing : public FileTest {
 protected:
  int shell(const std::string& command) const {
    return std::system(fmt::format("cd '{}' && ({}) >answer 2>&1", folder_.string(), command).c_str());
  }

  [[nodiscard]] NamedLists neighbors(const std::string& text = kJson) const {
    return read_neighbors({save("n", text)});
  }

  [[nodiscard]] std::string written(const std::string& name, const WriteOptions& options = {}) const {
    write_neighbors(at(name), neighbors(), options);
    return load(name);
  }

  [[nodiscard]] std::ptrdiff_t file_count() const { return std::distance(fs::directory_iterator(folder_), {}); }
};

TEST_F(Writing, EachFormatHasItsBytes) {
  EXPECT_EQ(written("n.json"), kJson);
  EXPECT_EQ(written("n.CSV"), kCsv);
  EXPECT_EQ(written("n.tsv"), kTsv);
  EXPECT_EQ(written("n.txt", {ListFormat::lists}), kLists);
  EXPECT_EQ(written("n.txt", {ListFormat::lists, "=>", ";", "|"}),
            "7=>=1|0.5;a \"b\"|1e-07\n=1=>\n007=>7|0.33333334\n");
}

TEST_F(Writing, EachFormatReadsBack) {
  for (const char* text : {kJson, kCsv, kTsv, kLists}) {
    EXPECT_EQ(lines_of(neighbors(text)), (Lines{"7|=1|0.5", "7|a \"b\"|1e-07", "007|7|0.33333334"})) << text;
  }
}

TEST_F(Writing, OnlyListedRowsAreWritten) {
  NamedLists lists = neighbors();
  lists.listed = {2};
  write_recommendations(at("r.csv"), lists);
  EXPECT_EQ(load("r.csv"), "user,item,score\n007,7,0.33333334\n");
  lists.listed->clear();
  write_recommendations(at("r.json"), lists);
  EXPECT_EQ(load("r.json"), "{\n}\n");
}

TEST_F(Writing, ForeignNeighboursAreRankedAndShardsJoined) {
  const auto first = save("a.json", R"({"1": [[30, 0.25], [20, 0.25], [5, 0.0], [6, 1e-60], [7, 0.5]]})");
  const auto second = save("b.csv", "item,neighbor,score\n2,1,1\n");
  EXPECT_EQ(lines_of(read_neighbors({second, first})), (Lines{"1|7|0.5", "1|20|0.25", "1|30|0.25", "2|1|1"}));
  EXPECT_THAT(failure_of([&] { return read_neighbors({second, second}); }), mentions("'2'", "twice"));
  for (const char* text : {"", "user,item\n1,2\n", R"({"1": [[2]]})", R"({"1": [[2, 1e60]]})", "1\t2:x\n", "1\t:1\n"}) {
    EXPECT_THROW(std::ignore = neighbors(text), InputError) << text;
  }
}

TEST_F(Writing, OptionsMustSuitTheFormatAndTheIds) {
  EXPECT_THROW(list_format("n.json", {.key_separator = ";"}), OptionError);
  EXPECT_THROW(list_format("n.json", {.key_prefix = "n:"}), OptionError);
  EXPECT_THROW(list_format("n", {.format = ListFormat::lists, .score_separator = ","}), OptionError);
  EXPECT_THROW(list_format("n", {.format = ListFormat::lists, .entry_separator = "."}), OptionError);
  EXPECT_THROW(list_format("n.parquet"), OptionError);
  save("n.txt", "old");
  EXPECT_THAT(failure_of([&] { return written("n.txt", {ListFormat::lists, " "}); }), mentions("a \"b\"", "separator"));
  EXPECT_EQ(load("n.txt"), "old");
}

TEST(Scores, AreWrittenAsToCharsWritesThem) {
  const auto check = [](float score) {
    std::string found;
    append_score(found, score);
    std::array<char, 32> wanted{};
    ASSERT_EQ(found, std::string(wanted.data(), std::to_chars(wanted.begin(), wanted.end(), score).ptr));
  };
  testing::on_each_instruction_set([&] {
    for (std::uint32_t bits = 0; bits < 0xff000000 && !HasFailure(); bits += 4099) check(std::bit_cast<float>(bits));
    for (int digits = 1; digits <= 1100; ++digits) {
      for (const double scale : {1e-7, 1e-5, 1e-4, 1e-3, 1.0 / 1024, 1.0, 1e2})
        check(static_cast<float>(digits * scale));
    }
  });
}

TEST_F(Writing, ListsAndIdsMayHaveAnyLength) {
  for (const int usual_length : {1, 40}) {
    std::string text = "item,neighbor,score\n";
    for (const int count : {1, 127, 128, 129, 300}) {
      for (int at = 0; at < count; ++at) {
        const int length = at % 20 == 0 ? 1 + at : usual_length + at % 30;
        text += fmt::format("{},{:x<{}},{}\n", count, at, length, 2000.0F / static_cast<float>(1 + at * at));
      }
    }
    const NamedLists lists = neighbors(text);
    testing::on_each_instruction_set([&] {
      write_neighbors(at("n.csv"), lists);
      EXPECT_TRUE(load("n.csv") == text) << usual_length;
    });
  }
}

TEST(Cells, OnlyWhatASpreadsheetWouldRunIsGuarded) {
  const auto cell = [](std::string_view text) {
    std::string out;
    append_cell(out, text);
    return out;
  };
  for (const std::string formula : {"=1+1", "+SUM(A1)", "-cmd|x", "@a!b", "''=2", "' =3"})
    EXPECT_EQ(cell(formula), "'" + formula);
  for (const char* text : {"-9e1ONY", "@ann", "+1", "'tis", "a=(b)"}) EXPECT_EQ(cell(text), text);
  EXPECT_EQ(cell(" =1"), "\"' =1\"");
  EXPECT_EQ(cell("\t\r-a(b)"), "\"'\t\r-a(b)\"");
  EXPECT_EQ(cell("a;=1"), "\"a;=1\"");
}

TEST_F(Writing, NeighboursThatWereCutShortAreRefused) {
  for (const char* cut : {"item,neighbor,score\na,b,0.9\na,c,8.1", "a\tb:0.9,c:8.1"}) {
    EXPECT_THAT(failure_of([&] { return neighbors(cut); }), ::testing::HasSubstr("cut short"));
  }
  EXPECT_THAT(failure_of([&] {
                read_neighbors({save("a.json", kJson), save("b.json", "")});
              }),
              ::testing::HasSubstr("b.json"));
  EXPECT_THROW(write_text(at("n.csv.zst"), "text"), OptionError);
}

TEST_F(Writing, ANewFileKeepsTheOldOnesAccessList) {
  write_text(at("out"), "old");
  if (shell("setfacl -m u:12345:r,g::- out && setfacl -d -m u:23456:rw .") != 0) GTEST_SKIP() << "no access lists here";
  const auto expect_kept = [&] {
    ASSERT_EQ(shell("getfacl -n out >before"), 0);
    write_text(at("out"), "new");
    EXPECT_EQ(shell("getfacl -n out | cmp - before"), 0);
  };
  expect_kept();
  ASSERT_EQ(shell("setfacl -b out"), 0);
  expect_kept();
}

TEST_F(Writing, WaitsForRoomInANonBlockingPipe) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe2(ends.data(), O_CLOEXEC), 0);
  const File reading(ends[0]);
  File writing(ends[1]);
  fcntl(ends[1], F_SETFL, O_NONBLOCK);
  const std::string text(1 << 20, 'x');
  std::size_t received = 0;
  std::thread reader([&] {
    std::array<char, 64> little{};
    for (ssize_t count = 0; (count = ::read(ends[0], little.data(), little.size())) > 0;) received += count;
  });
  EXPECT_NO_THROW(write_text(fmt::format("/dev/fd/{}", ends[1]), text));
  writing = File();
  reader.join();
  EXPECT_EQ(received, text.size());
}

TEST_F(Writing, AFailureLeavesTheOldFileAndNothingElse) {
  const auto fails_late = [](std::int64_t piece, std::string& text) {
    if (piece == 50) throw InputError("bad piece");
    text = "new";
  };
  EXPECT_EQ(failure_of([&] { write_pieces(save("out", "old"), 100, fails_late, {.threads = 4}); }), "bad piece");
  EXPECT_EQ(load("out"), "old");
  EXPECT_EQ(file_count(), 1);
}

TEST_F(Writing, ASplitAppearsWholeOrNotAtAll) {
  // A folder that takes the test file's place makes only the last step fail.
  struct Obstacle : Observer {
    fs::path path;
    bool progress(std::string_view /*stage*/, double /*share_done*/) override {
      return fs::create_directory(path), true;
    }
  } obstacle;
  obstacle.path = at("test.csv");
  const Rows rows = read_rows(save("train.csv", "1,2\n"));
  EXPECT_THROW(write_split(at("train.csv"), at("test.csv"), {rows, rows}, {}, {.observer = &obstacle}), FileError);
  EXPECT_EQ(load("train.csv"), "1,2\n");
  EXPECT_EQ(file_count(), 2);
}

TEST_F(Writing, ALinkAndPermissionsSurvive) {
  fs::permissions(save("private", "old"), fs::perms(0640));
  fs::create_symlink("private", at("link"));
  write_text(at("link"), "new");
  EXPECT_TRUE(fs::is_symlink(at("link")));
  EXPECT_EQ(load("private"), "new");
  EXPECT_EQ(fs::status(at("private")).permissions(), fs::perms(0640));
}

TEST_F(Writing, AnOutputIsNeverAnInput) {
  const fs::path log = save("parts/log.csv", "1,2\n");
  fs::create_symlink(log, at("soft"));
  fs::create_hard_link(log, at("hard"));
  for (const char* name : {"parts/../parts/log.csv", "soft", "hard"}) {
    EXPECT_THROW(check_paths({log}, {at(name)}), OptionError) << name;
  }
  EXPECT_THROW(check_paths({at("parts")}, {at("parts/new.json")}), OptionError);
  EXPECT_THROW(check_paths({at("parts")}, {at("hard")}), OptionError);
  EXPECT_THROW(check_paths({}, {at("a"), at("./a")}), OptionError);
  EXPECT_THROW(check_paths({"-", "-"}, {}), OptionError);
  EXPECT_THROW(check_paths({}, {at("absent/a")}), FileError);
  EXPECT_THROW(check_paths({}, {at("parts")}), FileError);
  check_paths({log, ""}, {at("a"), "", "/dev/null"});
  EXPECT_EQ(file_count(), 3);
}

// A Redis server of the test's own, on a free loopback port.
class Redis : public Writing {
 protected:
  void SetUp() override {
    if (shell("command -v redis-server && command -v redis-cli") != 0) GTEST_SKIP() << "redis-server is not installed";
    port_ = free_port();
    ASSERT_EQ(
        shell(fmt::format("redis-server --bind 127.0.0.1 --port {} --save '' --daemonize yes --pidfile pid", port_)),
        0);
    for (int tries = 0; tries < 500 && !started_; ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      started_ = !load("pid").empty() && ask("ping") == "PONG\n";
    }
    ASSERT_TRUE(started_);
  }
  void TearDown() override {
    if (started_) ask("shutdown nosave");
  }

  std::string ask(const std::string& words) const {
    shell(fmt::format("redis-cli -h 127.0.0.1 -p {} {}", port_, words));
    return load("answer");
  }

 private:
  static int free_port() {
    const File probe(socket(AF_INET, SOCK_STREAM, 0));
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* general = reinterpret_cast<sockaddr*>(&address);
    if (bind(probe.get(), general, size) != 0 || getsockname(probe.get(), general, &size) != 0) return 0;
    return ntohs(address.sin_port);
  }

  int port_ = 0;
  bool started_ = false;
};

TEST_F(Redis, ALoadReplacesTheOneBefore) {
  const WriteOptions options{.format = ListFormat::redis, .key_prefix = "n:"};
  write_neighbors(at("old"), neighbors(R"({"7": [["gone", 1]], "=1": [["gone", 1]], "a\r\nb": [["c\nd", 2]]})"),
                  options);
  write_neighbors(at("new"), neighbors(), options);
  for (const std::string file : {"old", "new", "new"}) EXPECT_THAT(ask("--pipe <" + file), mentions("errors: 0,"));
  EXPECT_EQ(ask("zrevrange n:7 0 -1"), "=1\na \"b\"\n");
  EXPECT_EQ(std::stof(ask("zscore n:007 7")), 0.33333334F);
  EXPECT_EQ(ask("exists n:=1"), "0\n");
  EXPECT_EQ(ask("zrange 'n:a\r\nb' 0 -1 withscores"), "c\nd\n2\n");
}

}  // namespace
}  // namespace itemsim
