// What compiled code says about itself. Each reader throws Malformed.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/binary_metadata.h"

namespace kjit::formats {

struct Contents {
  std::string target;
  /// Parameters have only what the format records, which for most is their size.
  BinaryMetadata metadata;
  /// Whether it has functions that were not inlined, besides the compiler's own.
  bool has_calls = false;
  /// By lowered name: a cubin's instructions that spill or refill, or an hsaco's spilled registers.
  std::map<std::string, std::uint32_t> spills{};
};

/// A cubin, an hsaco or SPIR-V, by its first bytes.
Contents read_binary(std::string_view bytes);
Contents read_cubin(std::string_view bytes);
Contents read_hsaco(std::string_view bytes);
Contents read_ptx(std::string_view text);
Contents read_spirv(std::string_view bytes);

/// What the compiler called a kernel's parameters. A name that it left out is empty.
std::vector<std::string> hsaco_parameter_names(std::string_view bytes, std::string_view kernel);
std::vector<std::string> spirv_parameter_names(std::string_view bytes, std::string_view kernel);

/// Corrects `has_state` by what the instructions of this PTX refer to, and drops the static members
/// of templates that none does.
void drop_unused_state(BinaryMetadata& metadata, std::string_view ptx);

/// A kernel with no parameters yet. Its name is the symbol's, less return and parameter types.
KernelInfo kernel_named(std::string_view symbol);

/// Adds a variable, unless it is one that a compiler, a vendor's header or kjit made for itself.
void add_variable(BinaryMetadata& metadata, std::string_view symbol, std::uint64_t size);

/// Whether a function comes from the vendor's device library, which is never inlined.
inline bool is_library_function(std::string_view symbol) { return symbol.starts_with("__"); }

}  // namespace kjit::formats
