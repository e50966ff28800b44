// The order of a list, as one integer: a higher score first, then a lower item.
#pragma once

#include <cfloat>
#include <cstdint>

#include "base/portable_math.hpp"
#include "itemsim/lists.hpp"
#include "itemsim/params.hpp"

namespace itemsim {

// Larger is better. 0 stands for no entry, and the top bit is never set.
using Key = std::uint64_t;

// Only a finite, positive score makes an entry.
ITEMSIM_SHARED inline Key make_key(float score, std::int32_t item) {
  const Key key = Key{bits_as<std::uint32_t>(score)} << 32 | ~static_cast<std::uint32_t>(item);
  return score > 0 && score <= FLT_MAX ? key : 0;
}

// No entry with this score or more has a smaller key.
ITEMSIM_SHARED inline Key least_key(float score) { return score > 0 ? Key{bits_as<std::uint32_t>(score)} << 32 : 1; }

ITEMSIM_SHARED inline float score_of(Key key) { return bits_as<float>(static_cast<std::uint32_t>(key >> 32)); }

ITEMSIM_SHARED inline Entry entry_of(Key key) {
  return {static_cast<std::int32_t>(~static_cast<std::uint32_t>(key)), score_of(key)};
}

// Selection stops narrowing at this many keys, since sorting a few more than k is cheaper.
template <class Count>
constexpr Count keys_worth_sorting(Count k) {
  return k + k / 4 + 3;
}

// Divides a sorted list by its best or its total and returns its new length. Scores that become
// equal are put in item order, and those that become 0 are dropped.
ITEMSIM_SHARED inline std::int32_t normalize_list(Entry* list, std::int32_t length, Normalize how) {
  if (how == Normalize::none || length == 0) return length;
  double divisor = list[0].score;
  for (std::int32_t at = 1; how == Normalize::sum && at < length; ++at) divisor += list[at].score;
  for (std::int32_t at = 0; at < length; ++at) {
    const Entry entry{list[at].item, static_cast<float>(list[at].score / divisor)};
    if (entry.score == 0) return at;
    std::int32_t place = at;
    for (; place > 0 && list[place - 1].score == entry.score && list[place - 1].item > entry.item; --place) {
      list[place] = list[place - 1];
    }
    list[place] = entry;
  }
  return length;
}

}  // namespace itemsim
