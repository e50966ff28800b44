#include "model/forecast.hpp"

#include <fmt/core.h>

#include "base/memory.hpp"
#include "itemsim/lists.hpp"

namespace itemsim {

void require_room_for_lists(std::int64_t entries) {
  require_memory(entries * std::int64_t{sizeof(Entry)}, fmt::format("keeping up to {} neighbours", entries),
                 "lower -k, or compute the items in parts with --shard");
}

void warn_of_long_swing(double seconds, const Execution& execution) {
  if (seconds < 3600 || execution.observer == nullptr) return;
  execution.observer->warning(fmt::format(
      "Swing will take about {:.1f} hours on this log; --max-item-users bounds the work by sampling each item's users",
      seconds / 3600));
}

}  // namespace itemsim
