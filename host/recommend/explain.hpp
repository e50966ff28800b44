#pragma once

#include <cstdint>

#include "itemsim/recommend.hpp"
#include "recommend/list_product.hpp"

namespace itemsim::eval {

// The `most` largest terms of each score in `recommended`, which came from the one step of `product`.
Reasons explain(const ListProduct& product, const Lists& recommended, std::int64_t most, const Execution& execution);

}  // namespace itemsim::eval
