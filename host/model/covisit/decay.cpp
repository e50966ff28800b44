#include "model/covisit/decay.hpp"

#include <algorithm>

#include "model/covisit/terms.hpp"

namespace itemsim {

Decay::Decay(const SimilarityParams& params, std::int64_t longest) {
  constexpr double kHalfLivesThatCount = 20;  // 2^-20 is below kLeastDecay
  constexpr double kLeastWeight = 0x1p-5;     // of a user with 2^31 rows
  constexpr double kLeastBackward = 1e-30;    // below this, a term could be too small for a float
  constexpr int kLargestExponent = 120;       // the unit must be a float

  const double ratio = params.step_decay.value_or(kDefaultStepDecay);
  const double given_backward = params.backward.value_or(kDefaultBackward);
  const double backward = given_backward < kLeastBackward ? 0 : given_backward;
  std::vector<double> ahead{1};
  for (double geometric = 1; std::ssize(ahead) <= std::min(params.window.value_or(kDefaultWindow), longest - 1);
       geometric *= ratio) {
    const double decay = geometric * portable_pow(static_cast<double>(ahead.size()), -params.step_power.value_or(0));
    if (decay < kLeastDecay) break;
    ahead.push_back(decay);
  }
  steps_ahead = static_cast<std::int32_t>(ahead.size() - 1);
  steps_back = backward > 0 ? steps_ahead : 0;
  for (std::int32_t steps = steps_back; steps > 0; --steps)
    by_step.push_back(static_cast<float>(backward * ahead[steps]));
  by_step.insert(by_step.end(), ahead.begin(), ahead.end());
  seconds = std::min(params.time_window.value_or(INFINITY), kHalfLivesThatCount * params.half_life.value_or(INFINITY));

  const double least_term = kLeastDecay * kLeastWeight * (backward > 0 ? backward : 1);
  fine_exponent = params.values != Values::binary
                      ? kLargestExponent
                      : std::min(kTermBits + 2 - exponent_above(least_term), kLargestExponent);
}

}  // namespace itemsim
