#include <kjit/array.h>

#include <thread>

#include "support/conformance.h"
#include "support/graph.h"

// What only CUDA and HIP have: work that outlives its handles, and graphs.
namespace test {
namespace {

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
