// hipRTC, called with exactly what it is given.
#pragma once

#include "frontends/protocol.h"
#include "vendor/hiprtc.h"

namespace kjit::frontends {

class HiprtcCompiler {
 public:
  explicit HiprtcCompiler(const Setup& setup);

  std::vector<std::string> architectures() const;
  /// The only output is an hsaco.
  Compilation compile(const Invocation& call) const;
  /// The outputs are the library's answers, as verbatim_outputs.h names them.
  Compilation compile_verbatim(const Invocation& call) const;

 private:
  vendor::Comgr comgr_;
  os::SharedLibrary library_;
  vendor::Hiprtc api_{library_};
};

}  // namespace kjit::frontends
