// What the parts of the extension module share. Names that start with an underscore are for the
// package's own Python.
#pragma once

#include <kjit/array.h>
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "gil.h"

namespace kjit::python {

using namespace nb::literals;

void bind_devices(nb::module_& module);
void bind_templates(nb::module_& module);
void bind_kernels(nb::module_& module);
void bind_array(nb::module_& module);
void bind_functions(nb::module_& module);
void bind_selection(nb::module_& module);
void bind_cache(nb::module_& module);
void bind_cached(nb::module_& module);
void bind_linear(nb::module_& module);
void bind_tuning(nb::module_& module);

/// Takes kjit's, NumPy's or PyTorch's dtype, its name, or a Python type.
DType dtype_from(nb::handle value);
/// Takes a Device, its name or None.
Runtime runtime_from(nb::handle device);
/// Every device that Python has opened, once each.
std::vector<Runtime> open_runtimes();
/// Takes kjit's or another library's stream, or a native handle.
Stream stream_from(nb::handle stream, const Device& device);

inline const Array* array_or_null(nb::handle value) {
  static const nb::handle type = nb::type<Array>();
  return value.type().is(type) && nb::inst_ready(value) ? nb::inst_ptr<Array>(value) : nullptr;
}

/// Python's own numbers only: NumPy's have a dtype.
std::optional<Scalar> scalar_from(nb::handle value);
/// Whether it is an integer that 64 bits don't hold.
bool is_huge(nb::handle value);
inline bool is_inexact(DType dtype) { return dtype >= float16; }

using BinaryFunction = Array (*)(const Operand&, const Operand&);
/// Anything else is copied to where `beside` is. `function` is the one that it is for, if any.
Operand operand_from(nb::handle value, const Array* beside, BinaryFunction function = nullptr);

inline std::string type_of(nb::handle value) { return nb::inst_name(value).c_str(); }
/// Of any library's array, and zero for anything else.
inline int axes_of(nb::handle value) {
  return nb::cast<int>(nb::getattr(value, "ndim", nb::int_(0)));
}
inline nb::tuple tuple_of(const Extents& extents) { return nb::tuple(nb::cast(extents)); }
inline std::int64_t element_bytes(const Array& array) {
  return static_cast<std::int64_t>(size_of(array.dtype()));
}
inline Extents byte_strides(const Array& array) {
  Extents strides = array.strides();
  for (std::int64_t& stride : strides) stride *= element_bytes(array);
  return strides;
}
inline nb::dict dict_of(std::initializer_list<std::pair<const char*, nb::object>> items) {
  nb::dict result;
  for (const auto& [name, value] : items) result[name] = value;
  return result;
}
/// A function in one of the package's modules.
inline nb::object python_function(const char* module, const char* name) {
  return park_if_ended([&] { return nb::module_::import_(module); }).attr(name);
}

}  // namespace kjit::python
