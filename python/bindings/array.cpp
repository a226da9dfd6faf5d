#include <algorithm>
#include <cmath>
#include <complex>

#include "foreign.h"
#include "indexing.h"

namespace kjit::python {
namespace {

bool is_operand(nb::handle value) {
  return PyNumber_Check(value.ptr()) != 0 || nb::isinstance<nb::list>(value) ||
         nb::isinstance<nb::tuple>(value);
}

void bind_operator(nb::class_<Array>& type, const std::string& name, BinaryFunction function,
                   bool is_comparison = false) {
  const auto define = [&](const std::string& method, const auto& body) {
    // Type checkers want these two to take what `object`'s do.
    const bool is_objects_own = name == "eq" || name == "ne";
    const std::string signature = "def " + method +
                                  (is_objects_own ? "(self, other: object, /) -> Array"
                                                  : "(self, other: Array | complex, /) -> Array");
    type.def(method.c_str(), body, nb::arg().none(), nb::sig(signature.c_str()));
  };
  for (const bool is_reflected : {false, true}) {
    if (is_reflected && is_comparison) return;
    define((is_reflected ? "__r" : "__") + name + "__", [=](const Array& self, nb::handle other) {
      if (!is_operand(other)) return nb::borrow(Py_NotImplemented);
      const Operand y = operand_from(other, &self, function);
      return nb::cast(
          released([&] { return is_reflected ? function(y, self) : function(self, y); }));
    });
  }
  define("__i" + name + "__", [=](nb::pointer_and_handle<Array> self, nb::handle other) {
    const Operand y = operand_from(other, self.p);
    released([&] { self.p->update(function, y); });
    return nb::borrow(self.h);
  });
}

void bind_operators(nb::class_<Array>& type) {
  for (const auto& [name, function] : std::initializer_list<std::pair<const char*, BinaryFunction>>{
           {"add", add},
           {"sub", subtract},
           {"mul", multiply},
           {"truediv", divide},
           {"floordiv", floor_divide},
           {"mod", remainder},
           {"pow", pow},
           {"and", bitwise_and},
           {"or", bitwise_or},
           {"xor", bitwise_xor},
           {"lshift", bitwise_left_shift},
           {"rshift", bitwise_right_shift}}) {
    bind_operator(type, name, function);
  }
  for (const auto& [name, function] :
       std::initializer_list<std::pair<const char*, BinaryFunction>>{{"eq", equal},
                                                                     {"ne", not_equal},
                                                                     {"lt", less},
                                                                     {"le", less_equal},
                                                                     {"gt", greater},
                                                                     {"ge", greater_equal}}) {
    bind_operator(type, name, function, true);
  }
  for (const auto& [name, function] :
       std::initializer_list<std::pair<const char*, Array (*)(const Array&)>>{
           {"__pos__", positive},
           {"__neg__", negative},
           {"__abs__", abs},
           {"__invert__", bitwise_invert}}) {
    type.def(name, [apply = function](const Array& self) {
      return released([&] { return apply(self); });
    });
  }
  type.attr("__hash__") = nb::none();
  type.attr("__array_ufunc__") = nb::none();  // So that NumPy's operators leave it to ours.
}

/// Methods that kjit/_methods.py implements, under the same names.
void bind_python_methods(nb::class_<Array>& type) {
  struct Method {
    const char* name;
    const char* rest;
    const char* doc = "";
  };
  for (const auto& [name, rest, doc] : std::initializer_list<Method>{
           {"numpy", ") -> typing.Any",
            "Waits for the elements, and copies them into a NumPy array."},
           {"tolist", ") -> typing.Any", "Waits for the elements, and gives them as nested lists."},
           {"item", ") -> typing.Any", "The only element, as a Python number."},
           {"reshape", ", *shape: int | Sequence[int], copy: bool | None = None) -> Array",
            "As `kjit.reshape`. The extents may also come one by one."},
           {"astype", ", dtype: object, *, copy: bool = True) -> Array", "As `kjit.astype`."},
           {"sum",
            ", axis: int | Sequence[int] | None = None, dtype: object = None, *, keepdims: bool = "
            "False) -> Array",
            "As `kjit.sum`."},
           {"__array__", ", dtype: object = None, copy: bool | None = None) -> typing.Any"},
           {"__array_namespace__", ", *, api_version: str | None = None) -> typing.Any"},
           {"__matmul__", ", other: Array, /) -> Array"},
           {"__imatmul__", ", other: Array, /) -> Array"},
           {"__iter__", ") -> Iterator[Array]"},
           {"__len__", ") -> int"},
           {"__bool__", ") -> bool"},
           {"__int__", ") -> int"},
           {"__index__", ") -> int"},
           {"__float__", ") -> float"},
           {"__complex__", ") -> complex"},
           {"__reduce__", ") -> tuple[object, ...]"},
           {"__repr__", ") -> str"}}) {
    const std::string signature = std::string("def ") + name + "(self" + rest;
    type.def(
        name,
        [function = name](const nb::args& arguments, const nb::kwargs& keywords) {
          return call(python_function("kjit._methods", function), *arguments, **keywords);
        },
        nb::sig(signature.c_str()), doc);
  }
}

void read_into(const Array& self, nb::handle destination) {
  const Foreign host = Foreign::of(destination, nullptr).value();
  released([&] {
    self.read(host.address, static_cast<std::size_t>(self.size()) * size_of(self.dtype()));
  });
}

}  // namespace

std::optional<Scalar> scalar_from(nb::handle value) {
  PyObject* const object = value.ptr();
  if (PyFloat_CheckExact(object)) return PyFloat_AsDouble(object);
  if (PyBool_Check(object)) return object == Py_True;
  if (PyComplex_CheckExact(object)) {
    return std::complex(PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object));
  }
  if (!PyLong_Check(object)) return std::nullopt;
  if (std::int64_t small = 0; nb::try_cast(value, small)) return small;
  if (std::uint64_t large = 0; nb::try_cast(value, large)) return large;
  throw InvalidArgument("an integer of more than 64 bits is out of range; make it a float");
}

