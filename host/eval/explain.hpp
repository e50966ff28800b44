#pragma once

#include <cstdint>

#include "cpu/list_product.hpp"
#include "itemsim/recommend.hpp"

namespace itemsim::eval {

// The `most` largest terms of each score in `recommended`, which came from `product`.
Reasons explain(const cpu::ListProduct& product, const Lists& recommended, std::int64_t most,
                const Execution& execution);

}  // namespace itemsim::eval
