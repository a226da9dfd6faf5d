#include <unordered_map>

#include "base/text.h"
#include "bench.h"
#include "core/access.h"
#include "drivers/driver.h"

namespace bench {
namespace {

using namespace drivers;

constexpr int kernels = 1000;

/// A driver whose every call does nothing, which leaves only kjit's own cost.
class IdleContext final : public Context {
 public:
  IdleContext()
      : Context({.id = "idle",
                 .backend = Backend::cuda,
                 .architecture = "sm_90",
                 .memory_bytes = 1 << 20,
                 .max_threads = 1024,
                 .max_block = {1024, 1024, 64},
                 .max_grid = {INT32_MAX, 65535, 65535},
                 .max_shared_bytes = 48 << 10},
                {}, INT32_MAX) {}

 private:
  struct IdleAllocation final : Allocation {
    using Allocation::Allocation;
    void* address() const override { return nullptr; }
  };
  struct IdleStream final : StreamImpl {
    using StreamImpl::StreamImpl;
    void synchronize() override {}
    std::shared_ptr<EventImpl> record() override { return nullptr; }
    void wait(EventImpl&) override {}
    void* native() override { return nullptr; }
    void write(Location, const void*, std::size_t) override {}
    void read(void*, Location, std::size_t) override {}
    void copy(Location, Location, std::size_t) override {}
    void clear(Location, std::size_t) override {}
  };
  struct IdleFunction final : Function {
    IdleFunction() { max_threads = 1024; }
    void launch(const Launch& launch) override { benchmark::DoNotOptimize(&launch); }
    std::uint32_t occupancy(std::uint32_t, std::size_t) override { return 1; }
    void* native() override { return nullptr; }
  };
  struct IdleModule final : ModuleImpl {
    std::unique_ptr<Function> function(const KernelInfo&) override {
      return std::make_unique<IdleFunction>();
    }
    std::pair<std::shared_ptr<Allocation>, std::size_t> variable(std::size_t) override {
      return {};
    }
  };

  std::shared_ptr<StreamImpl> adopt_stream(void*) override { return nullptr; }
  std::shared_ptr<Allocation> adopt(void*, std::size_t bytes, std::shared_ptr<void>) override {
    return allocate(bytes);
  }
  std::shared_ptr<Allocation> allocate(std::size_t bytes) override {
    return std::make_shared<IdleAllocation>(*this, bytes);
  }
  const std::shared_ptr<StreamImpl>& default_stream() override { return queue_; }
  std::shared_ptr<StreamImpl> create_stream() override { return queue_; }
  void synchronize() override {}
  std::shared_ptr<ModuleImpl> load(const Binary&, std::string_view) override {
    return std::make_shared<IdleModule>();
  }

  std::shared_ptr<StreamImpl> queue_ = std::make_shared<IdleStream>(*this);
};

struct Warm {
  Warm() {
    std::vector<Request> requests;
    requests.reserve(kernels);
    for (int n = 0; n < kernels; ++n) requests.push_back({axpy, {float32, n}, device.target()});
    engine.compile(std::move(requests));
    for (int n = 0; n < kernels; ++n) engine.kernel(axpy, {float32, n}, device);
  }
  static Warm& get() {
    static Warm warm;
    return warm;
  }

  const Device device = Access::make<Device>(std::make_shared<IdleContext>());
  const Template axpy{axpy_source, "axpy"};
  const FreshCache cache;
  Engine engine{cache.config};
};

void map_lookup(State& state) {
  std::vector<std::string> keys;
  std::unordered_map<std::string, int> map;
  for (int n = 0; n < kernels; ++n) {
    keys.push_back(concat("axpy<float, ", n, '>'));
    keys.back().resize(60, '.');
    map[keys.back()] = n;
  }
  std::size_t n = 0;
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(map.find(keys[n])->second);
    n = n + 1 == kernels ? 0 : n + 1;
  }
}

void memory_hit(State& state) {
  Warm& warm = Warm::get();
  for (int n = 0; n < kernels; ++n)
    warm.engine.kernel(warm.axpy, {float32, n}, warm.device);  // This thread's first.
  const std::uint64_t before = allocations();
  int n = 0;
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(warm.engine.kernel(warm.axpy, {float32, n}, warm.device));
    n = n + 1 == kernels ? 0 : n + 1;
  }
  if (allocations() != before) state.SkipWithError("a memory hit allocated");
}

void checked_launch(State& state) {
  Warm& warm = Warm::get();
  const Kernel kernel = warm.engine.kernel(warm.axpy, {float32, 4}, warm.device);
  const Buffer x = warm.device.allocate(float32, 1024);
  const Buffer y = warm.device.allocate(float32, 1024);
  for ([[maybe_unused]] auto _ : state) kernel.launch({.grid = 64, .block = 256}, 2.0F, x, y, 1024);
}

BENCHMARK(map_lookup)->UseRealTime();
BENCHMARK(memory_hit)->UseRealTime();
BENCHMARK(memory_hit)->Name("memory_hit_on_two")->Threads(2)->UseRealTime();
BENCHMARK(map_lookup)->Name("map_lookup_on_two")->Threads(2)->UseRealTime();
BENCHMARK(checked_launch)->UseRealTime();

const Ratio hit("memory hit, over an unordered_map look-up", "memory_hit", "map_lookup", at_most,
                2);
const Ratio threads("memory hit on 2 threads, over 1 thread", "memory_hit_on_two", "memory_hit",
                    at_most, 1);
const Ratio noise("  the same for private maps, which shows the machine's share",
                  "map_lookup_on_two", "map_lookup", at_most, 1);
const Ratio launch("checked launch, over a memory hit", "checked_launch", "memory_hit", at_most, 1);

}  // namespace
}  // namespace bench
