#include <thread>

#include "support/mirror.h"
#include "support/on_double.h"

// Streams, the pool and the GPUs' compilers. A double does a stream's work only when something
// waits for it, so a missing wait shows every time.
namespace test {
namespace {

class ArraysOnDouble : public OnDouble, public testing::WithParamInterface<const char*> {
 protected:
  ArraysOnDouble() : OnDouble(GetParam()) {}
  Array numbers(int value) const { return asarray(std::vector<int>(64, value), on); }
  /// Queues a copy without a kernel, which a double could not run.
  void copy(const Array& to, const Array& from) const {
    to.buffer().copy_from(broadcast_to(from, from.shape()).buffer(), on.stream());
  }

  const Device device = Device::open(GetParam());
  const Runtime on{device, {.engine = std::make_shared<Engine>(config)}};
};
INSTANTIATE_TEST_SUITE_P(, ArraysOnDouble, testing::Values("cuda", "hip"), parameter_name);

TEST_P(ArraysOnDouble, StreamsWaitForEachOthersUseOfAnArray) {
  const Array ones = numbers(1);
  const Array twos = numbers(2);
  const Array shared = numbers(0);
  const Array seen = numbers(0);
  const auto on_new_stream = [&](const Array& to, const Array& from) {
    const UseStream scope(device.create_stream());
    copy(to, from);
  };
  on_new_stream(shared, ones);
  on_new_stream(seen, shared);
  on_new_stream(shared, twos);
  EXPECT_EQ(shared.to_vector<int>()[0], 2);
  EXPECT_EQ(seen.to_vector<int>()[0], 1);
}

TEST_P(ArraysOnDouble, FreedMemoryIsReusedOnlyAfterOtherStreamsReadIt) {
  const Array seen = numbers(0);
  const Stream side = device.create_stream();
  void* address = nullptr;
  {
    const Array temporary = numbers(1);
    address = temporary.buffer().address();
    const UseStream scope(side);
    copy(seen, temporary);
  }
  EXPECT_EQ(numbers(2).buffer().address(), address);
  EXPECT_EQ(seen.to_vector<int>()[0], 1);
}

TEST_P(ArraysOnDouble, ThePoolKeepsItsCapAndEmptiesBeforeItGivesUp) {
  constexpr std::int64_t megabyte = 1 << 20;
  for (int i = 0; i < 3; ++i) empty({4 * megabyte}, uint8, on);
  EXPECT_EQ(on.stats().allocations, 1);
  EXPECT_EQ(on.stats().bytes_idle, 4 * megabyte);
  const std::size_t capacity = std::exchange(fake->capacity, 7 * megabyte);
  empty({5 * megabyte}, uint8, on);
  EXPECT_EQ(on.stats().bytes_idle, 5 * megabyte);
  EXPECT_THROW(empty({8 * megabyte}, uint8, on), OutOfMemory);
  EXPECT_EQ(on.stats().bytes_idle + on.stats().bytes_in_use, 0);
  fake->capacity = capacity;

  on.limit_memory(3 * megabyte);
  const Array held = empty({megabyte}, uint8, on);
  empty({megabyte}, uint8, on);
  empty({2 * megabyte}, uint8, on);
  EXPECT_EQ(on.stats().bytes_idle + on.stats().bytes_in_use, 3 * megabyte);
  EXPECT_THAT(error_of<OutOfMemory>([&] { empty({3 * megabyte}, uint8, on); }),
              Has("limit of 3145728"));
}

TEST_P(ArraysOnDouble, TheHostsAllocatorGetsItsMemoryBackOnItsStream) {
  const Buffer arena = device.allocate(uint8, 256);
  const Stream home = device.create_stream();
  std::vector<std::string> calls;
  const auto note = [&](const char* call, const Stream& stream) {
    calls.emplace_back(stream == home ? call : "elsewhere");
  };
  const Runtime guest(
      device, {.allocate = [&](std::size_t,
                               const Stream& s) { return note("allocate", s), arena.address(); },
               .release = [&](void*, std::size_t, const Stream& s) { note("release", s); }});
  const Array seen = numbers(0);
  {
    const Array borrowed = [&] {
      const UseStream scope(home);
      return asarray(std::vector<int>(64, 7), guest);
    }();
    const UseStream scope(device.create_stream());
    copy(seen, borrowed);
  }
  arena.clear(home);
  home.synchronize();
  EXPECT_THAT(calls, ElementsAre("allocate", "release"));
  EXPECT_EQ(seen.to_vector<int>()[0], 7);
}

TEST_P(ArraysOnDouble, OtherDevicesAreCopiedToAndNeverMixed) {
  const Array there = numbers(3).copy_to(Device::open(std::string(GetParam()) + "1"));
  EXPECT_THAT(error_of<InvalidArgument>([&] { numbers(1) + there; }),
              Has("add:", device.info().id, there.runtime().device().info().id));
  EXPECT_EQ(there.copy_to(Device::open("cpu")).to_vector<int>()[63], 3);
}

TEST_P(ArraysOnDouble, EveryScheduleAndFunctionCompiles) {
  std::vector<Array> results;
  const auto every_function = fuse([&](const Array& x) {
    const auto attempt = [&](const std::function<Array()>& function) {
      try {
        results.push_back(function());
      } catch (const InvalidArgument&) {
        // Not for this dtype.
      }
    };
    const Array y = x(Slice{.step = -1});
#define KJIT_UNARY(name) attempt([&] { return name(x); });
#define KJIT_BINARY(name) attempt([&] { return name(x, y); });
#include <kjit/array/elementwise.def>
    for (const DType to : {bool_, uint64, bfloat16, float64, complex64, float8_e4m3}) {
      results.push_back(astype(x, to));
    }
  });
  for (const DType dtype : {uint16, float16, complex128}) every_function(empty({8}, dtype, on));
  EXPECT_GT(results.size(), 170);

  for (const Schedule schedule : {Schedule::gpu, Schedule::cpu}) {
    const Runtime other(device, {.engine = std::make_shared<Engine>(config), .schedule = schedule});
    const auto matrix = [&](DType dtype) { return empty({64, 64}, dtype, other); };
    matrix(bfloat16) + 2;
    mean(matrix(complex64), 0), sum(matrix(float16), 1), argmin(matrix(float64));
    cumulative_sum(matrix(int8), 0), cumulative_sum(matrix(float32), 1);
    prod(broadcast_to(matrix(int32), {1 << 20, 64, 64}), {0, 2});
    EXPECT_EQ(other.engine().stats().compiles, 7);
  }
  // A double runs no kernel, so the check of the indices reads what the pool's memory held.
  on.release_idle_memory();
  results = {numbers(0), numbers(0), numbers(0), numbers(0)};
  results.erase(results.begin() + 1, results.end());
  take(results[0], Array::wrap(results[0].buffer().reinterpret(uint8), {1}, {}, 0, on));
  ElementwiseKernel("half a, int* x", "x[i] += int(float(a))")({1.5, numbers(1)});
  ReductionKernel(float32, "0", "a + b", "x[i] * i", "int* x")({numbers(1)});
}

TEST(ArraysOnThreads, EachOnItsOwnStreamSharesInputsAndThePool) {
  const Runtime on(Device::open(value_device()),
                   {.engine = std::make_shared<Engine>(Config{.memory_only = true})});
  const Array step = asarray(std::vector<int>(50'000, 1), on);
  std::vector<Array> totals(4, step);
  {
    std::vector<std::jthread> threads;
    threads.reserve(totals.size());
    for (Array& total : totals) {
      threads.emplace_back([&] {
        const UseStream scope(on.device().create_stream());
        total = asarray(std::vector<int>(50'000, 0), on);
        for (int i = 0; i < 200; ++i) total = total + step;
      });
    }
  }
  for (const Array& total : totals) EXPECT_THAT(total.to_vector<int>(), testing::Each(200));
}

}  // namespace
}  // namespace test
