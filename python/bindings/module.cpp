#include <kjit/version.h>

#include "foreign.h"

namespace kjit::python {
namespace {

void bind_errors(nb::module_& module) {
  // A later one is tried first, so each comes after its base.
  const auto declare = [&]<class E>(const char* name, const char* meaning, const auto&... bases) {
    const nb::exception<E> type(module, name, nb::make_tuple(nb::handle(bases)...));
    type.attr("__doc__") = meaning;
    return nb::handle(type);
  };
#define KJIT_ERROR(Type, ...) declare.operator()<Type>(#Type, __VA_ARGS__)
  const auto error = KJIT_ERROR(Error, "The base of kjit's exceptions.", PyExc_Exception);
  const auto invalid = KJIT_ERROR(InvalidArgument, "The input is wrong. Nothing was changed.",
                                  error, PyExc_ValueError);
  KJIT_ERROR(OutOfRange, "An index or an axis is out of range.", invalid, PyExc_IndexError);
  KJIT_ERROR(CompileError, "The compiler rejected the kernel. The message ends in its log.", error);
  KJIT_ERROR(CompilerFailure, "The compiler crashed, hung or ran out of memory.", error);
  KJIT_ERROR(ToolchainError, "No installed compiler can serve the request.", error);
  KJIT_ERROR(CompileForbidden, "The kernel is in no cache, and KJIT_COMPILE is forbid.", error);
  KJIT_ERROR(CacheError, "A cache or a bundle can't be used.", error);
  const auto device =
      KJIT_ERROR(DeviceError, "A driver is missing, or a call to it failed.", error);
  KJIT_ERROR(OutOfMemory, "The device has no room.", device, PyExc_MemoryError);
#undef KJIT_ERROR
}

void bind_dtypes(nb::module_& module) {
  nb::enum_<DType> type(module, "DType", "An element type.");
  for (int number = 1; number <= static_cast<int>(float8_e5m2); ++number) {
    type.value(name_of(static_cast<DType>(number)).data(), static_cast<DType>(number));
  }
  type.def("__repr__", [](DType dtype) { return "kjit." + std::string(name_of(dtype)); })
      .def("__str__", [](DType dtype) { return std::string(name_of(dtype)); })
      .def_prop_ro("itemsize", [](DType dtype) { return size_of(dtype); }, "An element's bytes.");
  module.def("_dtype", dtype_from);
  module.def("_result_type", result_type);
}

}  // namespace

DType dtype_from(nb::handle value) {
  if (DType dtype{}; nb::try_cast(value, dtype, false)) return dtype;
  if (value.is(&PyLong_Type)) return int64;
  if (value.is(&PyFloat_Type)) return float64;
  if (value.is(&PyComplex_Type)) return complex128;
  const std::string name = nb::str(value.is_type() ? value.attr("__name__") : value).c_str();
  // NumPy's short names come first, since its `float` and `i8` are not C's and Rust's.
  if (name == "int" || name == "float" || name == "complex") {
    return dtype_from(python_function("builtins", name.c_str()));
  }
  const auto is_spelled = [&](DType dtype) {
    const std::string spelled = type_string(dtype);
    return spelled[1] != 'V' && (name == spelled || name == spelled.substr(1));
  };
  if (const auto dtype = dtype_where(is_spelled)) return *dtype;
  return parse_dtype(name);
}

}  // namespace kjit::python

NB_MODULE(_core, module) {
  using namespace kjit::python;
  module.attr("_version") =
      nb::str("{}.{}.{}").format(KJIT_VERSION_MAJOR, KJIT_VERSION_MINOR, KJIT_VERSION_PATCH);
  // Launches in flight and daemon threads may hold objects at exit.
  nb::set_leak_warnings(false);
  bind_errors(module);
  prepare_for_exit();
  bind_dtypes(module);
  bind_devices(module);
  bind_array(module);
  bind_functions(module);
  bind_selection(module);
  bind_kernels(module);
  bind_templates(module);
  bind_cache(module);
  bind_cached(module);
  bind_linear(module);
  bind_tuning(module);
}
