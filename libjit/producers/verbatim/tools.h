// The identities of the libraries and commands that other programs compile with.
#pragma once

#include <map>
#include <mutex>

#include "producers/compilers.h"
#include "producers/verbatim/call.h"

namespace kjit::verbatim {

using producers::ToolchainPtr;

/// Safe to share between threads. It starts no process.
class Tools {
 public:
  explicit Tools(producers::Compilers& compilers) : compilers_(compilers) {}

  /// NVRTC, hipRTC or nvJitLink at this path, as it was at the first call.
  ToolchainPtr library(ToolKind tool, const std::string& path);
  /// A device's driver. `loader` is the program's own copy of libOpenCL, or empty.
  ToolchainPtr opencl_driver(const std::string& build_name, const std::string& driver,
                             const std::string& loader);
  /// Covers the command, and the programs that it finds by `PATH`. Those that it really starts are
  /// conditions of each entry.
  ToolchainPtr command(const Call& call);

  /// A program's exact build, or nothing if there is no such file.
  std::optional<Digest> build_of(const std::string& program) {
    return compilers_.build_of(program);
  }

 private:
  frontends::HashFile hash_file();

  producers::Compilers& compilers_;
  std::mutex mutex_;
  std::map<std::string, ToolchainPtr> known_;
};

}  // namespace kjit::verbatim
