#include "eval/cases.hpp"

#include <algorithm>
#include <set>

namespace itemsim::eval {
namespace {

using IdSet = std::set<std::string, decltype(&id_before)>;

std::shared_ptr<const Ids> packed(const IdSet& names) {
  auto ids = std::make_shared<Ids>();
  for (const std::string& name : names) {
    ids->bytes.insert(ids->bytes.end(), name.begin(), name.end());
    ids->offsets.push_back(std::ssize(ids->bytes));
  }
  return ids;
}

std::int32_t position(const Ids& ids, const std::string& id) { return ids.find(id).value_or(-1); }

void add_list(Lists& lists, std::int32_t row, Array<Entry> list) {
  lists.set(row, list);
  lists.adopt(std::move(list));
}

std::set<std::int32_t> random_items(std::mt19937& random, std::int32_t items, int longest) {
  std::set<std::int32_t> chosen;
  for (auto left = random() % (longest + 1); left > 0; --left)
    chosen.insert(std::min(random() % items, random() % items));
  return chosen;
}

void sort_best_first(std::span<Entry> list) { std::ranges::stable_sort(list, std::greater(), &Entry::score); }

}  // namespace

NamedLists lists_of(const ScoredById& lists) {
  IdSet rows(id_before);
  IdSet items(id_before);
  for (const auto& [row, list] : lists) {
    rows.insert(row);
    for (const auto& entry : list) items.insert(entry.first);
  }
  NamedLists named{packed(rows), packed(items), Lists(static_cast<std::int32_t>(rows.size()))};
  for (const auto& [row, list] : lists) {
    Array<Entry> entries;
    for (const auto& [item, score] : list) entries.push_back({position(*named.item_ids, item), score});
    add_list(named.lists, position(*named.row_ids, row), std::move(entries));
  }
  return named;
}

Log log_of(const ScoredById& histories) {
  const NamedLists named = lists_of(histories);
  Rows rows{named.row_ids, named.item_ids};
  for (std::int32_t user = 0; user < named.lists.size(); ++user) {
    for (const auto& [item, rating] : named.lists[user]) {
      rows.users.push_back(user);
      rows.items.push_back(item);
      rows.ratings.push_back(rating);
    }
  }
  return make_log(std::move(rows));
}

ScoredById plain(const NamedLists& lists) {
  ScoredById result;
  for (std::int32_t row = 0; row < lists.lists.size(); ++row) {
    if (lists.listed && !std::ranges::binary_search(*lists.listed, row)) continue;
    Scored& list = result[std::string((*lists.row_ids)[row])];
    for (const auto& [item, score] : lists.lists[row]) list.emplace_back((*lists.item_ids)[item], score);
  }
  return result;
}

Matrix random_matrix(std::mt19937& random, std::int32_t users, std::int32_t items, int longest, int lowest_rating) {
  Matrix matrix{users, items};
  for (std::int32_t user = 0; user < users; ++user) {
    for (const std::int32_t item : random_items(random, items, longest)) {
      matrix.columns.push_back(item);
      matrix.ratings.push_back(lowest_rating + static_cast<int>(random() % 5));
    }
    matrix.offsets.push_back(std::ssize(matrix.columns));
  }
  return matrix;
}

Lists random_lists(std::mt19937& random, std::int32_t items, int longest) {
  Lists lists(items);
  for (std::int32_t row = 0; row < items; ++row) {
    Array<Entry> list;
    for (const std::int32_t item : random_items(random, items, longest)) {
      if (item != row) list.push_back({item, static_cast<float>(1 + random() % 8) / 8});
    }
    sort_best_first(list);
    add_list(lists, row, std::move(list));
  }
  return lists;
}

std::optional<float> plain_term(const MatrixView& histories, const Lists& neighbors, const Ranking& ranking,
                                std::int32_t user, std::int32_t source, std::int32_t candidate) {
  const auto history = histories.items_of(user);
  const auto place = histories.offsets[user] + (std::ranges::find(history, source) - history.begin());
  const double rating = ranking.history == History::binary ? 1 : histories.ratings[place];
  const bool forward = ranking.scoring == Scoring::history;
  for (const auto& [item, score] : neighbors[forward ? source : candidate]) {
    if (item == (forward ? candidate : source)) return static_cast<float>(rating * score);
  }
  return std::nullopt;
}

std::vector<Entry> plain_recommendations(const MatrixView& histories, const Lists& neighbors,
                                         const RecommendParams<std::int32_t>& params, std::int32_t user) {
  const auto history = histories.items_of(user);
  std::set<std::int32_t> taken(history.begin(), history.end());
  taken.insert(params.excluded.begin(), params.excluded.end());
  std::vector<Entry> list;
  for (std::int32_t item = 0; item < histories.items; ++item) {
    float score = 0;
    for (const auto source : history)
      score += plain_term(histories, neighbors, params.ranking, user, source, item).value_or(0);
    if (score > 0 && taken.insert(item).second) list.push_back({item, score});
  }
  sort_best_first(list);
  if (params.ranking.fill == Fill::popular) {
    std::vector<Entry> popular(histories.items);
    for (std::int32_t item = 0; item < histories.items; ++item) popular[item] = {item, 0};
    for (const std::int32_t item : histories.columns) ++popular[item].score;
    sort_best_first(popular);
    for (float rank = 0; const auto& [item, users] : popular) {
      ++rank;
      if (users > 0 && !taken.contains(item)) list.push_back({item, -rank});
    }
  }
  list.resize(std::min<std::size_t>(list.size(), params.n));
  return list;
}

std::vector<Ranking> all_rankings() {
  std::vector<Ranking> rankings;
  for (const Scoring scoring : {Scoring::history, Scoring::candidate}) {
    for (const History history : {History::rating, History::binary}) {
      for (const Fill fill : {Fill::none, Fill::popular}) rankings.push_back({scoring, history, fill});
    }
  }
  return rankings;
}

}  // namespace itemsim::eval
