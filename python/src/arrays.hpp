// Arrays that cross the boundary without a copy.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "itemsim/array.hpp"
#include "itemsim/errors.hpp"

namespace itemsim::python {

namespace nb = nanobind;

template <class T>
using Input = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using AnyInput = nb::ndarray<nb::ro, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
template <class T>
using Output = nb::ndarray<nb::numpy, T, nb::ndim<1>>;

template <class T>
std::span<const T> span_of(const Input<T>& array) {
  return {array.data(), array.size()};
}

template <class T>
Array<T> copy_of(const Input<T>& array) {
  return {array.data(), array.data() + array.size()};
}

// Calls visit(span) with whichever of the types the array holds.
template <class... Types, class Visit>
void visit_as(const AnyInput& array, const Visit& visit) {
  const auto attempt = [&]<class T>(const T* values) {
    if (array.dtype() != nb::dtype<T>()) return false;
    visit(std::span<const T>(values, array.size()));
    return true;
  };
  if (!(attempt(static_cast<const Types*>(array.data())) || ...)) throw InputError("an array has an unusable type");
}

// For a property, whose policy keeps the owner alive.
template <class T>
Output<const T> view_of(const Array<T>& values) {
  return {values.data(), {values.size()}};
}

template <class Vector>
Output<typename Vector::value_type> hand_over(Vector values) {
  auto held = std::make_unique<Vector>(std::move(values));
  const nb::capsule owner(held.get(), [](void* pointer) noexcept { delete static_cast<Vector*>(pointer); });
  Vector& result = *held.release();
  return {result.data(), {result.size()}, owner};
}

// Offsets and bytes, as Arrow packs strings.
using Texts = std::pair<Input<std::int64_t>, Input<std::uint8_t>>;

inline std::vector<std::string> strings_of(const Texts& texts) {
  const auto offsets = span_of(texts.first);
  const auto* bytes = reinterpret_cast<const char*>(texts.second.data());
  std::vector<std::string> strings;
  for (std::size_t at = 1; at < offsets.size(); ++at)
    strings.emplace_back(bytes + offsets[at - 1], bytes + offsets[at]);
  return strings;
}

}  // namespace itemsim::python
