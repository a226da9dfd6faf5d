#include <sys/stat.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "cache/local_cache.h"
#include "remote/endpoint.h"
#include "remote/names.h"
#include "support/faults.h"
#include "support/sandbox.h"
#include "support/synthetic.h"

// What leaves a cache's folder, and when: by a purge, by the size cap, and on a full disk.
namespace test {
namespace {

namespace fs = std::filesystem;

class Removal : public Sandbox {
 protected:
  /// Every other one is for sm_80.
  void fill(std::uint64_t count, std::size_t size = 20'000) {
    cache::LocalCache local(config, log);
    fill(local, count, size);
  }
  static void fill(cache::LocalCache& local, std::uint64_t count, std::size_t size = 20'000) {
    for (std::uint64_t i = 0; i < count; ++i) {
      Synthetic made(i, size);
      if (i % 2 == 1) made.entry.target = "sm_80";
      local.entries.store({&made.entry, 1}, made.blobs);
    }
  }

  /// For debugging, with a header of this size.
  Template debugged(std::size_t header_bytes) const {
    write("big.h", "//" + std::string(header_bytes, 'x'));
    const std::string file =
        write("k.cu", "#include \"big.h\"\ntemplate <int> __global__ void k() {}");
    return Template::from_file(file, "k", {.debug = true});
  }
  std::string sources_of(const Binary& binary) const {
    return concat(config.cache_dir, "/sources/", binary.key().str());
  }

  std::uint64_t bytes_on_disk() const {
    std::uint64_t total = 0;
    for (const auto& file : fs::recursive_directory_iterator(config.cache_dir)) {
      total += file.is_regular_file() ? file.file_size() : 0;
    }
    return total;
  }

