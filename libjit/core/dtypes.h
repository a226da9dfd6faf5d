#pragma once

#include <kjit/dtype.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace kjit {

struct DTypeInfo {
  DType dtype;
  std::string_view name;
  std::size_t size;
  std::string_view cuda_type;
  std::string_view cuda_header;  ///< Empty for a built-in type.
  std::string_view opencl_type;  ///< Empty if OpenCL C has none.
  std::string_view aliases;      ///< Separated by spaces.
};

std::span<const DTypeInfo> all_dtypes();
const DTypeInfo& info_of(DType dtype);

/// The dtype with exactly this name.
std::optional<DType> dtype_named(std::string_view name);
/// The dtype with this name or alias, in any case.
std::optional<DType> dtype_like(std::string_view name);
/// Every name, for an error message.
std::string dtype_names();

constexpr bool is_signed_integer(DType dtype) { return dtype >= int8 && dtype <= int64; }
constexpr bool is_integer(DType dtype) { return dtype >= bool_ && dtype <= uint64; }

}  // namespace kjit
