// NVRTC, called with exactly what it is given.
#pragma once

#include "frontends/protocol.h"
#include "vendor/nvrtc.h"

namespace kjit::frontends {

class NvrtcCompiler {
 public:
  explicit NvrtcCompiler(const Setup& setup);

  int version() const { return version_; }  ///< 1000 * major + 10 * minor.
  std::vector<std::string> architectures() const;
  /// The outputs are PTX, a cubin and LTO IR, as far as the options ask for them.
  Compilation compile(const Invocation& call);
  /// The outputs are the library's answers, as verbatim_outputs.h names them.
  Compilation compile_verbatim(const Invocation& call) const;

  bool has_precompiled_headers() const { return api_.pch_status != nullptr; }
  /// Whether the last compile made the one that `--create-pch` asked for.
  bool made_precompiled_header() const { return made_precompiled_header_; }
  /// Headers hold addresses in the library and in its heap, which moves when it has to grow.
  const void* address() const { return reinterpret_cast<const void*>(api_.compile); }
  bool has_first_heap() const { return has_first_heap_; }

 private:
  void check_precompiled_header(void* program);

  os::SharedLibrary library_;
  vendor::Nvrtc api_{library_};
  int version_ = 0;
  bool made_precompiled_header_ = false;
  bool has_first_heap_ = true;
};

}  // namespace kjit::frontends
