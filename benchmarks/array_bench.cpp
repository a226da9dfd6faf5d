#include <kjit/array.h>

#include "bench.h"
#include "vendor/opencl.h"

// Array operations on the device that KJIT_DEVICE names, or else the best one. The `small` ones
// need an OpenCL device. `scripts/bench arrays` compares with NumPy and PyOpenCL.
namespace bench {
namespace {

struct Setup {
  static Setup& get() {
    static Setup setup;
    return setup;
  }
  const FreshCache cache;
  const Runtime on{Device::open(), {.engine = std::make_shared<Engine>(cache.config)}};
  /// Past any GPU's cache.
  const std::int64_t count = on.device().info().is_cpu ? 1 << 24 : 1 << 28;
  const Array a = ones({count}, float32, on);
  const Array b = ones({count}, float32, on);
};

/// Times `work`, scaled to moving one array's bytes, so that ratios are of bandwidths.
void time_bandwidth(State& state, int arrays_moved, const std::function<void(Setup&)>& work) {
  Setup& setup = Setup::get();
  const auto run = [&] {
    const Event start = setup.on.stream().record();
    work(setup);
    return setup.on.stream().record().since(start).count();
  };
  run();
  for ([[maybe_unused]] auto _ : state) state.SetIterationTime(run() / arrays_moved);
  state.SetBytesProcessed(state.iterations() * setup.count * 4);
}

void array_bandwidth_copy(State& state) {
  time_bandwidth(state, 2, [](Setup& s) { s.b.buffer().copy_from(s.a.buffer()); });
}
void array_bandwidth_add(State& state) {
  time_bandwidth(state, 3, [](Setup& s) { add(s.a, s.b); });
}
void array_bandwidth_sum(State& state) {
  time_bandwidth(state, 1, [](Setup& s) { sum(s.a); });
}

/// Issues `burst` operations, and then waits.
void time_small(State& state, int burst, const auto& issue) {
  const Stream stream = Setup::get().on.stream();
  issue();
  stream.synchronize();
  while (state.KeepRunningBatch(burst)) {
    for (int i = 0; i < burst; ++i) issue();
    stream.synchronize();
  }
}

void time_small_array(State& state, int burst) {
  const Array x = ones({16}, float32, Setup::get().on);
  const Array y = x.copy();
  time_small(state, burst, [&] { add(x, y); });
}

/// The same sum through OpenCL's own calls, into memory that is there already.
void time_small_bare(State& state, int burst) {
  const Runtime& on = Setup::get().on;
  const Template source(R"(
    kernel void add(global float* z, global const float* x, global const float* y) {
      z[get_global_id(0)] = x[get_global_id(0)] + y[get_global_id(0)];
    })",
                        "add", {.name = "add.cl"});
  auto* const kernel = static_cast<cl_kernel>(on.engine().kernel(source, {}, on.device()).native());
  auto* const queue = static_cast<cl_command_queue>(on.stream().native());
  const std::array arrays{ones({16}, float32, on), ones({16}, float32, on),
                          ones({16}, float32, on)};
  std::array<void*, 3> addresses{};
  for (std::size_t i = 0; i < 3; ++i) addresses[i] = arrays[i].buffer().address();
  const std::size_t size = 16;
  time_small(state, burst, [&] {
    for (cl_uint i = 0; i < 3; ++i) KJIT_CL(clSetKernelArgSVMPointer, kernel, i, addresses[i]);
    KJIT_CL(clEnqueueNDRangeKernel, queue, kernel, 1, nullptr, &size, &size, 0, nullptr, nullptr);
  });
}

void array_small_waited(State& state) { time_small_array(state, 1); }
void array_small_waited_bare(State& state) { time_small_bare(state, 1); }
void array_small_queued(State& state) { time_small_array(state, 100); }
void array_small_queued_bare(State& state) { time_small_bare(state, 100); }

BENCHMARK(array_bandwidth_copy)->UseManualTime()->MinTime(0.1)->Unit(benchmark::kMicrosecond);
BENCHMARK(array_bandwidth_add)->UseManualTime()->MinTime(0.1)->Unit(benchmark::kMicrosecond);
BENCHMARK(array_bandwidth_sum)->UseManualTime()->MinTime(0.1)->Unit(benchmark::kMicrosecond);
BENCHMARK(array_small_waited)->UseRealTime();
BENCHMARK(array_small_waited_bare)->UseRealTime();
BENCHMARK(array_small_queued)->UseRealTime();
BENCHMARK(array_small_queued_bare)->UseRealTime();

const Ratio adding("add's bandwidth, over a device copy's", "array_bandwidth_copy",
                   "array_bandwidth_add", at_least, 0.9);
const Ratio summing("sum's bandwidth, over a device copy's", "array_bandwidth_copy",
                    "array_bandwidth_sum", at_least, 0.9);
const Ratio waited("an add of 16 elements and a wait, over a bare OpenCL launch",
                   "array_small_waited", "array_small_waited_bare", at_most, 1.3);
const Ratio queued("the same, 100 to a wait", "array_small_queued", "array_small_queued_bare",
                   at_most, 1.3);

}  // namespace
}  // namespace bench
