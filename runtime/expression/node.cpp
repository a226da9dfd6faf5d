#include "expression/node.h"

#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include "core/dtypes.h"
#include "core/errors.h"

namespace kjit::runtime {
namespace {

NodeRef holding(DType dtype, auto bytes) {
  auto node = std::make_shared<Node>(Node{dtype});
  std::memcpy(node->words.data(), &bytes, sizeof bytes);
  return node;
}

/// Keeps in the last bit whether anything was lost, so that narrowing it rounds as if once.
float rounded_to_odd(double x) {
  const auto near = static_cast<float>(x);
  if (near == x || std::isnan(x)) return near;
  const auto bits = std::bit_cast<std::uint32_t>(near) - (std::abs(near) > std::abs(x) ? 1 : 0);
  return std::bit_cast<float>(bits | 1);
}

std::string shown(const Number& number) {
  if (number.widest == int64) return text(static_cast<std::int64_t>(number.integer));
  if (number.widest == uint64) return text(number.integer);
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number.real).ptr};
}

NodeRef integer_constant(std::string_view operation, const Number& number, DType dtype) {
  Number whole = number;
  if (number.widest == float64 && number.real >= -0x1p63 && number.real < 0) {
    whole = {int64, static_cast<std::uint64_t>(static_cast<std::int64_t>(number.real))};
  } else if (number.widest == float64 && number.real >= 0 && number.real < 0x1p64) {
    whole = {uint64, static_cast<std::uint64_t>(number.real)};
  }
  if (!fits(whole, dtype)) refuse(operation, shown(number), " is out of range for ", dtype);
  return holding(dtype, whole.integer);  // A narrower integer starts where the wide one does.
}

}  // namespace

NodeRef load(ViewRef view) {
  const DType dtype = view->storage ? view->storage->dtype : int64;
  return std::make_shared<Node>(Node{.dtype = dtype, .view = std::move(view)});
}

NodeRef offsets(Extents shape, Extents strides) {
  return load(std::make_shared<View>(View{nullptr, std::move(shape), std::move(strides)}));
}

NodeRef index_constant(std::int64_t number) { return holding(int64, number); }

NodeRef convert(NodeRef node, DType dtype) {
  return node->dtype == dtype ? std::move(node) : call({}, dtype, {std::move(node)});
}

NodeRef call(std::string_view function, DType dtype, std::array<NodeRef, 3> arguments) {
  return std::make_shared<Node>(Node{dtype, function, std::move(arguments)});
}

bool fits(const Number& number, DType integer) {
  if (is_inexact(number.widest)) return false;
  const bool is_signed = kind_of(integer) == Kind::signed_integer;
  const std::uint64_t most = UINT64_MAX >> (64 - 8 * size_of(integer) + (is_signed ? 1 : 0));
  const bool is_negative = number.widest == int64 && static_cast<std::int64_t>(number.integer) < 0;
  return is_negative ? is_signed && ~number.integer <= most : number.integer <= most;
}

NodeRef constant(std::string_view operation, const Number& number, DType dtype) {
  const auto real = static_cast<float>(number.real);
  switch (dtype) {
    case bool_: return holding(dtype, number.real != 0 || number.imaginary != 0);
    case complex64: return holding(dtype, std::array{real, static_cast<float>(number.imaginary)});
    case complex128: return holding(dtype, std::array{number.real, number.imaginary});
    default: break;
  }
  if (number.widest == complex128) refuse(operation, "a complex number doesn't convert to ", dtype);
  if (is_integer(dtype)) return integer_constant(operation, number, dtype);
  if (is_narrow(dtype)) return convert(holding(float32, rounded_to_odd(number.real)), dtype);
  return dtype == float32 ? holding(dtype, real) : holding(dtype, number.real);
}

}  // namespace kjit::runtime
