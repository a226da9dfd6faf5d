#include <sys/mman.h>

#include <csignal>
#include <filesystem>
#include <list>
#include <random>
#include <thread>

#include "cache/local_cache.h"
#include "cache/memory_tier.h"
#include "os/environment.h"
#include "support/sandbox.h"
#include "support/synthetic.h"

namespace test {
namespace {

namespace fs = std::filesystem;

class Store : public Sandbox {
 protected:
  static void put(cache::LocalCache& local, std::uint64_t number, std::size_t size = 12000) {
    const Synthetic made(number, size);
    local.entries.store({&made.entry, 1}, made.blobs);
  }
  static bool use(cache::LocalCache& local, std::uint64_t number) {
    const cache::Candidates found = local.entries.find(Synthetic(number, 0).entry.key);
    if (!found.entries.empty()) local.entries.note_hit(found.entries[0].id);
    return !found.entries.empty();
  }

  std::uint64_t bytes_on_disk() const {
    std::uint64_t total = 0;
    for (const auto& file : fs::recursive_directory_iterator(path("cache"))) {
      total += file.is_regular_file() ? file.file_size() : 0;
    }
    return total;
  }

  const Log log{config};
};

TEST_F(Store, EvictsTheLeastRecentlyUsedAndGivesSpaceBack) {
  config.max_cache_size = 2'000'000;
  cache::LocalCache local(config, log);
  for (std::uint64_t i = 0; i < 500; ++i) {
    put(local, i);
    ASSERT_TRUE(use(local, 0));
    ASSERT_LT(bytes_on_disk(), config.max_cache_size * 6 / 5);
  }
  EXPECT_TRUE(use(local, 499) && use(local, 420) && !use(local, 1) && !use(local, 300));
  EXPECT_EQ(local.statistics.totals().evictions + Cache(config).usage().entries, 500);

  Cache cache(config);
  const CacheUsage planned = cache.shrink(500'000, true);
  EXPECT_GT(bytes_on_disk(), 1'500'000);
  EXPECT_EQ(cache.shrink(500'000).entries, planned.entries);
  EXPECT_LT(bytes_on_disk(), 550'000);
  cache.purge({});
  EXPECT_LT(bytes_on_disk(), 200'000);
  // Blobs still go with their entries after that.
  for (std::uint64_t i = 0; i < 50; ++i) put(local, i);
  EXPECT_EQ(cache.purge({.entry = "made_up"}).entries, 50);
  EXPECT_LT(bytes_on_disk(), 200'000);
  EXPECT_THAT(warnings(), IsEmpty());
}

TEST_F(Store, KeepsAShortListForEachKeyAndEachBlobOnce) {
  cache::LocalCache local(config, log);
  Synthetic made(1, 1'000'000);
  for (std::uint64_t compiler = 0; compiler < 20; ++compiler) {
    made.entry.toolchain.low = compiler;
    ++made.entry.created;
    local.entries.store({&made.entry, 1}, made.blobs);
  }
  const cache::Candidates found = local.entries.find(made.entry.key);
  EXPECT_EQ(found.entries.size(), 8);
  EXPECT_EQ(found.entries.front().entry.toolchain.low, 19);
  EXPECT_LT(Cache(config).usage().bytes, 1'200'000);
}

TEST_F(Store, KeepsNoCodeInMemoryThatNobodyHolds) {
  cache::LocalCache local(config, log);
  put(local, 1);
  const Key key = Synthetic(1, 0).entry.key;
  const std::weak_ptr code = local.entries.find(key).entries.at(0).code;
  EXPECT_TRUE(code.expired());
  EXPECT_EQ(local.entries.find(key).entries.at(0).code->size(), 12000);
}

TEST_F(Store, HitsDoNotEachWrite) {
  compile(axpy, {float32, 1}, spirv64());
  const std::uint64_t before = bytes_on_disk();
  {
    Engine engine(config);
    for (int i = 0; i < 300; ++i) {
      engine.refresh();
      engine.compile(axpy, {float32, 1}, spirv64());
    }
    EXPECT_LT(bytes_on_disk(), before + 100'000);  // A write adds at least a page to the log.
  }
  const Stats counted = Cache(config).stats();
  EXPECT_EQ(counted.disk_hits, 300);
  EXPECT_EQ(counted.saved_microseconds, 300 * counted.compile_microseconds);
}

TEST_F(Store, ListsInPagesWithoutLosingAny) {
  cache::LocalCache local(config, log);
  for (std::uint64_t i = 0; i < 1100; ++i) put(local, i, 8);
  std::vector<Key> keys;
  Cache(config).list({}, [&](const EntrySummary& entry) { keys.push_back(entry.key); });
  EXPECT_EQ(std::set<Digest>(keys.begin(), keys.end()).size(), 1100);
  EXPECT_TRUE(std::ranges::is_sorted(keys, std::less<Digest>{}));
  EXPECT_EQ(Cache(config).purge({}).entries, 1100);
}

// KJIT_TEST_KILL_ROUNDS=500 is the full run.
TEST_F(Store, SurvivesBeingKilledAtAnyPoint) {
  config.max_cache_size = 1'500'000;
  constexpr std::uint64_t writers = 2;
  using Marks = std::array<std::atomic<std::uint64_t>, writers>;
  auto& committed = *new (::mmap(nullptr, sizeof(Marks), PROT_READ | PROT_WRITE,
                                 MAP_SHARED | MAP_ANONYMOUS, -1, 0)) Marks{};
  // Lasting entries are dated far ahead, so that only the passing ones are evicted.
  const auto lasting = [](std::uint64_t writer, std::uint64_t i) {
    Synthetic made(i * writers + writer, 8);
    made.entry.recipe.entry = "lasting";
    made.entry.created *= 2;
    return made;
  };
  std::mt19937_64 random(7);
  std::array<std::uint64_t, writers> checked{};
  std::uint64_t longest_life = 30'000;  // In microseconds.

  for (unsigned round = to_number<unsigned>(os::variable("KJIT_TEST_KILL_ROUNDS")).value_or(60);
       round > 0; --round) {
    std::list<Child> children;
    for (std::uint64_t writer = 0; writer < writers; ++writer) {
      children.emplace_back([&, seed = random()] {
        std::mt19937_64 own(seed);
        cache::LocalCache local(config, log);
        while (warnings().empty()) {
          const Synthetic kept = lasting(writer, committed[writer]);
          local.entries.store({&kept.entry, 1}, kept.blobs);
          if (warnings().empty()) ++committed[writer];
          for (int i = 0; i < 3; ++i) put(local, own(), 200'000);
          if (own() % 4 == 0) Cache(config).purge({.entry = "made_up"});
        }
        FAIL() << warnings()[0];
      });
    }
    for (Child& child : children) {
      std::this_thread::sleep_for(std::chrono::microseconds(random() % longest_life));
      child.signal(SIGKILL);
      const Outcome outcome = child.wait();
      ASSERT_EQ(outcome.status, 128 + SIGKILL) << outcome.out;
    }

    ASSERT_THAT(Cache(config).verify().problems, IsEmpty());
    cache::LocalCache local(config, log);
    for (std::uint64_t writer = 0; writer < writers; ++writer) {
      for (std::uint64_t i = checked[writer]; i < committed[writer]; ++i) {
        ASSERT_EQ(local.entries.find(lasting(writer, i).entry.key).entries.size(), 1);
      }
    }
    // A sanitizer's writers need longer to get as far as evicting.
    if (round % 10 == 1 && Cache(config).stats().evictions == 0) longest_life *= 2;
    // Now and then they go too, so that they never fill the cache.
    if (round % 20 == 0 && Cache(config).purge({.entry = "lasting"}).entries > 0) {
      std::ranges::copy(committed, checked.begin());
    }
  }
  EXPECT_GT(committed[0], 10);
  EXPECT_GT(Cache(config).stats().evictions, 0);
  EXPECT_THAT(warnings(), IsEmpty());
}

TEST(MemoryTier, DropsTheLeastRecentlyUsed) {
  cache::MemoryTier tier(100);
  const auto key = [](int number) { return hash(bytes_of(number)); };
  const auto first = std::make_shared<int>(1);
  tier.insert(key(1), first, 0);
  EXPECT_TRUE(tier.find(key(1)));
  for (int number = 0; number < 1000; ++number) {
    if (number != 1) tier.insert(key(number), std::make_shared<int>(number), 0);
    ASSERT_EQ(*static_cast<const int*>(tier.find(key(0)).get()), 0);
  }
  EXPECT_TRUE(tier.find(key(999)) && !tier.find(key(800)));
  EXPECT_EQ(first.use_count(), 1);
  EXPECT_EQ(tier.take_hits(), 1002);
}

TEST(MemoryTier, KeepsNothingFromBeforeItWasCleared) {
  cache::MemoryTier tier(100);
  const std::uint64_t epoch = tier.epoch();
  tier.clear();
  tier.insert({}, std::make_shared<int>(), epoch);
  EXPECT_FALSE(tier.find({}));
}

}  // namespace
}  // namespace test
