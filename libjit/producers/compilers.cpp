#include "producers/compilers.h"

#include "frontends/compiler_driver.h"
#include "frontends/jobs.h"
#include "frontends/library_identity.h"
#include "frontends/worker_failure.h"
#include "os/mapped_file.h"

namespace kjit::producers {

using namespace frontends;

using actions::RequestContext;

Compilers::Compilers(const Config& config, const Log& log, cache::LocalCache& local,
                     actions::ActionCache& cache)
    : config_(config),
      log_(log),
      metadata_(local.metadata),
      cache_(cache),
      pool_({config.compile_timeout, config.compile_memory_limit, config.worker_idle_timeout},
            local.database.configured_dir(),
            [&local] { local.statistics.count(&Stats::workers_started); }) {}

Digest Compilers::hash_library(const std::string& path) {
  const os::Stamp stamp = os::stamp_of(path.c_str()).value_or(os::Stamp{});
  const Digest key = Hasher("library's hash").add("stamp", bytes_of(stamp)).finish();
  if (const auto known = metadata_.get(key)) return decode<Digest>(*known);
  const Digest digest = hash(os::MappedFile(path).bytes());
  if (!stamp.is_very_new()) metadata_.put(key, encode(digest));
  return digest;
}

std::optional<Digest> Compilers::build_of(const std::string& program) {
  if (!os::stamp_of(program.c_str())) return std::nullopt;
  Hasher build("program");
  add_build(build, program, std::bind_front(&Compilers::hash_library, this));
  return build.finish();
}

/// Needs the mutex.
std::shared_ptr<ToolchainSearch> Compilers::search(Backend backend) {
  auto& search = searches_.at(static_cast<std::size_t>(backend));
  if (!search) {
    search = std::make_shared<ToolchainSearch>(
        backend, backend == Backend::cuda ? config_.nvrtc : config_.hiprtc,
        [this](const std::string& path) { return hash_library(path); });
  }
  return search;
}

ToolchainPtr Compilers::at(Backend backend, std::size_t rank) {
  const std::lock_guard lock(mutex_);
  if (rank > 0 || !searches_.at(static_cast<std::size_t>(backend))) require_descriptors();
  const auto owner = search(backend);
  const Toolchain* found = owner->at(rank);
  return found != nullptr ? ToolchainPtr(owner, found) : nullptr;
}

ToolchainPtr Compilers::likely(const Target& target) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = chosen_.find(target.str()); known != chosen_.end()) return known->second;
  }
  return at(target.backend(), 0);
}

ToolchainPtr Compilers::likely(const Template& source, const Target& target) {
  const auto driver = requested_driver(source.options().options, target.backend());
  if (!driver) return likely(target);
  const std::lock_guard lock(mutex_);
  ToolchainPtr& known = chosen_[driver_name(*driver)];
  if (const std::string program = known ? "" : find_driver(*driver); !program.empty()) {
    known = std::make_shared<const Toolchain>(
        driver_toolchain(*driver, program, std::bind_front(&Compilers::hash_library, this)));
  }
  return known;
}

ToolchainPtr Compilers::choose(const Template& source, const Target& target,
                               const RequestContext& context) {
  const auto driver = requested_driver(source.options().options, target.backend());
  if (!driver) return choose(target, context);
  if (ToolchainPtr found = likely(source, target)) return found;
  throw ToolchainError(concat(source.options().name, " asks for ", driver_name(*driver),
                              ", which was not found; put its folder on PATH"));
}

std::vector<std::string> Compilers::ask_architectures(const Toolchain& toolchain,
                                                      const RequestContext& context) try {
  return run(toolchain, {.task = Task::describe}, context, toolchain.name + " to start")
      .architectures;
} catch (const CompilerFailure& failure) {
  if (failure.cause() != CompilerFailure::Cause::crash) throw;
  throw ToolchainError(failure.what());
}

Capabilities Compilers::capabilities(const Toolchain& toolchain, const RequestContext& context) {
  if (toolchain.setup.compiler == Compiler::spirv) return {toolchain.name, 0, {"spirv64"}};
  const std::string list = cache_.memoize(
      Hasher("architectures").add("of", toolchain.identity).finish(), toolchain.name + " to start",
      context, [&] { return encode(ask_architectures(toolchain, context)); });
  return {toolchain.name, toolchain.setup.version, decode<std::vector<std::string>>(list)};
}

