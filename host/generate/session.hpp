#pragma once

#include "generate/catalogue.hpp"
#include "itemsim/log.hpp"

namespace itemsim {

// One visitor's events in a shop. The visitor follows a "topic", which is one of the catalogue's tastes.
class Session {
 public:
  // The weights are those of OTTO's best-known matrix.
  static constexpr double kClick = 1;
  static constexpr double kCart = 6;
  static constexpr double kOrder = 3;
  static std::vector<EventWeight> event_weights() { return {{"clicks", kClick}, {"carts", kCart}, {"orders", kOrder}}; }

  struct Event {
    std::int32_t item = 0;
    double weight = kClick;
    double time = 0;
  };

  // Replaces `events`. They are in time order, and orders that follow each other have one time.
  static void draw(const Catalogue& catalogue, std::int64_t count, Random& random, std::vector<Event>& events) {
    const std::int32_t topics = catalogue.tastes();
    auto topic = static_cast<std::int32_t>(random.below(topics));
    auto time = static_cast<double>(kFirstStart + random.below(kStartSpan));
    events.clear();
    while (std::ssize(events) < count) {
      Event event;
      if (!events.empty() && random.chance(kRepeatShare)) {
        const auto back = std::min(static_cast<std::size_t>(random.exponential(kMeanLookBack)), events.size() - 1);
        event.item = events[events.size() - 1 - back].item;
        const double lot = random.uniform();
        event.weight = lot < kOrdersOfRepeats ? kOrder : lot < kOrdersOfRepeats + kCartsOfRepeats ? kCart : kClick;
      } else {
        if (random.chance(kDriftShare)) topic = (topic + (random.below(2) == 0 ? 1 : topics - 1)) % topics;
        event.item = random.chance(kOffTopicShare) ? catalogue.draw_any(random) : catalogue.draw(topic, random);
      }
      const bool one_order = !events.empty() && event.weight == kOrder && events.back().weight == kOrder;
      event.time = one_order ? events.back().time : time;
      events.push_back(event);
      const bool pauses = random.chance(kPauseShare);
      time += 1 + std::floor(random.exponential(pauses ? kMeanPause : kMeanGap));
      if (pauses && random.chance(kNewTopicsOfPauses)) topic = static_cast<std::int32_t>(random.below(topics));
    }
  }

 private:
  // In seconds. Sessions start within four weeks of August 2022.
  static constexpr std::int64_t kFirstStart = 1'659'312'000;
  static constexpr std::int64_t kStartSpan = 28 * 86'400;
  static constexpr double kMeanGap = 60;
  static constexpr double kMeanPause = 86'400;

  static constexpr double kPauseShare = 0.12;
  static constexpr double kNewTopicsOfPauses = 0.5;
  static constexpr double kDriftShare = 0.15;  // of new items, whose topic is next to the last one
  static constexpr double kOffTopicShare = 0.25;
  static constexpr double kRepeatShare = 0.35;
  static constexpr double kMeanLookBack = 1.5;  // in events
  static constexpr double kCartsOfRepeats = 0.237;
  static constexpr double kOrdersOfRepeats = 0.072;
};

}  // namespace itemsim
