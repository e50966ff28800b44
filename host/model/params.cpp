#include "itemsim/params.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cfloat>

#include "itemsim/errors.hpp"
#include "itemsim/names.hpp"
#include "model/formula.hpp"

namespace itemsim {
namespace {

template <class T>
void require_range(std::string_view option, std::optional<T> value, double least, double most) {
  if (!value || (static_cast<double>(*value) >= least && static_cast<double>(*value) <= most)) return;
  throw OptionError(most == DBL_MAX ? fmt::format("{} must be {} or more, not {}", option, least, *value)
                                    : fmt::format("{} must be from {} to {}, not {}", option, least, most, *value));
}

}  // namespace

void validate(const SimilarityParams& params) {
  const MeasureDescriptor rules = describe(params.measure);
  const auto require_honoured = [&](std::string_view option, bool given, bool honoured) {
    if (given && !honoured) {
      throw OptionError(fmt::format("{} does not apply to --measure {}", option, name_of(params.measure)));
    }
  };
  const bool swing = rules.family == Family::swing;
  require_honoured("--shrink", params.shrink.has_value(), rules.shrink.has_value());
  require_honoured("--alpha", params.alpha.has_value(), rules.alpha.has_value());
  require_honoured("--beta", params.beta.has_value(), rules.beta.has_value());
  require_honoured("--values", params.values != Values::binary, rules.takes_values);
  require_honoured("--center", params.center != Center::none, rules.takes_values);
  require_honoured("--user-offset", params.user_offset.has_value(), swing);
  require_honoured("--max-item-users", params.max_item_users.has_value(), swing);
  if (params.center != Center::none && params.values != Values::rating) {
    throw OptionError("--center needs --values rating");
  }
  if (params.seed && !params.max_item_users) throw OptionError("--seed applies only with --max-item-users");

  require_range("-k", std::optional(params.k), 1, DBL_MAX);
  if (rules.shrink) require_range("--shrink", params.shrink, rules.shrink->least, rules.shrink->most);
  if (rules.alpha) require_range("--alpha", params.alpha, rules.alpha->least, rules.alpha->most);
  if (rules.beta) require_range("--beta", params.beta, rules.beta->least, rules.beta->most);
  require_range("--user-offset", params.user_offset, 0, 1e6);
  require_range("--min-user-items", params.min_user_items, 0, DBL_MAX);
  require_range("--max-user-items", params.max_user_items,
                static_cast<double>(std::max<std::int64_t>(1, params.min_user_items.value_or(1))), DBL_MAX);
  require_range("--max-item-users", params.max_item_users, 2, DBL_MAX);
  require_range("--min-score", params.min_score, 0, 1e30);
  require_range("--min-shared-users", params.min_shared_users, 1, INT32_MAX);
}

Formula formula_of(const SimilarityParams& params) {
  validate(params);
  const MeasureDescriptor rules = describe(params.measure);
  const double alpha = params.alpha.value_or(rules.alpha ? rules.alpha->fallback : 1);
  const double beta = params.beta.value_or(rules.beta ? rules.beta->fallback : 1);
  return {.weights = rules.weights,
          .denominator = rules.denominator,
          .exponents = rules.exponents(alpha, beta),
          .values = params.values,
          .center = params.center,
          .normalize = params.normalize,
          .shrink = params.shrink.value_or(0),
          .alpha = alpha,
          .beta = beta,
          .user_offset = params.user_offset.value_or(0),
          .least = least_key(static_cast<float>(params.min_score.value_or(0))),
          .min_shared_users = static_cast<std::uint32_t>(params.min_shared_users.value_or(1))};
}

}  // namespace itemsim