void Compilers::visit_working(Backend backend, const RequestContext& context, const auto& visit) {
  std::string faults;
  bool any_works = false;
  for (std::size_t rank = 0; ToolchainPtr toolchain = at(backend, rank); ++rank) {
    // An upgrade in place must not be stored under the old compiler's identity.
    if (toolchain->was_replaced()) {
      forget();
      if (toolchain = at(backend, rank); !toolchain) break;
    }
    try {
      if (visit(toolchain, capabilities(*toolchain, context))) return;
      any_works = true;
    } catch (const ToolchainError& error) {
      faults += concat("\n  ", error.what());
    }
  }
  if (any_works) return;
  const std::lock_guard lock(mutex_);
  const std::string cause =
      faults.empty() ? " was found: " + search(backend)->remedy() : " works:" + faults;
  throw ToolchainError(concat("no compiler for ", name_of(backend), cause,
                              "\n  searched: ", join(search(backend)->searched())));
}

ToolchainPtr Compilers::choose(const Target& target, const RequestContext& context) {
  ToolchainPtr chosen;
  std::string valid;
  visit_working(target.backend(), context,
                [&](const ToolchainPtr& toolchain, const Capabilities& can) {
                  if (can.supports(target)) chosen = toolchain;
                  valid += concat("\n  ", can.name, " builds for ", join(can.architectures));
                  return chosen != nullptr;
                });
  if (!chosen)
    throw InvalidArgument(concat("no compiler here knows the target ", target.str(), valid));
  const std::lock_guard lock(mutex_);
  return chosen_[target.str()] = chosen;
}

std::pair<ToolchainPtr, Target> Compilers::choose_for_device(const Target& device,
                                                             int driver_version) {
  std::vector<ToolchainPtr> toolchains;
  std::vector<Capabilities> abilities;
  std::optional<Choice> choice;
  visit_working(device.backend(), {}, [&](const ToolchainPtr& toolchain, const Capabilities& can) {
    toolchains.push_back(toolchain);
    abilities.push_back(can);
    choice = frontends::choose_for_device(abilities, device, driver_version);
    return choice && choice->target == device;
  });
  if (!choice) throw ToolchainError(explain_no_choice(abilities, device, driver_version));
  return {toolchains[choice->compiler], choice->target};
}

ToolchainPtr Compilers::for_opencl_device(const std::string& build_name,
                                          const std::string& driver_library) {
  const std::lock_guard lock(mutex_);
  ToolchainPtr& known = chosen_[build_name];
  if (!known) {
    known = std::make_shared<const Toolchain>(
        opencl_toolchain(build_name, driver_library,
                         [this](const std::string& path) { return hash_library(path); }));
  }
  return known;
}

Reply Compilers::run(const Toolchain& toolchain, const Job& job, const RequestContext& context,
                     const std::string& what) {
  actions::Wait wait(log_, config_.compile_timeout, context, [&] { return what; });
  return pool_.run(toolchain, job, [&] { wait.poll(); });
}

Reply Compilers::build(const Toolchain& toolchain, const Job& job, const RequestContext& context,
                       const std::string& name) try {
  return run(toolchain, job, context, concat(toolchain.name, " to build ", name));
} catch (const CompilerFailure& error) {
  throw CompilerFailure(error.cause(), concat("can't compile ", name, ": ", error.what()));
}

actions::Result Compilers::produce(const Toolchain& toolchain, const Job& job,
                                   const RequestContext& context, const std::string& name) {
  Reply reply = build(toolchain, job, context, name);
  if (reply.verdict != Verdict::built) throw explain_rejection(name, toolchain.setup, job, reply);
  return result_of(job, std::move(reply));
}

actions::Result result_of(const Job& job, Reply reply) {
  actions::Result result{.outputs = {{"", make_bytes(std::move(reply.code))}},
                         .metadata = std::move(reply.metadata),
                         .log = portable_log(job, reply),
                         .dependencies = std::move(reply.dependencies)};
  for (HeaderText& header : reply.headers) {
    add_blob(result.dependency_texts, make_bytes(std::move(header.text)));
  }
  return result;
}

std::vector<CompilerReport> Compilers::report() {
  std::vector<CompilerReport> reports;
  for (const Backend backend : {Backend::cuda, Backend::hip, Backend::opencl}) {
    CompilerReport& report = reports.emplace_back(CompilerReport{.backend = backend});
    for (std::size_t rank = 0; const ToolchainPtr toolchain = at(backend, rank); ++rank) {
      auto& found = report.found.emplace_back(CompilerReport::Found{
          toolchain->name, toolchain->setup.library, toolchain->setup.include_dirs});
      try {
        found.targets = ask_architectures(*toolchain, {});
      } catch (const Error& error) {
        found.fault = error.what();
      }
    }
    const std::lock_guard lock(mutex_);
    report.searched = search(backend)->searched();
    report.remedy = search(backend)->remedy();
  }
  return reports;
}

void Compilers::forget() {
  const std::lock_guard lock(mutex_);
  searches_ = {};
  chosen_.clear();
}

}  // namespace kjit::producers
