// Keyword arguments into the library's structs.
#pragma once

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>

#include <optional>
#include <type_traits>

#include "arrays.hpp"
#include "itemsim/names.hpp"

namespace itemsim::python {

class Options {
 public:
  explicit Options(nb::dict values) : values_(std::move(values)) {}

  // Leaves `target` as it is unless the option was given.
  template <class T>
  void read(const char* name, T& target) const {
    if (values_.contains(name)) convert(name, values_[name], target);
  }

 private:
  static std::string quoted(const char* name) { return std::string("`") + name + "`"; }

  template <class T>
  static void convert(const char* name, nb::handle value, T& target) {
    if constexpr (std::is_enum_v<T>) {
      try {
        target = from_name<T>(nb::str(value).c_str());
      } catch (const OptionError& error) {
        throw OptionError(quoted(name) + ": " + error.what());
      }
    } else if (!nb::try_cast(value, target)) {
      const char* kind = std::is_same_v<T, bool>       ? "True or False"
                         : std::is_unsigned_v<T>       ? "a whole number of 0 or more"
                         : std::is_integral_v<T>       ? "a whole number"
                         : std::is_floating_point_v<T> ? "a number"
                                                       : "text";
      throw OptionError(quoted(name) + " must be " + kind + ", not " + nb::repr(value).c_str());
    }
  }

  template <class T>
  static void convert(const char* name, nb::handle value, std::optional<T>& target) {
    convert(name, value, target.emplace());
  }

  // One value stands for a list of one.
  template <class T>
  static void convert(const char* name, nb::handle value, std::vector<T>& target) {
    target.clear();
    if (nb::isinstance<nb::str>(value) || !nb::isinstance<nb::iterable>(value)) {
      return convert(name, value, target.emplace_back());
    }
    for (const nb::handle element : value) convert(name, element, target.emplace_back());
    if (target.empty()) throw OptionError(quoted(name) + " is empty");
  }

  static void convert(const char* /*name*/, nb::handle value, std::vector<std::string>& target) {
    target = strings_of(nb::cast<Texts>(value));
  }

  nb::dict values_;
};

// Binds a struct that is made from keyword arguments by `read`, which also validates it.
template <class Params>
nb::class_<Params> bind_params(nb::module_& module, const char* name, Params (*read)(const Options&)) {
  return nb::class_<Params>(module, name).def("__init__", [read](Params* place, const nb::dict& options) {
    new (place) Params(read(Options(options)));
  });
}

}  // namespace itemsim::python
