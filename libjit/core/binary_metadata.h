// The description of compiled code that is stored beside it.
#pragma once

#include <kjit/binary.h>

#include <cstdint>
#include <string>
#include <vector>

#include "core/codec.h"

namespace kjit {

/// All that a driver and a caller need to know about some code.
struct BinaryMetadata {
  Format format{};
  std::vector<KernelInfo> kernels;
  std::vector<VariableInfo> variables;
  /// Whether the code uses any of them. NVRTC also emits constants that it has folded away.
  bool has_state = false;
  /// SPIR-V keeps a module's variables in one buffer. These are its first contents, and where
  /// each of `variables` lies in it.
  std::string variable_image;
  std::vector<std::uint64_t> variable_offsets;
  /// The oldest CUDA driver that loads it, as `cuDriverGetVersion` counts.
  int min_driver = 0;
};

void fields(auto& io, Is<Parameter> auto& p) {
  io(p.kind, p.size, p.alignment, p.dtype, p.is_const, p.pointee_alignment);
}
void fields(auto& io, Is<Resources> auto& r) {
  io(r.registers, r.shared_bytes, r.stack_bytes, r.max_threads);
}
void fields(auto& io, Is<KernelInfo> auto& k) {
  io(k.name, k.lowered_name, k.parameters, k.resources);
}
void fields(auto& io, Is<VariableInfo> auto& v) { io(v.name, v.lowered_name, v.size); }
void fields(auto& io, Is<BinaryMetadata> auto& i) {
  io(i.format, i.kernels, i.variables, i.has_state, i.variable_image, i.variable_offsets,
     i.min_driver);
}

}  // namespace kjit
