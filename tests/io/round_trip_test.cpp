// Whatever is written reads back the same, wherever the blocks are cut and on any number of threads.
#include <algorithm>
#include <bit>
#include <random>
#include <set>

#include "base/list_writer.hpp"
#include "io/files.hpp"
#include "io/rows/row_source.hpp"

namespace itemsim {
namespace {

class RoundTrip : public FileTest, public testing::WithParamInterface<int> {
 protected:
  int below(int limit) { return static_cast<int>(random_() % limit); }
  BlockPlan any_plan() { return {1 + below(4), std::size_t{7} << below(9)}; }

  // Made of what the formats give a meaning, apart from the bytes in `avoided`.
  std::shared_ptr<const Ids> any_ids(std::string_view avoided = "") {
    static constexpr auto kPieces = std::to_array<std::string_view>({"0",
                                                                     "7",
                                                                     "42",
                                                                     "99999999",
                                                                     "a",
                                                                     "NA",
                                                                     ",",
                                                                     ";",
                                                                     "\t",
                                                                     "::",
                                                                     "|",
                                                                     " ",
                                                                     "\n",
                                                                     "\r\n",
                                                                     "\"",
                                                                     "\"\"",
                                                                     "\\x",
                                                                     "'",
                                                                     "=",
                                                                     "+(",
                                                                     "],\"k\":[",
                                                                     "{",
                                                                     "\xE8\x8C\xB6",
                                                                     "\xC2\xA0",
                                                                     "a longer piece than one copy takes"});
    std::set<std::string, decltype(&id_before)> texts(id_before);
    for (const std::size_t count = 1 + below(60); texts.size() < count;) {
      std::string text;
      for (int pieces = 1 + below(4); pieces > 0; --pieces) text += kPieces[below(kPieces.size())];
      if (text.find_first_of(avoided) == std::string::npos) texts.insert(text);
    }
    auto ids = std::make_shared<Ids>();
    for (const std::string& text : texts) {
      ids->bytes.insert(ids->bytes.end(), text.begin(), text.end());
      ids->offsets.push_back(std::ssize(ids->bytes));
    }
    return ids;
  }

  Rows any_rows(RowFormat format) {
    const bool bare = format == RowFormat::lists;
    Rows rows{any_ids(bare ? " \t\r\n" : ""), any_ids(bare ? " \t\r\n" : "")};
    const int columns = bare ? 2 : 2 + below(3);
    for (int count = 1 + below(600); count > 0; --count) {
      rows.users.push_back(below(rows.user_ids->size()));
      rows.items.push_back(below(rows.item_ids->size()));
      if (columns > 2) rows.ratings.push_back((below(200) - 50) / (below(2) == 0 ? 10.0 : 7.0));
      if (columns > 3) rows.times.push_back(below(9) == 0 ? NAN : 1e9 + below(1'000'000) / 8.0);
    }
    if (bare || format == RowFormat::json) std::ranges::sort(rows.users);
    return rows;
  }

  NamedLists any_lists(std::string_view avoided) {
    NamedLists named{any_ids(avoided), any_ids(avoided)};
    ListWriter writer(named.row_ids->size(), 1);
    for (std::int32_t row = 0; row < named.row_ids->size(); ++row) {
      std::vector<Entry> list;
      for (std::int32_t item = 0; item < named.item_ids->size(); ++item) {
        if (below(3) == 0) list.push_back({item, below(4) == 0 ? 1 : std::bit_cast<float>(1 + below(0x7f7fffff))});
      }
      std::ranges::stable_sort(list, std::greater(), &Entry::score);
      std::ranges::copy(list, writer.append(row, list.size(), 0).begin());
    }
    named.lists = writer.finish();
    return named;
  }

  std::mt19937 random_{static_cast<unsigned>(GetParam())};
};

TEST_P(RoundTrip, Logs) {
  for (const RowFormat format : {RowFormat::json, RowFormat::jsonl, RowFormat::csv, RowFormat::tsv, RowFormat::lists}) {
    const Rows rows = any_rows(format);
    const auto path = at(fmt::format("log.{}{}", name_of(format), below(3) == 0 ? ".gz" : ""));
    write_rows(path, rows, format);
    // Such odd ids would be taken for lists, or for rows between stray quotes.
    ReadOptions options;
    if (format == RowFormat::lists) options = {.format = LogFormat::lists, .separator = Separator::spaces};
    if (format == RowFormat::csv || format == RowFormat::tsv) options = {.quoting = Quoting::rfc};
    EXPECT_EQ(lines_of(read_rows_in_blocks(path, options, true, any_plan(), {})), lines_of(rows)) << path;
  }
}

TEST_P(RoundTrip, Neighbours) {
  for (const ListFormat format : {ListFormat::json, ListFormat::csv, ListFormat::tsv, ListFormat::lists}) {
    const NamedLists lists = any_lists(format == ListFormat::lists ? "\t\r\n,:{" : "");
    const auto path = at(below(3) == 0 ? "n.gz" : "n");
    write_neighbors(path, lists, {format});
    EXPECT_EQ(lines_of(read_neighbors_in_blocks({path}, any_plan(), {})), lines_of(lists)) << name_of(format);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RoundTrip, testing::Range(0, 20));

using LongFiles = FileTest;

TEST_F(LongFiles, AreTheSameOnAnyNumberOfThreads) {
  // One user's list is longer than any block.
  std::string json = R"({"all": [["0", 1])";
  for (int item = 1; item < 150'000; ++item)
    json += fmt::format(R"(, ["{}", {}])", item, 1.0F / static_cast<float>(item));
  for (int user = 0; user < 50'000; ++user) json += fmt::format(R"(], "u{}": [["{}", 2])", user, user % 7);
  const auto path = save("log.json", json + "]}");
  const Rows rows = read_rows(path, {}, {.threads = 3});
  const NamedLists lists = read_neighbors({path}, {.threads = 3});
  ASSERT_EQ(rows.size(), 200'000);
  for (const std::string name : {".json", ".csv.gz"}) {
    for (const int threads : {1, 5}) {
      write_rows(at(fmt::format("rows{}{}", threads, name)), rows, {}, {.threads = threads});
      write_neighbors(at(fmt::format("lists{}{}", threads, name)), lists, {}, {.threads = threads});
    }
    EXPECT_TRUE(load("rows1" + name) == load("rows5" + name) && load("lists1" + name) == load("lists5" + name));
    EXPECT_TRUE(lines_of(read_neighbors({at("lists5" + name)})) == lines_of(lists));
    EXPECT_EQ(make_log(read_rows(at("rows5" + name))).matrix.ratings, make_log(rows).matrix.ratings);
  }
}

}  // namespace
}  // namespace itemsim
