#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "command.h"
#include "doctor_text.h"
#include "output.h"
#include "remote/interface/fleet.h"
#include "run/interface/run.h"

namespace kcache {
namespace {

// Each replaces 32 numbers by their running sums, and adds them all to the 33rd. Drivers that run a
// simpler kernel have failed on a loop, on shared memory and on atomics.
constexpr const char* probe = R"(
template <class T> __global__ void sums(T* x) {
  __shared__ T given[32];
  const int self = threadIdx.x;
  given[self] = x[self];
  __syncthreads();
  for (int i = 0; i < self; ++i) x[self] += given[i];
  atomicAdd(x + 32, given[self]);
})";
constexpr const char* opencl_probe = R"(
kernel void sums(global int* x) {
  local int given[32];
  const int self = get_local_id(0);
  given[self] = x[self];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = 0; i < self; ++i) x[self] += given[i];
  atomic_add(x + 32, given[self]);
})";

/// What went wrong, or empty.
std::string fault_of(const auto& check) try {
  check();
  return "";
} catch (const kjit::Error& error) {
  return error.what();
}

std::string usual_target(const kjit::CompilerReport::Found& compiler) {
  const auto usual = std::ranges::find(compiler.targets, "gfx906");
  return usual != compiler.targets.end() ? *usual : compiler.targets.at(0);
}

/// Adds to `unavailable` what the device is not meant to do.
void run_probe(kjit::Engine& engine, const std::string& id, std::vector<std::string>& unavailable) {
  const kjit::Device device = kjit::Device::open(id);
  const bool is_opencl = device.info().backend == kjit::Backend::opencl;
  const auto run = [&](const kjit::Template& source, const kjit::Specialization& specialization) {
    std::vector<int> numbers(33);
    std::iota(numbers.begin(), numbers.end(), 1);
    const kjit::Buffer buffer = device.upload(numbers);
    engine.kernel(source, specialization, device).launch({.block = 32}, buffer);
    std::partial_sum(numbers.begin(), numbers.end(), numbers.begin());
    if (buffer.to_vector<int>() != numbers) {
      throw kjit::Error("a small kernel gave wrong numbers; update the driver");
    }
  };
  try {
    run({probe, "sums"}, {kjit::int32});
  } catch (const kjit::DeviceError& error) {
    if (!is_opencl) throw;
    run({opencl_probe, "sums", {.name = "probe.cl"}}, {});
    if (!std::string_view(error.what()).ends_with("runs only OpenCL C source"))
      throw kjit::DeviceError(std::string("OpenCL C runs, and CUDA C++ doesn't: ") + error.what());
    unavailable.push_back(std::string("CUDA C++: ") + error.what());
  }
}

/// A compiler or a driver that is not installed is no fault, unless a setting asks for it.
class Doctor final : public Command {
  void declare(Arguments&) override {}

  int run() override {
    const kjit::Config config = kjit::Config::from_environment();
    // The probes must really compile, and must leave the cache as it is.
    kjit::Config probing = config;
    probing.memory_only = true;
    probing.bundles.clear();
    probing.remote = {};
    probing.compile = kjit::CompilePolicy::allow;
    kjit::Engine engine(probing);

    Json report{{"version", version()}};
    const std::vector<kjit::CompilerReport> searches = engine.compilers();
    report["compilers"] = compilers(engine, searches);
    report["run"] = interception(searches);
    std::vector<std::string> unavailable;
    report["devices"] = devices(engine, searches, unavailable);
    report["unavailable_drivers"] = unavailable;
    report["caches"] = caches(config);
    report["remote"] = remote(config);
    report["ok"] = faults_ == 0;
    json ? print(report) : print_doctors_report(report, faults_);
    return faults_ == 0 ? 0 : 1;
  }

  Json counted(const std::string& fault) {
    faults_ += fault.empty() ? 0U : 1U;
    return fault.empty() ? Json() : Json(fault);
  }

