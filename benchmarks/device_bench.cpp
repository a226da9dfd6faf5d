#include "bench.h"

// These run on the device that KJIT_DEVICE names, or else the best one. The two `device_loop` ones
// need an OpenCL device.
namespace bench {
namespace {

constexpr long elements = 16 << 20;

const Template& cuda_loop() {
  static const Template source(R"(
    __global__ void loop(const float* x, float* y, long each) {
      const long first = (blockIdx.x * blockDim.x + threadIdx.x) * each;
      for (long i = first; i < first + each; ++i) y[i] = 2 * x[i] + y[i];
    })",
                               "loop");
  return source;
}

const Template& opencl_loop() {
  static const Template source(R"(
    kernel void loop(global const float* x, global float* y, long each) {
      const long first = get_global_id(0) * each;
      for (long i = first; i < first + each; ++i) y[i] = 2 * x[i] + y[i];
    })",
                               "loop", {.name = "loop.cl"});
  return source;
}

struct Arrays {
  static Arrays& get() {
    static Arrays arrays;
    return arrays;
  }
  const Device device = Device::open();
  const Buffer x = device.upload(std::vector<float>(elements, 1));
  const Buffer y = device.upload(std::vector<float>(elements, 0));
  const FreshCache cache;
  Engine engine{cache.config};
};

void time_loop(State& state, const Template& source, long each, long block) {
  Arrays& arrays = Arrays::get();
  const Kernel kernel = arrays.engine.kernel(source, {}, arrays.device);
  const auto run = [&] {
    kernel.launch({.grid = elements / each / block, .block = block}, arrays.x, arrays.y, each);
    arrays.device.synchronize();
  };
  run();
  for ([[maybe_unused]] auto _ : state) run();
  state.SetBytesProcessed(state.iterations() * elements * 3 * 4);
}

void device_loop_cuda(State& state) { time_loop(state, cuda_loop(), 1 << 16, 1); }
void device_loop_opencl(State& state) { time_loop(state, opencl_loop(), 1 << 16, 1); }
void device_elementwise(State& state) { time_loop(state, cuda_loop(), 1, 256); }

void device_launch(State& state) {
  Arrays& arrays = Arrays::get();
  const Kernel kernel = arrays.engine.kernel(cuda_loop(), {}, arrays.device);
  for ([[maybe_unused]] auto _ : state) {
    kernel.launch({}, arrays.x, arrays.y, 1);
    arrays.device.synchronize();
  }
}

BENCHMARK(device_loop_cuda)->UseRealTime()->Unit(benchmark::kMicrosecond);
BENCHMARK(device_loop_opencl)->UseRealTime()->Unit(benchmark::kMicrosecond);
BENCHMARK(device_elementwise)->UseRealTime()->Unit(benchmark::kMicrosecond);
BENCHMARK(device_launch)->UseRealTime()->Unit(benchmark::kMicrosecond);

const Ratio loop("a CUDA C++ loop, over the same in OpenCL C", "device_loop_cuda",
                 "device_loop_opencl", at_most, 1.2);

}  // namespace
}  // namespace bench
