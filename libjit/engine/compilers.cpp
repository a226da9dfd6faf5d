#include "engine/compilers.h"

#include "frontends/worker_failure.h"
#include "os/mapped_file.h"

namespace kjit::engine {

using namespace frontends;

Compilers::Compilers(const Config& config, const Log& log, cache::LocalTier& local, Leases& leases)
    : config_(config),
      log_(log),
      local_(local),
      leases_(leases),
      pool_({config.compile_timeout, config.compile_memory_limit, config.worker_idle_timeout},
            local.configured_dir(), [&local] { local.count(&Stats::workers_started); }) {}

Digest Compilers::hash_library(const std::string& path) {
  const os::Stamp stamp = os::stamp_of(path.c_str()).value_or(os::Stamp{});
  const Digest question = Hasher("library's hash").add("stamp", bytes_of(stamp)).finish();
  if (const auto answer = local_.recall(question)) return decode<Digest>(*answer);
  const Digest digest = hash(os::MappedFile(path).bytes());
  if (!stamp.is_very_new()) local_.remember(question, encode(digest));
  return digest;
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

Capabilities Compilers::ask(const Toolchain& toolchain, Caller caller) try {
  Reply reply = run(toolchain, {.task = Task::describe}, caller, toolchain.name + " to start");
  return {toolchain.name, toolchain.setup.version, std::move(reply.architectures)};
} catch (const CompilerFailure& failure) {
  if (failure.cause() != CompilerFailure::Cause::crash) throw;
  throw ToolchainError(failure.what());
}

/// Null if it can't be had, which costs only a worker.
Leases::Lease Compilers::turn_to_ask(Digest question, Wait& wait) try {
  auto bid = leases_.bid_in_cache(question);
  if (!bid) return nullptr;
  for (os::Backoff backoff;; backoff.sleep()) {
    if (Leases::Lease lease = bid->attempt(); lease || !wait.goes_on()) return lease;
  }
} catch (const os::SystemError&) {
  return nullptr;
}

Capabilities Compilers::capabilities(const Toolchain& toolchain, Caller caller) {
  if (toolchain.setup.compiler == Compiler::spirv) return {toolchain.name, 0, {"spirv64"}};
  const Digest question = Hasher("architectures").add("of", toolchain.identity).finish();
  auto answer = local_.recall(question);
  if (!answer) {
    // One at a time, or many threads and processes would start a worker each.
    std::unique_lock lock(asking_, std::defer_lock);
    Wait wait(log_, config_.wait_timeout, caller, [&] { return toolchain.name + " to start"; });
    for (os::Backoff backoff; !lock.try_lock() && wait.goes_on();) backoff.sleep();
    const Leases::Lease turn = turn_to_ask(question, wait);
    answer = local_.recall(question);
    if (!answer) {
      local_.remember(question, answer.emplace(encode(ask(toolchain, caller).architectures)));
      local_.flush();
    }
  }
  return {toolchain.name, toolchain.setup.version, decode<std::vector<std::string>>(*answer)};
}

void Compilers::visit_working(Backend backend, Caller caller, const auto& visit) {
  std::string faults;
  bool any_works = false;
  for (std::size_t rank = 0; ToolchainPtr toolchain = at(backend, rank); ++rank) {
    // An upgrade in place must not be stored under the old compiler's identity.
    if (toolchain->was_replaced()) {
      forget();
      if (toolchain = at(backend, rank); !toolchain) break;
    }
    try {
      if (visit(toolchain, capabilities(*toolchain, caller))) return;
      any_works = true;
    } catch (const ToolchainError& error) {
      faults += concat("\n  ", error.what());
    }
  }
  if (any_works) return;
  const std::lock_guard lock(mutex_);
  throw ToolchainError(concat("no compiler for ", name_of(backend),
                              " was found: ", search(backend)->remedy(), faults,
                              "\n  searched: ", join(search(backend)->places())));
}

ToolchainPtr Compilers::choose(const Target& target, Caller caller) {
  ToolchainPtr chosen;
  std::string valid;
  visit_working(target.backend(), caller,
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

std::pair<ToolchainPtr, Target> Compilers::choose(const Target& device, int driver_version) {
  std::vector<ToolchainPtr> toolchains;
  std::vector<Capabilities> abilities;
  std::optional<Choice> choice;
  visit_working(device.backend(), {}, [&](const ToolchainPtr& toolchain, const Capabilities& can) {
    toolchains.push_back(toolchain);
    abilities.push_back(can);
    choice = choose_for_device(abilities, device, driver_version);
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

Reply Compilers::run(const Toolchain& toolchain, const Job& job, Caller caller,
                     const std::string& what) {
  Wait wait(log_, config_.compile_timeout, caller, [&] { return what; });
  return pool_.run(toolchain, job, [&] { wait.goes_on(); });
}

std::vector<CompilerReport> Compilers::report() {
  std::vector<CompilerReport> reports;
  for (const Backend backend : {Backend::cuda, Backend::hip, Backend::opencl}) {
    CompilerReport& report = reports.emplace_back(CompilerReport{.backend = backend});
    for (std::size_t rank = 0; const ToolchainPtr toolchain = at(backend, rank); ++rank) {
      auto& found = report.found.emplace_back(CompilerReport::Found{
          toolchain->name, toolchain->setup.library, toolchain->setup.include_dirs});
      try {
        found.targets = ask(*toolchain, {}).architectures;
      } catch (const Error& error) {
        found.fault = error.what();
      }
    }
    const std::lock_guard lock(mutex_);
    report.searched = search(backend)->places();
    report.remedy = search(backend)->remedy();
  }
  return reports;
}

void Compilers::forget() {
  const std::lock_guard lock(mutex_);
  searches_ = {};
  chosen_.clear();
}

}  // namespace kjit::engine
