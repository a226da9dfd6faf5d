// What `kcache` needs in order to run other programs under kjit. It is not part of the public API.
#pragma once

#include <kjit/cache.h>
#include <kjit/engine.h>

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace kjit::run {

/// What became of a process tree's compiles.
struct Report {
  std::uint64_t hits = 0;
  std::uint64_t compiles = 0;
  std::uint64_t forbidden = 0;
  std::chrono::microseconds saved{};
  std::chrono::microseconds compiling{};
  /// Counts by tool and reason. A reason completes "it ...".
  std::map<std::pair<std::string, std::string>, std::uint64_t> uncached;
};

/// A temporary file to which each process adds its compiles.
class Journal {
 public:
  /// Throws Error.
  Journal();
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  /// What a process needs in its environment to write here, and to the journals that it had.
  std::pair<std::string, std::string> variable() const;
  Report read() const;

 private:
  struct Data;
  std::unique_ptr<Data> data_;
};

/// What a command's processes need in their environment to be recorded under its name.
std::pair<std::string, std::string> job_variable(const std::vector<std::string>& command);

/// The variables that put a program under kjit, given this process's own. Throws Error.
std::vector<std::pair<std::string, std::string>> variables();

/// Has a small program compile twice with this NVRTC or hipRTC, in a cache of its own. Throws Error
/// unless that is one compile and one hit.
void check_interception(Backend backend, const std::string& library, const std::string& target);

/// The other programs' calls that a cache or a bundle has recipes for.
class StoredCalls {
 public:
  struct Rebuilt {
    enum class Status { compiled, cached, skipped, forbidden, failed } status;
    std::string name;
    std::string cause{};  ///< For one that was skipped, it completes "it ...".
  };

  /// Without `targets`, each call keeps its own.
  StoredCalls(const std::string& path, const std::vector<Target>& targets);
  ~StoredCalls();

  std::size_t size() const;
  /// How many can't be rebuilt, by the cause.
  const std::map<std::string, std::size_t>& skipped() const;

  /// Builds these with this machine's tools, in parallel. `on_done` is called on one thread at a
  /// time, and returns whether to go on.
  void rebuild(const Config& config, const std::vector<std::size_t>& indices,
               const std::function<bool(const Rebuilt&)>& on_done) const;

 private:
  struct Data;
  std::unique_ptr<Data> data_;
};

}  // namespace kjit::run
