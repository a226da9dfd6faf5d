// A worker's main loop, and the interface through which it drives its compiler.
#pragma once

#include <memory>

#include "frontends/protocol.h"

namespace kjit::frontends {

/// One compiler, inside a worker.
class Frontend {
 public:
  virtual ~Frontend() = default;
  /// Throws InvalidArgument to reject the job, and any other Error if the compiler is unusable.
  virtual Reply run(const Job& job) = 0;
};

std::unique_ptr<Frontend> make_nvrtc(const Setup& setup);
std::unique_ptr<Frontend> make_hiprtc(const Setup& setup);
std::unique_ptr<Frontend> make_compiler_driver(const Setup& setup);
std::unique_ptr<Frontend> make_opencl_driver(const Setup& setup);
/// These two add nothing to what another program asks of a library or a command.
std::unique_ptr<Frontend> make_verbatim_library(const Setup& setup);
std::unique_ptr<Frontend> make_command(const Setup& setup);

/// A worker's whole life: answers jobs until the host goes.
[[noreturn]] void serve(std::unique_ptr<Frontend> (*make)(const Setup&));

/// Keeps the named kernels, in that order. No names keeps all. Throws InvalidArgument, listing the
/// kernels that there are.
void select_kernels(BinaryMetadata& metadata, const std::vector<std::string>& names);

/// The reply for a verbatim job that can't be cached. `cause` completes "it ...".
inline Reply unsuited(std::string cause) {
  return {.verdict = Verdict::unsuited, .cause = std::move(cause)};
}

/// The reply for a compile that failed.
inline Reply rejection(Compilation failed) {
  return rejection(std::move(failed.log.empty() ? failed.status_text : failed.log));
}

}  // namespace kjit::frontends
