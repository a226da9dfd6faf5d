#pragma once

#include <kjit/engine.h>

#include <array>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "cache/local_tier.h"
#include "engine/leases.h"
#include "engine/query.h"
#include "engine/wait.h"
#include "frontends/pool.h"
#include "frontends/selection.h"

namespace kjit::engine {

/// The installed compilers: which there are, which one serves a request, and running it.
/// What a compiler says that it supports is remembered in the cache, so it is asked once.
class Compilers {
 public:
  Compilers(const Config& config, const Log& log, cache::LocalTier& local, Leases& leases);

  /// The one that will most likely serve this target, found without starting any. Null if there
  /// is none. An entry that it built needs no further check that it supports the target.
  ToolchainPtr likely(const Target& target);
  /// The first that supports the target. Throws ToolchainError, or InvalidArgument listing the
  /// valid targets.
  ToolchainPtr choose(const Target& target, Caller caller = {});
  /// The best pair for a device. Throws ToolchainError.
  std::pair<ToolchainPtr, Target> choose(const Target& device, int driver_version);
  ToolchainPtr for_opencl_device(const std::string& build_name, const std::string& driver_library);

  /// Throws CompilerFailure, ToolchainError or Cancelled. `what` names the job in the log.
  frontends::Reply run(const frontends::Toolchain& toolchain, const frontends::Job& job,
                       Caller caller, const std::string& what);

  std::vector<CompilerReport> report();
  void forget();

 private:
  std::shared_ptr<frontends::ToolchainSearch> search(Backend backend);
  ToolchainPtr at(Backend backend, std::size_t rank);
  frontends::Capabilities ask(const frontends::Toolchain& toolchain, Caller caller);
  frontends::Capabilities capabilities(const frontends::Toolchain& toolchain, Caller caller);
  Leases::Lease turn_to_ask(Digest question, Wait& wait);
  /// Visits working compilers until `visit` returns true. Throws ToolchainError if there are none.
  void visit_working(Backend backend, Caller caller, const auto& visit);
  Digest hash_library(const std::string& path);

  const Config& config_;
  const Log& log_;
  cache::LocalTier& local_;
  Leases& leases_;
  frontends::Pool pool_;
  std::mutex asking_;
  std::mutex mutex_;
  std::array<std::shared_ptr<frontends::ToolchainSearch>, 3> searches_;
  std::map<std::string, ToolchainPtr> chosen_;  // By target, or by OpenCL device.
};

}  // namespace kjit::engine
