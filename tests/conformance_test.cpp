#include <kjit/array.h>

#include <future>
#include <thread>

#include "support/gpu_double.h"
#include "support/graph.h"
#include "support/sandbox.h"

// One suite for every driver. OpenCL runs for real. CUDA and HIP run against their doubles, unless
// KJIT_TEST_GPU names one of them.
namespace test {
namespace {

constexpr const char* mixed_source = R"(
struct Mixed { char tag; double4 wide; float3 narrow; const int* extra; };
extern "C" __global__ void mixed(signed char small, Mixed m, bool flag, unsigned short count, const void* nothing, double* out) {
  *out = small + m.tag + m.wide.w + m.narrow.z + flag + count + (nothing == nullptr) + (m.extra ? *m.extra : 0);
})";

struct alignas(16) Mixed {
  char tag;
  alignas(16) std::array<double, 4> wide;
  std::array<float, 3> narrow;
  const int* extra;
};

constexpr const char* counter_source = R"(
__device__ int counter = 5;
namespace tuning { __constant__ int step = 2; }
template <int Times> __global__ void bump() { counter += Times * tuning::step; }
__global__ void fetch(int* out) { *out = counter; })";

template <class Parameters>
doubles::Emulation emulation(void (*run)(const Parameters&, const doubles::LaunchRecord&),
                             std::size_t bytes = sizeof(Parameters)) {
  return {bytes, [run](const doubles::LaunchRecord& launch) {
            Parameters parameters{};
            launch.parameters.copy(reinterpret_cast<char*>(&parameters), sizeof parameters);
            run(parameters, launch);
          }};
}

int& variable(const doubles::LaunchRecord& launch, const char* name) {
  return *reinterpret_cast<int*>(launch.variables.at(name));
}

/// What this file's kernels do, for a double.
void teach(doubles::Control& control) {
  struct Axpy {
    float a;
    const float* x;
    float* y;
    long n;
  };
  struct MixedCall {
    signed char small;
    Mixed m;
    bool flag;
    unsigned short count;
    const void* nothing;
    double* out;
  };
  control.kernels["axpyIfLi1"] = emulation<Axpy>([](const Axpy& p, const auto& launch) {
    for (long i = 0; i < std::min<long>(p.n, long{launch.grid[0]} * launch.block[0]); ++i) {
      p.y[i] += p.a * p.x[i];
    }
  });
  control.kernels["mixed"] = emulation<MixedCall>(
      [](const MixedCall& p, const auto&) {
        *p.out = p.small + p.m.tag + p.m.wide[3] + p.m.narrow[2] + p.flag + p.count +
                 (p.nothing == nullptr) + (p.m.extra ? *p.m.extra : 0);
      },
      offsetof(MixedCall, out) + sizeof(double*));
  control.kernels["bumpILi3"] = {0, [](const auto& launch) {
                                   variable(launch, "counter") +=
                                       3 * variable(launch, "_ZN6tuning4stepE");
                                 }};
  control.kernels["slow"] = emulation<int*>([](int* const& ended, const auto&) {
    if (ended != nullptr) *ended = 1;
  });
  control.kernels["fetch"] = emulation<int*>(
      [](int* const& out, const auto& launch) { *out = variable(launch, "counter"); });
}

class Conformance : public Sandbox, public testing::WithParamInterface<const char*> {
 protected:
  Conformance() {
    if (fake == nullptr) return;
    teach(*fake);
    device.synchronize();
    live_before_ = fake->live;
  }
  ~Conformance() override {
    engine.reset();
    if (fake == nullptr) return;
    device.synchronize();
    EXPECT_THAT(std::exchange(fake->violations, {}), IsEmpty());
    live_before_["module"] += pinned_modules;
    for (const auto& [kind, count] : fake->live) {
      // HIP's relays stay. Driver.StreamsAndEventsAreBounded counts those.
      if (name == "hip" && kind == "stream") continue;
      EXPECT_EQ(count, live_before_[kind]) << "leaked: " << kind;
    }
    EXPECT_EQ(fake->current_device(), name == "cuda" ? -1 : 0);
  }

