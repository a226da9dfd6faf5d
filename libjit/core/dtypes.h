// Each dtype's names and size, and how the kernel languages spell it.
#pragma once

#include <kjit/dtype.h>

#include <array>
#include <optional>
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

/// In the order of the enumeration. `long` is no alias of int64: it is another C++ type than
/// `long long`, and a template can tell.
inline constexpr auto all_dtypes = std::to_array<DTypeInfo>({
    {bool_, "bool", 1, "bool", "", "bool", "bool_"},
    {int8, "int8", 1, "signed char", "", "char", "i8 int8_t"},
    {int16, "int16", 2, "short", "", "short", "i16 int16_t short"},
    {int32, "int32", 4, "int", "", "int", "i32 int32_t int"},
    {int64, "int64", 8, "long long", "", "long", "i64 int64_t"},
    {uint8, "uint8", 1, "unsigned char", "", "uchar", "u8 uint8_t"},
    {uint16, "uint16", 2, "unsigned short", "", "ushort", "u16 uint16_t"},
    {uint32, "uint32", 4, "unsigned int", "", "uint", "u32 uint32_t unsigned"},
    {uint64, "uint64", 8, "unsigned long long", "", "ulong", "u64 uint64_t"},
    {float16, "float16", 2, "__half", "cuda_fp16.h", "half", "f16 fp16 half __half"},
    {bfloat16, "bfloat16", 2, "__nv_bfloat16", "cuda_bf16.h", "", "bf16 __nv_bfloat16"},
    {float32, "float32", 4, "float", "", "float", "f32 fp32 float"},
    {float64, "float64", 8, "double", "", "double", "f64 fp64 double"},
    {complex64, "complex64", 8, "std::complex<float>", "complex", "float2", "c64"},
    {complex128, "complex128", 16, "std::complex<double>", "complex", "double2", "c128"},
    {float8_e4m3, "float8_e4m3", 1, "__nv_fp8_e4m3", "cuda_fp8.h", "", "float8_e4m3fn e4m3"},
    {float8_e5m2, "float8_e5m2", 1, "__nv_fp8_e5m2", "cuda_fp8.h", "", "e5m2"},
});

const DTypeInfo& info_of(DType dtype);

/// The dtype with exactly this name.
std::optional<DType> dtype_named(std::string_view name);
/// The dtype with this name or alias, in any case.
std::optional<DType> dtype_like(std::string_view name);
/// A dtype as Python writes it, such as `torch.float16`.
std::optional<DType> framework_dtype(std::string_view name);
/// Whether this spelling of a dtype, such as `Float` or `f32`, gives way to a source's own name.
/// The dtypes' names never do, nor those that CUDA C++ has for them.
bool is_dtype_alias(std::string_view name);
/// Every name, for an error message.
std::string dtype_names();

constexpr bool is_signed_integer(DType dtype) { return dtype >= int8 && dtype <= int64; }
constexpr bool is_integer(DType dtype) { return dtype >= bool_ && dtype <= uint64; }

}  // namespace kjit
