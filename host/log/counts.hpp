// Adding up a pair's ratings, and the pairs that add up to no interaction.
#pragma once

#include <span>

#include "itemsim/log.hpp"

namespace itemsim {

// The same for any order of the ratings, which it sorts. A sum that cancels to within rounding error is 0.
double sum_ratings(std::span<double> ratings);

// Whether the ratings are counts, and one is 0 or below.
bool may_have_uncounted_pairs(const Rows& rows);

// Where ratings are counts, removes the rows of each pair whose sum is 0 or below, as keep_rows does, and
// notes how many. Throws an InputError if that leaves no row.
void drop_uncounted_pairs(Rows& rows, const Execution& execution);

}  // namespace itemsim
