// Recommending, evaluating and tuning.
#include "bindings.hpp"
#include "itemsim/output.hpp"
#include "itemsim/spelling.hpp"
#include "itemsim/tune.hpp"

namespace itemsim::python {
namespace {

using Recommended = Recommendations<NamedLists>;
using Recommending = RecommendParams<std::string>;
using Evaluating = EvaluateParams<std::string>;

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
nb::dict options_of(Trial trial) {
  nb::dict options;
  for_each_option(trial, [&](const Option& option) {
    if (!option.get().empty()) options[keyword_of(option.name).c_str()] = keyword_value(option);
  });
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

// The neighbours are given, or computed from a Setting.
template <class Source>
void bind_uses_of(nb::module_& module) {
  module.def("recommend", [](const Log& log, const Source& source, const Recommending& params, Call& call) {
    return call.run([&](const Execution& how) { return recommend(log, source, params, how); });
  });
  module.def("evaluate",
             [](const Log& train, const Log& test, const Source& source, const Evaluating& params, Call& call) {
               const Evaluation result =
                   call.run([&](const Execution& how) { return evaluate(train, test, source, params, how); });
               return std::tuple(figures_of(result.at), result.users, result.users_without_history,
                                 result.users_without_recommendations, result.users_without_test_items);
             });
}

}  // namespace

void bind_ranking(nb::module_& module) {
  bind_params<Recommending>(module, "RecommendParams");
  bind_params<Evaluating>(module, "EvaluateParams");
  bind_params<TuneParams>(module, "TuneParams");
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
