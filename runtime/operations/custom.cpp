#include <kjit/array/custom.h>

#include <algorithm>

#include "core/dtypes.h"
#include "core/errors.h"
#include "expression/deferred.h"
#include "launch/schedules.h"
#include "operations/parameters.h"
#include "operations/reduce.h"

namespace kjit {

using namespace runtime;

namespace {

/// A `const` array is read as it was before the call.
void keep_apart(std::string_view operation, std::vector<OperandSlot>& slots) {
  for (const OperandSlot& written : slots) {
    if (written.role != Role::writable) continue;
    for (OperandSlot& read : slots) {
      if (read.role == Role::in) read.view = apart_from(*written.view, read.view);
      if (read.role == Role::writable && may_overlap(*written.view, *read.view) &&
          !coincide(*written.view, *read.view)) {
        refuse(operation, "two arrays of the shape ", read.view->shape,
               " overlap, and both may be written; declare the one that is only read const");
      }
    }
  }
}

}  // namespace

/// A user's parameters and code.
class runtime::Custom {
 public:
  Custom(std::string_view name, std::string_view parameters, bool writes, std::string_view before,
         std::string_view statements);

  /// The shape that the arguments broadcast to, and the first array among them.
  std::pair<Extents, const Array*> check(const std::vector<Operand>& arguments) const;
  /// `slots` come before the arguments'.
  Operation bind(const std::vector<Operand>& arguments, const Extents& shape,
                 std::vector<OperandSlot> slots) const;

  const std::string_view name;

