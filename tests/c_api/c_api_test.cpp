#include <kjit/c.h>

#include <thread>

#include "support/on_double.h"
#include "vendor/opencl.h"

// tests/consumer/main.c is the same API from C, through the shared library.
namespace test {
namespace {

template <class Object, void (*destroy)(Object*)>
struct Handle {
  Handle() = default;
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { destroy(object); }
  operator Object*() const { return object; }
  Object* object = nullptr;
};
using CEngine = Handle<kjit_engine, kjit_engine_destroy>;
using CTemplate = Handle<kjit_template, kjit_template_destroy>;
using CBinary = Handle<kjit_binary, kjit_binary_destroy>;
using CDevice = Handle<kjit_device, kjit_device_destroy>;
using CStream = Handle<kjit_stream, kjit_stream_destroy>;
using CBuffer = Handle<kjit_buffer, kjit_buffer_destroy>;
using CKernel = Handle<kjit_kernel, kjit_kernel_destroy>;

#define ASSERT_OK(call) ASSERT_EQ(call, KJIT_OK) << kjit_error_message()

std::string message_of(kjit_status status, kjit_status expected) {
  EXPECT_EQ(status, expected) << kjit_error_message();
  return kjit_error_message();
}

class CApi : public Sandbox {
 protected:
  void SetUp() override {
    ASSERT_OK(kjit_engine_create(nullptr, &engine.object));
    ASSERT_OK(
        kjit_template_from_file(write("axpy.cu", axpy_source).c_str(), &named, &source.object));
  }