  Kernel saxpy() { return engine->kernel(axpy, {float32, 1}, device); }
  Buffer floats(std::size_t count, float value) const {
    return device.upload(std::vector<float>(count, value));
  }

  const std::string name = GetParam();
  doubles::Control* const fake = name == "cpu" ? nullptr : gpu_double(name);
  // A double's second device shows that kjit makes the right one current.
  const Device device = Device::open(fake != nullptr ? name + "1" : name);
  std::optional<Engine> engine{std::in_place, config};
  int pinned_modules = 0;

 private:
  std::map<std::string, int> live_before_;
};
INSTANTIATE_TEST_SUITE_P(, Conformance, testing::Values("cpu", "cuda", "hip"), parameter_name);

TEST_P(Conformance, DescribesItsDevice) {
  const DeviceInfo& info = device.info();
  EXPECT_EQ(Device::open(info.id), device);
  EXPECT_EQ(info.is_cpu, name == "cpu");
  EXPECT_EQ(device.target().backend(), info.backend);
  EXPECT_TRUE(info.max_threads >= 256 && info.max_shared_bytes >= 32768 && info.compute_units > 0 &&
              !info.name.empty());
  EXPECT_THAT(error_of<DeviceError>([] { Device::open("cuda77"); }), Has("'cuda77'", info.id));
  EXPECT_THAT(error_of<InvalidArgument>([] { Device::open("tpu"); }), Has("'tpu'", info.id));
}

TEST_P(Conformance, CopiesMemory) {
  const Buffer buffer = device.upload(std::vector<int>{1, 2, 3, 4, 5});
  buffer.slice(3, 2).copy_from(buffer.slice(0, 2));
  buffer.slice(1, 1).clear();
  const int nine = 9;
  buffer.slice(2, 3).write(&nine, sizeof nine);
  EXPECT_THAT(buffer.to_vector<int>(), ElementsAre(1, 0, 9, 1, 2));
  EXPECT_THAT(buffer.slice(2, 1).reinterpret(uint8).to_vector<std::uint8_t>(),
              ElementsAre(9, 0, 0, 0));
  EXPECT_THAT(device.allocate(float32, 0).to_vector<float>(), IsEmpty());

  EXPECT_THAT(error_of<InvalidArgument>([&] { buffer.slice(4, 2); }), Has("pass the end"));
  EXPECT_THAT(error_of<InvalidArgument>([&] { buffer.write(&nine, 21); }), Has("21 bytes"));
  EXPECT_THAT(error_of<InvalidArgument>([&] { buffer.read_only().clear(); }), Has("read-only"));
  EXPECT_THAT(error_of<InvalidArgument>([&] { buffer.slice(0, 3).copy_from(buffer.slice(2, 3)); }),
              Has("overlaps"));
  EXPECT_THAT(error_of<InvalidArgument>([&] { buffer.to_vector<float>(); }),
              Has("int32", "float32"));
  EXPECT_THAT(error_of<DeviceError>([&] { device.allocate(float64, SIZE_MAX / 4); }),
              Has("more than"));
}

TEST_P(Conformance, LaunchesEveryWay) {
  const Kernel kernel = saxpy();
  const Buffer x = floats(100, 2);
  const Buffer y = floats(100, 1);
  kernel.launch({.grid = 2, .block = 64}, 3.0F, x.read_only(), y, 100);
  kernel.launch({.grid = 1, .block = 64}, std::vector<Argument>{1.0F, x, y.slice(96, 4), 3U});
  kernel.launch({.grid = {4, 0}, .block = 64}, 1000.0F, x, y, 100);
  std::vector<float> expected(100, 7);
  std::fill_n(expected.begin() + 96, 3, 9);
  EXPECT_EQ(y.to_vector<float>(), expected);

  if (y.address() == nullptr) return;
  float a = -1;
  void* from = x.address();
  void* to = y.slice(1, 1).address();
  long n = 1;
  kernel.launch_unchecked({}, std::array<void*, 4>{&a, &from, &to, &n}.data());
  kernel.launch({}, a, static_cast<const float*>(from), to, n);
  EXPECT_THAT(y.slice(0, 3).to_vector<float>(), ElementsAre(7, 3, 7));
}

