#pragma once

#include <cstdint>
#include <vector>

#include "itemsim/params.hpp"

namespace itemsim {

// The options of co-visitation, with the defaults filled in.
struct Decay {
  static constexpr std::int64_t kDefaultWindow = 20;
  static constexpr double kDefaultStepDecay = 0.9;
  static constexpr double kDefaultBackward = 0.5;

  // For histories of at most `longest` rows.
  Decay(const SimilarityParams& params, std::int64_t longest);

  std::int32_t steps_back;  // within which a pair may have a term
  std::int32_t steps_ahead;
  double seconds;              // likewise; infinite if there is no limit
  std::vector<float> by_step;  // from -steps_back to steps_ahead
  int fine_exponent;           // as in CovisitRows
};

}  // namespace itemsim
