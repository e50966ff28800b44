#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "itemsim/recommend.hpp"

namespace itemsim::eval {

inline constexpr std::array kWholeLists{INT64_MAX};

// The steps of a ListProduct, one for each of the rising `ks`: after a step, the first k entries of
// each list have counted. They may point into `neighbors`.
std::vector<Lists> contributions(const Lists& neighbors, Scoring scoring, std::span<const std::int64_t> ks,
                                 const Execution& execution);

}  // namespace itemsim::eval