  const Log log{config};
};

TEST_F(Removal, SparesTheFilesOfAProjectThatSharesTheFolder) {
  const std::string digest(32, 'a');
  const Template source = debugged(10);
  const Binary binary = compile(source, {0}, spirv64());
  const std::string key = binary.key().str();
  const std::vector<std::string> mine{write("cache/sources/k.cu", "mine"),
                                      write("cache/sources/lib/source/k.cu", "mine"),
                                      write("cache/sources/" + digest + "/source/k.cu", "mine"),
                                      write("cache/sources/" + key + "/notes.txt", "mine"),
                                      write("cache/locks/job.lock", ""),
                                      write("cache/locks/" + digest, "mine"),
                                      write("elsewhere/source/k.cu", "mine")};
  write("elsewhere/.kjit", "");
  fs::create_directory_symlink(path("elsewhere"), path("cache/sources/" + std::string(32, 'b')));
  const std::string dead_lock = write("cache/locks/" + std::string(32, 'c'), "");

  for (const std::vector<std::string>& command : {std::vector<std::string>{"purge", "--all"},
                                                  {"purge", "-e", "k"},
                                                  {"purge", "--max-size", "1"}}) {
    compile(source, {0}, spirv64());
    ASSERT_TRUE(fs::exists(sources_of(binary) + "/source/big.h"));
    EXPECT_THAT(kcache(command).out, Has("removed 1 entry"));
    EXPECT_FALSE(fs::exists(sources_of(binary) + "/source"));
    for (const std::string& file : mine) EXPECT_TRUE(fs::exists(file)) << file;
  }
  EXPECT_FALSE(fs::exists(dead_lock));
}

TEST_F(Removal, TakesTheSourcesThatRelease01WroteAndThoseOfALostDatabase) {
  const Template source = debugged(10);
  const std::string folder = sources_of(compile(source, {0}, spirv64()));
  ASSERT_TRUE(fs::remove(folder + "/.kjit"));
  Cache(config).purge({});
  EXPECT_FALSE(fs::exists(folder));

  compile(source, {0}, spirv64());
  fs::remove(path("cache/cache-v1.db"));
  fill(1);
  EXPECT_FALSE(fs::exists(folder));
}

TEST_F(Removal, TheStoreInANetworkFolderEvictsOnlyItsOwnObjects) {
  nfs_mount = config.cache_dir;
  config.max_cache_size = 256 * 1500;
  const std::vector<std::string> mine{write("cache/shared/00/notes.txt", std::string(2000, 'x')),
                                      write("cache/shared/00/" + std::string(64, '0'), "mine")};
  const auto store = remote::endpoint_of(config)->connect();
  nfs_mount = "";
  const auto upload = [&](std::uint64_t number) {
    remote::Deadline deadline(60s);
    const remote::Object object{object_name(remote::Kind::blob, {0, number}),
                                std::string(1000, 'x')};
    store->put({&object, 1}, deadline);
  };
  for (std::uint64_t i = 0; i < 4; ++i) upload(i);
  EXPECT_THAT(os::entries_starting(path("cache/shared/00"), ""), testing::SizeIs(3));
  for (const std::string& file : mine) EXPECT_TRUE(fs::exists(file)) << file;

  fs::remove_all(config.cache_dir);
  upload(4);
  EXPECT_FALSE(fs::exists(config.cache_dir));
}

TEST_F(Removal, ADeletedFolderComesBackForNothingButARequest) {
  compile(axpy, {float32, 1}, spirv64());
  Cache(config).export_bundle(path("bundle"));
  Config with_bundle = config;
  with_bundle.bundles = {path("bundle")};
  const std::vector<std::pair<Config, std::function<void(Engine&)>>> uses{
      {with_bundle, [&](Engine& engine) { engine.compile(axpy, {float32, 1}, spirv64()); }},
      {config,
       [&](Engine& engine) {
         EXPECT_THROW(engine.compile({"nonsense", ""}, {}, spirv64()), CompileError);
       }},
      {config, [&](Engine& engine) { engine.compilers(); }}};
  for (auto [settings, use] : uses) {
    for (const char* dir : {"temporary", "temporary/kjit"}) {
      os::make_dirs(path("temporary"));
      settings.cache_dir = path(dir);
      {
        Engine engine(settings);
        use(engine);
        fs::remove_all(path("temporary"));
      }
      EXPECT_FALSE(fs::exists(path("temporary"))) << dir;
    }
  }
}

TEST_F(Removal, ADeletedFolderStaysDeletedAtExitAfterARemoteHit) {
  config.remote.url = "file://" + path("store");
  compile(axpy, {float32, 1}, spirv64());
  fs::remove_all(config.cache_dir);
  in_child([&] {
    Engine engine(config);
    const bool is_remote = engine.compile(axpy, {float32, 1}, spirv64()).origin() == Origin::remote;
    fs::rename(config.cache_dir, path("gone"));
    std::exit(is_remote ? 0 : 1);
  });
  EXPECT_FALSE(fs::exists(config.cache_dir));
}

TEST_F(Removal, DebugSourcesKeepToTheCapAndComeBackWithAHit) {
  config.max_cache_size = 1'500'000;
  const Template source = debugged(200'000);
  std::vector<Binary> binaries;
  {
    Engine engine(config);
    for (int i = 0; i < 10; ++i) {
      binaries.push_back(engine.compile(source, {i}, spirv64()));
      EXPECT_TRUE(fs::exists(sources_of(binaries.back()) + "/source/big.h"));
    }
  }
  EXPECT_LT(bytes_on_disk(), config.max_cache_size);
  EXPECT_GT(Cache(config).usage().bytes, 800'000);
  EXPECT_FALSE(fs::exists(sources_of(binaries[0])));
  EXPECT_EQ(compile(source, {0}, spirv64()).origin(), Origin::disk);
  EXPECT_TRUE(fs::exists(sources_of(binaries[0]) + "/source/big.h"));
  EXPECT_THAT(warnings(), IsEmpty());

  EXPECT_EQ(Cache(config).shrink(1, true).entries, 10);
  EXPECT_TRUE(fs::exists(sources_of(binaries[0])));
  Cache(config).purge({});
  EXPECT_LT(Cache(config).usage().bytes, 100'000);

  config.max_cache_size = 400'000;
  EXPECT_FALSE(fs::exists(sources_of(compile(source, {0}, spirv64()))));
  EXPECT_THAT(warnings(), ElementsAre(Has("debuggers", "KJIT_CACHE_MAX_SIZE")));
}

TEST_F(Removal, AnImportKeepsToTheCapAndSaysWhatWent) {
  fill(100);
  Cache(config).export_bundle(path("bundle"));
  config.cache_dir = path("small");
  const Outcome outcome =
      kcache({"import", path("bundle"), "--json"}, {"KJIT_CACHE_MAX_SIZE=500K"});
  const CacheUsage usage = Cache(config).usage();
  EXPECT_GT(usage.entries, 10);
  EXPECT_LE(usage.bytes, 500'000);
  EXPECT_LE(bytes_on_disk(), 550'000);
  EXPECT_THAT(outcome.out, Has(concat("\"imported\": ", usage.entries, ','),
                               concat("\"evicted\": ", 100 - usage.entries)));
  EXPECT_THAT(outcome.err, Has("evicted", "KJIT_CACHE_MAX_SIZE"));
}

TEST_F(Removal, AnExportThatIsStoppedLeavesNothingForGood) {
  fill(100);
  os::make_dirs(path("out"));
  const auto files = [&] { return os::entries_starting(path("out"), ""); };
  const auto export_while = [&](bool (*should_stop)()) {
    const Interruptible interruptible(should_stop);
    Cache(config).export_bundle(path("out/b"));
  };
  EXPECT_THROW(export_while([] { return true; }), Cancelled);
  EXPECT_THAT(files(), IsEmpty());

  Child stopped([&] { export_while([] { return std::raise(SIGSTOP) != 0; }); });
  ASSERT_TRUE(eventually(
      [&] { return contains(*os::read_file(concat("/proc/", stopped.id(), "/stat")), ") T"); }));
  const std::string partial = files().at(0);
  export_while(nullptr);
  EXPECT_THAT(files(), ElementsAre(path("out/b"), partial));
  stopped.signal(SIGKILL);
  stopped.wait();

  fs::copy(path("out/b"), path("out/b.partial-backup"));
  ::chmod(write("out/b.partial-a.note", "mine").c_str(), 0600);
  export_while(nullptr);
  EXPECT_THAT(files(), ElementsAre(path("out/b"), path("out/b.partial-a.note"),
                                   path("out/b.partial-backup")));
}

TEST_F(Removal, KcacheExportAnswersCtrlC) {
  fill(200, 100'000);
  Child run(std::vector<std::string>{built("bin/kcache"), "export", path("out")});
  while (os::entries_starting(path(""), "out").empty() && is_running(run.id())) continue;
  run.signal(SIGINT);
  const Outcome outcome = run.wait();
  // It may have been quick enough to finish.
  EXPECT_THAT(outcome.out + outcome.err, testing::AnyOf(Has("interrupted"), Has("200 entries")));
  EXPECT_THAT(os::entries_starting(path(""), "out."), IsEmpty());
}

/// The cache is on a small file system, which another process has mounted in its own namespace.
class FullDisk : public Removal {
 protected:
  void SetUp() override {
    ASSERT_TRUE(
        eventually([&] { return fs::exists(disk + "/ready") || !is_running(owner_.id()); }));
    ASSERT_TRUE(is_running(owner_.id())) << owner_.wait().err;
    config.cache_dir = disk + "/cache";
  }
  void fill_disk() const {
    std::ofstream file(disk + "/filler", std::ios::app);
    while (file << std::string(4096, 'x') << std::flush) continue;
    ASSERT_EQ(free_bytes(), 0);
  }
  std::uintmax_t free_bytes() const { return fs::space(disk).available; }

 private:
  Child owner_{std::vector<std::string>{
      "unshare", "--map-root-user", "--mount", "sh", "-c",
      R"(mkdir "$0" && mount -t tmpfs -o size=8m none "$0" && touch "$0/ready" && exec sleep 600)",
      path("disk")}};

 protected:
  const std::string disk = concat("/proc/", owner_.id(), "/root", path("disk"));
};

TEST_F(FullDisk, EveryKindOfPurgeFreesItAndKeepsTheRest) {
  fill(100);
  // An engine that has the files open must neither hold their space nor lose what is left.
  cache::LocalCache idle(config, log);
  const Key newest_for_sm_90 = Synthetic(98, 0).entry.key;
  for (const auto& [command, left] :
       std::vector<std::pair<std::vector<std::string>, std::uint64_t>>{
           {{"purge", "--target", "sm_80"}, 50},
           {{"purge", "--max-size", "500K"}, 10},
           {{"purge", "--all"}, 0}}) {
    EXPECT_EQ(idle.entries.find(newest_for_sm_90).entries.size(), 1);
    fill_disk();
    const Outcome outcome = kcache(command);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_GT(free_bytes(), 300'000);
    const Verification found = Cache(config).verify();
    EXPECT_THAT(found.problems, IsEmpty());
    EXPECT_TRUE(found.entries >= left && found.entries <= 2 * left + 5 * (left == 10))
        << found.entries;
  }
  EXPECT_THAT(warnings(), IsEmpty());
}

TEST_F(FullDisk, APurgeTakesInALogThatTheDatabaseHasNoRoomFor) {
  cache::LocalCache running(config, log);  // It would empty the log as it closed.
  fill(running, 50);
  ASSERT_GT(fs::file_size(config.cache_dir + "/cache-v1.db-wal"), 1'000'000);
  fill_disk();
  EXPECT_EQ(Cache(config).usage().entries, 50);
  EXPECT_EQ(Cache(config).purge({.target = "sm_80"}, true).entries, 25);
  EXPECT_EQ(Cache(config).purge({.target = "sm_80"}).entries, 25);
  const Verification found = Cache(config).verify();
  EXPECT_EQ(found.entries, 25);
  EXPECT_THAT(found.problems, IsEmpty());
}

TEST_F(FullDisk, PrewarmFailsAndSaysWhatItCouldNotKeep) {
  fill(1);
  fill_disk();
  write("axpy.cu", axpy_source);
  const std::string manifest = write(
      "m.toml", "kernel = [{file = 'axpy.cu', entry = 'axpy', args = ['float32', [1, 2, 3]]}]");
  const Outcome outcome = kcache({"prewarm", manifest, "-t", "spirv64", "--json"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, Has(R"("compiled": 3)", R"("not_kept": 3)"));
  EXPECT_THAT(outcome.err, Has("disk is full"));
}

TEST_F(Removal, WithNoRoomAnywhereOnlyPurgingEverythingChangesTheCache) {
  fill(10);
  disk_is_full = true;
  const std::string error = error_of<CacheError>([&] { Cache(config).purge({.target = "sm_80"}); });
  const std::uint64_t left = Cache(config).verify().entries;
  const CacheUsage removed = Cache(config).purge({});
  disk_is_full = false;
  EXPECT_THAT(error, Has("disk is full", "purge --all"));
  EXPECT_EQ(left, 10);
  EXPECT_EQ(removed.entries, 10);
  EXPECT_EQ(bytes_on_disk(), 0);
}

}  // namespace
}  // namespace test