  const kjit_template_options named{.size = sizeof named, .entry = "axpy"};
  CEngine engine;
  CTemplate source;
};

TEST_F(CApi, CompilesIntoTheSameCache) {
  EXPECT_EQ(kjit_version(), KJIT_VERSION);
  CBinary binary;
  kjit_binary_info info{.size = sizeof info};
  ASSERT_OK(kjit_compile(engine, source, "float32,4", "sm_90", &binary.object));
  ASSERT_OK(kjit_binary_describe(binary, &info));
  const Binary same = compile(Template::from_file(path("axpy.cu"), "axpy"), {float32, 4}, sm_90());
  EXPECT_EQ(same.origin(), Origin::disk);
  EXPECT_EQ(std::string_view(static_cast<const char*>(info.code), info.code_size), same.code());
  EXPECT_EQ(info.lowered_name, same.kernels()[0].lowered_name);

  const std::string bundle = path("all.kjit");
  int32_t contains = 1;
  ASSERT_OK(kjit_cache_export(engine, bundle.c_str()));
  ASSERT_OK(kjit_cache_shrink(engine, 0));
  ASSERT_OK(kjit_cache_contains(engine, source, "float32,4", "sm_90", &contains));
  EXPECT_EQ(contains, 0);

  const std::array<const char*, 2> bundles{bundle.c_str(), nullptr};
  std::string log;
  const kjit_engine_options options{.size = sizeof options,
                                    .bundles = bundles.data(),
                                    .compile_policy = KJIT_POLICY_FORBID,
                                    .log_level = KJIT_LOG_DEBUG,
                                    .log =
                                        [](void* text, int32_t level, const char* message) {
                                          if (level == KJIT_LOG_DEBUG) {
                                            *static_cast<std::string*>(text) += message;
                                          }
                                        },
                                    .log_data = &log};
  CEngine deployed;
  CBinary found;
  CBinary missing;
  uint64_t hits = 0;
  ASSERT_OK(kjit_engine_create(&options, &deployed.object));
  ASSERT_OK(kjit_compile(deployed, source, "float32,4", "sm_90", &found.object));
  ASSERT_OK(kjit_engine_counter(deployed, "bundle_hits", &hits));
  EXPECT_EQ(hits, 1);
  EXPECT_THAT(log, Has("bundle hit"));
  EXPECT_EQ(kjit_compile(deployed, source, "int8,4", "sm_90", &missing.object),
            KJIT_COMPILE_FORBIDDEN);

  ASSERT_OK(kjit_cache_import(engine, bundle.c_str()));
  ASSERT_OK(kjit_cache_contains(engine, source, "float32,4", "sm_90", &contains));
  EXPECT_EQ(contains, 1);
}

TEST_F(CApi, EachFailureIsAStatusAndTheThreadsMessage) {
  auto* binary = reinterpret_cast<kjit_binary*>(this);
  EXPECT_THAT(message_of(kjit_compile(engine, source, "nonsense,4", "spirv64", &binary),
                         KJIT_COMPILE_ERROR),
              Has("kjit_compile", "nonsense"));
  EXPECT_EQ(binary, nullptr);
  std::thread([] { EXPECT_STREQ(kjit_error_message(), ""); }).join();

  const auto refusal = [](kjit_status status) { return message_of(status, KJIT_INVALID_ARGUMENT); };
  CDevice device;
  uint64_t count = 0;
  EXPECT_THAT(refusal(kjit_compile(nullptr, source, "", "sm_90", &binary)), Has("engine is null"));
  EXPECT_THAT(refusal(kjit_compile(engine, source, "", nullptr, &binary)), Has("target is null"));
  EXPECT_THAT(refusal(kjit_compile(engine, source, "", "sm_90", nullptr)), Has("result is null"));
  EXPECT_THAT(refusal(kjit_engine_counter(engine, "hits", &count)), Has("disk_hits"));
  EXPECT_THAT(refusal(kjit_device_adopt(9, this, nullptr, &device.object)), Has("9 is not"));
  EXPECT_EQ(kjit_cache_import(engine, path("axpy.cu").c_str()), KJIT_CACHE_ERROR);

  CTemplate made;
  const auto generated = [&](const char* (*generate)(void*)) {
    return kjit_template_from_generator(engine, "k", "1", generate, nullptr, &named, &made.object);
  };
  EXPECT_THAT(message_of(generated([](void*) -> const char* { return nullptr; }), KJIT_ERROR),
              Has("'k' failed"));
  EXPECT_THAT(message_of(generated([](void*) -> const char* { throw 1; }), KJIT_ERROR),
              Has("threw"));
  EXPECT_EQ(generated([](void*) { return axpy_source; }), KJIT_OK);
}

TEST_F(CApi, StructsOfEarlierAndLaterReleasesWork) {
  const auto create = [](const kjit_engine_options& options) {
    CEngine made;
    return kjit_engine_create(&options, &made.object);
  };
  EXPECT_THAT(message_of(create({}), KJIT_INVALID_ARGUMENT), Has("sizeof"));
  EXPECT_EQ(create({.size = sizeof(kjit_engine_options), .log_level = 99}), KJIT_INVALID_ARGUMENT);
  EXPECT_EQ(create({.size = offsetof(kjit_engine_options, bundles), .log_level = 99}), KJIT_OK);

  struct {
    kjit_engine_options known;
    uint64_t added;
  } later{{.size = sizeof later}, 0};
  EXPECT_EQ(create(later.known), KJIT_OK);
  later.added = 1;
  EXPECT_THAT(message_of(create(later.known), KJIT_INVALID_ARGUMENT), Has("upgrade"));

  CBinary binary;
  kjit_binary_info earlier{.size = offsetof(kjit_binary_info, log), .log = "the caller's"};
  ASSERT_OK(kjit_compile(engine, source, "float32,4", "spirv64", &binary.object));
  ASSERT_OK(kjit_binary_describe(binary, &earlier));
  EXPECT_GT(earlier.code_size, 0);
  EXPECT_STREQ(earlier.log, "the caller's");
}

TEST_F(CApi, RefreshSeesAnEditedHeader) {
  write("value.h", "#define VALUE 1");
  CTemplate uses;
  const std::string file =
      write("k.cl", "#include \"value.h\"\nkernel void k(global int* p) { *p = VALUE; }");
  ASSERT_OK(kjit_template_from_file(file.c_str(), nullptr, &uses.object));
  const auto status = [&] {
    CBinary binary;
    return kjit_compile(engine, uses, nullptr, "spirv64", &binary.object);
  };
  ASSERT_OK(status());
  write("value.h", "#error edited");
  ASSERT_OK(status());
  ASSERT_OK(kjit_engine_refresh(engine));
  EXPECT_THAT(message_of(status(), KJIT_COMPILE_ERROR), Has("edited"));
}

class CApiOnDevice : public CApi {};

TEST_F(CApiOnDevice, AnEmptyExtentLaunchesNothingAndLentMemoryComesBack) {
  CDevice device;
  const char* target = nullptr;
  ASSERT_OK(kjit_device_open("cpu", &device.object));
  ASSERT_OK(kjit_device_target(device, &target));
  EXPECT_STREQ(target, "spirv64");

  CTemplate add;
  CKernel kernel;
  ASSERT_OK(kjit_template_from_source(
      "#include <cuda_fp16.h>\n__global__ void add(float* p, __half h) { *p += float(h); }",
      nullptr, &add.object));
  ASSERT_OK(kjit_kernel_get(engine, add, nullptr, device, &kernel.object));

  struct Lent {
    float value = 0;
    std::vector<float> at_release;
  } lent;
  const auto release = [](void* data) {
    Lent& self = *static_cast<Lent*>(data);
    self.at_release.push_back(self.value);
  };
  {
    CBuffer x;
    EXPECT_EQ(kjit_buffer_adopt(device, nullptr, "float32", 1, release, &lent, &x.object),
              KJIT_INVALID_ARGUMENT);
    ASSERT_OK(kjit_buffer_adopt(device, &lent.value, "float32", 1, release, &lent, &x.object));
    const uint16_t half_two = 0x4000;
    const std::array<kjit_argument, 2> arguments{
        {{KJIT_BUFFER, {.buffer = x}}, {KJIT_STRUCT, {.address = &half_two}, sizeof half_two}}};
    const auto launch = [&](int32_t rank, int64_t rows, int64_t layers) {
      const kjit_launch_config shape{
          .size = sizeof shape, .rank = rank, .grid = {1, rows, layers}, .block = {1, 1, 1}};
      return kjit_launch(kernel, &shape, arguments.data(), arguments.size());
    };
    EXPECT_THAT(message_of(launch(0, 0, 0), KJIT_INVALID_ARGUMENT), Has("rank is 0"));
    EXPECT_THAT(message_of(launch(4, 1, 1), KJIT_INVALID_ARGUMENT), Has("rank is 4"));
    EXPECT_THAT(message_of(launch(1, 5, 0), KJIT_INVALID_ARGUMENT), Has("grid[1] is 5"));
    ASSERT_OK(launch(2, 0, 0));
    ASSERT_OK(launch(3, 1, 0));
    ASSERT_OK(launch(1, 0, 0));
    EXPECT_THAT(lent.at_release, IsEmpty());
  }
  ASSERT_OK(kjit_device_synchronize(device));
  EXPECT_THAT(lent.at_release, ElementsAre(2));
}

TEST_F(CApiOnDevice, LaunchesInTheHostsContextQueueAndMemory) {
  const Stream hosts = Device::open("cpu").create_stream();
  auto* const context = static_cast<cl_context>(hosts.device().native());
  std::array<double, 2> in{1, 2};
  const vendor::Owned<cl_mem> memory(
      KJIT_CL_CREATE(clCreateBuffer, context, 0, sizeof in, nullptr));
  CDevice device;
  CStream stream;
  CBuffer x;
  CBuffer y;
  ASSERT_OK(kjit_device_adopt(KJIT_OPENCL, context, nullptr, &device.object));
  ASSERT_OK(kjit_stream_adopt(device, hosts.native(), &stream.object));
  ASSERT_OK(kjit_buffer_adopt(device, in.data(), "float64", 2, nullptr, nullptr, &x.object));
  ASSERT_OK(kjit_buffer_adopt_cl(device, memory.get(), "float64", &y.object));
  std::array<void*, 4> natives{};
  ASSERT_OK(kjit_device_native(device, &natives[0]));
  ASSERT_OK(kjit_stream_native(stream, &natives[1]));
  ASSERT_OK(kjit_buffer_native(y, &natives[2], &natives[3]));
  EXPECT_THAT(natives, ElementsAre(context, hosts.native(), nullptr, memory.get()));

  const std::string_view header = "struct Pair { int a, b; };";
  const std::array<kjit_file, 2> headers{{{"pair.h", header.data(), header.size()}}};
  const kjit_template_options options{.size = sizeof options, .headers = headers.data()};
  CTemplate sum;
  CKernel kernel;
  ASSERT_OK(kjit_template_from_source(R"(
    #include "pair.h"
    __global__ void sum(double* y, const double* x, const double* z, int i, unsigned u, float f, double d, Pair p) {
      y[threadIdx.y] = x[threadIdx.y] + *z + i + u + f + d + p.b;
    })",
                                      &options, &sum.object));
  ASSERT_OK(kjit_kernel_get(engine, sum, nullptr, device, &kernel.object));
  const std::array<int, 2> pair{0, 1000};
  std::array<kjit_argument, 8> arguments{{{KJIT_BUFFER, {.buffer = y}},
                                          {KJIT_BUFFER, {.buffer = x}},
                                          {KJIT_ADDRESS, {.address = &in[1]}},
                                          {KJIT_INT, {.i64 = -10}},
                                          {KJIT_UINT, {.u64 = 100}},
                                          {KJIT_FLOAT, {.f32 = 0.5}},
                                          {KJIT_DOUBLE, {.f64 = 0.25}},
                                          {KJIT_STRUCT, {.address = &pair}, sizeof pair}}};
  const kjit_launch_config launch{
      .size = sizeof launch, .rank = 2, .grid = {1, 1}, .block = {1, 2}, .stream = stream};
  std::array<double, 2> out{};
  ASSERT_OK(kjit_launch(kernel, &launch, arguments.data(), arguments.size()));
  ASSERT_OK(kjit_stream_synchronize(stream));
  ASSERT_OK(kjit_buffer_read(y, out.data(), sizeof out, stream));
  EXPECT_THAT(out, ElementsAre(1093.75, 1094.75));

