#include "core/dtypes.h"

#include <kjit/error.h>

#include "base/text.h"

namespace kjit {
const DTypeInfo& info_of(DType dtype) {
  const std::size_t index = static_cast<std::size_t>(dtype) - 1;
  if (index >= all_dtypes.size()) {
    throw InvalidArgument(concat("no dtype has the number ", index + 1));
  }
  return all_dtypes[index];
}

std::string_view name_of(DType dtype) { return info_of(dtype).name; }

std::size_t size_of(DType dtype) { return info_of(dtype).size; }

std::optional<DType> dtype_named(std::string_view name) {
  for (const DTypeInfo& info : all_dtypes) {
    if (info.name == name) return info.dtype;
  }
  return std::nullopt;
}

std::optional<DType> framework_dtype(std::string_view name) {
  for (const std::string_view package : {"torch.", "numpy.", "np.", "cupy.", "jnp.", "kjit."}) {
    if (!name.starts_with(package)) continue;
    name.remove_prefix(package.size());
    return is_identifier(name) ? dtype_like(name) : std::nullopt;
  }
  return std::nullopt;
}

std::optional<DType> dtype_like(std::string_view name) {
  if (const auto dtype = framework_dtype(name)) return dtype;
  if (name.size() > 15 || !is_identifier(name)) return std::nullopt;
  const std::string wanted = lower(name);
  for (const DTypeInfo& info : all_dtypes) {
    if (info.name == wanted || contains_word(info.aliases, wanted)) return info.dtype;
  }
  return std::nullopt;
}

bool is_dtype_alias(std::string_view name) {
  return is_identifier(name) && !dtype_named(name) && dtype_like(name) &&
         !(name.ends_with("_t") && name == lower(name)) &&
         !contains_word("short int unsigned float double half __half __nv_bfloat16", name);
}

std::string dtype_names() {
  return join(all_dtypes, ", ", [](const DTypeInfo& info) { return info.name; });
}

DType parse_dtype(std::string_view name) {
  if (const auto dtype = dtype_like(trim(name))) return *dtype;
  throw InvalidArgument(concat("unknown dtype ", in_quotes(name), "; valid: ", dtype_names()));
}

}  // namespace kjit
