// What an OpenCL driver needs from SPIR-V, beyond what `read_spirv` gives.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace kjit::formats {

/// For each kernel, by its lowered name, the bytes of one thread's arrays and structs. A function's
/// count once for each call of it, as if inlined. It saturates. Throws Malformed.
std::map<std::string, std::uint32_t> private_bytes(std::string_view spirv);

}  // namespace kjit::formats
