#include <kjit/array.h>

#include "support/graph.h"
#include "support/on_double.h"

// The memory of array operations that a graph has captured. A double reports a replay that uses
// freed memory.
namespace test {
namespace {

class ArrayGraphs : public OnDouble, public testing::WithParamInterface<const char*> {
 protected:
  static constexpr std::int64_t count = 1 << 16;
  static constexpr std::uint64_t bytes = 4 * count;

  ArrayGraphs() : OnDouble(GetParam()) {}
  void SetUp() override {
    OnDouble::SetUp();
    if (IsSkipped()) return;
    on.emplace(Device::open(GetParam()), RuntimeOptions{std::make_shared<Engine>(config)});
    stream = on->device().create_stream();
  }
  void capture(const std::function<void()>& work) {
    graph.emplace(*stream, [&] {
      const UseStream scope(*stream);
      work();
    });
  }
  Array array() const { return empty({count}, float32, *on); }

  std::optional<Runtime> on;
  std::optional<Stream> stream;
  std::optional<Graph> graph;
};
INSTANTIATE_TEST_SUITE_P(, ArrayGraphs, testing::Values("cuda", "hip"), parameter_name);

TEST_P(ArrayGraphs, KeepTheirMemoryFromOtherArraysUntilTheyEnd) {
  std::optional<Array> input = array();
  const void* const input_address = input->buffer().address();
  capture([&] {
    Array x = -*input;
    input.reset();
    for (int step = 0; step < 10; ++step) {
      x = -x;
      EXPECT_NE(x.buffer().address(), input_address);
    }
  });
  // The input, and two temporaries that take turns.
  EXPECT_EQ(on->stats().bytes_in_use, 3 * bytes);
  on->release_idle_memory();
  graph->replay();
  const std::uint64_t allocations = on->stats().allocations;
  array();
  EXPECT_EQ(on->stats().allocations, allocations + 1);

  graph.reset();
  on->release_idle_memory();
  EXPECT_EQ(on->stats().bytes_in_use, GetParam() == std::string("cuda") ? 0 : 3 * bytes);
}

TEST_P(ArrayGraphs, KeepTheOwnersOfWrappedMemory) {
  const auto owner = std::make_shared<int>();
  std::optional<Array> x =
      Array::wrap(on->device().allocate(float32, count), {count}, {}, 0, on, owner);
  capture([&] { negative(*x); });
  x.reset();
  on->synchronize();
  EXPECT_EQ(owner.use_count(), 2);
  graph.reset();
  on->synchronize();
  EXPECT_EQ(owner.use_count(), GetParam() == std::string("cuda") ? 1 : 2);
}

TEST_P(ArrayGraphs, TakeIndicesWithoutWaitingAndRefuseWhatMustWait) {
  const Array x = array();
  const Array indices = empty({4}, int64, *on);
  capture([&] {
    EXPECT_EQ(take(x, indices).size(), 4);
    EXPECT_THAT(error_of<InvalidArgument>([&] { nonzero(indices); }), Has("while it is captured"));
  });
  graph->replay();
}

}  // namespace
}  // namespace test