  Json compilers(kjit::Engine& engine, const std::vector<kjit::CompilerReport>& searches) {
    Json list = Json::array();
    for (const kjit::CompilerReport& search : searches) {
      const bool is_cuda = search.backend == kjit::Backend::cuda;
      Json found = Json::array();
      for (const auto& compiler : search.found) {
        kjit::Config only_this = engine.config();
        (is_cuda ? only_this.nvrtc : only_this.hiprtc) = compiler.path;
        const auto compile = [&] {
          if (!compiler.fault.empty()) throw kjit::Error(compiler.fault + "; " + search.remedy);
          kjit::Engine(only_this).compile({probe, "sums"}, {kjit::int32},
                                          kjit::Target::parse(usual_target(compiler)));
        };
        found.push_back({{"name", compiler.name},
                         {"path", compiler.path},
                         {"include_dirs", compiler.include_dirs},
                         {"targets", compiler.targets},
                         {"fault", counted(fault_of(compile))}});
      }
      const std::string& setting = is_cuda ? engine.config().nvrtc : engine.config().hiprtc;
      const bool was_asked_for =
          search.backend != kjit::Backend::opencl && !setting.empty() && setting != "none";
      list.push_back(
          {{"backend", name_of(search.backend)},
           {"found", found},
           {"searched", search.searched},
           {"remedy", found.empty() ? Json(search.remedy) : Json()},
           {"fault",
            counted(found.empty() && was_asked_for ? "there is no compiler at " + setting : "")}});
    }
    return list;
  }

  /// Tries `kcache run` on the first NVRTC or hipRTC that works. Null if there is none.
  Json interception(const std::vector<kjit::CompilerReport>& searches) {
    for (const kjit::CompilerReport& search : searches) {
      for (const auto& compiler : search.found) {
        if (search.backend == kjit::Backend::opencl || !compiler.fault.empty()) continue;
        const auto check = [&] {
          kjit::run::check_interception(search.backend, compiler.path, usual_target(compiler));
        };
        return {{"name", compiler.name}, {"fault", counted(fault_of(check))}};
      }
    }
    return nullptr;
  }

  Json devices(kjit::Engine& engine, const std::vector<kjit::CompilerReport>& searches,
               std::vector<std::string>& unavailable) {
    std::string usual;
    fault_of([&] { usual = kjit::Device::open().info().id; });
    Json list = Json::array();
    for (const kjit::DeviceInfo& device : kjit::Device::list(&unavailable)) {
      // A GPU's driver brings an OpenCL device along, whether or not anyone wants it.
      const auto search =
          std::ranges::find(searches, device.backend, &kjit::CompilerReport::backend);
      if (device.backend == kjit::Backend::opencl && search->found.empty() && device.id != usual) {
        unavailable.push_back(device.id + ": " + device.name + " has no compiler; " +
                              search->remedy);
        continue;
      }
      list.push_back(
          {{"id", device.id},
           {"name", device.name},
           {"target", device.architecture},
           {"driver", device.driver},
           {"memory_bytes", device.memory_bytes},
           {"fault", counted(fault_of([&] { run_probe(engine, device.id, unavailable); }))}});
    }
    return list;
  }

  Json caches(const kjit::Config& config) {
    std::vector<std::string> paths = config.bundles;
    if (!config.memory_only) paths.insert(paths.begin(), "");
    Json list = Json::array();
    for (std::string path : paths) {
      kjit::CacheUsage usage;
      const std::string fault = fault_of([&] {
        const kjit::Cache cache = CacheArgument{path}.open();
        path = cache.path();
        usage = cache.usage();
      });
      list.push_back({{"path", path},
                      {"entries", usage.entries},
                      {"bytes", usage.bytes},
                      {"fault", counted(fault)}});
    }
    return list;
  }

  Json remote(const kjit::Config& config) {
    std::optional<kjit::RemoteCache> cache;
    const std::string fault = fault_of([&] {
      cache = kjit::RemoteCache::open(config);
      if (cache) cache->check();
    });
    if (!cache && fault.empty()) return nullptr;
    return {{"url", cache ? cache->url() : "KJIT_REMOTE"},
            {"signed", !(config.remote.key + config.signing_key + config.trusted_keys).empty()},
            {"read_only", kjit::remote::is_read_only(config)},
            {"fault", counted(fault)}};
  }

  unsigned faults_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_doctor() { return std::make_unique<Doctor>(); }

}  // namespace kcache