TEST_P(Conformance, PassesAStructInOneLayout) {
  const Buffer extra = device.upload(std::vector<int>{1000000});
  const Buffer out = device.allocate(float64, 1);
  const Mixed mixed{10, {0, 0, 0, 0.5}, {0, 0, 0.25F}, static_cast<const int*>(extra.address())};
  engine->kernel({mixed_source, "mixed"}, {}, device)
      .launch({}, -100, mixed, true, 60000, nullptr, out);
  EXPECT_THAT(out.to_vector<double>(),
              ElementsAre(59912.75 + (mixed.extra != nullptr ? 1000000 : 0)));
}

TEST_P(Conformance, ChecksEveryArgument) {
  const Kernel kernel = saxpy();
  const Kernel mixed = engine->kernel({mixed_source, "mixed"}, {}, device);
  const Buffer x = floats(8, 1);
  const Buffer out = device.allocate(float64, 2);
  const auto refusal = [](const Kernel& which, const auto&... arguments) {
    return error_of<InvalidArgument>([&] { which.launch({}, arguments...); });
  };
  EXPECT_THAT(refusal(kernel, 1.0F, x, x), Has("axpy<float, 1>", "takes 4 arguments", "got 3"));
  EXPECT_THAT(refusal(kernel, 1.0, x, x, 1), Has("argument 1 must be float32", "float64"));
  EXPECT_THAT(refusal(kernel, 1, x, x, 1), Has("argument 1", "integer 1"));
  if (name != "cuda") {  // NVRTC tells no names.
    EXPECT_THAT(refusal(kernel, 1, x, x, 1), Has("for 'a', argument 1"));
    EXPECT_THAT(refusal(kernel, 1.0F, x, out, 1), Has("for 'y', argument 3"));
  }
  EXPECT_THAT(refusal(kernel, 1.0F, out, x, 1),
              Has("argument 2 must be const float32*", "buffer of float64"));
  EXPECT_THAT(refusal(kernel, 1.0F, x, x.read_only(), 1), Has("argument 3", "read-only"));
  EXPECT_THAT(refusal(kernel, 1.0F, x, static_cast<const float*>(nullptr), 1),
              Has("argument 3", "const float32*"));
  EXPECT_THAT(refusal(kernel, 1.0F, 0, x, 1), Has("argument 2"));
  EXPECT_THAT(refusal(kernel, 1.0F, x, x, x), Has("argument 4 must be int64"));
  EXPECT_THAT(refusal(kernel, 1.0F, x, x, UINT64_MAX), Has("out of its range"));
  EXPECT_THAT(refusal(mixed, 128, Mixed{}, true, 1, nullptr, out),
              Has("argument 1", "out of its range"));
  EXPECT_THAT(refusal(mixed, -128, Mixed{}, 2, 1, nullptr, out), Has("argument 3 must be bool"));
  EXPECT_THAT(refusal(mixed, 1, Mixed{}, true, -1, nullptr, out), Has("argument 4", "-1"));
  EXPECT_THAT(refusal(mixed, 1, std::array<char, 79>{}, true, 1, nullptr, out),
              Has("struct of 80 bytes", "struct of 79 bytes"));
  EXPECT_EQ(x.to_vector<float>(), std::vector<float>(8, 1));
}

TEST_P(Conformance, ChecksTheGrid) {
  const Kernel kernel = saxpy();
  const auto refusal = [&](const LaunchConfig& launch) {
    return error_of<InvalidArgument>([&] { kernel.launch(launch, 1.0F, nullptr, nullptr, 0); });
  };
  EXPECT_THAT(refusal({.grid = -1}), Has("grid (-1, 1, 1)"));
  EXPECT_THAT(refusal({.grid = {1, device.info().max_grid[1] + 1LL}}), Has("grid", "limit"));
  EXPECT_THAT(refusal({.block = 0}), Has("block (0, 1, 1)"));
  EXPECT_THAT(refusal({.block = {kernel.max_threads(), 2}}), Has("threads"));
  EXPECT_THAT(refusal({.shared = device.info().max_shared_bytes + 1}), Has("shared memory"));
  EXPECT_THAT(refusal({.grid = 3, .cluster = 2}), Has("cluster"));
  kernel.launch({.shared = std::min(device.info().max_shared_bytes, 100U << 10)}, 1.0F, nullptr,
                nullptr, 0);
  device.synchronize();
}

