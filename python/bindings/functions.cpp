#include "foreign.h"

// The array functions. Those with an underscore get their Python signatures in the package.
namespace kjit::python {
namespace {

Scalar number_from(nb::handle value) {
  if (const auto scalar = scalar_from(value)) return *scalar;
  if (nb::hasattr(value, "item") && axes_of(value) == 0) {
    if (const auto scalar = scalar_from(call(value.attr("item")))) return *scalar;
  }
  throw nb::type_error(("a number is needed, not " + type_of(value)).c_str());
}

Axes axes_from(nb::handle axis) {
  if (axis.is_none()) return {};
  if (std::int64_t one = 0; nb::try_cast(axis, one)) return one;
  if (Extents several; nb::try_cast(axis, several)) return several;
  throw nb::type_error(("an axis is an integer or a tuple of them, not " + type_of(axis)).c_str());
}

/// A user's kernel must write to the caller's array, and never to a copy of it.
std::vector<Operand> arguments_from(const nb::tuple& values) {
  std::vector<Operand> operands;
  operands.reserve(values.size());
  for (const nb::handle value : values) {
    if (const Array* array = array_or_null(value)) {
      operands.emplace_back(*array);
    } else if (axes_of(value) == 0) {
      operands.emplace_back(number_from(value));
    } else {
      throw nb::type_error(("a kjit array is needed, not " + type_of(value) +
                            "; from_dlpack shares another library's")
                               .c_str());
    }
  }
  return operands;
}

/// Nothing for an object that is no array. With `shares_host`, host memory belongs to the CPU
/// device, and is copied only on request.
std::optional<Array> import_array(nb::handle object, nb::handle device, std::optional<bool> copy,
                                  bool shares_host) {
  const std::optional<Runtime> asked =
      device.is_none() ? std::nullopt : std::optional(runtime_from(device));
  const std::optional<Foreign> foreign = Foreign::of(object, asked ? &*asked : nullptr);
  if (!foreign) return std::nullopt;
  const bool wants_sharing = copy == false || (!copy && (shares_host || foreign->gpu));
  const Runtime on = [&] {
    if (asked) return *asked;
    if (foreign->gpu) return *foreign->gpu;
    return runtime_from(nb::str(shares_host || wants_sharing ? "cpu" : "auto"));
  }();
  if (wants_sharing && foreign->is_reached_by(on)) {
    if (foreign->gpu) has_shared_gpu_memory = true;
    return released([&] { return foreign->wrapped(on, true); });
  }
  if (copy == false) {
    throw InvalidArgument("copy=False: " + on.device().info().id +
                          " can't reach the array's memory");
  }
  return released([&] { return foreign->copied(on); });
}

void bind_elementwise(nb::module_& module) {
  const auto doc = [](const char* name) {
    return std::string("The `") + name + "` of each element.";
  };
  const auto unary = [&](const char* name, Array (*function)(const Array&)) {
    module.def(name, without_gil(function), doc(name).c_str());
  };
  const auto binary = [&](const char* name, Array (*function)(const Operand&, const Operand&)) {
    const std::string signature =
        std::string("def ") + name + "(x1: Array | complex, x2: Array | complex, /) -> Array";
    module.def(
        name,
        [function](nb::handle x, nb::handle y) {
          const Array* const beside =
              array_or_null(x) != nullptr ? array_or_null(x) : array_or_null(y);
          const std::array operands{operand_from(x, beside, function),
                                    operand_from(y, beside, function)};
          return released([&] { return function(operands[0], operands[1]); });
        },
        nb::sig(signature.c_str()), doc(name).c_str());
  };
#define KJIT_UNARY(name) unary(#name, kjit::name);
#define KJIT_BINARY(name) binary(#name, kjit::name);
#include <kjit/array/elementwise.def>
  module.def(
      "where",
      [](const Array& condition, nb::handle x, nb::handle y) {
        const Operand first = operand_from(x, &condition);
        const Operand second = operand_from(y, &condition);
        return released([&] { return where(condition, first, second); });
      },
      nb::sig("def where(condition: Array, x1: Array | complex, x2: Array | complex, /) -> Array"),
      "`x1` where the condition holds, and `x2` elsewhere.");
}

void bind_reductions(nb::module_& module) {
  using Reduction = Array (*)(const Array&, const Axes&, bool);
  for (const auto& [name, function] :
       std::initializer_list<std::pair<const char*, Reduction>>{{"_sum", sum},
                                                                {"_prod", prod},
                                                                {"_min", min},
                                                                {"_max", max},
                                                                {"_mean", mean},
                                                                {"_any", any},
                                                                {"_all", all},
                                                                {"_argmin", argmin},
                                                                {"_argmax", argmax}}) {
    module.def(
        name,
        [reduce = function](const Array& x, nb::handle axis, bool keep_dims) {
          const Axes axes = axes_from(axis);
          return released([&] { return reduce(x, axes, keep_dims); });
        },
        "x"_a, "axis"_a.none(), "keepdims"_a);
  }
  module.def("_cumulative_sum", without_gil(cumulative_sum))
      .def("_cumulative_prod", without_gil(cumulative_prod))
      .def("_softmax", without_gil(softmax));
}

void bind_custom(nb::module_& module) {
  using Text = const std::string&;
  nb::class_<ElementwiseKernel>(module, "_Elementwise")
      .def(nb::init<Text, Text, Text>())
      .def("run", [](const ElementwiseKernel& self, const nb::tuple& values) {
        const auto arguments = arguments_from(values);
        released([&] { self(arguments); });
      });
  nb::class_<ReductionKernel>(module, "_Reduction")
      .def(nb::init<DType, Text, Text, Text, Text, Text>())
      .def(
          "run",
          [](const ReductionKernel& self, const nb::tuple& values, nb::handle axis,
             bool keep_dims) {
            const auto arguments = arguments_from(values);
            const Axes axes = axes_from(axis);
            return released([&] { return self(arguments, axes, keep_dims); });
          },
          "arguments"_a, "axis"_a.none(), "keepdims"_a);
}

}  // namespace

void bind_functions(nb::module_& module) {
  bind_elementwise(module);
  bind_reductions(module);
  bind_custom(module);
  module
      .def("_import", import_array, "object"_a.none(), "device"_a.none(), "copy"_a.none(),
           "shares_host"_a)
      .def("_from_bytes",
           [](const nb::bytes& bytes, const Extents& shape, DType dtype, const Runtime& on) {
             return released([&, data = bytes.data(), size = bytes.size()] {
               Array array = empty(shape, dtype, on);
               array.buffer().write(data, size, on.stream());
               return array;
             });
           })
      .def("_empty", without_gil(empty))
      .def("_full",
           [](const Extents& shape, nb::handle value, DType dtype, const Runtime& on) {
             const Scalar number = number_from(
                 is_huge(value) && is_inexact(dtype) ? nb::float_(value) : nb::borrow(value));
             return released([&] { return full(shape, number, dtype, on); });
           })
      .def("_arange",
           [](nb::handle start, nb::handle stop, nb::handle step, DType dtype, const Runtime& on) {
             const std::array given{number_from(start), number_from(stop), number_from(step)};
             return released([&] { return arange(given[0], given[1], given[2], dtype, on); });
           })
      .def("_eye", without_gil(eye))
      .def("_reshape", without_gil(reshape))
      .def("_permute_dims", permute_dims)
      .def("_broadcast_to", broadcast_to)
      .def("_astype", without_gil(astype))
      .def("_concatenate", without_gil(concatenate))
      .def("_take", without_gil(take))
      .def("_fused",
           [](const std::string& name, const nb::callable& function, const nb::tuple& arguments,
              const nb::dict& keywords) {
             runtime::Fusion fusion(name);
             try {
               nb::object result = call(function, *arguments, **keywords);
               released([&] { fusion.close(); });
               return result;
             } catch (const nb::python_error&) {
               released([&] { fusion.close(); });
               throw;
             }
           })
      .def("_with_exact_shapes",
           [](const nb::callable& function, const nb::tuple& arguments, const nb::dict& keywords) {
             const UseExactShapes exact;
             return call(function, *arguments, **keywords);
           });
}

}  // namespace kjit::python
