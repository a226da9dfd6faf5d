#include <pthread.h>

#include <csignal>
#include <numeric>

#include "base/text.h"
#include "support/new_process.h"
#include "support/sandbox.h"
#include "support/spirv.h"
#include "vendor/opencl.h"

// A CPU driver runs a block as a loop, on a thread of the host. Neither may show.
namespace test {
namespace {

using Numbers = std::vector<int>;

/// Lets one text be both languages.
constexpr const char* either_language = R"(
#ifdef __OPENCL_C_VERSION__
#define KERNEL kernel
#define GLOBAL global
#define SHARED local
#define SELF (int)get_local_id(0)
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#else
#define KERNEL __global__
#define GLOBAL
#define SHARED __shared__
#define SELF (int)threadIdx.x
#define BARRIER __syncthreads()
#endif
)";

class CpuKernel : public Sandbox, public testing::WithParamInterface<const char*> {
 protected:
  Kernel kernel_of(const std::string& text) {
    const Template source(either_language + text, "k", {.name = concat("k.", GetParam())});
    Kernel kernel = Engine(config).kernel(source, {}, Device::open("cpu"));
    EXPECT_EQ(spirv_faults(kernel.binary()), "");
    return kernel;
  }

  /// Runs one block on a number for each thread, which starts as its index.
  static Numbers run(const Kernel& kernel, int threads, const auto&... more) {
    Numbers numbers(static_cast<std::size_t>(threads));
    std::iota(numbers.begin(), numbers.end(), 0);
    const Buffer buffer = kernel.device().upload(numbers);
    kernel.launch({.block = threads}, buffer, more...);
    return buffer.to_vector<int>();
  }

