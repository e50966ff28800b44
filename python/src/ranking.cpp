// Recommending, evaluating and tuning.
#include "bindings.hpp"
#include "itemsim/output.hpp"
#include "itemsim/tune.hpp"

namespace itemsim::python {
namespace {

using Recommended = Recommendations<NamedLists>;
using Recommending = RecommendParams<std::string>;
using Evaluating = EvaluateParams<std::string>;

template <class Params>
Params with_ranking(Params params, const Options& options) {
  options.read("scoring", params.ranking.scoring);
  options.read("history", params.ranking.history);
  options.read("fill", params.ranking.fill);
  options.read("exclude_items", params.excluded);
  validate(params);
  return params;
}

Recommending recommend_params(const Options& options) {
  Recommending params;
  options.read("n", params.n);
  options.read("users", params.users);
  options.read("basket", params.basket);
  options.read("reasons", params.reasons);
  return with_ranking(std::move(params), options);
}

Evaluating evaluate_params(const Options& options) {
  Evaluating params;
  options.read("at", params.at);
  return with_ranking(std::move(params), options);
}

TuneParams tune_params(const Options& options) {
  TuneParams params;
  options.read("metric", params.metric);
  options.read("at", params.at);
  options.read("sample_users", params.sample_users);
  options.read("measure", params.measures);
  options.read("k", params.ks);
  options.read("shrink", params.shrinks);
  options.read("alpha", params.alphas);
  options.read("beta", params.betas);
  options.read("values", params.values);
  options.read("normalize", params.normalizations);
  options.read("scoring", params.scorings);
  options.read("history", params.histories);
  options.read("min_user_items", params.min_user_items);
  options.read("max_user_items", params.max_user_items);
  options.read("max_item_users", params.max_item_users);
  Engine engine = Engine::automatic;
  options.read("engine", engine);
  validate(params, engine);
  return params;
}

// Each figure's name, value and standard error.
using Figures = std::vector<std::tuple<std::string, double, double>>;

Figures figures_of(std::span<const Metrics> cutoffs) {
  Figures figures;
  for (std::size_t at = 0; at < kNames<Metric>.size(); ++at) {
    for (const Metrics& metrics : cutoffs) {
      const auto [value, error] = metrics.figures[at];
      figures.emplace_back(metric_name(static_cast<Metric>(at), metrics.n), value, error);
    }
  }
  return figures;
}

// The keyword arguments of `recommend` and `evaluate` that give a trial.
nb::dict options_of(const Trial& trial) {
  const SimilarityParams& setting = trial.similarity;
  nb::dict options;
  const auto add_name = [&](const char* option, auto value) { options[option] = std::string(name_of(value)); };
  const auto add_number = [&](const char* option, const auto& number) {
    if (number) options[option] = *number;
  };
  add_name("measure", setting.measure);
  options["k"] = setting.k;
  add_number("shrink", setting.shrink);
  add_number("alpha", setting.alpha);
  add_number("beta", setting.beta);
  add_name("values", setting.values);
  add_name("normalize", setting.normalize);
  add_number("min_user_items", setting.min_user_items);
  add_number("max_user_items", setting.max_user_items);
  add_number("max_item_users", setting.max_item_users);
  add_name("scoring", trial.ranking.scoring);
  add_name("history", trial.ranking.history);
  return options;
}

// Each row's offset, then each reason's position, history item and contribution.
auto reasons_of(const Recommended& result) {
  const Array<Reason>& reasons = result.reasons.entries;
  Array<std::int32_t> positions(reasons.size());
  Array<std::int32_t> items(reasons.size());
  Array<float> contributions(reasons.size());
  for (std::size_t at = 0; at < reasons.size(); ++at) {
    positions[at] = reasons[at].position;
    items[at] = reasons[at].item;
    contributions[at] = reasons[at].contribution;
  }
  return std::tuple(hand_over(result.reasons.offsets), hand_over(std::move(positions)), hand_over(std::move(items)),
                    hand_over(std::move(contributions)));
}

const NamedLists& source_of(const NamedLists& neighbors) { return neighbors; }
SimilarityParams source_of(const Setting& setting) { return setting.params(); }

// The neighbours are given, or computed from a Setting.
template <class Source>
void bind_uses_of(nb::module_& module) {
  module.def("recommend", [](const Log& log, const Source& source, const Recommending& params, Call& call) {
    return call.run([&](const Execution& how) { return recommend(log, source_of(source), params, how); });
  });
  module.def(
      "evaluate", [](const Log& train, const Log& test, const Source& source, const Evaluating& params, Call& call) {
        const Evaluation result =
            call.run([&](const Execution& how) { return evaluate(train, test, source_of(source), params, how); });
        return std::tuple(figures_of(result.at), result.users, result.users_without_history,
                          result.users_without_recommendations, result.users_without_test_items);
      });
}

}  // namespace

void bind_ranking(nb::module_& module) {
  bind_params(module, "RecommendParams", recommend_params);
  bind_params(module, "EvaluateParams", evaluate_params);
  bind_params(module, "TuneParams", tune_params);
  nb::class_<Recommended>(module, "Recommended")
      .def_ro("lists", &Recommended::lists)
      .def("reasons", reasons_of)
      .def("save_reasons", [](const Recommended& result, const Path& path, const WriteOptions& writing, Call& call) {
        call.perform([&](const Execution& how) { write_reasons(path, result, writing, how); });
      });
  bind_uses_of<NamedLists>(module);
  bind_uses_of<Setting>(module);

  nb::class_<Tuning>(module, "Tuning")
      .def_prop_ro("ranked_by", [](const Tuning& tuning) { return metric_name(tuning.metric, tuning.popular.n); })
      .def_prop_ro("popular",
                   [](const Tuning& tuning) {
                     return figures_of({&tuning.popular, 1});
                   })
      .def_prop_ro("trials",
                   [](const Tuning& tuning) {
                     nb::list trials;
                     for (const Trial& trial : tuning.trials) {
                       trials.append(std::pair(options_of(trial), figures_of({&trial.metrics, 1})));
                     }
                     return trials;
                   })
      .def("save_report", [](const Tuning& tuning, const Path& path, const std::string& train,
                             const std::string& validation, const std::string& command, Call& call) {
        call.perform([&](const Execution& /*how*/) {
          write_text(path, tuning_report(tuning, {train, validation, command}));
        });
      });
  module.def("tune", [](const Log& train, const Log& validation, const TuneParams& params, Call& call) {
    return call.run([&](const Execution& how) { return tune(train, validation, params, how); });
  });
}

}  // namespace itemsim::python
