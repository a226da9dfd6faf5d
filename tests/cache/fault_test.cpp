#include <linux/gfs2_ondisk.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <numeric>
#include <random>

#include "base/text.h"
#include "cache/sqlite.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/locked_file.h"
#include "support/faults.h"
#include "support/sandbox.h"

// A cache that is never in the way: docs/faults.md has the table that this checks.
namespace test {
namespace {

namespace fs = std::filesystem;

class Faults : public Sandbox {
 protected:
  std::string database() const { return path("cache/cache-v1.db"); }
  Binary ask(Engine& engine, int n) { return engine.compile(axpy, {float32, n}, target); }

  /// Fills the cache, and leaves all of it in the database file.
  void fill() {
    Engine engine(config);
    good = ask(engine, 1).code();
    EXPECT_EQ(Cache(config).purge({.entry = "none"}).entries, 0);
  }

  /// The right kernel comes back, with one warning, and then caching works again.
  void expect_recovery(Engine& engine, const std::string& warning) {
    engine.refresh();
    EXPECT_EQ(ask(engine, 1).code(), good);
    ask(engine, 2);
    EXPECT_THAT(warnings(), ElementsAre(Has(warning)));
    EXPECT_EQ(compile(axpy, {float32, 2}, target).origin(), Origin::disk);
    EXPECT_THAT(Cache(config).verify().problems, IsEmpty());
  }
  void expect_recovery(const std::string& warning) {
    Engine engine(config);
    expect_recovery(engine, warning);
  }

  void flip(std::size_t at) const {
    std::string bytes = os::read_file(database()).value();
    bytes.at(at) ^= 0x10;
    std::ofstream(database(), std::ios::binary) << bytes;
  }
  std::size_t place_of(std::string_view bytes) const {
    return os::read_file(database())->find(bytes);
  }

  /// As a user who is not root, for whom permissions count. As root, one with no account.
  void without_privileges(const std::function<void()>& body) {
    fs::copy(built("libexec/kjit"), path("workers"));
    fs::permissions(path(""), fs::perms::all);
    for (const auto& file : fs::directory_iterator(path("workers"))) {
      fs::permissions(file, fs::perms::all);
    }
    fs::permissions(path("workers"), fs::perms::all);
    in_child([&] {
      ::setenv("KJIT_WORKER_DIR", path("workers").c_str(), 1);
      ASSERT_TRUE(::getuid() != 0 || (::setgid(54321) == 0 && ::setuid(54321) == 0));
      body();
    });
    if (::getuid() == 0) os::remove_tree("/dev/shm/kjit-54321");
  }