TEST_P(Conformance, OrdersStreamsByEvents) {
  const Kernel kernel = saxpy();
  const Stream first = device.create_stream();
  const Stream second = device.create_stream();
  const Buffer x = floats(1 << 16, 1);
  const Buffer y = floats(1 << 16, 0);
  const Buffer z = floats(1 << 16, 0);
  const Event start = first.record();
  kernel.launch({.grid = 256, .block = 256, .stream = first}, 2.0F, x, y, x.size());
  const Event end = first.record();
  second.wait(end);
  kernel.launch({.grid = 256, .block = 256, .stream = second}, 3.0F, y, z, x.size());

  float last = 0;
  z.slice(z.size() - 1, 1).read(&last, sizeof last, second);
  EXPECT_EQ(last, 6);
  EXPECT_TRUE(end.done());
  EXPECT_GT(end.since(start).count(), 0);
  EXPECT_NE(first.native(), second.native());
}

TEST_P(Conformance, KeepsWhatRunningWorkNeeds) {
  const Buffer y = floats(4096, 0);
  saxpy().launch({.grid = 16, .block = 256}, 2.0F, floats(4096, 4), y, 4096);
  const Kernel kernel = saxpy();
  engine.reset();
  kernel.launch({.grid = 16, .block = 256, .stream = device.create_stream()}, 1.0F, floats(4096, 1),
                y, 4096);
  EXPECT_EQ(y.to_vector<float>(), std::vector<float>(4096, 9));
}

TEST_P(Conformance, SharesVariablesWithinAModule) {
  pinned_modules = 1;
  const Template source(counter_source, "");
  const Module module = engine->module(source, {"bump<3>", "fetch"}, device);
  const int step = 10;
  module.kernel("bump<3>").launch({});
  module.variable("tuning::step").write(&step, sizeof step);
  engine->refresh();
  engine->module(source, {"bump<3>", "fetch"}, device).kernel("bump< 3 >").launch({});

  const Buffer out = device.allocate(int32, 1);
  module.kernel("fetch").launch({}, out);
  EXPECT_THAT(out.to_vector<int>(), ElementsAre(41));
  EXPECT_THAT(module.variable("counter").reinterpret(int32).to_vector<int>(), ElementsAre(41));
  EXPECT_THAT(error_of<InvalidArgument>([&] { module.kernel("bump"); }),
              Has("valid: bump<3>, fetch"));
  EXPECT_THAT(error_of<InvalidArgument>([&] { module.variable("step"); }), Has("tuning::step"));
}

TEST_P(Conformance, AModuleOfUnnamedTemplatesHasNoKernel) {
  EXPECT_THAT(error_of<InvalidArgument>([&] { engine->module(axpy, {}, device).kernel("axpy"); }),
              Has("valid: none"));
}

TEST_P(Conformance, LoadsAReadyBinary) {
  const Binary ready = Binary::from_file(write("ready", saxpy().binary().code()));
  const Kernel kernel = engine->load(ready, device).kernel("axpy<float, 1>");
  const Buffer y = floats(2, 1);
  kernel.launch({.block = 2}, 2.0F, y, y, 2L);
  EXPECT_THAT(y.to_vector<float>(), ElementsAre(3, 3));
  EXPECT_THAT(error_of<InvalidArgument>([&] { kernel.launch({}, 2.0F, y, y, 2); }),
              Has("must be 8 bytes"));

  const Binary foreign = engine->compile(axpy, {float32, 1}, Target::parse("sm_75"));
  if (device.info().architecture == "sm_75") return;
  EXPECT_THAT(error_of<InvalidArgument>([&] { engine->load(foreign, device); }),
              Has("sm_75", device.info().architecture));
}

