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

 private:
  vendor::Comgr comgr_;
  vendor::Hiprtc api_;
};

}  // namespace kjit::frontends
