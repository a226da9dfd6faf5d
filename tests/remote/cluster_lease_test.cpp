#include <kjit/tune.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <list>
#include <numeric>
#include <random>
#include <thread>

#include "os/files.h"
#include "remote/cluster.h"

// One compile for a whole cluster, through Redis's leases.
namespace test {
namespace {

class Leases : public Cluster {
 protected:
  static constexpr int node_count = 64;
  static constexpr int kernel_count = 50;

  Leases() {
    config.remote = server.fresh();
    config.max_compiles = 4;
    write("usual/pace.h", "");
    write("stuck/pace.h", "#if N == 10\n" + std::string(endless_template().source()) + "#endif");
  }

  /// Its key is the same wherever its header is. With the stuck one, kernel 10 never ends.
  Template with_header_in(const std::string& dir) const {
    return {"#include <pace.h>\n__global__ void k(int* p) { *p = N; }",
            "k",
            {.include_dirs = {path(dir)}}};
  }

  /// Each is a process with an empty cache, and asks for every kernel in an order of its own.
  void start_nodes(int count, const std::function<void(Engine&, std::vector<int>)>& ask) {
    for (int i = 0; i < count; ++i) {
      std::vector<int> order(kernel_count);
      std::iota(order.begin(), order.end(), 0);
      std::ranges::shuffle(order, random);
      next_node();
      configs.push_back(config);
      nodes.emplace_back([&] {
        Engine engine(config);
        ask(engine, order);
        EXPECT_THAT(warnings(), IsEmpty());
      });
    }
  }
  void start_nodes(int count) {
    start_nodes(count, [&](Engine& engine, const std::vector<int>& order) {
      for (const int value : order) engine.compile(usual, n(value), spirv64());
    });
  }

  std::uint64_t total(std::uint64_t Stats::* counter) {
    for (; !nodes.empty(); nodes.pop_front()) {
      const Outcome outcome = nodes.front().wait();
      EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
    }
    std::uint64_t sum = 0;
    for (const Config& node : configs) sum += Cache(node).stats().*counter;
    return sum;
  }
  std::string leases() const { return std::string(trim(server.redis({"keys", "kjit-lease:*"}))); }

