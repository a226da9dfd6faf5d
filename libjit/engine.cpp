#include <kjit/engine.h>

#include "drivers/module_data.h"
#include "engine/batch_data.h"
#include "engine/generated.h"
#include "engine/loader.h"
#include "engine/pipeline.h"
#include "os/fork.h"
#include "tuner/tuner.h"

namespace kjit {

using engine::memory_key;

/// An engine's state in one process. A forked child makes its own.
struct Engine::Process {
  struct State {
    explicit State(Config config)
        : pipeline(std::move(config)), loader(pipeline), tuner(pipeline) {}
    engine::Pipeline pipeline;
    engine::Loader loader;
    tuner::Tuner tuner;
  };

  explicit Process(Config config) : state(std::make_shared<State>(std::move(config))) {}

  /// Obtains a kernel that is not in memory, and keeps it there under `key`.
  KJIT_HIDDEN Kernel load_kernel(Digest key, const Template& source,
                                 const Specialization& specialization, const Device& device,
                                 const std::optional<Target>& target) const;

  const unsigned generation = os::fork_generation();
  /// Slow calls hold a copy, so that one still running when the program exits finds it whole.
  const std::shared_ptr<State> state;
};

namespace {

template <class Handle>
Handle from_memory(cache::MemoryTier::Value&& value) {
  return Access::make<Handle>(std::static_pointer_cast<const DataOf<Handle>>(std::move(value)));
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
  return seal(std::move(data));
}

/// A link as a template: the inputs are its headers, and their kernels' descriptions its source.
Template as_link(const std::vector<Binary>& inputs) {
  if (inputs.empty()) throw InvalidArgument("link: there are no inputs");
  TemplateData data{.stage = Stage::link, .options = {.name = "link", .language = Language::ptx}};
  std::vector<KernelInfo> kernels;
  for (const Binary& input : inputs) {
    if (input.target().backend() != Backend::cuda) {
      throw InvalidArgument(
          concat("link: only CUDA code links, and one input is for ", input.target().str()));
    }
    data.options.headers.emplace(
        concat("input", data.options.headers.size() + 1, '.', name_of(input.format())),
        input.code());
    kernels.insert(kernels.end(), input.kernels().begin(), input.kernels().end());
  }
  data.source = encode(kernels);
  return seal(std::move(data));
}

}  // namespace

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
  auto fresh = std::make_unique<Process>(current->state->pipeline.config);
  if (!process_.compare_exchange_strong(current, fresh.get())) return *current;
  os::abandon(current);
  return *fresh.release();
}

Binary Engine::compile(const Template& source, const Specialization& specialization,
                       const Target& target) {
  const Digest key = memory_key(source, specialization, Access::digest(target));
  if (auto hit = process().state->pipeline.memory.find(key)) {
    return from_memory<Binary>(std::move(hit));
  }
  const auto state = process().state;
  return state->pipeline.obtain(Request{source, specialization, target});
}

Kernel Engine::Process::load_kernel(Digest key, const Template& source,
                                    const Specialization& specialization, const Device& device,
                                    const std::optional<Target>& target) const {
  const auto held = state;
  const std::uint64_t epoch = held->pipeline.memory.epoch();
  Kernel kernel = only_kernel_of(held->loader.obtain(source, specialization, device, target));
  held->pipeline.memory.insert(key, Access::data(kernel), epoch);
  return kernel;
}

Kernel Engine::kernel(const Template& source, const Specialization& specialization,
                      const Device& device) {
  const Digest key = memory_key(source, specialization, Access::data(device)->digest());
  if (auto hit = process().state->pipeline.memory.find(key)) {
    return from_memory<Kernel>(std::move(hit));
  }
  return process().load_kernel(key, source, specialization, device, std::nullopt);
}

Kernel Engine::kernel(const Template& source, const Specialization& specialization,
                      const Device& device, const Target& target) {
  const Digest on = Access::data(device)->digest();
  const Digest built_for = Access::digest(target);
  const Digest key =
      memory_key(source, specialization, {on.high ^ built_for.high, on.low ^ built_for.low});
  if (auto hit = process().state->pipeline.memory.find(key)) {
    return from_memory<Kernel>(std::move(hit));
  }
  return process().load_kernel(key, source, specialization, device, target);
}

Module Engine::module(const Template& source, const std::vector<std::string>& names,
                      const Device& device, const Specialization& defines) {
  const auto state = process().state;
  return state->loader.obtain(as_module(source, names), defines, device);
}

Module Engine::load(const Binary& binary, const Device& device) {
  const auto state = process().state;
  return state->loader.load(binary, device);
}

Binary Engine::link(const std::vector<Binary>& inputs, const Target& target) {
  return compile(as_link(inputs), {}, target);
}

Batch Engine::submit(std::vector<Request> requests) {
  const auto& state = process().state;
  return Access::make<Batch>(std::make_unique<DataOf<Batch>>(
      std::shared_ptr<engine::Pipeline>(state, &state->pipeline), std::move(requests)));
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
                           TemplateOptions options) {
  const auto state = process().state;
  return engine::generated(state->pipeline, name, version, generate, entry, std::move(options));
}

Tuning Engine::tune(const TuningTask& task, const Device& device) {
  const auto state = process().state;
  return state->tuner.tune(*this, task, device);
}

std::optional<Variant> Engine::tuned(const Template& source, std::string_view problem,
                                     const Device& device) {
  const auto state = process().state;
  return state->tuner.best(source, problem, device);
}

bool Engine::contains(const Request& request) {
  return process().state->pipeline.explain(request, false).hit.has_value();
}
Explanation Engine::explain(const Request& request) {
  return process().state->pipeline.explain(request, true);
}
void Engine::refresh() { process().state->pipeline.refresh(); }
std::vector<CompilerReport> Engine::compilers() {
  return process().state->pipeline.compilers.report();
}
Stats Engine::stats() const { return process().state->pipeline.stats(); }
const Config& Engine::config() const { return process().state->pipeline.config; }

}  // namespace kjit
