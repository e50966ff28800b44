#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "itemsim/ids.hpp"
#include "log/id_code.hpp"
#include "log/interner.hpp"

namespace itemsim {

// A column's distinct ids in id order, and the way from a code to its id's index.
struct IdIndex {
  std::shared_ptr<const Ids> ids;
  Array<std::int32_t> indices;

  // Codes are all small numbers or all serials by now.
  std::int32_t operator[](IdCode code) const { return indices[code < 0 ? ~code : code]; }
};

// `runs` hold every code of the column, and `largest` is the largest of them. May change codes.
IdIndex index_ids(const std::vector<std::span<IdCode>>& runs, IdCode largest, Interner& interner, int threads);

}  // namespace itemsim
