#include <csignal>

#include "base/hash.h"
#include "base/text.h"
#include "cache/database.h"
#include "drivers/opencl/icd.h"
#include "os/environment.h"
#include "os/files.h"
#include "support/new_process.h"
#include "support/sandbox.h"
#include "vendor/opencl.h"

namespace test {
namespace {

class OpenCl : public Sandbox {
 protected:
  /// Runs a kernel that adds `STEP`, from a header, to a number.
  int stepped(Engine& engine, const Device& device) {
    const auto source = Template::from_file(
        write("step.cl", "#include \"step.h\"\nkernel void k(global T* p) { *p += STEP; }"), "k");
    const Buffer number = device.upload(std::vector<int>{1});
    engine.kernel(source, Specialization().define("T", int32), device).launch({}, number);
    return number.to_vector<int>().at(0);
  }
};

TEST_F(OpenCl, AnArgumentSetThroughTheNativeHandleIsSetAgain) {
  const Device device = Device::open("cpu");
  const Kernel kernel = Engine(config).kernel(axpy, {int32, 1}, device);
  const Buffer x = device.upload(std::vector<int>{1});
  const Buffer y = device.upload(std::vector<int>{0});
  for (const int a : {1, 1, 10}) kernel.launch({}, a, x, y, 1);
  const int other = 1000;
  KJIT_CL(clSetKernelArg, static_cast<cl_kernel>(kernel.native()), 0, sizeof other, &other);
  KJIT_CL(clSetKernelArgSVMPointer, static_cast<cl_kernel>(kernel.native()), 1, y.address());
  kernel.launch({}, 10, x, y, 1);
  EXPECT_THAT(y.to_vector<int>(), ElementsAre(22));
}

TEST_F(OpenCl, APointerThatComesBackIsSetAgain) {
  const Device device = Device::open("cpu");
  const Kernel kernel = Engine(config).kernel(
      {"__global__ void k(const int* x, int* y) { *y = 10 * *y + (x ? *x : 0); }", "k"}, {},
      device);
  const Buffer x = device.upload(std::vector<int>{1, 2});
  const Buffer y = device.upload(std::vector<int>{0});
  const Buffer second = x.slice(1, 1);
  for (const Argument& each :
       {Argument(x), Argument(x), Argument(nullptr), Argument(x), Argument(second), Argument(x)}) {
    kernel.launch({}, std::vector{each, Argument(y)});
  }
  EXPECT_THAT(y.to_vector<int>(), ElementsAre(110121));
}

TEST_F(OpenCl, ItsOwnLanguageRunsWithCheckedArguments) {
  const Template source(R"(
    typedef struct { int base; float scale; } Affine;
    inline float apply(Affine f, float x) { return f.base + f.scale * x; }
    kernel void other() {}
    kernel void k(constant float* in, global float4* out, local float* scratch, Affine f, uchar lane) {
      scratch[get_local_id(0)] = apply(f, in[get_global_id(0)]);
      barrier(CLK_LOCAL_MEM_FENCE);
      *out = lane > 0 ? vload4(0, scratch).wzyx : (float4)0;
    })",
                        "k", {.name = "k.cl"});
  const Device device = Device::open("cpu");
  const Kernel kernel = Engine(config).kernel(source, {}, device);
  const Buffer in = device.upload(std::vector<float>{1, 2, 3, 4});
  const Buffer out = device.allocate(float32, 8);
  struct {
    int base;
    float scale;
  } const affine{10, 2};
  kernel.launch({.block = 4}, in.read_only(), out, LocalMemory{16}, affine, 1);
  EXPECT_THAT(out.slice(0, 4).to_vector<float>(), ElementsAre(18, 16, 14, 12));
  EXPECT_THAT(error_of<InvalidArgument>(
                  [&] { kernel.launch({}, in, out.slice(1, 4), LocalMemory{16}, affine, 1); }),
              Has("aligned to 16"));
  EXPECT_THAT(error_of<InvalidArgument>([&] { kernel.launch({}, in, out, in, affine, 1); }),
              Has("local memory"));
  EXPECT_THAT(error_of<CompileError>(
                  [&] { compile({source.source(), "j", source.options()}, {}, spirv64()); }),
              Has("valid: other, k"));
  EXPECT_THAT(error_of<InvalidArgument>([&] {
                Engine(config).kernel({source.source(), "", source.options()}, {}, device);
              }),
              Has("other, k"));
}

TEST_F(OpenCl, LocalMemoryPastTheLimitIsRefusedWherePoclWouldAbort) {
  const Device device = Device::open("cpu");
  const auto refusal = [&](const char* source, const auto&... arguments) {
    const Kernel kernel = Engine(config).kernel({source, "k", {.name = "k.cl"}}, {}, device);
    return error_of<InvalidArgument>([&] { kernel.launch({}, arguments...); });
  };
  EXPECT_THAT(
      refusal("kernel void k(global int* p) { local int s[1 << 24]; s[p[0]] = 1; *p = s[p[1]]; }",
              device.upload(std::vector{0, 0})),
      Has("67108864 of static"));
  const LocalMemory all{device.info().max_shared_bytes};
  EXPECT_THAT(refusal("kernel void k(local int* a, local int* b) {}", all, all),
              Has("argument 2 takes its local memory"));
}

TEST_F(OpenCl, ADriversVariableThatChangesItsOutputMisses) {
  write("step.h", "#define STEP 2");
  const auto device_builds = [&] {
    Engine engine(config);
    EXPECT_EQ(stepped(engine, Device::open("cpu")), 3);
    return engine.stats().device_builds;
  };
  EXPECT_EQ(device_builds(), 1);
  ::setenv("POCL_EXTRA_BUILD_FLAGS", "-cl-mad-enable", 1);
  EXPECT_EQ(device_builds(), 1);
  ::unsetenv("POCL_EXTRA_BUILD_FLAGS");
  EXPECT_EQ(device_builds(), 0);
}

TEST_F(OpenCl, ARefusedDeviceBinaryIsRebuilt) {
  write("step.h", "#define STEP 2");
  const Device device = Device::open("cpu");
  Engine first(config);
  stepped(first, device);
  cache::Database(config, nullptr).write(10s, [](cache::Store& store) {
    for (const EntrySummary& built : store.list({.target = "opencl"}, nullptr, 2)) {
      cache::Entry entry = store.entry(built.key, built.id).value();
      if (entry.recipe.kind == ActionKind::spir_conversion) continue;
      const std::string nonsense(100, 'x');
      entry.code = hash(nonsense);
      store.insert(entry, 0);
      store.insert_blob(entry.code, nonsense);
    }
  });
  Engine second(config);
  EXPECT_EQ(stepped(second, device), 3);
  EXPECT_EQ(second.stats().device_builds, 1);
  EXPECT_THAT(warnings(), ElementsAre(Has("again", "CL_INVALID_BINARY")));
}

TEST_F(OpenCl, TheDriversBuildHasTheSameDeadline) {
  compile(axpy, {float32, 1}, spirv64());
  config.compile_timeout = 1ms;
  EXPECT_THAT(error_of<CompilerFailure>(
                  [&] { Engine(config).kernel(axpy, {float32, 1}, Device::open("cpu")); }),
              Has("timed out"));
}

// Apart from the others, which also run on drivers that have no SPIR.
using SpirConversion = OpenCl;

TEST_F(SpirConversion, OneServesEveryBuildOfTheDriver) {
  in_new_process(path(""), [&] {
    write("step.h", "#define STEP 2");
    ::setenv("KJIT_OPENCL_DISABLE", "spirv", 1);
    const Device device = Device::open("cpu");
    const auto workers_with = [&](const char* flags) {
      ::setenv("POCL_EXTRA_BUILD_FLAGS", flags, 1);
      Engine engine(config);
      EXPECT_EQ(stepped(engine, device), 3);
      EXPECT_EQ(engine.stats().device_builds, 1);
      return engine.stats().workers_started;
    };
    EXPECT_EQ(workers_with("-DONE"), 2);
    EXPECT_EQ(workers_with("-DTWO"), 1);
  });
}

TEST_F(OpenCl, ADeviceWithoutSpirRunsOpenClCFromSource) {
  in_new_process(path(""), [&] {
    ::setenv("KJIT_OPENCL_DISABLE", "spir,spirv", 1);
    const Device device = Device::open("cpu");
    Engine engine(config);
    for (const int step : {2, 5, 2}) {
      write("step.h", concat("#define STEP ", step));
      engine.refresh();
      EXPECT_EQ(stepped(engine, device), 1 + step);
    }
    EXPECT_EQ(engine.stats().device_builds, 2);
    EXPECT_THAT(error_of<DeviceError>([&] { engine.kernel(axpy, {float32, 1}, device); }),
                Has("only OpenCL C"));
  });
}

TEST_F(OpenCl, IgnoringSigchldIsAnErrorWherePoclWouldAbort) {
  in_new_process(path(""), [&] {
    write("step.h", "#define STEP 2");
    const Device device = Device::open("cpu");
    Engine engine(config);
    std::signal(SIGCHLD, SIG_IGN);
    EXPECT_THAT(error_of<DeviceError>([&] { stepped(engine, device); }), Has("SIGCHLD"));
    std::signal(SIGCHLD, SIG_DFL);
    EXPECT_EQ(stepped(engine, device), 3);
  });
}

TEST_F(OpenCl, IntelsRuntimeFromPipSaysWhyItCantBeUsed) {
  const std::string packages = "my env/lib/python3.12/site-packages";
  write(packages + "/intel_opencl_rt-2026.2.1.dist-info/METADATA", "");
  write("vendors/none", "");
  const auto doctor = [&] {
    return kcache({"doctor"},
                  {"PYTHONPATH=" + path(packages), "OPENCL_VENDOR_PATH=" + path("vendors"),
                   "OCL_ICD_VENDORS=", "KJIT_NVRTC=none", "KJIT_HIPRTC=none"})
        .out;
  };
  EXPECT_THAT(doctor(), Has("its library is missing", "--target"));
  write("my env/lib/libintelocl.so", "");
  EXPECT_THAT(doctor(), Has("their path has a space", "LD_LIBRARY_PATH"));
}

TEST_F(OpenCl, DoctorFindsNoFaultInADeviceThatLacksOnlyWhatIsOptional) {
  EXPECT_THAT(
      kcache({"doctor"}, {"KJIT_OPENCL_DISABLE=spir,spirv", "KJIT_NVRTC=none", "KJIT_HIPRTC=none"})
          .out,
      Has("ok: it ran a kernel", "runs only OpenCL C", "no faults"));

  write("workers/none", "");
  const auto without_compilers = [&](const std::string& device) {
    return kcache({"doctor"}, {"KJIT_WORKER_DIR=" + path("workers"), "KJIT_DEVICE=" + device,
                               "LD_LIBRARY_PATH=" + built("lib/doubles")})
        .out;
  };
  const auto fault = Has("FAULT: no compiler for opencl");
  EXPECT_THAT(without_compilers("cuda"), AllOf(Has("has no compiler; install"), Not(fault)));
  EXPECT_THAT(without_compilers("cpu"), fault);
}

TEST_F(OpenCl, ABrokenPlatformHidesNoOther) {
  const std::string installed = os::variable("OCL_ICD_VENDORS");
  write("vendors/a.icd", built("lib/doubles/libbroken_opencl.so"));
  write("vendors/b.icd", "/no/such/library.so");
  write("vendors/c.icd",
        os::read_file((installed.empty() ? drivers::opencl::default_vendors_dir() : installed) +
                      "/pocl.icd")
            .value());
  const Outcome doctor =
      kcache({"doctor"}, {"OCL_ICD_VENDORS=" + path("vendors"), "OCL_ICD_PLATFORM_SORT=none",
                          "KJIT_NVRTC=none", "KJIT_HIPRTC=none"});
  EXPECT_THAT(doctor.out,
              Has("clGetDeviceIDs failed with CL_OUT_OF_HOST_MEMORY", "ok: it ran a kernel",
                  "b.icd names can't be loaded: /no/such/library.so: cannot open"));
}

TEST_F(OpenCl, ADriverThatCannotBeLoadedIsNamedWithTheReason) {
  const std::string library = write("libdriver.so", std::string(100, 'x'));
  const std::string icd = write("vendors/a.icd", library + '\n');
  write("vendors/empty.icd", "");
  for (const std::string& setting : {path("vendors"), icd, library}) {
    const Outcome doctor =
        kcache({"doctor"}, {"OCL_ICD_VENDORS=" + setting, "KJIT_NVRTC=none", "KJIT_HIPRTC=none"});
    EXPECT_THAT(doctor.out, Has("can't be loaded: " + library + ": invalid ELF header")) << setting;
    EXPECT_THAT(doctor.out, Not(Has("no OpenCL driver is installed")));
  }
  in_new_process(path(""), [&] {
    ::setenv("OCL_ICD_VENDORS", path("vendors").c_str(), 1);
    EXPECT_THAT(error_of<DeviceError>([] { Device::open("cpu"); }),
                Has(icd, "invalid ELF header",
                    "empty.icd names can't be loaded: the file names no library"));
  });
}

}  // namespace
}  // namespace test
