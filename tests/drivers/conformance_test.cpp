#include "support/conformance.h"

#include <future>

// One suite for every driver. OpenCL runs for real. CUDA and HIP run against their doubles, unless
// KJIT_TEST_GPU names one of them.
namespace test {
namespace {

constexpr const char* mixed_source = R"(
struct Mixed { char tag; double4 wide; float3 narrow; const int* extra; };
extern "C" __global__ void mixed(signed char small, Mixed m, bool flag, unsigned short count, const void* nothing, double* out) {
  *out = small + m.tag + m.wide.w + m.narrow.z + flag + count + (nothing == nullptr) + (m.extra ? *m.extra : 0);
})";

constexpr const char* counter_source = R"(
__device__ int counter = 5;
namespace tuning { __constant__ int step = 2; }
template <int Times> __global__ void bump() { counter += Times * tuning::step; }
__global__ void fetch(int* out) { *out = counter; })";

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

}  // namespace
}  // namespace test