bool is_huge(nb::handle value) {
  std::int64_t small = 0;
  std::uint64_t large = 0;
  return PyLong_Check(value.ptr()) && !PyBool_Check(value.ptr()) && !nb::try_cast(value, small) &&
         !nb::try_cast(value, large);
}

Operand operand_from(nb::handle value, const Array* beside, BinaryFunction function) {
  if (const Array* array = array_or_null(value)) return *array;
  if (beside != nullptr && is_huge(value)) {
    if (is_inexact(beside->dtype()) || function == &divide)
      return static_cast<double>(nb::float_(value));
    // Rounded to a float, it could equal one of the array's integers.
    constexpr std::array<BinaryFunction, 6> comparisons{equal,      not_equal, less,
                                                        less_equal, greater,   greater_equal};
    if (std::ranges::count(comparisons, function) != 0)
      return nb::borrow(value) < nb::int_(0) ? -HUGE_VAL : HUGE_VAL;
  }
  if (const auto scalar = scalar_from(value)) return *scalar;
  const nb::object device = beside != nullptr ? nb::cast(beside->runtime()) : nb::none();
  return nb::cast<Array>(call(python_function("kjit", "asarray"), value, "device"_a = device));
}

void bind_array(nb::module_& module) {
  nb::class_<Array> type(
      module, "Array",
      "An n-dimensional view of device memory. `asarray`, `zeros` and their like "
      "make one.\n\nOperations are queued and return at once. Reading the "
      "elements waits for them.");
  type.def_prop_ro("dtype", &Array::dtype, "The type of its elements.")
      .def_prop_ro(
          "device", [](const Array& self) { return self.runtime(); }, "Where it is.")
      .def_prop_ro(
          "shape", [](const Array& self) { return tuple_of(self.shape()); },
          nb::sig("def shape(self) -> tuple[int, ...]"), "The extent of each axis.")
      .def_prop_ro("ndim", &Array::rank, "The number of axes.")
      .def_prop_ro("size", &Array::size, "The number of elements.")
      .def_prop_ro(
          "nbytes", [](const Array& self) { return self.size() * element_bytes(self); },
          "The size of its elements together.")
      .def_prop_ro(
          "strides", [](const Array& self) { return tuple_of(byte_strides(self)); },
          nb::sig("def strides(self) -> tuple[int, ...]"), "The step along each axis, in bytes.")
      .def_prop_ro("is_contiguous", &Array::is_contiguous,
                   "Whether it is in row-major order, without gaps.")
      .def_prop_ro(
          "T", [](const Array& self) { return permute_dims(self); },
          "A view with the axes reversed.")
      .def_prop_ro(
          "mT",
          [](nb::handle self) { return call(python_function("kjit", "matrix_transpose"), self); },
          nb::sig("def mT(self) -> Array"), "A view with the last two axes swapped.")
      .def(
          "copy", [](const Array& self) { return released([&] { return self.copy(); }); },
          "A contiguous copy.")
      .def(
          "to_device",
          [](const Array& self, nb::handle device, nb::handle stream) {
            if (!stream.is_none())
              throw InvalidArgument("to_device: it takes no stream; call it inside `with stream:`");
            const Runtime there = runtime_from(device);
            return there.device() == self.runtime().device()
                       ? self
                       : released([&] { return self.copy_to(there); });
          },
          nb::arg(), nb::kw_only(), "stream"_a = nb::none(),
          nb::sig("def to_device(self, device: Device | str, /, *, stream: None = None) -> Array"),
          "Itself, or a copy on another device.")
      .def("__getitem__", get_item, nb::arg().none())
      .def("__setitem__", set_item, nb::arg().none(), nb::arg())
      .def("_read_into", read_into);
  bind_operators(type);
  bind_python_methods(type);
  bind_exports(type);
}

}  // namespace kjit::python
