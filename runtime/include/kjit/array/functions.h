#pragma once

#include <kjit/array/array.h>

// Names are mostly the array API standard's, and results are NumPy 2's. A negative axis counts from
// the back. A result is contiguous, and lives where the first array argument does.
namespace kjit {

KJIT_API Array empty(const Extents& shape, DType dtype, const Runtime& on = {});
KJIT_API Array full(const Extents& shape, Scalar value, DType dtype, const Runtime& on = {});
KJIT_API Array zeros(const Extents& shape, DType dtype, const Runtime& on = {});
KJIT_API Array ones(const Extents& shape, DType dtype, const Runtime& on = {});
KJIT_API Array arange(Scalar start, Scalar stop, Scalar step, DType dtype, const Runtime& on = {});
/// Ones where the column minus the row is `diagonal`.
KJIT_API Array eye(std::int64_t rows, std::int64_t columns, std::int64_t diagonal, DType dtype,
                   const Runtime& on = {});

template <class T>
Array asarray(const std::vector<T>& host, const Runtime& on = {}) {
  static_assert(dtype_of<T>() && !std::is_same_v<T, bool>, "for other types, use Array::from_host");
  return Array::from_host(host.data(), {static_cast<std::int64_t>(host.size())}, *dtype_of<T>(),
                          on);
}

/// A view, unless no strides can give that shape. One extent may be -1, for what the others leave.
KJIT_API Array reshape(const Array& x, Extents shape);
/// A view. No axes means all of them in reverse.
KJIT_API Array permute_dims(const Array& x, const Extents& axes = {});
/// A read-only view.
KJIT_API Array broadcast_to(const Array& x, const Extents& shape);

KJIT_API Array astype(const Array& x, DType dtype);
KJIT_API Array concatenate(const std::vector<Array>& parts, std::int64_t axis = 0);
/// Waits for the indices, to check them.
KJIT_API Array take(const Array& x, const Array& indices, std::int64_t axis = 0);
KJIT_API Array where(const Array& condition, const Operand& x, const Operand& y);

/// The dtype that holds both.
KJIT_API DType result_type(DType a, DType b);

// The elementwise functions, which broadcast. X(name) is called for each, as bindings need.
// clang-format off
#define KJIT_UNARY_FUNCTIONS(X) \
  X(positive) X(negative) X(abs) X(sign) X(square) X(reciprocal) X(real) X(imag) X(conj) \
  X(floor) X(ceil) X(trunc) X(round) X(sqrt) X(exp) X(expm1) X(log) X(log1p) X(log2) X(log10) \
  X(sin) X(cos) X(tan) X(asin) X(acos) X(atan) X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) \
  X(atanh) X(isnan) X(isinf) X(isfinite) X(signbit) X(logical_not) X(bitwise_invert)
#define KJIT_BINARY_FUNCTIONS(X) \
  X(add) X(subtract) X(multiply) X(divide) X(floor_divide) X(remainder) X(pow) X(maximum) \
  X(minimum) X(atan2) X(hypot) X(copysign) X(logaddexp) X(nextafter) X(equal) X(not_equal) \
  X(less) X(less_equal) X(greater) X(greater_equal) X(logical_and) X(logical_or) X(logical_xor) \
  X(bitwise_and) X(bitwise_or) X(bitwise_xor) X(bitwise_left_shift) X(bitwise_right_shift)
// clang-format on

#define KJIT_DECLARE(name) KJIT_API Array name(const Array& x);
KJIT_UNARY_FUNCTIONS(KJIT_DECLARE)
#undef KJIT_DECLARE
#define KJIT_DECLARE(name) KJIT_API Array name(const Operand& x, const Operand& y);
KJIT_BINARY_FUNCTIONS(KJIT_DECLARE)
#undef KJIT_DECLARE

/// The axes that a reduction removes: one, a list, or by default all.
struct Axes {
  Axes() = default;
  Axes(std::int64_t axis) : list(Extents{axis}) {}
  Axes(Extents axes) : list(std::move(axes)) {}
  Axes(std::initializer_list<std::int64_t> axes) : list(axes) {}
  std::optional<Extents> list;
};

// With `keep_dims`, a removed axis stays with an extent of 1.
KJIT_API Array sum(const Array& x, const Axes& axes = {}, bool keep_dims = false);
KJIT_API Array prod(const Array& x, const Axes& axes = {}, bool keep_dims = false);
KJIT_API Array min(const Array& x, const Axes& axes = {}, bool keep_dims = false);
KJIT_API Array max(const Array& x, const Axes& axes = {}, bool keep_dims = false);
KJIT_API Array mean(const Array& x, const Axes& axes = {}, bool keep_dims = false);
KJIT_API Array any(const Array& x, const Axes& axes = {}, bool keep_dims = false);
KJIT_API Array all(const Array& x, const Axes& axes = {}, bool keep_dims = false);
/// Over several axes, the position counts through them in row-major order.
KJIT_API Array argmin(const Array& x, const Axes& axes = {}, bool keep_dims = false);
KJIT_API Array argmax(const Array& x, const Axes& axes = {}, bool keep_dims = false);
KJIT_API Array cumulative_sum(const Array& x, std::int64_t axis = 0);

inline Array operator+(const Array& x) { return positive(x); }
inline Array operator-(const Array& x) { return negative(x); }
inline Array operator~(const Array& x) { return bitwise_invert(x); }

// clang-format off
#define KJIT_OPERATOR(op, function) \
  inline Array operator op(const Array& x, const Array& y) { return function(x, y); } \
  inline Array operator op(const Array& x, Scalar y) { return function(x, y); } \
  inline Array operator op(Scalar x, const Array& y) { return function(x, y); }
#define KJIT_UPDATING_OPERATOR(op, function) \
  KJIT_OPERATOR(op, function) \
  inline Array operator op##=(const Array& x, const Operand& y) { x.update(function, y); return x; }
KJIT_UPDATING_OPERATOR(+, add) KJIT_UPDATING_OPERATOR(-, subtract)
KJIT_UPDATING_OPERATOR(*, multiply) KJIT_UPDATING_OPERATOR(/, divide)
KJIT_UPDATING_OPERATOR(%, remainder) KJIT_UPDATING_OPERATOR(&, bitwise_and)
KJIT_UPDATING_OPERATOR(|, bitwise_or) KJIT_UPDATING_OPERATOR(^, bitwise_xor)
KJIT_UPDATING_OPERATOR(<<, bitwise_left_shift) KJIT_UPDATING_OPERATOR(>>, bitwise_right_shift)
KJIT_OPERATOR(==, equal) KJIT_OPERATOR(!=, not_equal) KJIT_OPERATOR(<, less)
KJIT_OPERATOR(<=, less_equal) KJIT_OPERATOR(>, greater) KJIT_OPERATOR(>=, greater_equal)
#undef KJIT_UPDATING_OPERATOR
#undef KJIT_OPERATOR
// clang-format on

}  // namespace kjit
