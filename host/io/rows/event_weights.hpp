#pragma once

#include <string_view>
#include <vector>

#include "itemsim/log.hpp"

namespace itemsim {

// The value of --event-weights.
class EventWeights {
 public:
  // Throws OptionError.
  explicit EventWeights(std::string_view text);

  [[nodiscard]] bool given() const { return !events_.empty(); }
  // Throws BadText for an event that is not listed.
  [[nodiscard]] double of(std::string_view name) const {
    for (const EventWeight& event : events_) {
      if (event.name == name) return event.weight;
    }
    refuse(name);
  }

 private:
  [[noreturn]] void refuse(std::string_view name) const;

  std::vector<EventWeight> events_;
};

}  // namespace itemsim
