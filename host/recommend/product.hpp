// From the public options to the product that ranks items.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "itemsim/recommend.hpp"
#include "recommend/list_product.hpp"
#include "recommend/popular.hpp"

namespace itemsim::eval {

// Throws an InputError unless every number is from 0 to `size` - 1. `kind` is "user" or "item".
void require_in_range(std::span<const std::int32_t> numbers, std::int32_t size, std::string_view kind);

// Throws an InputError unless a caller's matrix is well formed.
void check_input(const MatrixView& matrix, const Execution& execution);

// The same, and unless `neighbors` has a list for each column.
void check_inputs(const MatrixView& histories, const Lists& neighbors, const Execution& execution);

// The product for all users. Notes ratings that add nothing.
ListProduct product_of(const MatrixView& histories, std::span<const Lists> steps, std::int64_t n, History history,
                       std::span<const std::int32_t> excluded, const Execution& execution);

}  // namespace itemsim::eval
