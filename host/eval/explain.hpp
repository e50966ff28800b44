#pragma once

#include <cstdint>

#include "eval/list_product.hpp"
#include "itemsim/recommend.hpp"

namespace itemsim::eval {

// The `most` largest terms of each score in `recommended`, which came from the one step of `product`.
Reasons explain(const ListProduct& product, const Lists& recommended, std::int64_t most, const Execution& execution);

}  // namespace itemsim::eval
