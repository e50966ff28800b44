// Keyword arguments into the library's structs, by the table of options.
#pragma once

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>

#include "arrays.hpp"
#include "itemsim/options.hpp"

namespace itemsim::python {

// Leaves the option's field as it is unless `keywords` has it.
void read_keyword(const Option& option, const nb::dict& keywords);

// The value of an option that is set, as its keyword would give it.
nb::object keyword_value(const Option& option);

template <class Params>
Params read_keywords(const nb::dict& keywords) {
  Params params;
  for_each_option(params, [&](const Option& option) { read_keyword(option, keywords); });
  return params;
}

// Binds a struct that is made from keyword arguments and validated. `Bound` may add members to it.
template <class Params, class Bound = Params>
nb::class_<Bound> bind_params(nb::module_& module, const char* name) {
  return nb::class_<Bound>(module, name).def("__init__", [](Bound* place, const nb::dict& keywords) {
    auto params = read_keywords<Params>(keywords);
    if constexpr (requires { validate(params, Engine()); }) {
      validate(params, read_keywords<Execution>(keywords).engine);
    } else if constexpr (requires { validate(params); }) {
      validate(params);
    }
    new (place) Bound{std::move(params)};
  });
}

void bind_options(nb::module_& module);

}  // namespace itemsim::python