  /// `count` numbers in each of a thread's two arrays, which are in a function that it calls.
  Kernel with_private_arrays(int count) {
    return kernel_of(concat("#define COUNT ", count, R"(
      int pick(int first, int at) {
        int numbers[COUNT];
        for (int i = 0; i < COUNT; ++i) numbers[i] = first + i;
        return numbers[at];
      }
      KERNEL void k(GLOBAL int* p) { p[SELF] = pick(SELF, p[SELF]) + pick(1, p[SELF]); })"));
  }
};
INSTANTIATE_TEST_SUITE_P(, CpuKernel, testing::Values("cu", "cl"), parameter_name);

TEST_P(CpuKernel, EachThreadHasItsOwnStructParameters) {
  struct Shape {
    std::array<int, 3> n;
  };
  const Kernel kernel = kernel_of(R"(
    typedef struct { int n[3]; } Shape;
    void scale(Shape* s, int axis, int by) { s->n[axis] *= by; }
    KERNEL void k(GLOBAL int* p, int rank, Shape indexed, Shape lent, Shape assigned, Shape read) {
      for (int d = rank - 1; d > 0; d--) indexed.n[d - 1] *= indexed.n[d];
      scale(&lent, rank - 1, SELF);
      if (SELF == 1) assigned = indexed;
      BARRIER;
      p[SELF] = indexed.n[0] + 100 * lent.n[rank - 1] + 10000 * assigned.n[rank - 3] - read.n[rank - 2];
    })");
  const Shape shape{{2, 3, 4}};
  EXPECT_THAT(run(kernel, 4, 3, shape, shape, shape, shape),
              ElementsAre(20021, 240421, 20821, 21221));
}

TEST_P(CpuKernel, ABarrierInTheFirstTurnOfAnUnevenLoopIsPassed) {
  const Kernel kernel = kernel_of(R"(
    void wait_if(bool wanted) { if (wanted) BARRIER; }
    KERNEL void k(GLOBAL int* p) {
      SHARED int s[8];
      int sum = 0;
      s[SELF] = p[SELF];
      for (int i = 0; i <= SELF; i++) { wait_if(i == 0); sum += s[7 - i]; }
      p[SELF] = sum;
    })");
  EXPECT_THAT(run(kernel, 8), ElementsAre(7, 13, 18, 22, 25, 27, 28, 28));
}

TEST_P(CpuKernel, ABarrierAfterAnEndlessLoopThatNoneEntersIsPassed) {
  const Kernel kernel = kernel_of(R"(
    KERNEL void k(GLOBAL int* p, int never) {
      SHARED int s[2];
      if (SELF % 6 == 0) { s[SELF / 6] = 5; if (never) while (1) {} }
      BARRIER;
      p[SELF] = SELF % 6 + s[SELF / 6];
    })");
  EXPECT_THAT(run(kernel, 8, 0), ElementsAre(5, 6, 7, 8, 9, 10, 5, 6));
}

TEST_P(CpuKernel, PrivateArraysLargerThanAUsualStackRun) {
  const Kernel kernel = with_private_arrays(2048);
  const int threads = static_cast<int>(std::min(kernel.max_threads(), 1024U));
  EXPECT_EQ(run(kernel, threads).back(), 3 * (threads - 1) + 1);
}

TEST_P(CpuKernel, PrivateArraysPastTheStackRunOrAreRefused) {
  const Kernel kernel = with_private_arrays(1 << 15);
  try {
    EXPECT_EQ(run(kernel, 1024).back(), 3070);
  } catch (const InvalidArgument& error) {
    EXPECT_THAT(error.what(), testing::AnyOf(Has("262144 bytes of private arrays", "smaller block"),
                                             Has("this kernel's limit")));
  }
  EXPECT_THAT(run(kernel, 1), ElementsAre(1));
}

TEST_P(CpuKernel, APrivateArraysAlignmentCountsAsItsSize) {
  const Kernel kernel = kernel_of(R"(
    KERNEL void k(GLOBAL int* p) {
      int numbers[64] __attribute__((aligned(65536)));
      for (int i = 0; i < 64; ++i) numbers[i] = p[i];
      BARRIER;
      p[SELF] = numbers[p[SELF] % 64];
    })");
  try {
    EXPECT_EQ(run(kernel, 2048).back(), 63);
  } catch (const InvalidArgument& refusal) {
    EXPECT_THAT(refusal.what(), testing::AnyOf(Has("private arrays"), Has("this kernel's limit")));
  }
}

TEST_P(CpuKernel, PrivateArraysAreHeldToTheStackOfADriverThatTheHostStarted) {
  in_new_process(path(""), [&] {
    pthread_attr_t small;
    ::pthread_attr_init(&small);
    ::pthread_attr_setstacksize(&small, 2 << 20);
    ::pthread_setattr_default_np(&small);
    ::pthread_attr_destroy(&small);
    vendor::opencl_devices(vendor::opencl_platforms().at(0));

    const Kernel kernel = with_private_arrays(2048);
    EXPECT_EQ(run(kernel, 64).back(), 190);
    if (!contains(kernel.device().info().driver, "PoCL")) return;
    EXPECT_THAT(error_of<InvalidArgument>([&] { run(kernel, 256); }),
                Has("256 threads", "private arrays"));
  });
}

class CpuDevice : public Sandbox {
 protected:
  /// Opens the device, and has the driver build and run a kernel.
  void divide_by(int divisor) {
    const Device device = Device::open("cpu");
    const Buffer number = device.upload(Numbers{divisor});
    Engine(config)
        .kernel({"__global__ void k(int* p) { *p = 840 / *p; }", "k"}, {}, device)
        .launch({}, number);
    device.synchronize();
  }
};

TEST_F(CpuDevice, AnAtomicTakesAPointerFromAStruct) {
  const Device device = Device::open("cpu");
  const Buffer total = device.upload(Numbers{0});
  struct {
    void* total;
  } const arguments{total.address()};
  const Template source(
      "struct Arguments { int* total; }; __global__ void k(Arguments a) { atomicAdd(a.total, 2); "
      "atomicMax(a.total, 1); }",
      "k");
  Engine(config).kernel(source, {}, device).launch({.grid = 2, .block = 8}, arguments);
  EXPECT_THAT(total.to_vector<int>(), ElementsAre(32));
}

TEST_F(CpuDevice, ABarrierInACalledKernelIsPassed) {
  const Template source(R"(
    kernel void meet(global int* p) { barrier(CLK_LOCAL_MEM_FENCE); }
    kernel void k(global int* p) {
      local int s[4];
      int self = get_local_id(0), sum = 0;
      s[self] = self;
      for (int i = 0; i <= self; i++) { if (i == 0) meet(p); sum += s[3 - i]; }
      p[self] = sum;
    })",
                        "k", {.name = "k.cl"});
  const Kernel kernel = Engine(config).kernel(source, {}, Device::open("cpu"));
  const Buffer sums = kernel.device().allocate(int32, 4);
  kernel.launch({.block = 4}, sums);
  EXPECT_THAT(sums.to_vector<int>(), ElementsAre(3, 5, 6, 6));
}

TEST_F(CpuDevice, OpenClCWithOrdinaryBarriersIsNotSlowedByRounds) {
  const auto runs_in_rounds = [&](const std::string& body) {
    const Template source(
        "kernel void k(global int* p, int n) { const int t = get_global_id(0); " + body + " }", "k",
        {.name = "k.cl"});
    return contains(compile(source, {}, spirv64()).code(), "__kjit_alive");
  };
  EXPECT_FALSE(
      runs_in_rounds("if (t >= n || p[t] < 0) return; while (n /= 2) { if (t < n) p[t] += p[t + "
                     "n]; barrier(2); }"));
  EXPECT_TRUE(runs_in_rounds("for (int i = 0; i <= t; ++i) if (i == 0) barrier(2);"));
}

volatile std::sig_atomic_t last_signal = 0;

TEST_F(CpuDevice, TheHostsSignalHandlersStay) {
  in_new_process(path(""), [&] {
    const std::array handled{SIGHUP,  SIGINT,  SIGQUIT, SIGILL,  SIGTRAP, SIGABRT, SIGBUS, SIGFPE,
                             SIGUSR1, SIGSEGV, SIGUSR2, SIGTERM, SIGXCPU, SIGXFSZ, SIGSYS};
    for (const int number : handled) std::signal(number, [](int got) { last_signal = got; });
    divide_by(7);
    for (const int number : handled) {
      std::raise(number);
      EXPECT_EQ(+last_signal, number);
    }
    last_signal = 0;
    divide_by(0);  // It gives some number, as on a GPU.
    EXPECT_EQ(+last_signal, 0);
  });
}

TEST_F(CpuDevice, SignalsWithNoHandlerKeepTheirMeaning) {
  in_new_process(path(""), [&] {
    std::signal(SIGHUP, SIG_IGN);
    Device::open("cpu");
    EXPECT_EQ(std::signal(SIGHUP, SIG_DFL), SIG_IGN);
    EXPECT_EQ(std::signal(SIGUSR1, SIG_DFL), SIG_DFL);
  });
}

}  // namespace
}  // namespace test
