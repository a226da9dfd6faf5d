#include <kjit/array/random.h>

#include "core/dtypes.h"
#include "core/errors.h"
#include "expression/deferred.h"

namespace kjit {

using namespace runtime;

namespace {

/// `function` is in kernels/random.cuh.
Array drawn(std::string_view function, const Extents& shape, RandomKey key, DType dtype,
            const Runtime& on, NodeRef last) {
  checked_size(function, shape, dtype);
  const auto word = [&](std::uint64_t number) {
    return constant(function, Inside::number(number), uint64);
  };
  const NodeRef position = convert(offsets(shape, row_major_strides(shape)), uint64);
  const NodeRef counter = call("_advance", uint64, {position, word(key.offset)});
  return result_of(function, shape, on,
                   call(function, dtype, {counter, word(key.seed), std::move(last)}));
}

/// The bits of a floating dtype's significand, in the dtype that it is computed in.
NodeRef digits_of(std::string_view function, DType dtype) {
  check_computable(function, dtype);
  if (kind_of(dtype) != Kind::floating)
    refuse(function, "it needs a real floating dtype, not ", dtype);
  const int digits = dtype == bfloat16 ? 8 : dtype == float16 ? 11 : dtype == float32 ? 24 : 53;
  return constant(function, Inside::number(digits), widened(dtype));
}

}  // namespace

Array random_bits(const Extents& shape, RandomKey key, DType dtype, const Runtime& on) {
  if (!is_integer(dtype)) refuse("random_bits", "it needs an integer dtype, not ", dtype);
  return drawn("random_bits", shape, key, dtype, on, nullptr);
}

Array random_uniform(const Extents& shape, RandomKey key, DType dtype, const Runtime& on) {
  return drawn("random_uniform", shape, key, dtype, on, digits_of("random_uniform", dtype));
}

Array random_normal(const Extents& shape, RandomKey key, DType dtype, const Runtime& on) {
  return drawn("random_normal", shape, key, dtype, on, digits_of("random_normal", dtype));
}

}  // namespace kjit