 private:
  std::vector<Declared> parameters_;
  Code code_;
  std::string identity_;
};

Custom::Custom(std::string_view operation, std::string_view parameters, bool writes,
               std::string_view before, std::string_view statements)
    : name(operation), parameters_(parse_parameters(operation, parameters)) {
  // The user's names are a function's parameters, so that none can hide one of ours.
  std::string declared;
  std::string passed;
  std::size_t slot = writes ? 0 : 1;
  std::size_t scalar = 0;
  for (Declared& parameter : parameters_) {
    parameter.is_const = parameter.is_const || !writes;
    const std::string type = text(parameter.is_const ? "const " : "", kernel_type(parameter.dtype));
    code_.dtypes.push_back(parameter.dtype);
    if (parameter.is_pointer) {
      declared += text("arrays::Element<", type, "> ", parameter.name, ", ");
      passed += text(parameter.is_const ? "{&v" : "{v", slot++, "}, ");
    } else {
      declared += text(type, " ", parameter.name, ", ");
      passed += text("to<", kernel_type(parameter.dtype), ">(scalars.s", scalar++, "), ");
    }
  }
  const bool has_own_n = std::ranges::count(parameters_, "n", &Declared::name) != 0;
  code_.before = text(before, "\n__device__ inline auto custom_element(", declared,
                      "arrays::Here i, long long", has_own_n ? "" : " n",
                      ") {\n#line 1 \"expression\"\n", statements, ";\n}\n#line 1 \"generated\"\n");
  code_.body = text("  return custom_element(", passed, "{v", slot, "}, scalars.s", scalar, ");\n");
  std::vector<DType> arrays;
  for (const Declared& parameter : parameters_) {
    if (parameter.is_pointer) arrays.push_back(parameter.dtype);
  }
  code_.label = label_for(name, arrays);
  identity_ = text("custom ", code_.before);
}

std::pair<Extents, const Array*> Custom::check(const std::vector<Operand>& arguments) const {
  if (arguments.size() != parameters_.size()) {
    refuse(name, "it takes ", parameters_.size(), " arguments, and got ", arguments.size());
  }
  Extents shape;
  const Array* first = nullptr;
  for (std::size_t k = 0; const Declared& parameter : parameters_) {
    const Array* const array = array_in(arguments[k++]);
    if (parameter.is_pointer != (array != nullptr) ||
        (array != nullptr && array->dtype() != parameter.dtype)) {
      refuse(name, parameter.name, " must be ",
             parameter.is_pointer ? "an array of " : "a number for ", parameter.dtype, ", and is ",
             array != nullptr ? text("an array of ", array->dtype()) : "a number");
    }
    if (array == nullptr) continue;
    if (first == nullptr) first = array;
    check_same_device(name, first->runtime(), array->runtime());
    broadcast(name, shape, array->shape());
  }
  checked_size(name, shape, bool_);
  return {shape, first};
}

Operation Custom::bind(const std::vector<Operand>& arguments, const Extents& shape,
                       std::vector<OperandSlot> slots) const {
  Operation operation{.identity = identity_, .write = [this] { return code_; }};
  const auto add_number = [&](const Number& number, DType dtype) {
    const NodeRef node = constant(name, number, dtype);
    // A narrow float travels as the float32 that it is converted from.
    const Node& passed = node->is_number() ? *node : *node->arguments[0];
    operation.add_scalar(passed.dtype, passed.words);
  };
  for (std::size_t k = 0; const Declared& parameter : parameters_) {
    const Operand& argument = arguments[k++];
    if (!parameter.is_pointer) {
      add_number(Inside::number(*scalar_in(argument)), parameter.dtype);
      continue;
    }
    const Array& array = *array_in(argument);
    if (!parameter.is_const && (array.is_read_only() || array.size() != size_of(shape))) {
      refuse(name, parameter.name, " of the shape ", array.shape(),
             " is read-only, or broadcast to ", shape, "; declare it const");
    }
    if (parameter.is_const) {
      materialize(view_of(array)->storage);
    } else {
      prepare_to_write(*view_of(array));
    }
    slots.push_back({parameter.is_const ? Role::in : Role::writable, view_of(array)});
  }
  keep_apart(name, slots);
  slots.push_back(
      {Role::position, std::make_shared<View>(View{nullptr, shape, row_major_strides(shape)})});
  add_number(Inside::number(size_of(shape)), int64);
  operation.slots = std::move(slots);
  return operation;
}

namespace {

std::string preamble_code(std::string_view preamble) {
  return text("#line 1 \"preamble\"\n", preamble, "\n#line 1 \"generated\"\n");
}

std::string reducer_code(DType result, std::string_view neutral, std::string_view combine) {
  check_computable("ReductionKernel", result);
  const std::string_view type = kernel_type(widened(result));
  return text("struct CustomRule {\n  __device__ static ", type,
              " neutral() { return\n#line 1 \"neutral\"\n", neutral, "\n; }\n  __device__ static ",
              type, " combine(", type, " a, ", type, " b) { return\n#line 1 \"combine\"\n", combine,
              "\n; }\n};\nnamespace arrays { using Reducer = Plain<CustomRule, ",
              kernel_type(result), ">; }\n");
}

}  // namespace

ElementwiseKernel::ElementwiseKernel(std::string_view parameters, std::string_view statements,
                                     std::string_view preamble)
    : data_(std::make_shared<Custom>("ElementwiseKernel", parameters, true, preamble_code(preamble),
                                     text(statements, "\n"))) {}

void ElementwiseKernel::operator()(const std::vector<Operand>& arguments) const {
  const auto [shape, first] = data_->check(arguments);
  run_elementwise(data_->bind(arguments, shape, {}), shape, first->runtime());
}

ReductionKernel::ReductionKernel(DType result, std::string_view neutral, std::string_view combine,
                                 std::string_view map, std::string_view parameters,
                                 std::string_view preamble)
    : data_(std::make_shared<Custom>(
          "ReductionKernel", parameters, false,
          preamble_code(preamble) + reducer_code(result, neutral, combine),
          text("return arrays::to<arrays::Reducer::Value>((", map, "\n))"))),
      result_(result) {}

Array ReductionKernel::operator()(const std::vector<Operand>& arguments, const Axes& axes,
                                  bool keep_dims) const {
  const auto [shape, first] = data_->check(arguments);
  const Reduced reduced(data_->name, shape, axes, result_, first->runtime());
  run_reduction(data_->bind(arguments, shape, {{Role::result, view_of(reduced.results)}}),
                {shape, reduced.removed, view_of(*first).get()}, first->runtime());
  return reduced.finished(keep_dims);
}

}  // namespace kjit
