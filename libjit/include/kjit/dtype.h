#pragma once

#include <kjit/export.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

namespace kjit {

/// An element type. The numbers are stored in caches, so they never change.
enum class DType : std::uint8_t {
  bool_ = 1,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128,
  float8_e4m3,
  float8_e5m2,
};

inline constexpr DType bool_ = DType::bool_;
inline constexpr DType int8 = DType::int8;
inline constexpr DType int16 = DType::int16;
inline constexpr DType int32 = DType::int32;
inline constexpr DType int64 = DType::int64;
inline constexpr DType uint8 = DType::uint8;
inline constexpr DType uint16 = DType::uint16;
inline constexpr DType uint32 = DType::uint32;
inline constexpr DType uint64 = DType::uint64;
inline constexpr DType float16 = DType::float16;
inline constexpr DType bfloat16 = DType::bfloat16;
inline constexpr DType float32 = DType::float32;
inline constexpr DType float64 = DType::float64;
inline constexpr DType complex64 = DType::complex64;
inline constexpr DType complex128 = DType::complex128;
inline constexpr DType float8_e4m3 = DType::float8_e4m3;
inline constexpr DType float8_e5m2 = DType::float8_e5m2;

KJIT_API std::string_view name_of(DType dtype);
KJIT_API std::size_t size_of(DType dtype);

/// Takes a dtype's name in any case, or a common alias (`float`, `fp32`, `bf16`).
/// Throws InvalidArgument, listing the valid names.
KJIT_API DType parse_dtype(std::string_view name);

namespace detail {
/// Recognizes `std::complex` by its members, since its header is heavy.
template <class T, class Part, class = void>
inline constexpr bool is_complex = false;
template <class T, class Part>
inline constexpr bool is_complex<T, Part, decltype(std::declval<T&>().imag(Part()))> =
    std::is_same_v<decltype(std::declval<T&>().real()), Part> && sizeof(T) == 2 * sizeof(Part);
}  // namespace detail

/// The dtype of a host arithmetic or complex type. Plain `char` has none: it stands for bytes.
template <class T>
constexpr std::optional<DType> dtype_of() {
  using U = std::remove_cv_t<T>;
  if constexpr (std::is_same_v<U, bool>) {
    return bool_;
  } else if constexpr (std::is_same_v<U, float>) {
    return float32;
  } else if constexpr (std::is_same_v<U, double>) {
    return float64;
  } else if constexpr (detail::is_complex<U, float>) {
    return complex64;
  } else if constexpr (detail::is_complex<U, double>) {
    return complex128;
  } else if constexpr (std::is_integral_v<U> && !std::is_same_v<U, char>) {
    constexpr bool is_signed = std::is_signed_v<U>;
    switch (sizeof(U)) {
      case 1: return is_signed ? int8 : uint8;
      case 2: return is_signed ? int16 : uint16;
      case 4: return is_signed ? int32 : uint32;
      case 8: return is_signed ? int64 : uint64;
      default: return std::nullopt;
    }
  } else {
    return std::nullopt;
  }
}

}  // namespace kjit
