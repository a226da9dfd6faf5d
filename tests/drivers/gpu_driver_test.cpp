#include <gtest/gtest-spi.h>

#include "support/graph.h"
#include "support/new_process.h"
#include "support/on_double.h"

// What only a double can show: the calls that kjit makes, and its answer to a driver's faults.
namespace test {
namespace {

class Driver : public OnDouble, public testing::WithParamInterface<const char*> {
 protected:
  Driver() : OnDouble(GetParam()) {}

  int modules() const { return fake->live["module"] - modules_before_; }
  static void launch(const Kernel& kernel, const LaunchConfig& how) {
    kernel.launch(how, 1.0F, nullptr, nullptr, 0);
  }

  const Device device = Device::open(GetParam());

 private:
  int loaded_when_idle() const {
    if (fake == nullptr) return 0;
    device.synchronize();
    return fake->live["module"];
  }

  const int modules_before_ = loaded_when_idle();
};
INSTANTIATE_TEST_SUITE_P(, Driver, testing::Values("cuda", "hip"), parameter_name);

TEST_P(Driver, ARefusedBinaryIsRebuiltOnce) {
  Engine(config).kernel(axpy, {float32, 2}, device);
  Engine engine(config);
  fake->refusal = device.info().backend == Backend::hip ? 303 : 300;
  fake->refuse_next_loads = 1;
  EXPECT_EQ(engine.kernel(axpy, {float32, 2}, device).binary().origin(), Origin::compiled);
  EXPECT_EQ(engine.stats().misses_damaged, 1);
  EXPECT_THAT(warnings(), ElementsAre(Has("again", "(30", "damaged")));

  fake->refusal = 200;
  Engine stubborn(config);
  fake->refuse_next_loads = 2;
  EXPECT_THAT(error_of<DeviceError>([&] { stubborn.kernel(axpy, {float32, 2}, device); }),
              Has("ModuleLoadData", "damaged"));
  EXPECT_EQ(stubborn.stats().compiles, 1);
}

TEST_P(Driver, AnErrorNamesTheCallTheCodeAndTheCause) {
  EXPECT_THAT(error_of<DeviceError>([&] { device.allocate(uint8, 900'000'000); }),
              testing::AnyOf(Has("cuMemAlloc", "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"),
                             Has("hipMalloc", "hipErrorOutOfMemory", "out of memory")));
}

TEST_P(Driver, LoadedModulesAreBounded) {
  config.max_memory_entries = 8;
  Engine engine(config);
  for (int n = 2; n < 14; ++n) engine.kernel(axpy, {float32, n}, device);
  EXPECT_LE(modules(), 4 + 1);  // The one that the last request evicted waits for the next.
  engine.refresh();
  device.synchronize();
  EXPECT_EQ(modules(), 0);
}

TEST_P(Driver, AModuleStaysWhileOthersMayUseIt) {
  const Stream stream = device.create_stream();
  std::optional<Engine> engine(config);
  EXPECT_NE(engine->kernel(axpy, {float32, 2}, device).native(), nullptr);
  launch(engine->kernel(axpy, {float32, 3}, device), {.stream = device.create_stream()});
  const Graph graph(
      stream, [&] { launch(engine->kernel(axpy, {float32, 4}, device), {.stream = stream}); });
  engine.reset();
  device.allocate(uint8, 1);
  EXPECT_EQ(modules(), 2);
  graph.replay();
}

TEST_P(Driver, KernelsCompiledTogetherShareAModule) {
  config.max_compiles = 1;
  Engine engine(config);
  engine.compile({{axpy, {float32, 2}, device.target()}, {axpy, {float32, 3}, device.target()}});
  launch(engine.kernel(axpy, {float32, 2}, device), {});
  launch(engine.kernel(axpy, {float32, 3}, device), {});
  EXPECT_EQ(modules(), 1);
}

TEST_P(Driver, AnotherDevicesMemoryAndStreamsAreRefused) {
  const Device other = Device::open(std::string(GetParam()) + "1");
  const Kernel kernel = Engine(config).kernel(axpy, {float32, 2}, device);
  EXPECT_THAT(error_of<InvalidArgument>(
                  [&] { kernel.launch({}, 1.0F, other.allocate(float32, 1), nullptr, 0); }),
              Has("argument 2 belongs to", other.info().id));
  EXPECT_THAT(error_of<InvalidArgument>([&] { launch(kernel, {.stream = other.create_stream()}); }),
              Has("the stream belongs"));
}

TEST_P(Driver, LaunchAttributesReachTheDriver) {
  const Kernel kernel = Engine(config).kernel(axpy, {float32, 2}, device);
  EXPECT_EQ(kernel.occupancy(256), 8);
  EXPECT_EQ(kernel.occupancy(256, 1 << 20), 0);
  if (device.info().backend == Backend::hip) {
    EXPECT_THAT(error_of<InvalidArgument>([&] { launch(kernel, {.cooperative = true}); }),
                Has("needs CUDA"));
    EXPECT_THAT(error_of<InvalidArgument>([&] { launch(kernel, {.grid = 1 << 30, .block = 4}); }),
                Has("2^32"));
    return;
  }
  launch(kernel, {.grid = {4, 6},
                  .block = {8, 4, 2},
                  .shared = 200 << 10,
                  .cluster = Dim3{2, 3},
                  .dependent = true});
  const doubles::LaunchRecord& last = fake->last_launch;
  EXPECT_THAT(last.grid, ElementsAre(4, 6, 1));
  EXPECT_THAT(last.block, ElementsAre(8, 4, 2));
  EXPECT_THAT(last.cluster, ElementsAre(2, 3, 1));
  EXPECT_TRUE(last.shared == 200 << 10 && last.dependent && !last.cooperative);
  launch(kernel, {.cooperative = true});
  EXPECT_TRUE(last.cooperative && !last.dependent);
  launch(kernel, {.grid = 16, .cluster = 16});
  EXPECT_THAT(last.cluster, ElementsAre(16, 1, 1));
}

TEST_P(Driver, TheDoubleItselfRefusesMisuse) {
  fake->kernels["axpyIdLi9"] = {1, [](const auto&) {}};
  const Kernel kernel = Engine(config).kernel(axpy, {float64, 9}, device);
  EXPECT_THROW(kernel.launch({}, 1.0, nullptr, nullptr, 0), DeviceError);
  const std::string architecture = std::exchange(
      fake->architecture, device.info().backend == Backend::hip ? "gfx908:xnack-" : "sm_80");
  EXPECT_THROW(Engine(config).kernel(axpy, {float64, 8}, device), DeviceError);
  fake->architecture = architecture;
  EXPECT_THAT(std::exchange(fake->violations, {}),
              ElementsAre("wrong parameter layout", Has("loaded")));
}

TEST_P(Driver, TheDoubleItselfRefusesWhatACaptureForbids) {
  const Stream stream = device.create_stream();
  EXPECT_NONFATAL_FAILURE(Graph(stream, [&] { EXPECT_THROW(device.synchronize(), DeviceError); }),
                          "StreamEndCapture");
  EXPECT_THAT(std::exchange(fake->violations, {}),
              ElementsAre("waiting for the device broke a capture"));
}

TEST_P(Driver, StreamsAndEventsAreBounded) {
  const Kernel kernel = Engine(config).kernel(axpy, {float32, 2}, device);
  const Stream hosts = device.create_stream();
  const auto before = fake->live;
  for (int round = 0; round < 200; ++round) {
    launch(kernel, {.stream = device.adopt_stream(hosts.native())});
    hosts.synchronize();
    launch(kernel, {.stream = device.create_stream()});
    if (round % 4 == 0) device.allocate(uint8, 1);
  }
  EXPECT_LE(fake->live["stream"], before.at("stream") + 8);
  EXPECT_LE(fake->live["event"], 24);
}

TEST_P(Driver, AnEventWaitsForNoOtherStream) {
  const Buffer x = device.upload(std::vector<int>{1});
  const Stream busy = device.create_stream();
  x.clear(busy);
  busy.record();
  const Stream idle = device.create_stream();
  idle.record().synchronize();
  EXPECT_THAT(x.to_vector<int>(), ElementsAre(1));
}

TEST_P(Driver, MemoryThatWaitedForACapturesEndIsFreedWhenItIsNeeded) {
  std::optional<Buffer> large = device.allocate(uint8, 300 << 20);
  const Graph graph(device.create_stream(), [&] { large.reset(); });
  EXPECT_EQ(device.allocate(uint8, 300 << 20).size(), 300 << 20);
}

TEST_P(Driver, ADestroyedStreamsWorkIsWaitedForLikeAnyOther) {
  const Buffer x = device.upload(std::vector<int>{1});
  x.clear(device.create_stream());
  EXPECT_THAT(x.to_vector<int>(), ElementsAre(1));
  device.synchronize();
  EXPECT_THAT(x.to_vector<int>(), ElementsAre(0));
}

/// Each opens its device in a new process, since the registry keeps what it first saw.
class OtherCards : public Sandbox {
 protected:
  void on_card(const char* architecture, int driver,
               const std::function<void(const Device&)>& body) {
    in_new_process(path(""), [&] {
      ::unsetenv("KJIT_TEST_GPU");
      doubles::Control& fake = *gpu_double("cuda");
      fake.architecture = architecture;
      fake.driver_version = driver;
      body(Device::open("cuda"));
      EXPECT_THAT(fake.violations, IsEmpty());
    });
  }
};

TEST_F(OtherCards, WhatEndsAfterTheDriverAtExitDoesNotCallIt) {
  in_new_process(path(""), [&] {
    static std::optional<Kernel> kernel;
    static std::optional<Buffer> buffer;
    static std::optional<Stream> stream;
    static std::optional<Event> event;
    gpu_double("hip");
    const Device device = Device::open("hip");
    kernel = Engine(config).kernel(axpy, {float32, 1}, device);
    buffer = device.allocate(float32, 1);
    stream = device.create_stream();
    event = stream->record();
  });
}

TEST_F(OtherCards, ACardNewerThanTheCompilerGetsPtx) {
  on_card("sm_150", 15000, [&](const Device& device) {
    EXPECT_EQ(Engine(config).kernel(axpy, {float32, 1}, device).binary().format(), Format::ptx);
    Engine again(config);
    again.kernel(axpy, {float32, 1}, device);
    EXPECT_EQ(again.stats().workers_started, 0);
  });
}

TEST_F(OtherCards, AnOldDriverGetsTheCompilerThatItCanLoad) {
  on_card("sm_90", 12040, [&](const Device& device) {
    Engine(config).compile(axpy, {float32, 1}, sm_90());
    config.nvrtc = "";
    ::setenv("CUDA_PATH", downloaded("nvrtc12/nvidia/cuda_nvrtc").c_str(), 1);
    EXPECT_EQ(Engine(config).kernel(axpy, {float32, 1}, device).binary().compiler(), "NVRTC 12.9");
  });
}

TEST_F(OtherCards, AVariantsInstructionsNeedItsTarget) {
  on_card("sm_90", 13000, [&](const Device& device) {
    const Template fence(R"(__global__ void k() { asm volatile("wgmma.fence.sync.aligned;"); })",
                         "k");
    Engine engine(config);
    EXPECT_THROW(engine.kernel(fence, {}, device), CompileError);
    const Kernel kernel = engine.kernel(fence, {}, device, Target::parse("sm_90a"));
    kernel.launch({.block = 128});
    EXPECT_EQ(kernel.binary().target().str(), "sm_90a");
    engine.kernel(fence, {}, device, Target::parse("sm_90a"));
    EXPECT_EQ(engine.stats().memory_hits, 1);
    EXPECT_THROW(engine.kernel(fence, {}, device), CompileError);
  });
}

TEST_F(OtherCards, AChosenTargetGetsTheCompilerThatTheDriverCanLoad) {
  on_card("sm_90", 12040, [&](const Device& device) {
    config.nvrtc = "";
    ::setenv("CUDA_PATH", downloaded("nvrtc12/nvidia/cuda_nvrtc").c_str(), 1);
    const Kernel kernel =
        Engine(config).kernel(axpy, {float32, 1}, device, Target::parse("sm_90a"));
    EXPECT_EQ(kernel.binary().compiler(), "NVRTC 12.9");
  });
}

TEST_F(OtherCards, PtxThatIsTooNewNamesBothVersionsAndAnArchitecture) {
  on_card("sm_90", 12040, [&](const Device& device) {
    config.nvrtc = downloaded("nvrtc12/nvidia/cuda_nvrtc/lib");
    Engine engine(config);
    const Target ptx = Target::parse("compute_80");
    const auto names_them = Has("supports CUDA 12.4", "PTX from CUDA 12.9", "compile for sm_90 ");
    EXPECT_THAT(error_of<DeviceError>([&] { engine.kernel(axpy, {float32, 1}, device, ptx); }),
                names_them);
    EXPECT_THAT(
        error_of<DeviceError>([&] { engine.load(engine.compile(axpy, {int32, 1}, ptx), device); }),
        names_them);
    gpu_double("cuda")->violations.clear();
  });
}

/// What opening `auto` twice says, where a driver's start returns `status`.
class FailedStart : public Sandbox {
 protected:
  void expect_warning(const char* backend, int status, const char* visible_devices,
                      const testing::Matcher<const std::string&>& matches) {
    in_new_process(path(""), [&] {
      for (const char* name : {"KJIT_TEST_GPU", "KJIT_DEVICE", "KJIT_LOG"}) ::unsetenv(name);
      ::setenv("CUDA_VISIBLE_DEVICES", visible_devices, 1);
      gpu_double(backend)->start_status = status;
      testing::internal::CaptureStderr();
      EXPECT_TRUE(Device::open().info().is_cpu);
      EXPECT_THAT(testing::internal::GetCapturedStderr(), matches);
      testing::internal::CaptureStderr();
      Device::open();
      EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
    });
  }
};

TEST_F(FailedStart, AutoWarnsOfCudasFault) {
  expect_warning("cuda", 803, "0", Has("warning", "on the CPU", "cuInit", "kernel module"));
}
TEST_F(FailedStart, AutoWarnsOfHipsFault) {
  expect_warning("hip", 3, "", Has("warning", "on the CPU", "hipInit"));
}
TEST_F(FailedStart, AutoWarnsOfGpusThatAreMissing) {
  expect_warning("cuda", 100, "0", Has("no GPU is visible"));
}
TEST_F(FailedStart, AutoIsSilentAboutGpusThatWereHidden) {
  expect_warning("cuda", 100, "", IsEmpty());
}

TEST_F(OtherCards, ABundleServesAnyTargetThatTheCardRuns) {
  on_card("sm_86", 13000, [&](const Device& device) {
    for (const char* target : {"sm_90", "compute_75", "sm_80"}) {
      compile(axpy, {float32, 1}, Target::parse(target));
    }
    Cache(config).export_bundle(path("b"));
    config.bundles = {path("b")};
    config.memory_only = true;
    EXPECT_EQ(Engine(config).kernel(axpy, {float32, 1}, device).binary().target().str(), "sm_80");
  });
}

}  // namespace
}  // namespace test