  const Target target = spirv64();
  std::string good;
};

TEST_F(Faults, ATruncatedDatabase) {
  fill();
  fs::resize_file(database(), fs::file_size(database()) / 2);
  expect_recovery("damaged");
}

TEST_F(Faults, AnEmptiedDatabase) {
  fill();
  fs::resize_file(database(), 0);
  expect_recovery("damaged");
}

TEST_F(Faults, AnOverwrittenDatabase) {
  fill();
  write("cache/cache-v1.db", std::string(50000, 'x'));
  expect_recovery("damaged");
}

TEST_F(Faults, AFlippedBitInTheCode) {
  fill();
  flip(place_of(good.substr(200, 40)));
  Engine engine(config);
  expect_recovery(engine, "is damaged; building it again");
  EXPECT_EQ(engine.stats().misses_damaged, 1);
}

TEST_F(Faults, AFlippedBitAnywhere) {
  fill();
  const std::string whole = os::read_file(database()).value();
  std::vector<std::size_t> places(
      100);  // All of the header, and a sample of the rest that is in use.
  std::iota(places.begin(), places.end(), 0);
  for (std::mt19937 random(4); places.size() < 400;) {
    if (const std::size_t at = random() % whole.size(); whole[at] != 0) places.push_back(at);
  }
  Engine engine(config);
  for (const std::size_t at : places) {
    for (const char* suffix : {"", "-wal", "-shm"}) fs::remove(database() + suffix);
    write("cache/cache-v1.db", whole);
    flip(at);
    engine.refresh();
    ASSERT_EQ(ask(engine, 1).code(), good) << at;
    engine.refresh();
    ASSERT_EQ(ask(engine, 1).origin(), Origin::disk) << at << ' ' << warnings().back();
  }
}

TEST_F(Faults, ACacheDeletedWhileInUse) {
  Engine engine(config);
  good = ask(engine, 1).code();
  fs::remove_all(path("cache"));
  expect_recovery(engine, "was deleted");
}

TEST_F(Faults, ACacheDeletedAfterItsLastUseStaysDeleted) {
  for (const auto idle : {0ms, 2500ms}) {  // Before and after the counters are due to be saved.
    {
      Engine engine(config);
      ask(engine, 1);
      engine.refresh();
      EXPECT_EQ(ask(engine, 1).origin(), Origin::disk);
      fs::rename(path("cache"), path(concat("gone", idle.count())));
      std::this_thread::sleep_for(idle);
    }
    EXPECT_FALSE(fs::exists(path("cache")));
  }
  EXPECT_THAT(warnings(), IsEmpty());
}

TEST_F(Faults, EveryFileEmptiedWhileInUse) {
  Engine engine(config);
  good = ask(engine, 1).code();
  ASSERT_EQ(Child(std::vector<std::string>{"truncate", "-s0", database(), database() + "-wal",
                                           database() + "-shm"})
                .wait()
                .status,
            0);
  expect_recovery(engine, "damaged");
}

TEST_F(Faults, ACachePurgedWhileInUse) {
  Engine engine(config);
  ask(engine, 1);
  EXPECT_THAT(kcache({"purge", "--all"}).out, Has("1 entry"));
  engine.refresh();
  EXPECT_EQ(ask(engine, 1).origin(), Origin::compiled);
  EXPECT_EQ(compile(axpy, {float32, 1}, target).origin(), Origin::disk);
  EXPECT_THAT(warnings(), IsEmpty());
}

TEST_F(Faults, AFullDisk) {
  fill();
  Engine engine(config);
  ask(engine, 1);
  disk_is_full = true;
  for (const int n : {3, 4}) EXPECT_EQ(ask(engine, n).origin(), Origin::compiled);
  disk_is_full = false;
  expect_recovery(engine, "full");
}

TEST_F(Faults, ADiskThatIsFullFromTheStart) {
  Engine engine(config);
  disk_is_full = true;
  good = ask(engine, 1).code();
  disk_is_full = false;
  expect_recovery(engine, "full");
}

TEST_F(Faults, ALockThatIsHeldForEver) {
  fill();
  config.wait_timeout = 300ms;
  config.max_compiles = 16;
  Engine engine(config);
  {
    os::LockedFile lock(database() + ".lock");
    ASSERT_TRUE(lock.try_lock());
    EXPECT_EQ(ask(engine, 1).origin(), Origin::disk);
    for (const int n : {3, 4}) ask(engine, n);
  }
  expect_recovery(engine, "locked");
}

TEST_F(Faults, ATransactionThatNeverEnds) {
  fill();
  config.wait_timeout = 300ms;
  config.max_compiles = 16;
  Engine engine(config);
  cache::Connection(database(), cache::Connection::Mode::read_write).transaction([&] {
    EXPECT_EQ(ask(engine, 1).origin(), Origin::disk);
    for (const int n : {3, 4}) ask(engine, n);
  });
  expect_recovery(engine, "locked");
}

TEST_F(Faults, AReadOnlyHome) {
  without_privileges([&] {
    os::make_dirs(path("home"), 0500);
    ::setenv("HOME", path("home").c_str(), 1);
    ::unsetenv("XDG_CACHE_HOME");
    config.cache_dir = "";
    Engine engine(config);
    good = ask(engine, 1).code();
    ::chmod(path("home").c_str(), 0700);
    expect_recovery(engine, "KJIT_CACHE_DIR");
    EXPECT_EQ(fs::status(path("home/.cache/kjit")).permissions(), fs::perms::owner_all);
  });
}

TEST_F(Faults, NoHomeAndNoTemporaryFolder) {
  without_privileges([&] {
    ::unsetenv("HOME");
    ::unsetenv("XDG_CACHE_HOME");
    if (!os::home_dir().empty()) ::setenv("HOME", "/proc/nobody", 1);
    ::setenv("TMPDIR", "/no/such/folder", 1);
    config.cache_dir = "";
    Engine engine(config);
    for (const int n : {1, 2}) EXPECT_EQ(ask(engine, n).origin(), Origin::compiled);
    EXPECT_THAT(warnings(), ElementsAre(Has("KJIT_CACHE_DIR")));
  });
}

TEST_F(Faults, AFolderThatOthersCanWriteToIsLeftUnused) {
  fill();
  fs::permissions(path("cache"), fs::perms::all);
  EXPECT_EQ(compile(axpy, {float32, 1}, target).origin(), Origin::compiled);
  EXPECT_THAT(warnings(), ElementsAre(Has("other users can write", "KJIT_TRUST_SHARED_CACHE")));
  config.trust_shared_cache = true;
  EXPECT_EQ(compile(axpy, {float32, 1}, target).origin(), Origin::disk);
}

TEST_F(Faults, AFolderOnNfsGetsANodeLocalStandIn) {
  nfs_mount = path("cache");
  compile(axpy, {float32, 1}, target);
  EXPECT_THAT(warnings(), IsEmpty());
  EXPECT_EQ(compile(axpy, {float32, 1}, target).origin(), Origin::disk);
  EXPECT_FALSE(fs::exists(database()));
  os::remove_tree(Cache(config).path());
  nfs_mount = "";
}

TEST_F(Faults, FuseAndClusterFileSystemsAreNotLocalDisks) {
  nfs_mount = path("cache");
  for (const auto& [type, name] : {std::pair{0x65735546, "FUSE"},
                                   {GFS2_MAGIC, "GFS2"},
                                   {OCFS2_SUPER_MAGIC, "OCFS2"},
                                   {EXT4_SUPER_MAGIC, ""}}) {
    mount_type = type;
    const std::string used = Cache(config).path();
    EXPECT_EQ(os::network_file_system(config.cache_dir), name);
    EXPECT_EQ(used == config.cache_dir, type == EXT4_SUPER_MAGIC) << name;
    os::remove_tree(used);
  }
  mount_type = NFS_SUPER_MAGIC;
  nfs_mount = "";
}

TEST_F(Faults, AnUnsignedStoresFileThatOthersCanWriteIsNotServed) {
  config.remote.url = "file://" + path("store");
  config.memory_only = true;
  compile(axpy, {float32, 1}, target);
  for (const auto& file : fs::recursive_directory_iterator(path("store"))) {
    if (file.is_regular_file())
      fs::permissions(file, fs::perms::others_write, fs::perm_options::add);
  }
  config.remote.read_only = true;
  EXPECT_EQ(compile(axpy, {float32, 1}, target).origin(), Origin::compiled);
  EXPECT_THAT(warnings(), ElementsAre(Has("other users can write to its file", "KJIT_REMOTE_KEY")));
  config.remote.allow_unsigned = true;
  EXPECT_EQ(compile(axpy, {float32, 1}, target).origin(), Origin::remote);
}

TEST_F(Faults, MemoryOnlyTouchesNoFolder) {
  config.memory_only = true;
  Engine engine(config);
  for (int i = 0; i < 2; ++i) ask(engine, 1);
  EXPECT_EQ(engine.stats().memory_hits, 1);
  EXPECT_FALSE(fs::exists(path("cache")));
}

TEST_F(Faults, RepairKeepsWhatIsSound) {
  compile(axpy, {float32, 2}, sm_90());
  fill();
  EXPECT_EQ(kcache({"verify"}).status, 0);
  flip(place_of(good.substr(200, 40)));
  const Outcome found = kcache({"verify"});
  EXPECT_EQ(found.status, 1);
  EXPECT_THAT(found.out, Has("fails its checksum", "--repair"));
  EXPECT_THAT(kcache({"verify", "--repair"}).out, Has("repaired, keeping 1"));
  EXPECT_EQ(compile(axpy, {float32, 2}, sm_90()).origin(), Origin::disk);

  write("cache/cache-v1.db", "junk");
  fs::remove(database() + "-wal");
  EXPECT_THAT(kcache({"ls"}).err, Has("damaged", "verify --repair"));
  EXPECT_EQ(kcache({"verify", "--repair"}).status, 0);
  EXPECT_EQ(kcache({"ls", "--json"}).out, "[]\n");
}

}  // namespace
}  // namespace test
