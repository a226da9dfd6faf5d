#include "indexing.h"

namespace kjit::python {
namespace {

/// With no `on_overflow`, a huge one is clipped.
std::int64_t integer_from(nb::handle value, PyObject* on_overflow) {
  const Py_ssize_t number = PyNumber_AsSsize_t(value.ptr(), on_overflow);
  if (number == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return number;
}

/// Nothing for a key that selects elements, and so gives no view.
std::optional<Index> index_from(nb::handle key) {
  if (PyLong_CheckExact(key.ptr())) return integer_from(key, PyExc_IndexError);
  if (key.is_none()) return NewAxis();
  if (key.is(Py_Ellipsis)) return Ellipsis();
  if (nb::isinstance<nb::slice>(key)) {
    const auto part = [&](const char* name) {
      const nb::object end = key.attr(name);
      return end.is_none() ? std::nullopt : std::optional(integer_from(end, nullptr));
    };
    return Slice{part("start"), part("stop"), part("step").value_or(1)};
  }
  if (nb::isinstance<nb::bool_>(key) || axes_of(key) != 0 || nb::isinstance<nb::list>(key) ||
      nb::isinstance<nb::tuple>(key) || PyRange_Check(key.ptr()) ||
      (nb::hasattr(key, "dtype") && dtype_from(key.attr("dtype")) == bool_)) {
    return std::nullopt;
  }
  const Array* const array = array_or_null(key);
  if (PyIndex_Check(key.ptr()) == 0 || (array != nullptr && is_inexact(array->dtype()))) {
    throw OutOfRange(
        "index: a " + type_of(key) +
        " can't be an index; use integers, slices, None, ..., masks or arrays of integers");
  }
  return integer_from(key, PyExc_IndexError);
}

Array index_array_from(const Array& self, nb::handle key) {
  if (const Array* array = array_or_null(key)) return *array;
  const auto made =
      nb::cast<Array>(call(python_function("kjit", "asarray"), key, "device"_a = self.runtime()));
  // An empty list has no dtype to speak of.
  return made.size() == 0 && !nb::hasattr(key, "dtype") ? empty(made.shape(), int64, self.runtime())
                                                        : made;
}

/// What stands between Python's brackets.
class Subscript {
 public:
  Subscript(const Array& self, nb::handle key) {
    if (!nb::isinstance<nb::tuple>(key)) {
      add(self, key);
      return;
    }
    basic.reserve(nb::len(key));
    for (const nb::handle each : key) add(self, each);
  }

  std::vector<Index> basic;
  /// In its place, from the first array on.
  std::vector<AdvancedIndex> advanced;

 private:
  static AdvancedIndex widened(const Index& index) {
    return std::visit([](const auto& each) { return AdvancedIndex(each); }, index);
  }

  void add(const Array& self, nb::handle key) {
    const std::optional<Index> index = index_from(key);
    if (index && advanced.empty()) return basic.push_back(*index);
    for (const Index& earlier : std::exchange(basic, {})) advanced.push_back(widened(earlier));
    advanced.push_back(index ? widened(*index) : index_array_from(self, key));
  }
};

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
  // A lone integer that is an array, such as an `argmax`, gives a copy, as it does in NumPy.
  const Array* const lone = array_or_null(key);
  if (lone != nullptr) return released([&] { return gather(self, {*lone}); });
  const Subscript subscript(self, key);
  if (subscript.advanced.empty()) return self.index(subscript.basic);
  return released([&] { return gather(self, subscript.advanced); });
}

void set_item(const Array& self, nb::handle key, nb::handle value) {
  Operand source = source_from(self, value);
  const Subscript subscript(self, key);
  released([&] {
    subscript.advanced.empty() ? self.index(subscript.basic).assign(std::move(source))
                               : scatter(self, subscript.advanced, source);
  });
}

}  // namespace kjit::python
