// Logs with an order, and co-visitation as a double loop over each user's rows.
#pragma once

#include <functional>

#include "common/matrices.hpp"
#include "common/reference.hpp"

namespace itemsim::testing {

// Each basket is a user's items in order, a step each.
Matrix events_of(const Baskets& histories, std::int32_t items);

// Users with 0 to `most` rows around a topic, with repeats, ratings from 0 to 6, equal times, and gaps of
// seconds to days.
Matrix random_events(std::uint32_t seed, std::int32_t users, std::int32_t items, std::int32_t most);

Scores reference_covisit(const MatrixView& matrix, const SimilarityParams& params);

// Calls check(log, params) for seeded logs, some with ratings up to 1e11, and every option at random.
void for_each_covisit_case(int cases, const std::function<void(const Matrix&, const SimilarityParams&)>& check);

}  // namespace itemsim::testing
