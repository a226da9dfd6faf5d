#include <kjit/array/functions.h>

#include <algorithm>
#include <span>

#include "core/errors.h"
#include "expression/deferred.h"
#include "operations/rules.h"

namespace kjit {

using namespace runtime;

namespace {

using Operands = std::span<const Operand* const>;

DType own_dtype(const Operand& x) {
  return array_in(x) != nullptr ? array_in(x)->dtype() : Inside::number(*scalar_in(x)).widest;
}

/// The dtype that holds the operands. With `as_floats`, each array is taken as a float first.
DType common_dtype(std::string_view name, Operands operands, bool as_floats = false) {
  std::optional<DType> common;
  for (const Operand* x : operands) {
    if (array_in(*x) == nullptr) continue;
    const DType dtype = own_dtype(*x);
    check_computable(name, dtype);
    if (common && as_floats) return result_type(as_inexact(*common), as_inexact(dtype));
    common = common ? result_type(*common, dtype) : dtype;
  }
  for (const Operand* x : operands) {
    if (array_in(*x) == nullptr) common = beside_number(common.value_or(bool_), own_dtype(*x));
  }
  return *common;
}

NodeRef node_as(std::string_view name, const Operand& x, DType dtype) {
  if (const Array* array = array_in(x)) return convert(node_of(*array), dtype);
  return constant(name, Inside::number(*scalar_in(x)), dtype);
}

/// Whether they are integers whose values `dtype` would change.
bool need_own_signs(Operands operands, DType dtype) {
  const auto is_exact = [](const Operand* x) { return !is_inexact(own_dtype(*x)); };
  const auto is_outside = [&](const Operand* x) {
    return scalar_in(*x) != nullptr && !fits(Inside::number(*scalar_in(*x)), dtype);
  };
  return std::ranges::all_of(operands, is_exact) &&
         (dtype == float64 || std::ranges::any_of(operands, is_outside));
}

/// The array of `build`'s node, over the shape that the operands broadcast to.
Array broadcast_result(std::string_view name, Operands operands, const auto& build) {
  const Array* first = nullptr;
  Extents shape;
  for (const Operand* x : operands) {
    const Array* array = array_in(*x);
    if (array == nullptr) continue;
    if (first == nullptr) first = array;
    check_same_device(name, first->runtime(), array->runtime());
    broadcast(name, shape, array->shape());
  }
  if (first == nullptr) refuse(name, "at least one operand must be an array");
  NodeRef node = bounded(shape.size(), build);
  return result_of(name, std::move(shape), first->runtime(), std::move(node));
}

Array apply(std::string_view name, Rule rule, Operands operands) {
  const DType common = common_dtype(name, operands, rule.takes == Takes::real_inexact);
  const std::optional<DType> dtype = computing_dtype(rule.takes, common);
  if (!dtype) {
    refuse(name, "it isn't defined for ", own_dtype(*operands[0]),
           operands.size() > 1 ? text(" and ", own_dtype(*operands[1])) : "");
  }
  const bool keeps_signs = rule.takes == Takes::compared && need_own_signs(operands, *dtype);
  const DType result = rule.gives == Gives::same      ? *dtype
                       : rule.gives == Gives::boolean ? bool_
                                                      : real_part(*dtype);
  return broadcast_result(name, operands, [&] {
    std::array<NodeRef, 3> arguments;
    for (std::size_t i = 0; const Operand* x : operands) {
      const DType widest = own_dtype(*x) == uint64 ? uint64 : int64;
      arguments[i++] = node_as(name, *x, keeps_signs ? widest : *dtype);
    }
    return call(name, result, std::move(arguments));
  });
}

bool has_negative(const Array& x) {
  const Array answer = any(x < 0);
  return !is_dry(x.runtime()) && answer.item<bool>();
}

/// NumPy's special cases. Checking an array of signed exponents waits for it.
std::optional<Array> special_power(const Operand& x, const Operand& y) {
  const DType dtype = common_dtype("pow", std::array{&x, &y});
  const Array* const powers = array_in(y);
  const double power = powers == nullptr ? Inside::number(*scalar_in(y)).real : 1;
  if (is_integer(dtype) &&
      (power < 0 || (powers != nullptr && kind_of(powers->dtype()) == Kind::signed_integer &&
                     has_negative(*powers)))) {
    refuse("pow", "an integer can't be raised to a negative power; convert ", own_dtype(x),
           " to a float");
  }
  const Array* const base = array_in(x);
  if (base == nullptr || base->dtype() != dtype || own_dtype(y) == complex128) return std::nullopt;
  if (power == 2) return square(*base);
  if (power == 0.5) return sqrt(*base);
  return std::nullopt;
}

Array apply_binary(std::string_view name, const Rule& rule, const Operand& x, const Operand& y) {
  if (&rule == &rules::pow) {
    if (auto result = special_power(x, y)) return *std::move(result);
  }
  return apply(name, rule, std::array{&x, &y});
}

Array apply_unary(std::string_view name, Rule rule, const Operand& x) {
  return apply(name, rule, std::array{&x});
}

}  // namespace

#define KJIT_UNARY(name) \
  Array name(const Array& x) { return apply_unary(#name, rules::name, x); }
#define KJIT_BINARY(name) \
  Array name(const Operand& x, const Operand& y) { return apply_binary(#name, rules::name, x, y); }
#include <kjit/array/elementwise.def>

Array where(const Array& condition, const Operand& x, const Operand& y) {
  const Operand test(condition);
  const DType dtype = common_dtype("where", std::array{&x, &y});
  return broadcast_result("where", std::array{&test, &x, &y}, [&] {
    return call(
        "where", dtype,
        {node_as("where", test, bool_), node_as("where", x, dtype), node_as("where", y, dtype)});
  });
}

Array astype(const Array& x, DType dtype) {
  return result_of("astype", x.shape(), x.runtime(),
                   bounded(x.rank(), [&] { return convert(node_of(x), dtype); }));
}

}  // namespace kjit
