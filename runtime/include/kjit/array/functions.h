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

// The elementwise functions, which broadcast. That file lists them.
#define KJIT_UNARY(name) KJIT_API Array name(const Array& x);
#define KJIT_BINARY(name) KJIT_API Array name(const Operand& x, const Operand& y);
#include <kjit/array/elementwise.def>

/// The axes that a reduction removes: one, a list, or by default all.
struct Axes {
  Axes() = default;
  Axes(std::int64_t axis) : list(Extents{axis}) {}
  Axes(Extents axes) : list(std::move(axes)) {}
  Axes(std::initializer_list<std::int64_t> axes) : list(axes) {}
  /// Or a lone `keep_dims` would be taken for an axis.
  template <class T, std::enable_if_t<std::is_same_v<T, bool>, int> = 0>
  Axes(T) = delete;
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
KJIT_API Array cumulative_prod(const Array& x, std::int64_t axis = 0);
/// The exponentials, scaled to a sum of 1 along the axis.
KJIT_API Array softmax(const Array& x, std::int64_t axis = -1);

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
