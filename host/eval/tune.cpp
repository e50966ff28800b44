#include "itemsim/tune.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cpu/host_backend.hpp"
#include "eval/growing_lists.hpp"
#include "eval/product.hpp"
#include "eval/search_space.hpp"
#include "eval/tally.hpp"
#include "itemsim/similarity.hpp"
#include "support/parallel.hpp"
#include "support/stage.hpp"

namespace itemsim {
namespace {

// Shows many calls as one stage of equal steps, and passes each of their remarks on only once.
class SearchObserver : public Observer {
 public:
  SearchObserver(const Execution& outer, std::size_t steps)
      : outer_(outer.observer), stage_(outer, "tune", static_cast<double>(steps)) {}

  bool progress(std::string_view /*stage*/, double share_done) override {
    advance_to(std::max(share_done, share_));
    return true;
  }
  void engine_chosen(Engine engine) override { outer_->engine_chosen(engine); }
  void note(std::string_view text) override {
    if (said_.emplace(text).second) outer_->note(text);
  }
  void warning(std::string_view text) override {
    if (said_.emplace(text).second) outer_->warning(text);
  }

  void finish_step() {
    advance_to(1);
    share_ = 0;
  }

 private:
  void advance_to(double share) { stage_.advance(share - std::exchange(share_, share)); }

  Observer* outer_;
  Stage stage_;
  double share_ = 0;  // of the current step
  std::set<std::string> said_;
};

// Evaluates neighbour lists on one pair of logs.
class Judge {
 public:
  Judge(const MatrixView& train, const eval::HeldOut& held_out, std::int64_t at, const Execution& execution)
      : train_(train),
        held_out_(held_out),
        cutoffs_{at},
        execution_(execution),
        users_(eval::alike_together(train, held_out.warm_users, thread_count(execution))),
        negative_ratings_(cpu::HostBackend(execution).max(std::ssize(train.ratings), [&](std::int64_t entry) {
          return train.ratings[entry] < 0;
        }) != 0) {}

  [[nodiscard]] Metrics popular() const {
    eval::PopularFill fill(train_, {}, thread_count(execution_));
    const Lists none(train_.items);
    return eval::evaluate_product(product(none, {.history = History::binary}), held_out_, cutoffs_, &fill, execution_)
        .at[0];
  }

  // For each of `ks`, from which `growing` was made.
  [[nodiscard]] std::vector<Metrics> metrics(const Lists& neighbors, const eval::GrowingLists& growing,
                                             std::span<const std::int64_t> ks, const Ranking& ranking) const {
    cpu::ListProduct whole = product(neighbors, ranking);
    std::vector<Metrics> found;
    if (negative_ratings_ && ranking.history == History::rating) {
      for (const std::int64_t k : ks) {
        whole.list_prefix = k;
        found.push_back(eval::evaluate_product(whole, held_out_, cutoffs_, nullptr, execution_).at[0]);
      }
      return found;
    }
    std::vector tallies(ks.size(), eval::Tally(held_out_, cutoffs_, train_.items, thread_count(execution_)));
    growing.rank(whole.histories, users_, whole.n, execution_, [&](auto user, auto step, auto best, int worker) {
      tallies[step].add(held_out_.case_of_user[user], best, worker);
    });
    for (const eval::Tally& tally : tallies) found.push_back(tally.finish().at[0]);
    return found;
  }

 private:
  [[nodiscard]] cpu::ListProduct product(const Lists& neighbors, const Ranking& ranking) const {
    return eval::product_of(train_, neighbors, cutoffs_[0], ranking, {}, execution_);
  }

  const MatrixView& train_;
  const eval::HeldOut& held_out_;
  std::array<std::int64_t, 1> cutoffs_;
  Execution execution_;
  Array<std::int32_t> users_;
  bool negative_ratings_;
};

// `neighbors_of(params, execution)` computes the lists of `train`.
template <class NeighborsOf>
Tuning search(const MatrixView& train, const eval::HeldOut& held_out, const TuneParams& params,
              const Execution& execution, const NeighborsOf& neighbors_of) {
  const auto [computations, scorings, histories] = eval::search_space(params, !train.ratings.empty());
  SearchObserver observer(execution, computations.size() * (1 + scorings.size() * histories.size()));
  Execution inner = execution;
  if (execution.observer != nullptr) inner.observer = &observer;
  const Judge judge(train, held_out, params.at, inner);

  Tuning tuning{.metric = params.metric, .users = held_out.cases(), .popular = judge.popular()};
  for (const auto& [setting, ks] : computations) {
    const Lists neighbors = neighbors_of(setting, inner);
    observer.finish_step();
    for (const Scoring scoring : scorings) {
      const eval::GrowingLists growing(neighbors, ks, scoring, thread_count(execution));
      for (const History history : histories) {
        for (auto k = ks.begin(); const Metrics& metrics : judge.metrics(neighbors, growing, ks, {scoring, history})) {
          tuning.trials.emplace_back(Trial{setting, {scoring, history}, metrics}).similarity.k = *k++;
        }
        observer.finish_step();
      }
    }
  }
  std::ranges::stable_sort(tuning.trials, {}, [&](const Trial& trial) {
    return std::pair(-trial.metrics[params.metric].value, trial.similarity.k);
  });
  return tuning;
}

}  // namespace

Tuning tune(const MatrixView& train, const MatrixView& validation, const TuneParams& params,
            const Execution& execution) {
  validate(params, execution.engine);
  eval::check_input(train, execution);
  eval::check_input(validation, execution);
  const eval::HeldOut held_out(train, validation, thread_count(execution));
  return search(train, held_out, params, execution, [&](const SimilarityParams& setting, const Execution& inner) {
    return similarity(train, setting, inner);
  });
}

Tuning tune(const Log& train, const Log& validation, const TuneParams& params, const Execution& execution) {
  validate(params, execution.engine);
  eval::require_related(train, validation);
  const eval::HeldOut held_out(train, validation, *train.item_ids, thread_count(execution));
  return search(
      train.matrix.view(), held_out, params, execution,
      [&](const SimilarityParams& setting, const Execution& inner) { return similarity(train, setting, inner).lists; });
}

std::string options_text(const Trial& trial) {
  const SimilarityParams& setting = trial.similarity;
  std::string text = fmt::format("--measure {} -k {}", name_of(setting.measure), setting.k);
  const auto add_number = [&](std::string_view option, const auto& number) {
    if (number) text += fmt::format(" {} {}", option, *number);
  };
  const auto add_name = [&](std::string_view option, auto value) {
    if (value != decltype(value){}) text += fmt::format(" {} {}", option, name_of(value));
  };
  if (setting.shrink != 0) add_number("--shrink", setting.shrink);
  add_number("--alpha", setting.alpha);
  add_number("--beta", setting.beta);
  add_name("--values", setting.values);
  add_name("--normalize", setting.normalize);
  add_number("--min-user-items", setting.min_user_items);
  add_number("--max-user-items", setting.max_user_items);
  add_number("--max-item-users", setting.max_item_users);
  add_name("--scoring", trial.ranking.scoring);
  add_name("--history", trial.ranking.history);
  return text;
}

std::vector<Metric> shown_metrics(Metric ranked_by) {
  std::vector<Metric> metrics{ranked_by};
  for (const Metric metric : {Metric::recall, Metric::ndcg, Metric::coverage}) {
    if (metric != ranked_by) metrics.push_back(metric);
  }
  return metrics;
}

}  // namespace itemsim
