#pragma once

#include <kjit/batch.h>
#include <kjit/binary.h>
#include <kjit/config.h>
#include <kjit/device.h>
#include <kjit/export.h>
#include <kjit/kernel.h>
#include <kjit/specialization.h>
#include <kjit/stats.h>
#include <kjit/target.h>
#include <kjit/template.h>

#include <atomic>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kjit {

// In <kjit/tune.h>.
class Variant;
struct Tuning;
struct TuningTask;

/// Whether a request would hit, and if not, why.
struct Explanation {
  Key key{};
  std::optional<Origin> hit{};
  /// One sentence for each difference from the nearest stored entry.
  std::vector<std::string> reasons{};
};

/// The search for one back end's compiler.
struct CompilerReport {
  struct Found {
    std::string name{};
    std::string path{};
    std::vector<std::string> include_dirs{};
    std::vector<std::string> targets{};
    std::string fault{};  ///< Why it can't be used. Empty if it can.
  };
  Backend backend = Backend::cuda;
  std::vector<Found> found{};  ///< In order of preference.
  std::vector<std::string> searched{};
  std::string remedy{};  ///< How to install one.
};

/// Turns templates into binaries and kernels, through its caches.
///
/// Safe to share between threads, and to go on using in a forked child. A hit never waits for a
/// compile. A fault in the cache costs a warning and a compile, never an exception.
class KJIT_API Engine {
 public:
  Engine() : Engine(Config::from_environment()) {}
  explicit Engine(Config config);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  /// Needs no device. Throws CompileError, CompilerFailure, ToolchainError, CompileForbidden or
  /// InvalidArgument.
  Binary compile(const Template& source, const Specialization& specialization,
                 const Target& target);

  /// Compiles for the best target that the device can load, and loads it. Throws as `compile`
  /// does, or DeviceError.
  Kernel kernel(const Template& source, const Specialization& specialization, const Device& device);

  /// The same for a target of the caller's choice, such as `sm_90a`. Throws InvalidArgument if the
  /// device can't run it.
  Kernel kernel(const Template& source, const Specialization& specialization, const Device& device,
                const Target& target);

  /// The kernel, if it is in memory or a local tier. Otherwise it starts to get it ready in the
  /// background, and returns nothing at once. A later call gives the kernel, or throws as `kernel`
  /// would have.
  std::optional<Kernel> try_kernel(const Template& source, const Specialization& specialization,
                                   const Device& device,
                                   const std::optional<Target>& target = std::nullopt);

  /// Builds the named kernels, such as `scan<int, 4>`, into one module. No names means every
  /// kernel that is not a template. The template's own entry is ignored.
  Module module(const Template& source, const std::vector<std::string>& names,
                const Device& device = Device::open(), const Specialization& defines = {});

  /// Loads a binary that was compiled, linked or read from a file.
  Module load(const Binary& binary, const Device& device);

  /// Links PTX, and CUDA C++ compiled with `-rdc=true` or `-dlto`, into a cubin.
  Binary link(const std::vector<Binary>& inputs, const Target& target);

  /// Compiles in the background, in parallel, and together where that keeps the meaning. Each
  /// request succeeds or fails alone. Calls to `compile` and `kernel` go ahead of it.
  Batch submit(std::vector<Request> requests);
  /// The same, waiting for all. Throws the first request's error that has one.
  std::vector<Binary> compile(std::vector<Request> requests);

  /// A template whose source is known by a name and a version, which together must stand for all
  /// that shapes it. `generate` is called, on this thread, only if no cache has that source.
  Template generated(std::string_view name, std::string_view version,
                     const std::function<std::string()>& generate, std::string_view entry = {},
                     TemplateOptions options = {});

  /// Any bytes, by a namespace and a key that must stand for all that shapes them. `build` is
  /// called, on this thread, only if no tier has them and nobody else is building them. Throws
  /// InvalidArgument, CompileForbidden, Cancelled, or what `build` throws.
  std::string cached(std::string_view name_space, std::string_view key,
                     const std::function<std::string()>& build);
  /// The same for several outputs by name. What the other form builds is one output named "".
  std::map<std::string, std::string> cached(
      std::string_view name_space, std::string_view key,
      const std::function<std::map<std::string, std::string>()>& build);

  /// Finds the task's fastest correct variant and stores the ranking, unless one is stored that
  /// meets its budget. Throws InvalidArgument, Cancelled, CompileForbidden, ToolchainError,
  /// DeviceError, what a callback throws, or Error if no variant works.
  Tuning tune(const TuningTask& task, const Device& device);
  /// The best variant that is stored, if any. It tunes and compiles nothing. The answer stays in
  /// memory, so another process's later result is seen only after `refresh`.
  std::optional<Variant> tuned(const Template& source, std::string_view problem,
                               const Device& device);

  /// These two look the request up in the stored tiers, without compiling or counting it.
  bool contains(const Request& request);
  Explanation explain(const Request& request);

  /// Forgets what is in memory, compile errors included, so that the next requests look at headers
  /// and compilers again.
  void refresh();

  /// Starts each compiler that is found, to ask what it supports.
  std::vector<CompilerReport> compilers();

  Stats stats() const;
  const Config& config() const;

 private:
  struct Process;
  Process& process() const;

  mutable std::atomic<Process*> process_;
};

}  // namespace kjit
