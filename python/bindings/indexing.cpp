#include "indexing.h"

namespace kjit::python {
namespace {

/// With no `on_overflow`, a huge one is clipped.
std::int64_t integer_from(nb::handle value, PyObject* on_overflow) {
  const Py_ssize_t number = PyNumber_AsSsize_t(value.ptr(), on_overflow);
  if (number == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return number;
}

Index index_from(nb::handle key) {
  if (key.is_none()) return NewAxis();
  if (key.is(Py_Ellipsis)) return Ellipsis();
  if (nb::isinstance<nb::slice>(key)) {
    const auto part = [&](const char* name) {
      const nb::object end = key.attr(name);
      return end.is_none() ? std::nullopt : std::optional(integer_from(end, nullptr));
    };
    return Slice{part("start"), part("stop"), part("step").value_or(1)};
  }
  if (PyIndex_Check(key.ptr()) == 0 || nb::isinstance<nb::bool_>(key) || axes_of(key) != 0) {
    throw OutOfRange(
        "index: a " + type_of(key) +
        " can't be an index here; use integers, slices, None and ..., or take and where");
  }
  return integer_from(key, PyExc_IndexError);
}

Array view_at(const Array& array, nb::handle key) {
  if (!nb::isinstance<nb::tuple>(key)) return array.index({index_from(key)});
  std::vector<Index> indices;
  indices.reserve(nb::len(key));
  for (const nb::handle each : key) indices.push_back(index_from(each));
  return array.index(indices);
}

/// A key that selects elements, and so is no view: an array, or a list.
std::optional<Array> selection_in(const Array& self, nb::handle key) {
  if (!nb::isinstance<nb::list>(key) && !nb::hasattr(key, "__dlpack__")) return std::nullopt;
  if (const Array* array = array_or_null(key)) return *array;
  return nb::cast<Array>(
      call(python_function("kjit", "asarray"), key, "device"_a = self.runtime()));
}

/// A list takes the array's dtype at once, so that a number that doesn't fit is refused.
Operand source_from(const Array& self, nb::handle value) {
  if (!nb::isinstance<nb::list>(value) && !nb::isinstance<nb::tuple>(value)) {
    return operand_from(value, &self);
  }
  return nb::cast<Array>(call(python_function("kjit", "asarray"), value, "dtype"_a = self.dtype(),
                              "device"_a = self.runtime()));
}

}  // namespace

Array get_item(const Array& self, nb::handle key) {
  const std::optional<Array> indices = selection_in(self, key);
  return indices ? released([&] { return take(self, *indices); }) : view_at(self, key);
}

void set_item(const Array& self, nb::handle key, nb::handle value) {
  Operand source = source_from(self, value);
  const std::optional<Array> mask = selection_in(self, key);
  if (!mask || (mask->rank() == 0 && mask->dtype() != bool_)) {
    const Array view = view_at(self, key);
    return released([&] { view.assign(std::move(source)); });
  }
  if (mask->dtype() != bool_ || mask->shape() != self.shape()) {
    throw OutOfRange("assign: an array can be the index only as a mask of the same shape");
  }
  // The number gets the array's dtype first, so that `where` promotes nothing.
  released(fuse([&] {
    const Array number = zeros({}, self.dtype(), self.runtime());
    number.assign(std::move(source));
    self.assign(where(*mask, number, self));
  }));
}

}  // namespace kjit::python
