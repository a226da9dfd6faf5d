#include "core/dtypes.h"

#include <kjit/array/functions.h>

#include <algorithm>
#include <array>

#include "core/errors.h"

namespace kjit::runtime {
namespace {

struct Traits {
  Kind kind;
  std::string_view type;
  std::string_view header{};
};

const Traits& traits_of(DType dtype) {
  using enum Kind;
  static constexpr std::array<Traits, 17> in_order{{
      {boolean, "bool"},
      {signed_integer, "signed char"},
      {signed_integer, "short"},
      {signed_integer, "int"},
      {signed_integer, "long long"},
      {unsigned_integer, "unsigned char"},
      {unsigned_integer, "unsigned short"},
      {unsigned_integer, "unsigned"},
      {unsigned_integer, "unsigned long long"},
      {floating, "__half", "<cuda_fp16.h>"},
      {floating, "__nv_bfloat16", "<cuda_bf16.h>"},
      {floating, "float"},
      {floating, "double"},
      {complex, "std::complex<float>", "\"complex.cuh\""},
      {complex, "std::complex<double>", "\"complex.cuh\""},
      {floating, "__nv_fp8_e4m3", "<cuda_fp8.h>"},
      {floating, "__nv_fp8_e5m2", "<cuda_fp8.h>"},
  }};
  return in_order.at(static_cast<std::size_t>(dtype) - 1);
}

DType common_integer(DType a, DType b) {
  if (kind_of(a) == kind_of(b)) return size_of(a) >= size_of(b) ? a : b;
  if (kind_of(a) == Kind::unsigned_integer) std::swap(a, b);
  if (size_of(a) > size_of(b)) return a;
  return b == uint8 ? int16 : b == uint16 ? int32 : b == uint32 ? int64 : float64;
}

}  // namespace

Kind kind_of(DType dtype) { return traits_of(dtype).kind; }
std::string_view kernel_type(DType dtype) { return traits_of(dtype).type; }
std::string_view kernel_header(DType dtype) { return traits_of(dtype).header; }

DType as_inexact(DType dtype) {
  if (is_inexact(dtype)) return dtype;
  return size_of(dtype) == 1 ? float16 : size_of(dtype) == 2 ? float32 : float64;
}

DType beside_number(DType array, DType number) {
  if (number == complex128 && is_inexact(array)) return result_type(array, complex64);
  if (is_inexact(number)) return is_inexact(array) ? array : number;
  return array == bool_ && number != bool_ ? int64 : array;
}

void check_computable(std::string_view operation, DType dtype) {
  if (dtype == float8_e4m3 || dtype == float8_e5m2) {
    refuse(operation, dtype, " is for storage only; convert it with astype");
  }
}

}  // namespace kjit::runtime

kjit::DType kjit::result_type(DType a, DType b) {
  using namespace runtime;
  if (a == b) return a;
  check_computable("result_type", a);
  check_computable("result_type", b);
  if (kind_of(a) > kind_of(b)) std::swap(a, b);
  if (a == bool_) return b;
  if (!is_inexact(b)) return common_integer(a, b);
  const std::size_t bytes = std::max(size_of(real_part(as_inexact(a))), size_of(real_part(b)));
  if (kind_of(b) == Kind::complex) return bytes == 8 ? complex128 : complex64;
  return bytes == 8 ? float64 : bytes == 4 || is_inexact(a) ? float32 : b;
}
