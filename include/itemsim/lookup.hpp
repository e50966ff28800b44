#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "itemsim/execution.hpp"
#include "itemsim/io.hpp"
#include "itemsim/lists.hpp"

namespace itemsim {

/// The positions of those of `wanted` that are among `ids`, rising and distinct. It gives the columns
/// for SimilarityParams::only_items and allowed_neighbors.
std::vector<std::int32_t> find_ids(const std::vector<std::string>& wanted, const Ids& ids);

/// The item's title, or an empty string.
std::string_view title_of(const Labels& labels, std::string_view id);

/// The positions in `ids` of the items that `query` names: the item with that id, or else those whose
/// titles hold each of its words in any letter case. Titles that hold the words together come first,
/// then shorter ones.
std::vector<std::int32_t> find_items(const Ids& ids, std::string_view query, const Labels& labels = {},
                                     const Execution& execution = {});

struct TitledItem {
  std::string id;
  std::string title;
  float score = 0;  ///< of a neighbour
};

struct Lookup {
  std::vector<TitledItem> matches;    ///< all that `find_items` gives
  std::vector<TitledItem> neighbors;  ///< of the first match
};

/// An item's first `n` neighbours, with titles. It is an InputError if `query` names no item.
Lookup lookup(const NamedLists& neighbors, std::string_view query, const Labels& labels = {}, std::int64_t n = 10,
              const Execution& execution = {});

}  // namespace itemsim
