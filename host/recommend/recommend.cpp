#include "itemsim/recommend.hpp"

#include <algorithm>

#include "base/host_backend.hpp"
#include "base/list_writer.hpp"
#include "base/memory.hpp"
#include "base/message.hpp"
#include "base/parallel.hpp"
#include "base/stage.hpp"
#include "itemsim/lookup.hpp"
#include "itemsim/options.hpp"
#include "itemsim/similarity.hpp"
#include "recommend/contributions.hpp"
#include "recommend/explain.hpp"
#include "recommend/joined.hpp"
#include "recommend/product.hpp"

namespace itemsim {
namespace {

using NumberedParams = RecommendParams<std::int32_t>;

constexpr std::int64_t kBeyondAnyMemory = std::int64_t{1} << 56;  // entries, whose bytes can still be counted

// The caller's ids as numbers. Those of users and the basket rise and are distinct.
NumberedParams numbered(const RecommendParams<std::string>& params, const Log& log, const Ids& item_ids,
                        const Execution& execution) {
  NumberedParams numbers{.n = params.n, .ranking = params.ranking, .reasons = params.reasons};
  numbers.excluded = eval::excluded_items(params.excluded, item_ids, execution);
  if (params.users) {
    for (const std::string& user : *params.users) {
      if (!log.user_ids->find(user)) throw InputError(message("`--user`: the log has no user '{}'", user));
    }
    numbers.users = find_ids(*params.users, *log.user_ids);
  }
  if (params.basket) {
    numbers.basket = find_ids(*params.basket, item_ids);
    const bool hopeless = numbers.basket->empty() && params.ranking.fill == Fill::none;
    for (const std::string& item : *params.basket) {
      if (hopeless) throw InputError(message("`--basket`: no item is known, such as '{}'", item));
      if (!item_ids.find(item)) warn(execution, message("`--basket`: skipped the unknown item '{}'", item));
    }
  }
  return numbers;
}

void require_log(const Log& log, const RecommendParams<std::string>& params) {
  if (log.user_ids == nullptr && (!params.basket || params.ranking.fill == Fill::popular)) {
    throw OptionError(spelled("a log is needed, except for `--basket` with `--neighbors` and without `--fill`"));
  }
}

// The items whose lists the chosen users or the basket read, if that is known beforehand.
std::optional<std::vector<std::int32_t>> needed_items(const MatrixView& matrix, const NumberedParams& params) {
  if (params.ranking.scoring == Scoring::candidate) return std::nullopt;
  if (!params.users) return params.basket;
  eval::ItemBits taken(matrix.items);
  for (const std::int32_t user : *params.users) {
    for (const std::int32_t item : matrix.items_of(user)) taken.insert(item);
  }
  std::vector<std::int32_t> items;
  for (std::int32_t item = 0; item < matrix.items; ++item) {
    if (taken.contains(item)) items.push_back(item);
  }
  return items;
}

// An upper bound on the length of all recommendations together.
std::int64_t most_entries(const eval::ListProduct& product, Fill fill, const Execution& execution) {
  constexpr std::int64_t kNotWorthCounting = 1 << 26;
  const std::int64_t full = product.user_count() * product.n;
  if (fill == Fill::popular || full < kNotWorthCounting) return full;
  return static_cast<std::int64_t>(cpu::HostBackend(execution).sum(product.user_count(), [&](std::int64_t at) {
    std::int64_t terms = 0;
    for (const std::int32_t item : product.histories.items_of(product.user_at(at))) {
      if ((terms += std::ssize(product.steps[0][item])) >= product.n) return product.n;
    }
    return terms;
  }));
}

// A reason is a term, and is held twice while the threads' pieces are joined.
void require_room_for_reasons(const eval::ListProduct& product, std::int64_t entries, std::int64_t reasons,
                              const Execution& execution) {
  const auto most =
      static_cast<std::int64_t>(cpu::HostBackend(execution).sum(product.user_count(), [&](std::int64_t at) {
        const std::span<const std::int32_t> history = product.histories.items_of(product.user_at(at));
        std::int64_t terms = 0;
        for (const std::int32_t item : history) terms += std::ssize(product.steps[0][item]);
        return std::min(terms, product.n * std::min(reasons, std::ssize(history)));
      }));
  require_memory(entries * std::int64_t{sizeof(Entry)} + 2 * most * std::int64_t{sizeof(Reason)},
                 spelled_option("--explain"), spelled("lower `-n` or `--reasons`, or choose users with `--user`"));
}

Recommendations<Lists> rank(const MatrixView& log, const Lists& neighbors, const NumberedParams& params,
                            const Execution& execution) {
  const int threads = thread_count(execution);
  const std::array<std::int64_t, 2> basket_offsets{0, params.basket ? std::ssize(*params.basket) : 0};
  const MatrixView histories = params.basket ? MatrixView{1, log.items, basket_offsets, *params.basket} : log;
  const auto steps = eval::contributions(neighbors, params.ranking.scoring, eval::kWholeLists, execution);
  auto product = eval::product_of(histories, steps, params.n, params.ranking.history, params.excluded, execution);
  if (params.users) product.users = *params.users;

  const std::int64_t entries = std::min(most_entries(product, params.ranking.fill, execution), kBeyondAnyMemory);
  require_memory(entries * std::int64_t{sizeof(Entry)}, "the recommendations",
                 spelled("lower `-n`, or choose users with `--user`"));
  if (params.reasons > 0) require_room_for_reasons(product, entries, params.reasons, execution);
  std::optional<eval::PopularFill> fill;
  if (params.ranking.fill == Fill::popular) fill.emplace(log, params.excluded, threads);

  ListWriter writer(histories.users, threads);
  eval::for_each_top_list(product, execution,
                          [&](std::int32_t user, std::size_t /*step*/, std::span<const Entry> best, int worker) {
                            if (fill) best = fill->complete(best, histories.items_of(user), product.n, worker);
                            std::ranges::copy(best, writer.append(user, best.size(), worker).begin());
                          });
  Recommendations<Lists> result{writer.finish(), {}};
  if (params.reasons > 0) result.reasons = eval::explain(product, result.lists, params.reasons, execution);
  return result;
}

Recommendations<NamedLists> named(Recommendations<Lists> result, const NumberedParams& params, const Log& log,
                                  const std::shared_ptr<const Ids>& item_ids) {
  NamedLists lists{log.user_ids, item_ids, std::move(result.lists), {}};
  if (params.users) lists.listed.emplace(params.users->begin(), params.users->end());
  if (params.basket) {
    constexpr std::string_view kName = "basket";
    lists.row_ids = std::make_shared<Ids>(Ids{{kName.begin(), kName.end()}, {0, kName.size()}});
  }
  return {std::move(lists), std::move(result.reasons)};
}

}  // namespace

template <class Id>
void validate(const RecommendParams<Id>& params) {
  check_options(params);
  if (params.users && params.basket) throw OptionError(spelled("`--user` and `--basket` exclude each other"));
}
template void validate(const RecommendParams<std::int32_t>& params);
template void validate(const RecommendParams<std::string>& params);

Recommendations<Lists> recommend(const MatrixView& histories, const Lists& neighbors, const NumberedParams& params,
                                 const Execution& execution) {
  validate(params);
  eval::check_inputs(histories, neighbors, execution);
  eval::require_in_range(params.excluded, histories.items, "item");
  NumberedParams tidy = params;
  if (tidy.users) eval::require_in_range(eval::make_distinct(*tidy.users), histories.users, "user");
  if (tidy.basket) eval::require_in_range(eval::make_distinct(*tidy.basket), histories.items, "item");
  return rank(histories, neighbors, tidy, execution);
}

Recommendations<NamedLists> recommend(const Log& log, const NamedLists& neighbors,
                                      const RecommendParams<std::string>& params, const Execution& execution) {
  validate(params);
  require_log(log, params);
  const eval::Joined joined(log, neighbors, params.ranking.scoring, execution);
  const NumberedParams numbers = numbered(params, log, *joined.item_ids(), execution);
  return named(rank(joined.histories(), joined.lists(), numbers, execution), numbers, log, joined.item_ids());
}

Recommendations<NamedLists> recommend(const Log& log, const SimilarityParams& similarity,
                                      const RecommendParams<std::string>& params, const Execution& execution) {
  validate(params);
  if (log.user_ids == nullptr) throw OptionError("a log is needed to compute neighbours");
  const MatrixView matrix = log.matrix.view();
  const NumberedParams numbers = numbered(params, log, *log.item_ids, execution);
  const auto needed = needed_items(matrix, numbers);
  SimilarityParams narrowed = similarity;
  if (needed && !narrowed.only_items) narrowed.only_items = *needed;
  const NamedLists neighbors = itemsim::similarity(log, narrowed, execution);
  return named(rank(matrix, neighbors.lists, numbers, execution), numbers, log, log.item_ids);
}

}  // namespace itemsim
