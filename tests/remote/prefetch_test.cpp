#include "remote/cluster.h"

// A new node that asks for kernels one by one, in an order that another node has left in the store.
namespace test {
namespace {

class Prefetch : public Cluster {
 protected:
  static constexpr int kernels = 96;

  Prefetch() { config.remote = server.fresh(relay.port); }

  /// Returns the round trips that it took.
  std::uint64_t run_on_new_node(int first = 0) {
    next_node();
    const std::uint64_t before = relay.round_trips;
    Engine engine(config);
    for (int i = first; i < kernels; ++i) {
      EXPECT_THAT(engine.compile(named, n(i), spirv64()).kernels().at(0).name, concat("k", i));
    }
    stats = engine.stats();
    return relay.round_trips - before;
  }

  Server& server = shared("redis");
  Relay relay{server.port};
  const Template named{
      "#define JOIN(a, b) a##b\n#define NAME(n) JOIN(k, n)\nkernel void NAME(N)() {}",
      "",
      {.name = "named.cl"}};
};

TEST_F(Prefetch, TakesAFewRoundTripsFromAnyPlaceInTheOrder) {
  run_on_new_node();
  relay.delay = 10ms;
  EXPECT_LT(run_on_new_node(), kernels / 4);
  EXPECT_EQ(stats.remote_hits, kernels);
  EXPECT_LT(run_on_new_node(30), kernels / 4);
  EXPECT_EQ(stats.remote_hits, kernels - 30);

  config.read_ahead = false;
  EXPECT_GE(run_on_new_node(), kernels);
  EXPECT_THAT(warnings(), IsEmpty());
}

}  // namespace
}  // namespace test
