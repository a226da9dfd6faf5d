#include <kjit/engine.h>

#include <algorithm>

#include "expression/deferred.h"
#include "memory/state.h"

namespace kjit {

using namespace runtime;

namespace {

thread_local int exact_scopes = 0;

/// These are never destroyed, because at exit a driver may be gone before them.
const Runtime& shared_runtime(const Device& device) {
  static std::mutex mutex;
  static auto& all = *new std::vector<std::unique_ptr<Runtime>>;
  const std::lock_guard lock(mutex);
  const auto found =
      std::ranges::find_if(all, [&](const auto& each) { return each->device() == device; });
  if (found != all.end()) return **found;
  return *all.emplace_back(std::make_unique<Runtime>(device, RuntimeOptions()));
}

const Runtime& automatic_runtime() {
  static const Runtime* const runtime = &shared_runtime(Device::open());
  return *runtime;
}

/// It is destroyed at exit, so that it saves its counters and finishes its uploads.
const std::shared_ptr<Engine>& process_engine() {
  static const auto engine = std::make_shared<Engine>();
  return engine;
}

}  // namespace

std::shared_ptr<Engine> default_engine() { return process_engine(); }

State::State(const Device& on, const RuntimeOptions& options)
    : device(on),
      own_engine(options.engine),
      has_gpu_schedule(options.schedule == Schedule::automatic ? !on.info().is_cpu
                                                               : options.schedule == Schedule::gpu),
      default_scope(std::make_shared<StreamScope>(on.default_stream())),
      pool(on, options) {}

bool runtime::wants_exact_shapes() { return exact_scopes > 0; }

Runtime::Runtime() : Runtime(automatic_runtime()) {}
Runtime::Runtime(const Device& device) : Runtime(shared_runtime(device)) {}
Runtime::Runtime(const Device& device, const RuntimeOptions& options)
    : data_(std::make_shared<State>(device, options)) {}

const Device& Runtime::device() const { return data_->device; }
Engine& Runtime::engine() const {
  return data_->own_engine ? *data_->own_engine : *process_engine();
}
Stream Runtime::stream() const { return data_->scope()->stream; }

void Runtime::synchronize() const {
  compute_deferred();
  stream().synchronize();
  data_->owners.drop_finished();
}

void Runtime::limit_memory(std::uint64_t bytes) const { data_->pool.limit(bytes); }
void Runtime::release_idle_memory() const { data_->pool.release_idle(); }

RuntimeStats Runtime::stats() const {
  RuntimeStats stats = data_->pool.stats();
  stats.launches = data_->launches;
  return stats;
}

UseStream::UseStream(const Stream& stream) : scope_(std::make_shared<StreamScope>(stream)) {
  compute_deferred();
  enter_scope(scope_);
}

UseStream::~UseStream() {
  // A failure shows again when the deferred array, or the device, is next used.
  try {
    compute_deferred();
  } catch (const Error&) {
  }
  leave_scope(*scope_);
  try {
    if (scope_.use_count() > 1) scope_->end();
  } catch (const Error&) {
  }
}

UseExactShapes::UseExactShapes() { ++exact_scopes; }
UseExactShapes::~UseExactShapes() { --exact_scopes; }

}  // namespace kjit
