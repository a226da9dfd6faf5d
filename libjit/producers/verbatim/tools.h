// The identities of the libraries and commands that other programs compile with.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "producers/compilers.h"
#include "producers/verbatim/call.h"

namespace kjit::verbatim {

using producers::ToolchainPtr;

/// Safe to share between threads. It starts no process.
class Tools {
 public:
  explicit Tools(producers::Compilers& compilers, bool in_program = false)
      : serves_program(in_program), compilers_(compilers) {}

  /// Whether the calls are a running program's, and not a replay's.
  const bool serves_program;
  /// What was read ahead is reported as a compile, when the program comes to ask for it.
  void note_compiled_early(const Key& key);
  bool take_compiled_early(const Key& key);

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
  std::set<Digest> compiled_early_;
};

}  // namespace kjit::verbatim
