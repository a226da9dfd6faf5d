#include <bit>
#include <complex>

#include "support/on_double.h"
#include "vendor/opencl.h"

// kjit in another library's contexts, streams and memory.
namespace test {
namespace {

using vendor::Owned;

static_assert(dtype_of<std::complex<float>>() == complex64 &&
              dtype_of<const std::complex<double>>() == complex128 &&
              !dtype_of<std::complex<long double>>() && !dtype_of<void>());

/// Plays a host that made its own OpenCL context.
class GuestOnDevice : public Sandbox {
 protected:
  static cl_device_id cpu_id() {
    return vendor::object_value<cl_device_id>(
        vendor::opencl().clGetCommandQueueInfo,
        static_cast<cl_command_queue>(Device::open("cpu").default_stream().native()),
        CL_QUEUE_DEVICE);
  }
  Owned<cl_command_queue> make_queue(cl_command_queue_properties properties = 0) const {
    return Owned<cl_command_queue>(
        KJIT_CL_CREATE(clCreateCommandQueue, context.get(), id, properties));
  }

  cl_device_id id = cpu_id();
  Owned<cl_context> context{KJIT_CL_CREATE(clCreateContext, nullptr, 1, &id, nullptr, nullptr)};
  Device device = Device::adopt(Backend::opencl, context.get());
};

TEST_F(GuestOnDevice, KernelsRunOnTheHostsQueueAndBuffer) {
  std::vector<float> numbers{1, 2, 3, 4};
  const Owned<cl_mem> memory(
      KJIT_CL_CREATE(clCreateBuffer, context.get(), CL_MEM_COPY_HOST_PTR, 16, numbers.data()));
  const auto queue = make_queue();
  const Stream stream = device.adopt_stream(queue.get());
  const Buffer y = device.adopt_cl_memory(memory.get(), float32);
  EXPECT_EQ(stream, device.adopt_stream(queue.get()));
  EXPECT_EQ(y.cl_memory(), memory.get());
  EXPECT_EQ(y.device(), device);

  Engine engine(config);
  const Buffer x = device.allocate(float32, 4);
  x.copy_from(y, stream);
  engine.kernel(axpy, {float32, 1}, device).launch({.block = 4, .stream = stream}, 2.0F, x, y, 4);
  KJIT_CL(clEnqueueReadBuffer, queue.get(), memory.get(), CL_TRUE, 0, 16, numbers.data(), 0,
          nullptr, nullptr);
  EXPECT_THAT(numbers, ElementsAre(3, 6, 9, 12));

  const auto compiles = engine.stats().compiles;
  const Kernel elsewhere = engine.kernel(axpy, {float32, 1}, Device::open("cpu"));
  EXPECT_EQ(engine.stats().compiles, compiles);
  EXPECT_THAT(error_of<InvalidArgument>([&] { elsewhere.launch({}, 2.0F, x, y, 4); }),
              Has("another context"));
}

TEST_F(GuestOnDevice, HandlesThatCantWorkAreRefused) {
  const Device own = Device::open("cpu");
  EXPECT_EQ(Device::adopt(Backend::opencl, own.native()), own);
  EXPECT_EQ(Device::adopt(Backend::opencl, context.get(), id), device);
  EXPECT_THAT(error_of<InvalidArgument>([&] { own.adopt_stream(make_queue().get()); }),
              Has("another context"));
  EXPECT_THAT(error_of<InvalidArgument>([&] {
                device.adopt_stream(make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE).get());
              }),
              Has("out of order"));
  const Owned<cl_mem> memory(KJIT_CL_CREATE(clCreateBuffer, context.get(), 0, 6, nullptr));
  EXPECT_THAT(error_of<InvalidArgument>([&] { own.adopt_cl_memory(memory.get(), uint8); }),
              Has("context"));
  EXPECT_THAT(error_of<InvalidArgument>([&] { device.adopt_cl_memory(memory.get(), float32); }),
              Has("6 bytes"));
  EXPECT_THAT(error_of<InvalidArgument>([&] { Device::adopt(Backend::hip, &id); }), Has("hip0"));
}

TEST_F(GuestOnDevice, HostMemoryIsUsedInPlaceAndKeptUntilTheWorkEnds) {
  ASSERT_TRUE(device.info().reaches_host_memory);
  std::vector<float> numbers(1 << 20, 1);
  float last_at_release = 0;
  {
    const Buffer all =
        device.adopt_memory(&numbers[1], float32, numbers.size() - 1,
                            {numbers.data(), [&](void*) { last_at_release = numbers.back(); }});
    EXPECT_TRUE(all.overlaps(device.adopt_memory(numbers.data(), float32, 2)));
    EXPECT_FALSE(all.overlaps(device.adopt_memory(numbers.data(), float32, 1)));
    all.slice(0, 1).clear();
    all.slice(2, 1).copy_from(all.slice(0, 1));
    EXPECT_THAT(all.slice(0, 3).to_vector<float>(), ElementsAre(0, 1, 0));
    Engine(config)
        .kernel(axpy, {float32, 1}, device)
        .launch({.grid = 1 << 14, .block = 64}, 2.0F, all, all, all.size());
  }
  EXPECT_EQ(last_at_release, 3);
  EXPECT_THAT(std::vector(numbers.begin(), numbers.begin() + 3), ElementsAre(1, 0, 3));
}

class GuestOnCuda : public OnDouble {
 protected:
  GuestOnCuda() : OnDouble("cuda") {}
};

TEST_F(GuestOnCuda, AContextIsKnownByItsSerialAndNeverLeftCurrent) {
  static doubles::Context context{.device = 1, .id = 77};
  const Device device = Device::adopt(Backend::cuda, &context);
  EXPECT_EQ(device.info().id, "cuda1");
  EXPECT_EQ(device.native(), &context);
  EXPECT_NE(device, Device::open("cuda1"));
  EXPECT_EQ(Device::adopt(Backend::cuda, Device::open("cuda1").native()), Device::open("cuda1"));

  Engine(config).kernel(axpy, {float32, 2}, device).launch({}, 1.0F, nullptr, nullptr, 0);
  EXPECT_EQ(fake->current_device(), -1);
  ++context.id;  // Destroyed, and another made at its address.
  EXPECT_NE(Device::adopt(Backend::cuda, &context), device);
}

TEST_F(GuestOnCuda, AnEngineMayOutliveAContext) {
  static doubles::Context context{.device = 0, .id = 88};
  Engine engine(config);
  engine.kernel(axpy, {float32, 2}, Device::adopt(Backend::cuda, &context))
      .launch({}, 1.0F, nullptr, nullptr, 0);
  context.is_destroyed = true;
  engine.refresh();
  engine.kernel(axpy, {float32, 2}, Device::open("cuda"));
  EXPECT_THAT(fake->violations, IsEmpty());
}

TEST_F(GuestOnCuda, TheHostsStreamAndMemoryStayItsOwn) {
  const Device device = Device::open("cuda");
  const Stream stream = device.create_stream();
  const Buffer memory = device.upload(std::vector<int>{1, 2, 3});
  device.synchronize();
  auto live = fake->live;
  live.try_emplace("event", 0);  // One marks the end of the work, until it is waited for.
  device.adopt_memory(memory.slice(1, 1).address(), int32, 1)
      .clear(device.adopt_stream(stream.native()));
  stream.synchronize();
  EXPECT_THAT(memory.to_vector<int>(), ElementsAre(1, 0, 3));
  device.synchronize();
  EXPECT_EQ(fake->live, live);
  EXPECT_EQ(device.adopt_stream(nullptr), device.default_stream());
  EXPECT_EQ(device.adopt_stream(std::bit_cast<void*>(1L)), device.default_stream());
  EXPECT_THROW(device.allocate(uint8, 900'000'000), OutOfMemory);
}

}  // namespace
}  // namespace test
