#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <filesystem>
#include <set>
#include <thread>

#include "base/hash.h"
#include "os/files.h"
#include "remote/cluster.h"

// What every store that has leases must do with them.
namespace test {
namespace {

template <class Base>
class Leasing : public Base {
 protected:
  /// Returns who has the lease afterwards.
  std::string take(const std::string& holder, std::chrono::milliseconds term = 1min) const {
    return this->client().take(lease_of(holder), term).at(0).value_or("nobody");
  }
  void renew(const std::string& holder, std::chrono::milliseconds term) const {
    this->client().renew(lease_of(holder), term);
  }
  std::array<remote::Lease, 1> lease_of(const std::string& holder) const {
    return {{{name, holder}}};
  }

  /// How many of several rivals that ask at once are told that they have it.
  int winners(std::size_t among) const {
    std::atomic<int> count = 0;
    {
      std::vector<std::jthread> rivals(among);
      int number = 0;
      for (std::jthread& rival : rivals) {
        rival = std::jthread([&, holder = concat(++number)] { count += take(holder) == holder; });
      }
    }
    return count;
  }

  std::string name = remote::entry_set_name({random_digest()}, random_digest());
};

using StoreLeases = Leasing<EachStore>;
INSTANTIATE_TEST_SUITE_P(, StoreLeases, testing::Values("redis", "s3", "file"), parameter_name);

TEST_P(StoreLeases, OnlyTheHolderRenewsOrEndsOne) {
  EXPECT_EQ(take("a", 1500ms), "a");
  renew("a", 1min);
  renew("b", 0ms);
  std::this_thread::sleep_for(server.kind == "s3" ? 3500ms : 1600ms);
  EXPECT_EQ(take("b"), "a");
  renew("a", 0ms);
  EXPECT_EQ(take("b", 100ms), "b");
  EXPECT_TRUE(eventually([&] { return take("c") == "c"; }));
  renew("b", 1min);
  EXPECT_EQ(take("d"), "c");
}

TEST_P(StoreLeases, OneOfManyRivalsWinsAFreeOrAnExpiredOne) {
  const bool is_slow = server.kind == "s3";  // SeaweedFS makes each loser wait a second.
  const std::size_t rivals = is_slow ? 3 : 8;
  std::vector<std::string> expired;
  for (int round = 0; round < (is_slow ? 1 : 20); ++round) {
    name = remote::entry_set_name({random_digest()}, {});
    EXPECT_EQ(winners(rivals), 1);
    name = expired.emplace_back(remote::entry_set_name({random_digest()}, {}));
    take("dead", 1ms);
  }
  std::this_thread::sleep_for(is_slow ? 2100ms : 20ms);
  for (const std::string& one : expired) {
    name = one;
    EXPECT_EQ(winners(rivals), 1);
  }
}

TEST_P(StoreLeases, NodesCompileEachKernelOnce) {
  constexpr int kernel_count = 12;
  std::vector<Config> configs;
  std::list<Child> nodes;
  while (nodes.size() < 6) {
    next_node();
    configs.push_back(config);
    nodes.emplace_back([&] {
      Engine engine(config);
      for (int i = 0; i < kernel_count; ++i) engine.compile(tiny, n(i), spirv64());
    });
  }
  for (Child& node : nodes) EXPECT_EQ(node.wait().status, 0);
  std::uint64_t compiles = 0;
  for (const Config& node : configs) compiles += Cache(node).stats().compiles;
  EXPECT_EQ(compiles, kernel_count);
  client().list([](const remote::Page& page) {
    for (const auto& item : page.items) EXPECT_FALSE(remote::is_lease(item.name));
  });
}

using FolderLeases = Leasing<Cluster>;

TEST_F(FolderLeases, DamageAndWrongTimesHoldUpNobody) {
  config.remote = {.url = "file://" + path("store"), .timeout = 60s};
  take("a");
  const std::string file = os::entries_starting(path("store/" + name.substr(0, 2)), "").at(0);
  const auto move_time_by = [&](std::time_t seconds) {
    const timespec time{std::time(nullptr) + seconds, 1};
    ::utimensat(AT_FDCWD, file.c_str(), std::array{time, time}.data(), 0);
  };
  move_time_by(-30);
  EXPECT_EQ(take("b"), "a");
  move_time_by(3600);
  EXPECT_EQ(take("b"), "b");
  os::overwrite_file(file, "");
  EXPECT_EQ(take("c"), "c");

  // A node died while it was taking an expired lease over.
  move_time_by(-3600);
  const std::string claim = concat(file, ".partial-", hash(os::read_file(file).value()).str());
  os::overwrite_file(claim, "");
  EXPECT_EQ(take("d"), "nobody");
  std::filesystem::last_write_time(claim, std::filesystem::file_time_type::clock::now() - 1h);
  take("d");
  EXPECT_EQ(take("d"), "d");
}

}  // namespace
}  // namespace test