  Server server{"redis"};
  const Template usual = with_header_in("usual");
  std::mt19937 random{7};
  std::vector<Config> configs;
  std::list<Child> nodes;
};

TEST_F(Leases, SixtyFourNodesCompileFiftyKernelsOnce) {
  start_nodes(node_count);
  EXPECT_EQ(total(&Stats::compiles), kernel_count);
  EXPECT_EQ(total(&Stats::remote_hits), (node_count - 1) * kernel_count);
  for (const char* name : {"total_commands_processed", "total_connections_received",
                           "total_net_input_bytes", "total_net_output_bytes"}) {
    std::cout << name << " for each node: " << server.redis_figure(name) / node_count << '\n';
  }
  EXPECT_EQ(leases(), "");
}

TEST_F(Leases, AreRenewedWhileTheirHolderLivesAndRunOutWhenItIsKilled) {
  const Child victim([&] {
    config.remote.timeout = 600ms;  // Its leases last 3 s.
    Engine engine(config);
    for (int value = 0; value <= 10; ++value) {
      engine.compile(with_header_in("stuck"), n(value), spirv64());
    }
  });
  std::string lease;
  const Key stuck = Engine(config).explain({usual, n(10), spirv64()}).key;
  ASSERT_TRUE(eventually([&] {
    return (lease = leases()).starts_with("kjit-lease:" + stuck.str()) && !contains(lease, "\n");
  }));
  const std::string holder = server.redis({"get", lease});

  // A node says what it waits for after 10 s, which is several of the lease's terms.
  config.log = [&](LogLevel, std::string_view text) {
    EXPECT_THAT(std::string(text), Has("still waiting"));
    if (contains(text, "another machine") && contains(text, "N=10")) {
      write(concat("waiting/", ::getpid()), "");
    }
  };
  config.log_level = LogLevel::warning;
  start_nodes(node_count - 1);
  ASSERT_TRUE(eventually(
      [&] { return os::entries_starting(path("waiting"), "").size() == node_count - 1; }));
  EXPECT_EQ(server.redis({"get", lease}), holder);
  victim.signal(SIGKILL);
  // What it had uploaded was built with another header.
  EXPECT_EQ(total(&Stats::compiles), kernel_count);
  EXPECT_EQ(total(&Stats::remote_hits), (node_count - 2) * kernel_count);
}

TEST_F(Leases, BatchesTakeThemToo) {
  start_nodes(4, [&](Engine& engine, const std::vector<int>& order) {
    std::vector<Request> requests;
    requests.reserve(order.size());
    for (const int value : order) requests.push_back({axpy, {float32, value}, sm_90()});
    engine.compile(requests);
  });
  EXPECT_EQ(total(&Stats::compiles), kernel_count);
}

TEST_F(Leases, EachNodeGetsAFailingKernelsError) {
  start_nodes(8, [&](Engine& engine, const std::vector<int>&) {
    EXPECT_THAT(error_of<CompileError>([&] { engine.compile(tiny, {}, spirv64()); }), Has("'N'"));
  });
  EXPECT_EQ(total(&Stats::failures), 8);
  EXPECT_EQ(leases(), "");
}

TEST_F(Leases, NobodyWaitsForEverOrForOneUselessHolderAfterAnother) {
  const std::string lease = "kjit-lease:" + entry_set_of(on_new_node(tiny, n(1)));
  const auto hold_as = [&](int holder) { server.redis({"set", lease, concat(holder)}); };
  RemoteCache::open(config)->purge({});
  hold_as(0);
  {
    const std::jthread rivals([&](const std::stop_token& stop) {
      for (int holder = 1; !stop.stop_requested(); ++holder) hold_as(holder);
    });
    EXPECT_EQ(on_new_node(tiny, n(1)).origin(), Origin::compiled);
    EXPECT_THAT(warnings(), IsEmpty());
  }
  RemoteCache::open(config)->purge({});
  config.wait_timeout = 300ms;
  EXPECT_EQ(on_new_node(tiny, n(1)).origin(), Origin::compiled);
  EXPECT_THAT(warnings().at(0), Has("going ahead", "another machine"));
}

TEST_F(Leases, APrewarmFetchesInBulk) {
  Relay relay(server.port);
  config.remote = server.fresh(relay.port);
  write("axpy.cu", axpy_source);
  const std::string manifest =
      write("m.toml",
            "targets = ['sm_90']\n[[kernel]]\nfile = 'axpy.cu'\nentry = 'axpy'\n"
            "args = [['float32', 'float64', 'int32'], [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]]");
  EXPECT_THAT(kcache({"prewarm", manifest}).out, Has("30 compiled"));
  next_node();
  relay.round_trips = 0;
  relay.delay = 100ms;  // So that all that is sent at once arrives before any answer.
  EXPECT_THAT(kcache({"prewarm", manifest}).out, Has("30 cached"));
  EXPECT_LE(relay.round_trips, 3);  // Logging in, the entries, and their shared binaries.
}

TEST_F(Leases, GeneratedSourceIsMadeOnceIfItMayBeShared) {
  config.remote.with_source = true;
  start_nodes(4, [&](Engine& engine, const auto&) {
    const auto generate = [&] {
      write(concat("calls/", ::getpid()), "");
      std::this_thread::sleep_for(500ms);
      return "__global__ void k() {}";
    };
    EXPECT_THAT(engine.generated("slow", "1", generate).source(), Has("void k"));
  });
  EXPECT_EQ(total(&Stats::remote_hits), 3);
  EXPECT_EQ(os::entries_starting(path("calls"), "").size(), 1);
}

TEST_F(Leases, AProblemIsTunedAndBuiltForTheDeviceOnce) {
  start_nodes(3, [&](Engine& engine, const auto&) {
    const Device device = Device::open("cpu");
    const Buffer out = device.upload(std::vector<int>{0});
    const TuningTask task{
        .source = tiny,
        .problem = "one int",
        .space = {{"UNUSED", {1, 2}}},
        .specialize = [](const Variant&) { return n(1); },
        .run = [&](const Variant&, const Kernel& kernel,
                   const Stream& stream) { kernel.launch({.stream = stream}, out); },
        .outputs = {{out}}};
    if (engine.tune(task, device).new_trials > 0) write(concat("tuners/", ::getpid()), "");
    engine.kernel(tiny, n(1), device);
  });
  EXPECT_EQ(total(&Stats::device_builds), 1);
  EXPECT_EQ(total(&Stats::compiles), 1);
  EXPECT_EQ(os::entries_starting(path("tuners"), "").size(), 1);
}

}  // namespace
}  // namespace test