TEST_P(Conformance, BuildsForTheTargetThatIsAsked) {
  const Target own = device.target();
  const Kernel kernel = engine->kernel(axpy, {float32, 1}, device, own);
  const Buffer y = floats(2, 1);
  kernel.launch({.block = 2}, 2.0F, y, y, 2);
  EXPECT_THAT(y.to_vector<float>(), ElementsAre(3, 3));
  EXPECT_THAT(error_of<InvalidArgument>(
                  [&] { engine->kernel(axpy, {float32, 1}, device, Target::parse("sm_87")); }),
              Has("sm_87 can't run on", own.str()));
  EXPECT_EQ(engine->stats().compiles, 1);
}

TEST_P(Conformance, ASecondRunBuildsNothing) {
  saxpy();
  engine.emplace(config);
  EXPECT_EQ(saxpy().binary().origin(), Origin::disk);
  saxpy();
  const Stats counted = engine->stats();
  EXPECT_EQ(counted.compiles + counted.device_builds + counted.workers_started, 0);
  EXPECT_EQ(counted.disk_hits, 1);
  EXPECT_EQ(counted.memory_hits, 1);
}

TEST_P(Conformance, ServesManyThreads) {
  const Buffer x = floats(64, 1);
  std::vector<std::future<std::vector<float>>> results;
  results.reserve(8);
  for (int i = 0; i < 8; ++i) {
    results.push_back(std::async(std::launch::async, [&, i] {
      const Buffer y = floats(64, 0);
      const Stream stream = device.create_stream();
      for (int round = 0; round < 20; ++round) {
        saxpy().launch({.block = 64, .stream = stream}, static_cast<float>(i), x, y, 64);
      }
      stream.synchronize();
      return y.to_vector<float>();
    }));
  }
  for (int i = 0; i < 8; ++i) {
    EXPECT_EQ(results[static_cast<std::size_t>(i)].get(),
              std::vector<float>(64, static_cast<float>(20 * i)));
  }
  EXPECT_EQ(engine->stats().compiles, 1);
}

TEST_P(Conformance, RefusesUseAfterFork) {
  const Kernel kernel = saxpy();
  const Buffer x = floats(1, 1);
  in_child([&] {
    EXPECT_THAT(error_of<DeviceError>([&] { kernel.launch({}, 1.0F, x, x, 1); }),
                Has("after fork"));
    EXPECT_THAT(error_of<DeviceError>([&] { x.to_vector<float>(); }), Has("after fork"));
    EXPECT_THAT(error_of<DeviceError>([&] { Device::open(name); }), Has("after fork"));
    EXPECT_THAT(error_of<DeviceError>([&] { saxpy(); }), Has("after fork"));
  });
}

/// What only CUDA and HIP have.
class GpuConformance : public Conformance {
 protected:
  void add(const Buffer& x, const Buffer& y) { saxpy().launch({.stream = stream}, 1.0F, x, y, 1); }

  const Stream stream = device.create_stream();
};
INSTANTIATE_TEST_SUITE_P(, GpuConformance, testing::Values("cuda", "hip"), parameter_name);

/// Keeps a card busy for a tenth of a second, and then sets a flag.
const Template& slow_source() {
  static const Template source(
      "__global__ void slow(int* ended) {"
      "  for (long long start = clock64(); clock64() - start < 200000000;) {}"
      "  if (ended) *ended = 1; }",
      "slow");
  return source;
}

TEST_P(GpuConformance, ReleasingWaitsForEveryStream) {
  const Kernel slow = engine->kernel(slow_source(), {}, device);
  const Stream hosts = device.adopt_stream(create_native_stream(device, true));
  for (const Stream& each : {device.default_stream(), stream, hosts}) {
    const Buffer flag = device.upload(std::vector{0});
    const Stream unordered = device.create_stream();
    int ended = 0;
    const auto release = [&](void*) { flag.read(&ended, sizeof ended, unordered); };
    slow.launch({.stream = each},
                device.adopt_memory(flag.address(), int32, 1, {nullptr, release}));
    EXPECT_EQ(ended, 1);
  }
  destroy_native_stream(hosts);
}

