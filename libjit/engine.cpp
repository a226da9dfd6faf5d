#include <kjit/engine.h>

#include "engine/background_loader.h"
#include "engine/batch_data.h"
#include "engine/loader.h"
#include "os/fork.h"
#include "producers/cached_bytes.h"
#include "producers/generated_source.h"
#include "producers/link.h"
#include "producers/services.h"
#include "tuner/tuner.h"

namespace kjit {
namespace {

struct State : producers::Services {
  using Services::Services;
  ~State() {
    read_ahead.stop();
    count_memory_hits();
  }

  void count_memory_hits() { local.statistics.count(&Stats::memory_hits, memory.take_hits()); }

  producers::TemplateCompiler templates{config, log, local, cache, compilers, read_ahead};
  engine::Loader loader{log, memory, cache, compilers, templates};
  tuner::Tuner tuner{{log, executor, memory, local.metadata, cache, compilers, templates, loader}};
  engine::BackgroundLoader background{executor, cache, loader};
};

Kernel as_kernel(cache::MemoryTier::Value&& value) {
  return Access::make<Kernel>(std::static_pointer_cast<const DataOf<Kernel>>(std::move(value)));
}

Template as_module(const Template& source, const std::vector<std::string>& names) {
  TemplateData data = data_of(source);
  data.entry.clear();
  for (const std::string& name : names) {
    if (trim(name).empty() || name.find_first_of(std::string_view("\n\0", 2)) != name.npos) {
      throw InvalidArgument(concat("module: ", in_quotes(name), " is not a kernel's name"));
    }
    data.names.emplace_back(trim(name));
  }
  return finalize(std::move(data));
}

}  // namespace

/// An engine's state in one process. A forked child makes its own.
struct [[gnu::visibility("hidden")]] Engine::Process {
  explicit Process(Config config) : state(std::make_shared<State>(std::move(config))) {}

  /// A slow call holds a copy, so that it finds the state whole even while the program exits.
  std::shared_ptr<State> hold() const { return state; }

  const unsigned generation = os::fork_generation();
  const std::shared_ptr<State> state;
};

Engine::Engine(Config config) {
  os::watch_forks();
  process_ = new Process(std::move(config));
}

Engine::~Engine() {
  std::unique_ptr<Process> owned(process_.load());
  if (owned->generation != os::fork_generation()) os::abandon(owned.release());
}

inline Engine::Process& Engine::process() const {
  Process* current = process_.load(std::memory_order_acquire);
  if (current->generation == os::fork_generation()) [[likely]]
    return *current;
  auto fresh = std::make_unique<Process>(current->state->config);
  if (!process_.compare_exchange_strong(current, fresh.get())) return *current;
  os::abandon(current);
  return *fresh.release();
}

Binary Engine::compile(const Template& source, const Specialization& specialization,
                       const Target& target) {
  const Digest key = memory_key(source, specialization, Access::digest(target));
  if (auto hit = process().state->memory.find(key)) {
    return as_binary(std::static_pointer_cast<const StoredResult>(std::move(hit)));
  }
  return process().hold()->templates.compile({source, specialization, target});
}

Kernel Engine::kernel(const Template& source, const Specialization& specialization,
                      const Device& device) {
  const Digest key = engine::kernel_key(source, specialization, device);
  if (auto hit = process().state->memory.find(key)) return as_kernel(std::move(hit));
  return process().hold()->loader.kernel(source, specialization, device);
}

Kernel Engine::kernel(const Template& source, const Specialization& specialization,
                      const Device& device, const Target& target) {
  const Digest key = engine::kernel_key(source, specialization, device, &target);
  if (auto hit = process().state->memory.find(key)) return as_kernel(std::move(hit));
  return process().hold()->loader.kernel(source, specialization, device, target);
}

std::optional<Kernel> Engine::try_kernel(const Template& source,
                                         const Specialization& specialization, const Device& device,
                                         const std::optional<Target>& target) {
  const Digest key =
      engine::kernel_key(source, specialization, device, target ? &*target : nullptr);
  if (auto hit = process().state->memory.find(key)) return as_kernel(std::move(hit));
  return process().hold()->background.try_kernel(source, specialization, device, target);
}

Module Engine::module(const Template& source, const std::vector<std::string>& names,
                      const Device& device, const Specialization& defines) {
  return process().hold()->loader.module(as_module(source, names), defines, device);
}

Module Engine::load(const Binary& binary, const Device& device) {
  return process().hold()->loader.load(binary, device);
}

Binary Engine::link(const std::vector<Binary>& inputs, const Target& target) {
  const auto state = process().hold();
  return producers::link(state->cache, state->compilers, inputs, target);
}

Batch Engine::submit(std::vector<Request> requests) {
  const auto state = process().hold();
  return Access::make<Batch>(
      std::make_unique<DataOf<Batch>>(state, state->templates.submit(std::move(requests))));
}

std::vector<Binary> Engine::compile(std::vector<Request> requests) {
  const std::size_t count = requests.size();
  const Batch batch = submit(std::move(requests));
  batch.wait();
  std::vector<Binary> binaries;
  binaries.reserve(count);
  for (std::size_t i = 0; i < count; ++i) binaries.push_back(batch.get(i));
  return binaries;
}

Template Engine::generated(std::string_view name, std::string_view version,
                           const std::function<std::string()>& generate, std::string_view entry,
                           // NOLINTNEXTLINE(performance-unnecessary-value-param): released so.
                           TemplateOptions options) {
  const auto state = process().hold();
  return producers::generated(state->cache, state->memory, name, version, generate, entry, options);
}

std::string Engine::cached(std::string_view name_space, std::string_view key,
                           const std::function<std::string()>& build) {
  if (!build) throw InvalidArgument("cached: there is no function to build with");
  auto outputs = cached(name_space, key, [&] { return producers::NamedOutputs{{"", build()}}; });
  if (outputs.size() == 1 && outputs.contains("")) return std::move(outputs[""]);
  throw InvalidArgument(concat("cached: this key of ", in_quotes(name_space),
                               " has named outputs, and one unnamed output was asked for"));
}

std::map<std::string, std::string> Engine::cached(
    std::string_view name_space, std::string_view key,
    const std::function<std::map<std::string, std::string>()>& build) {
  if (!build) throw InvalidArgument("cached: there is no function to build with");
  return producers::cached_bytes(process().hold()->cache, {name_space, key}, build).outputs;
}

Tuning Engine::tune(const TuningTask& task, const Device& device) {
  return process().hold()->tuner.tune(task, device);
}

std::optional<Variant> Engine::tuned(const Template& source, std::string_view problem,
                                     const Device& device) {
  return process().hold()->tuner.best(source, problem, device);
}

bool Engine::contains(const Request& request) {
  return process().hold()->templates.explain(request, false).hit.has_value();
}

Explanation Engine::explain(const Request& request) {
  return process().hold()->templates.explain(request, true);
}

void Engine::refresh() {
  State& state = *process().state;
  state.compilers.forget();
  state.cache.refresh();
  state.read_ahead.forget();
  state.background.forget();
}

std::vector<CompilerReport> Engine::compilers() { return process().hold()->compilers.report(); }

Stats Engine::stats() const {
  State& state = *process().state;
  state.count_memory_hits();
  return state.local.statistics.totals();
}

const Config& Engine::config() const { return process().state->config; }

}  // namespace kjit
