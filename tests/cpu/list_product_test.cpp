#include "cpu/list_product.hpp"

#include <gtest/gtest.h>

#include "common/matrices.hpp"
#include "common/reference.hpp"
#include "cpu/vector_targets.hpp"
#include "itemsim/similarity.hpp"
#include "support/list_writer.hpp"

namespace itemsim::testing {
namespace {

Scores plain_scores(const cpu::ListProduct& product) {
  const MatrixView& histories = product.histories;
  std::vector<std::vector<Entry>> added_by(histories.items);
  for (std::int32_t item = 0; item < histories.items; ++item) {
    const auto list = (*product.lists)[item];
    for (const Entry entry : list.first(std::min(std::ssize(list), product.list_prefix))) {
      if (product.by_candidate)
        added_by[entry.item].push_back({item, entry.score});
      else
        added_by[item].push_back(entry);
    }
  }
  Scores scores(histories.users);
  for (std::int32_t user = 0; user < histories.users; ++user) {
    for (std::int64_t at = histories.offsets[user]; at < histories.offsets[user + 1]; ++at) {
      for (const Entry entry : added_by[histories.columns[at]])
        scores[user][entry.item] += histories.ratings[at] * entry.score;
    }
    for (const std::int32_t item : histories.items_of(user)) scores[user].erase(item);
    for (const std::int32_t item : product.excluded) scores[user].erase(item);
    std::erase_if(scores[user], [](const auto& score) { return score.second <= 0; });
  }
  return scores;
}

Lists top_lists(const cpu::ListProduct& product, int threads) {
  ListWriter writer(product.histories.users, threads);
  cpu::for_each_top_list(product, {.threads = threads},
                         [&](std::int32_t user, std::span<const Entry> best, int worker) {
                           std::ranges::copy(best, writer.append(user, best.size(), worker).begin());
                         });
  return writer.finish();
}

TEST(ListProduct, MatchesPlainSums) {
  const std::array excluded{1, 5, 8};
  for (std::uint32_t seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    Matrix matrix = random_matrix(seed, 150, seed < 4 ? 300 : 20000, 80);
    const Lists lists = similarity(matrix.view(), {.k = 40}, {.engine = Engine::cpu});
    for (std::size_t at = 0; seed % 4 == 3 && at < matrix.ratings.size(); at += 3) matrix.ratings[at] *= -1;
    const cpu::ListProduct product{.histories = matrix.view(),
                                   .lists = &lists,
                                   .n = 10,
                                   .list_prefix = seed % 4 == 1 ? 9 : 40,
                                   .by_candidate = seed % 4 == 2,
                                   .excluded = excluded};
    const Lists best = top_lists(product, 1);
    expect_best_of(best, plain_scores(product), {.measure = Measure::dot, .k = product.n});
    on_each_instruction_set([&] { expect_same(top_lists(product, 3), best); });
  }
}

}  // namespace
}  // namespace itemsim::testing
