#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>

#include "bindings.h"

// Sorting, searching, sets and random numbers. They get their Python signatures in the package.
namespace kjit::python {
namespace {

Order order_from(bool descending) { return descending ? Order::descending : Order::ascending; }

}  // namespace

void bind_selection(nb::module_& module) {
  for (const auto& [name, function] :
       {std::pair("_sort", &kjit::sort), {"_argsort", &kjit::argsort}}) {
    module.def(name, [run = function](const Array& x, std::int64_t axis, bool descending) {
      return released([&] { return run(x, axis, order_from(descending)); });
    });
  }
  for (const auto& [name, function] : {std::pair("_random_bits", &random_bits),
                                       {"_random_uniform", &random_uniform},
                                       {"_random_normal", &random_normal}}) {
    module.def(name, [run = function](const Extents& shape, std::uint64_t seed,
                                      std::uint64_t offset, DType dtype, const Runtime& on) {
      return released([&] { return run(shape, {seed, offset}, dtype, on); });
    });
  }
  module
      .def("_top_k",
           [](const Array& x, std::int64_t k, std::int64_t axis, bool descending) {
             const TopK top = released([&] { return top_k(x, k, axis, order_from(descending)); });
             return std::pair(top.values, top.indices);
           })
      .def("_searchsorted",
           [](const Array& sorted, const Array& values, bool is_right) {
             return released(
                 [&] { return searchsorted(sorted, values, is_right ? Side::right : Side::left); });
           })
      .def("_unique_all",
           [](const Array& x) {
             const Unique unique = released([&] { return unique_all(x); });
             return std::tuple(unique.values, unique.indices, unique.inverse_indices,
                               unique.counts);
           })
      .def("_repeat",
           [](const Array& x, nb::handle counts, std::int64_t axis) {
             const Operand given = operand_from(counts, &x);
             return released([&] { return repeat(x, given, axis); });
           })
      .def("_unique_values", without_gil(unique_values))
      .def("_isin", without_gil(isin))
      .def("_nonzero", without_gil(nonzero))
      .def("_take_along_axis", without_gil(take_along_axis));
}

}  // namespace kjit::python