TEST_P(GpuConformance, WorkOnAStreamThatTheHostDestroyedKeepsItsModuleAndMemory) {
  const Buffer y = floats(1, 1);
  {
    const Buffer x = floats(1, 2);
    const Stream hosts = device.adopt_stream(create_native_stream(device, true));
    engine->kernel(slow_source(), {}, device).launch({.stream = hosts}, nullptr);
    saxpy().launch({.stream = hosts}, 1.0F, x, y, 1);
    destroy_native_stream(hosts);
    engine.reset();
  }
  EXPECT_THAT(y.to_vector<float>(), ElementsAre(3));
}

TEST_P(GpuConformance, AnEventOutlivesItsStream) {
  const Buffer x = floats(1, 2);
  std::optional<Stream> brief = device.create_stream();
  const Event start = brief->record();
  x.clear(brief);
  const Event end = brief->record();
  brief.reset();
  stream.wait(end);
  end.synchronize();
  EXPECT_TRUE(end.done());
  EXPECT_GE(end.since(start).count(), 0);
  EXPECT_THAT(x.to_vector<float>(), ElementsAre(0));
}

TEST_P(GpuConformance, WarmingUpOnAStreamLeavesItFitToCapture) {
  pinned_modules = 1;
  const Runtime runtime(device, {});
  const float one = 1;
  const Array x = Array::from_host(&one, {1}, float32, runtime);
  const Array y = Array::from_host(&one, {1}, float32, runtime);
  const auto step = [&] {
    const UseStream scope(stream);
    add(x.buffer(), y.buffer());
  };
  step();
  const Event warm = stream.record();
  const Stream side = device.create_stream();
  const Graph graph(stream, [&] {
    step();
    side.wait(warm);
    warm.synchronize();
    EXPECT_TRUE(warm.done());
  });
  graph.replay();
  EXPECT_THAT(y.to_vector<float>(), ElementsAre(3));
}

TEST_P(GpuConformance, ReleasingAnAdoptedBufferLeavesACaptureValid) {
  pinned_modules = 1;
  const Buffer x = floats(1, 2);
  const Stream hosts = device.adopt_stream(create_native_stream(device, true));
  const Stream blocking = device.adopt_stream(create_native_stream(device, false));
  for (const Stream& captured : {stream, hosts, blocking}) {
    const Buffer y = floats(1, 1);
    const auto owner = std::make_shared<int>();
    std::optional<Buffer> adopted = device.adopt_memory(y.address(), float32, 1, owner);
    saxpy().launch({.stream = captured}, 1.0F, x, *adopted, 1);
    const Graph graph(captured, [&] {
      saxpy().launch({.stream = captured}, 1.0F, x, y, 1);
      std::jthread([&] { adopted.reset(); }).join();
    });
    device.allocate(uint8, 1);  // Freeing it releases what had to wait for the capture's end.
    EXPECT_EQ(owner.use_count(), 1);
    EXPECT_THAT(y.to_vector<float>(), ElementsAre(3));
    graph.replay();
    EXPECT_THAT(y.to_vector<float>(), ElementsAre(5));
  }
  destroy_native_stream(hosts);
  destroy_native_stream(blocking);
}

TEST_P(GpuConformance, TheDefaultStreamIsRefusedWhereItWouldBreakACapture) {
  const Stream blocking = device.adopt_stream(create_native_stream(device, false));
  {
    const Graph graph(blocking, [&] {
      EXPECT_THAT(error_of<InvalidArgument>([&] { device.default_stream().record(); }),
                  Has("non-blocking"));
    });
  }
  destroy_native_stream(blocking);
}

TEST_P(GpuConformance, ACaptureSurvivesWhatKjitDoesBesideIt) {
  pinned_modules = 1;
  const Buffer x = floats(1, 2);
  const Buffer y = floats(1, 0);
  std::optional<Buffer> unrelated = floats(1, 0);
  const Event earlier = device.default_stream().record();
  engine->kernel(axpy, {int32, 1}, device).launch({}, 1, nullptr, nullptr, 0);
  const Graph graph(stream, [&] {
    engine->refresh();
    add(x, y);
    unrelated.reset();
    std::jthread([&] { EXPECT_THAT(floats(1, 5).to_vector<float>(), ElementsAre(5)); }).join();
    EXPECT_TRUE(earlier.done());
    EXPECT_THAT(error_of<InvalidArgument>([&] { stream.synchronize(); }), Has("captured"));
    add(x, y);
  });
  engine.reset();
  device.synchronize();
  EXPECT_THAT(y.to_vector<float>(), ElementsAre(0));
  graph.replay();
  graph.replay();
  EXPECT_THAT(y.to_vector<float>(), ElementsAre(8));
}

