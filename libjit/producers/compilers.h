// The installed compilers: which there are, which one serves a target, and running it in a worker.
#pragma once

#include <kjit/engine.h>

#include <array>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "actions/action_cache.h"
#include "frontends/pool.h"
#include "frontends/selection.h"

namespace kjit::producers {

using ToolchainPtr = std::shared_ptr<const frontends::Toolchain>;

/// Safe to share between threads. What a compiler says that it supports is kept in the local cache,
/// so it is asked once.
class Compilers {
 public:
  Compilers(const Config& config, const Log& log, cache::LocalCache& local,
            actions::ActionCache& cache);

  /// The one that will most likely serve this target, found without starting any. Null if there
  /// is none. An entry that it built needs no further check that it supports the target.
  ToolchainPtr likely(const Target& target);
  /// The same for a template, which may ask for nvcc or hipcc.
  ToolchainPtr likely(const Template& source, const Target& target);
  /// False under `KJIT_COMPILE=forbid`, where there is no reason to choose one.
  bool may_compile() const { return config_.compile != CompilePolicy::forbid; }
  /// The first that supports the target. Throws ToolchainError, or InvalidArgument listing the
  /// valid targets.
  ToolchainPtr choose(const Target& target, const actions::RequestContext& context = {});
  ToolchainPtr choose(const Template& source, const Target& target,
                      const actions::RequestContext& context = {});
  /// The best pair for a device. Throws ToolchainError.
  std::pair<ToolchainPtr, Target> choose_for_device(const Target& device, int driver_version);
  ToolchainPtr for_opencl_device(const std::string& build_name, const std::string& driver_library);

  /// Runs a job for the action of this name. The reply may be a rejection. Throws CompilerFailure,
  /// ToolchainError or Cancelled.
  frontends::Reply build(const frontends::Toolchain& toolchain, const frontends::Job& job,
                         const actions::RequestContext& context, const std::string& name);
  /// The same, but a rejection is a CompileError.
  actions::Result produce(const frontends::Toolchain& toolchain, const frontends::Job& job,
                          const actions::RequestContext& context, const std::string& name);

  /// Of a file that may be large. The local cache remembers it.
  Digest hash_library(const std::string& path);
  /// A program's exact build, or nothing if there is no such file.
  std::optional<Digest> build_of(const std::string& program);

  std::vector<CompilerReport> report();
  void forget();

 private:
  frontends::Reply run(const frontends::Toolchain& toolchain, const frontends::Job& job,
                       const actions::RequestContext& context, const std::string& what);
  std::shared_ptr<frontends::ToolchainSearch> search(Backend backend);
  ToolchainPtr at(Backend backend, std::size_t rank);
  std::vector<std::string> ask_architectures(const frontends::Toolchain& toolchain,
                                             const actions::RequestContext& context);
  frontends::Capabilities capabilities(const frontends::Toolchain& toolchain,
                                       const actions::RequestContext& context);
  /// Visits working compilers until `visit` returns true. Throws ToolchainError if there are none.
  void visit_working(Backend backend, const actions::RequestContext& context, const auto& visit);

  const Config& config_;
  const Log& log_;
  cache::MetadataStore& metadata_;
  actions::ActionCache& cache_;
  frontends::Pool pool_;
  std::mutex mutex_;
  std::array<std::shared_ptr<frontends::ToolchainSearch>, 3> searches_;
  std::map<std::string, ToolchainPtr> chosen_;  // By target, OpenCL device, or driver's name.
};

/// The result of a job that a compiler built. Its code is the only output.
actions::Result result_of(const frontends::Job& job, frontends::Reply reply);

}  // namespace kjit::producers
