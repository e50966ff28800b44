// What users hear before the work starts.
#pragma once

#include <cstdint>

#include "itemsim/execution.hpp"
#include "itemsim/params.hpp"

namespace itemsim {

// Throws MemoryError unless lists of that total length fit.
void require_room_for_lists(std::int64_t entries);

// Warns if the measure will take long, and returns whether it did.
bool warn_of_long_run(Measure measure, double seconds, const Execution& execution);

}  // namespace itemsim