TEST_P(GpuConformance, ACaptureForksAndJoinsByEvents) {
  pinned_modules = 1;
  const Buffer x = floats(1, 2);
  const Buffer y = floats(1, 1);
  const Stream side = device.create_stream();
  const Graph graph(stream, [&] {
    const Event fork = stream.record();
    side.wait(fork);
    y.copy_from(x, side);
    stream.wait(side.record());
    add(x, y);
    EXPECT_THAT(error_of<InvalidArgument>([&] { fork.since(fork); }), Has("in a capture"));
  });
  EXPECT_THAT(y.to_vector<float>(), ElementsAre(1));
  graph.replay();
  EXPECT_THAT(y.to_vector<float>(), ElementsAre(4));
}

TEST_P(GpuConformance, ArraysGoIntoCapturesAndComeOut) {
  pinned_modules = 1;
  const Runtime runtime(device, {});
  const float one = 1;
  const Array x = Array::from_host(&one, {1}, float32, runtime);
  const Array y = Array::from_host(&one, {1}, float32, runtime);
  saxpy().launch({}, 1.0F, x.buffer(), y.buffer(), 1);
  const auto add_arrays = [&] {
    const UseStream scope(stream);
    add(x.buffer(), y.buffer());
  };
  const Graph first(stream, add_arrays);
  const Graph second(stream, add_arrays);
  first.replay();
  second.replay();
  EXPECT_THAT(y.to_vector<float>(), ElementsAre(4));
}

TEST_P(GpuConformance, AnArrayReleasedInACaptureKeepsItsOwner) {
  const Runtime runtime(device, {});
  const Buffer memory = floats(1, 1);
  const auto owner = std::make_shared<int>();
  const UseStream scope(stream);
  std::optional<Array> x = Array::wrap(memory, {1}, {}, 0, runtime, owner);
  add(x->buffer(), floats(1, 0));
  const Graph graph(stream, [&] { x.reset(); });
  EXPECT_EQ(owner.use_count(), 2);
}

TEST_P(GpuConformance, AnotherThreadsNewArrayStaysOutOfACapture) {
  const Runtime runtime(device, {});
  const float one = 1;
  const UseStream scope(stream);
  Array::from_host(&one, {1}, float32, runtime);  // Its memory goes back to the pool.
  const Graph graph(stream, [&] {
    std::jthread([&] {
      EXPECT_EQ(Array::from_host(&one, {1}, float32, runtime).item<float>(), 1);
    }).join();
  });
}

class CudaConformance : public GpuConformance {};
INSTANTIATE_TEST_SUITE_P(, CudaConformance, testing::Values("cuda"), parameter_name);

TEST_P(CudaConformance, TellsWhoHoldsAnAddress) {
  const Buffer x = floats(4, 0);
  EXPECT_EQ(kjit::detail::cuda_ordinal_holding(x.slice(3, 1).address()), fake != nullptr ? 1 : 0);
  EXPECT_EQ(kjit::detail::cuda_ordinal_holding(&x), std::nullopt);
}

class HipConformance : public GpuConformance {};
INSTANTIATE_TEST_SUITE_P(, HipConformance, testing::Values("hip"), parameter_name);

TEST_P(HipConformance, LeavesNoErrorForTheHostToFind) {
  int (*last_error)() = nullptr;
  driver_library(name).require(last_error, "hipGetLastError");
  std::vector<Buffer> held;
  const auto fill = [&] {
    while (held.size() < 100) held.push_back(device.allocate(uint8, device.info().memory_bytes));
  };
  EXPECT_THROW(fill(), OutOfMemory);
  EXPECT_EQ(last_error(), 0);
}

}  // namespace
}  // namespace test
