#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>
#include <numeric>

#include "command.h"
#include "output.h"

namespace kcache {
namespace {

constexpr const char* probe = R"(
template <class T> __global__ void doubled(T* x) { x[threadIdx.x] *= 2; }
)";

/// What went wrong, or empty.
std::string fault_of(const auto& check) try {
  check();
  return "";
} catch (const kjit::Error& error) {
  return error.what();
}

void run_probe(kjit::Engine& engine, const std::string& id) {
  const kjit::Device device = kjit::Device::open(id);
  const bool is_opencl = device.info().backend == kjit::Backend::opencl;
  const auto run = [&](const kjit::Template& source, const kjit::Specialization& specialization) {
    std::vector<int> numbers(32);
    std::iota(numbers.begin(), numbers.end(), 0);
    const kjit::Buffer buffer = device.upload(numbers);
    engine.kernel(source, specialization, device).launch({.block = numbers.size()}, buffer);
    for (int& number : numbers) number *= 2;
    if (buffer.to_vector<int>() != numbers)
      throw kjit::Error("a small kernel gave wrong numbers; update the driver");
  };
  try {
    run({probe, "doubled"}, {kjit::int32});
  } catch (const kjit::DeviceError& error) {
    if (!is_opencl) throw;
    run({"kernel void doubled(global int* x) { x[get_local_id(0)] *= 2; }",
         "doubled",
         {.name = "probe.cl"}},
        {});
    throw kjit::DeviceError(std::string("OpenCL C runs, and CUDA C++ doesn't: ") + error.what());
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
    report["compilers"] = compilers(engine);
    std::vector<std::string> unavailable;
    report["devices"] = devices(engine, unavailable);
    report["unavailable_drivers"] = unavailable;
    report["caches"] = caches(config);
    report["remote"] = remote(config);
    report["ok"] = faults_ == 0;
    json ? print(report) : print_text(report);
    return faults_ == 0 ? 0 : 1;
  }

  Json counted(const std::string& fault) {
    faults_ += fault.empty() ? 0U : 1U;
    return fault.empty() ? Json() : Json(fault);
  }

  Json compilers(kjit::Engine& engine) {
    Json list = Json::array();
    for (const kjit::CompilerReport& search : engine.compilers()) {
      const bool is_cuda = search.backend == kjit::Backend::cuda;
      Json found = Json::array();
      for (const auto& compiler : search.found) {
        kjit::Config only_this = engine.config();
        (is_cuda ? only_this.nvrtc : only_this.hiprtc) = compiler.path;
        const auto compile = [&] {
          if (!compiler.fault.empty()) throw kjit::Error(compiler.fault + "; " + search.remedy);
          const auto usual = std::ranges::find(compiler.targets, "gfx906");
          const auto target = kjit::Target::parse(
              usual != compiler.targets.end() ? *usual : compiler.targets.at(0));
          kjit::Engine(only_this).compile({probe, "doubled"}, {kjit::int32}, target);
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

  Json devices(kjit::Engine& engine, std::vector<std::string>& unavailable) {
    Json list = Json::array();
    for (const kjit::DeviceInfo& device : kjit::Device::list(&unavailable)) {
      list.push_back({{"id", device.id},
                      {"name", device.name},
                      {"target", device.architecture},
                      {"driver", device.driver},
                      {"memory_bytes", device.memory_bytes},
                      {"fault", counted(fault_of([&] { run_probe(engine, device.id); }))}});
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
        const kjit::Cache cache = open_cache(path);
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
            {"signed", !config.remote.key.empty()},
            {"read_only", config.remote.read_only},
            {"fault", counted(fault)}};
  }

  static void say(int depth, const std::string& line) {
    std::cout << std::string(static_cast<std::size_t>(2 * depth), ' ') << printable(line, true)
              << '\n';
  }
  static std::string text(const Json& value) { return value.get<std::string>(); }
  static std::string status(const Json& item, const std::string& if_sound) {
    return item["fault"].is_null() ? "ok: " + if_sound : "FAULT: " + text(item["fault"]);
  }

  static void print_search(const Json& search) {
    say(0, "\ncompilers for " + text(search["backend"]));
    for (const Json& compiler : search["found"]) {
      say(1, text(compiler["name"]) + " at " + text(compiler["path"]));
      say(2, "targets: " + joined(compiler["targets"], " "));
      if (!compiler["include_dirs"].empty()) say(2, "headers: " + joined(compiler["include_dirs"]));
      say(2, status(compiler, "it compiled a kernel"));
    }
    if (!search["fault"].is_null()) say(1, status(search, ""));
    if (search["found"].empty()) say(1, "none; to get one, " + text(search["remedy"]));
    say(1, "searched:");
    for (const Json& place : search["searched"]) say(2, text(place));
  }

  void print_text(const Json& report) const {
    say(0, "kjit " + version());
    for (const Json& search : report["compilers"]) print_search(search);
    say(0, "\ndevices");
    for (const Json& device : report["devices"]) {
      say(1, text(device["id"]) + ": " + text(device["name"]) + ", " + text(device["target"]) +
                 ", " + format_size(device["memory_bytes"]));
      say(2, text(device["driver"]));
      say(2, status(device, "it ran a kernel"));
    }
    for (const Json& driver : report["unavailable_drivers"])
      say(1, "not available: " + text(driver));
    say(0, "\ncaches");
    for (const Json& cache : report["caches"]) {
      say(1, text(cache["path"]));
      say(2, status(cache, format_count(cache["entries"], "entry", "entries") + ", " +
                               format_size(cache["bytes"])));
    }
    if (const Json& shared = report["remote"]; !shared.is_null()) {
      say(1, text(shared["url"]));
      say(2, status(shared, std::string(shared["read_only"] ? "read" : "read and written") +
                                (shared["signed"] ? ", with a key" : ", with no key")));
    }
    say(0, faults_ == 0 ? "\nno faults" : '\n' + format_count(faults_, "fault", "faults"));
  }

  unsigned faults_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_doctor() { return std::make_unique<Doctor>(); }

}  // namespace kcache
