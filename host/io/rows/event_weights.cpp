#include "io/rows/event_weights.hpp"

#include <algorithm>

#include "base/message.hpp"
#include "io/text/values.hpp"

namespace itemsim {

EventWeights::EventWeights(std::string_view text) {
  if (text.empty()) return;
  for (const std::string_view pair : pieces_of(text, ",")) {
    const std::size_t equals = pair.rfind('=');
    const std::string_view name = trimmed(pair.substr(0, equals));
    const auto weight = equals == std::string_view::npos ? std::nullopt : parse_number(pair.substr(equals + 1));
    if (!weight) {
      throw OptionError(message("`--event-weights`: {} is not an event and its weight, such as cart=6", shown(pair)));
    }
    if (std::ranges::count(events_, name, &EventWeight::name) != 0) {
      throw OptionError(message("`--event-weights` names {} twice", shown(name)));
    }
    events_.push_back({std::string(name), *weight});
  }
}

void EventWeights::refuse(std::string_view name) const {
  throw BadText(
      name.data(),
      message("the event {} is not in `--event-weights`; give it a weight, or 0 to drop its rows", shown(name)));
}

}  // namespace itemsim