  EXPECT_EQ(kjit_launch(kernel, &launch, arguments.data(), 7), KJIT_INVALID_ARGUMENT);
  arguments[4].kind = 0;
  EXPECT_THAT(message_of(kjit_launch(kernel, &launch, arguments.data(), 8), KJIT_INVALID_ARGUMENT),
              Has("argument 5"));
}

class CApiOnCuda : public OnDouble {
 protected:
  CApiOnCuda() : OnDouble("cuda") {}
};

TEST_F(CApiOnCuda, AKernelTakesItsTargetAndItsLaunchAttributes) {
  CEngine engine;
  CTemplate source;
  CDevice device;
  CKernel kernel;
  ASSERT_OK(kjit_engine_create(nullptr, &engine.object));
  ASSERT_OK(kjit_template_from_source(R"(__global__ void k() {
      __shared__ volatile int staged[100];
      staged[threadIdx.x] = 1;
      asm volatile("wgmma.fence.sync.aligned;");
    })",
                                      nullptr, &source.object));
  ASSERT_OK(kjit_device_open("cuda", &device.object));
  ASSERT_OK(kjit_kernel_get_for_target(engine, source, nullptr, device, "sm_90a", &kernel.object));

  kjit_kernel_info info{.size = sizeof info};
  uint32_t blocks = 0;
  ASSERT_OK(kjit_kernel_describe(kernel, &info));
  ASSERT_OK(kjit_kernel_occupancy(kernel, 256, 0, &blocks));
  EXPECT_TRUE(info.registers > 0 && info.shared_bytes >= 400 && info.max_threads == 1024);
  EXPECT_EQ(blocks, 8);

  kjit_launch_config launch{.size = sizeof launch,
                            .rank = 2,
                            .grid = {4, 6},
                            .block = {32, 1},
                            .cluster = {2, 3},
                            .cooperative = 1};
  const doubles::LaunchRecord& last = fake->last_launch;
  ASSERT_OK(kjit_launch(kernel, &launch, nullptr, 0));
  EXPECT_THAT(last.cluster, ElementsAre(2, 3, 1));
  EXPECT_TRUE(last.cooperative && !last.dependent);
  launch.size = offsetof(kjit_launch_config, cluster);  // As in the first release.
  ASSERT_OK(kjit_launch(kernel, &launch, nullptr, 0));
  EXPECT_TRUE(last.cluster[0] == 0 && !last.cooperative);
}

}  // namespace
}  // namespace test
