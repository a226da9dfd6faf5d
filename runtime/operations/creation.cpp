#include <kjit/array/functions.h>

#include <cmath>

#include "core/dtypes.h"
#include "core/errors.h"
#include "expression/deferred.h"
#include "launch/templates.h"

namespace kjit {

using namespace runtime;

namespace {

Array filled(std::string_view operation, const Extents& shape, Scalar value, DType dtype,
             const Runtime& on) {
  return result_of(operation, shape, on, constant(operation, Inside::number(value), dtype));
}

/// Exact for any 64-bit integer, where the host has the bits.
long double value_of(const Number& number) {
  if (number.widest == float64) return number.real;
  if (number.widest == int64) return static_cast<std::int64_t>(number.integer);
  return number.integer;
}

}  // namespace

Array empty(const Extents& shape, DType dtype, const Runtime& on) {
  return allocated("empty", shape, dtype, on);
}
Array full(const Extents& shape, Scalar value, DType dtype, const Runtime& on) {
  return filled("full", shape, value, dtype, on);
}
Array zeros(const Extents& shape, DType dtype, const Runtime& on) {
  return filled("zeros", shape, 0, dtype, on);
}
Array ones(const Extents& shape, DType dtype, const Runtime& on) {
  return filled("ones", shape, 1, dtype, on);
}

Array arange(Scalar start, Scalar stop, Scalar step, DType dtype, const Runtime& on) {
  const Number first = Inside::number(start);
  const Number end = Inside::number(stop);
  const Number stride = Inside::number(step);
  if (first.widest == complex128 || end.widest == complex128 || stride.widest == complex128) {
    refuse("arange", "the ends and the step must be real");
  }
  if (stride.real == 0) refuse("arange", "the step is zero");
  const bool is_whole =
      first.widest != float64 && end.widest != float64 && stride.widest != float64;
  const long double length = is_whole
                                 ? std::ceil((value_of(end) - value_of(first)) / value_of(stride))
                                 : std::ceil((end.real - first.real) / stride.real);
  if (std::isnan(length)) refuse("arange", "the ends and the step make a length that is NaN");
  if (length >= 0x1p63L) refuse("arange", "the number of elements overflows a 63-bit size");
  const std::int64_t count = length > 0 ? static_cast<std::int64_t>(length) : 0;

  // As in NumPy, the step is the difference of the first two elements, each in the dtype.
  const DType computing = dtype == bool_ ? int64 : widened(dtype);
  Number second{float64, 0, first.real + stride.real};
  if (is_whole) {
    second = {second.real < 0 ? int64 : uint64, first.integer + stride.integer, second.real};
  }
  const NodeRef from = constant("arange", count > 0 ? first : Inside::number(0), computing);
  const NodeRef next = count > 1 ? constant("arange", second, computing) : from;
  const NodeRef index = offsets({count}, {1});
  const NodeRef rise = call("multiply", computing,
                            {convert(index, computing), call("subtract", computing, {next, from})});
  const NodeRef is_second =
      call("equal", bool_, {index, constant("arange", Inside::number(1), int64)});
  const NodeRef value =
      call("where", computing, {is_second, next, call("add", computing, {from, rise})});
  const KernelName name("arange");
  return result_of("arange", {count}, on, convert(value, dtype));
}

Array eye(std::int64_t rows, std::int64_t columns, std::int64_t diagonal, DType dtype,
          const Runtime& on) {
  const NodeRef is_on =
      call("equal", bool_,
           {offsets({rows, columns}, {-1, 1}), constant("eye", Inside::number(diagonal), int64)});
  const KernelName name("eye");
  return result_of("eye", {rows, columns}, on, call("positive", dtype, {is_on}));
}

}  // namespace kjit
