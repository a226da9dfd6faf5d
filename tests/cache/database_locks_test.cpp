#include <kjit/c.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <dlfcn.h>
#include <list>

#include "cache/local_cache.h"
#include "os/byte_range.h"
#include "support/sandbox.h"
#include "support/synthetic.h"

// kjit locks a database for each connection. SQLite's own VFS, which release 0.1 used, locks it for
// the process. These hold the two against each other.
namespace test {
namespace {

class StandardConnection {
 public:
  explicit StandardConnection(const std::string& path) { sqlite3_open(path.c_str(), &database_); }
  StandardConnection(const StandardConnection&) = delete;
  StandardConnection& operator=(const StandardConnection&) = delete;
  ~StandardConnection() { sqlite3_close(database_); }

  int run(const char* sql) const { return sqlite3_exec(database_, sql, nullptr, nullptr, nullptr); }

 private:
  sqlite3* database_ = nullptr;
};

class DatabaseLocks : public Sandbox {
 protected:
  static void put(cache::LocalCache& local, std::uint64_t number, std::size_t size = 5000) {
    const Synthetic made(number, size);
    local.entries.store({&made.entry, 1}, made.blobs);
  }
  static bool has(cache::LocalCache& local, std::uint64_t number) {
    return !local.entries.find(Synthetic(number, 0).entry.key).entries.empty();
  }
  cache::Connection connect() const { return {database, cache::Connection::Mode::read_write}; }

  /// If not, the next process to open the cache would clear the index.
  bool is_index_in_use() const {
    const os::Descriptor index(::open((database + "-shm").c_str(), O_RDWR | O_CLOEXEC));
    return os::ByteRange{128, 1}.lock_of_others(index) == F_RDLCK;
  }

  const std::string database = path("cache/cache-v1.db");
  const Log log{config};
};

TEST_F(DatabaseLocks, OutliveAnotherCopyOfKjitInTheProcess) {
  Engine engine(config);
  engine.compile(axpy, {float32, 1}, spirv64());

  void* const copy = ::dlopen(built("lib/libkjit.so").c_str(), RTLD_NOW | RTLD_LOCAL);
  ASSERT_NE(copy, nullptr) << ::dlerror();
#define IN_COPY(name) reinterpret_cast<decltype(&(name))>(::dlsym(copy, #name))
  kjit_engine* other = nullptr;
  kjit_template* source = nullptr;
  kjit_binary* binary = nullptr;
  IN_COPY(kjit_engine_create)(nullptr, &other);
  IN_COPY(kjit_template_from_source)("__global__ void k() {}", nullptr, &source);
  EXPECT_EQ(IN_COPY(kjit_compile)(other, source, "", "spirv64", &binary), 0);
  IN_COPY(kjit_binary_destroy)(binary);
  IN_COPY(kjit_template_destroy)(source);
  IN_COPY(kjit_engine_destroy)(other);
#undef IN_COPY

  EXPECT_TRUE(is_index_in_use());
  EXPECT_EQ(Cache(config).usage().entries, 2);
}

TEST_F(DatabaseLocks, OutliveTheHostsOwnLookAtTheCache) {
  {
    cache::LocalCache local(config, log);
    put(local, 1);
    // The last connection to close removes the log, and this one must know that it isn't the last.
    EXPECT_EQ(StandardConnection(database).run("SELECT * FROM entries"), SQLITE_OK);
    EXPECT_THAT(read("cache/cache-v1.db-wal"), Not(IsEmpty()));
    EXPECT_TRUE(is_index_in_use());
    EXPECT_TRUE(has(local, 1));
  }
  EXPECT_FALSE(is_index_in_use());
  EXPECT_THAT(warnings(), IsEmpty());
}

TEST_F(DatabaseLocks, ExcludeSqlitesOwnInBothDirections) {
  cache::LocalCache local(config, log);
  put(local, 1);
  cache::Connection ours = connect();
  const StandardConnection theirs(database);
  ours.transaction([&] { EXPECT_EQ(theirs.run("BEGIN IMMEDIATE"), SQLITE_BUSY); });
  ASSERT_EQ(theirs.run("BEGIN IMMEDIATE"), SQLITE_OK);
  EXPECT_THROW(ours.transaction([] {}), cache::Busy);
  theirs.run("COMMIT");

  // A reader keeps the log that it reads.
  ASSERT_EQ(theirs.run("BEGIN; SELECT * FROM entries"), SQLITE_OK);
  EXPECT_EQ(ours.integer("PRAGMA wal_checkpoint(TRUNCATE)"), 1);
  theirs.run("COMMIT");
  put(local, 2);
  ours.snapshot([&] {
    EXPECT_EQ(ours.integer("SELECT count(*) FROM entries"), 2);
    theirs.run("PRAGMA wal_checkpoint(TRUNCATE)");
    EXPECT_THAT(read("cache/cache-v1.db-wal"), Not(IsEmpty()));
  });
  theirs.run("PRAGMA wal_checkpoint(TRUNCATE)");
  EXPECT_THAT(read("cache/cache-v1.db-wal"), IsEmpty());
}

TEST_F(DatabaseLocks, LoseNoUpdateBesideProcessesWithSqlitesOwn) {
  Cache(config).usage();
  connect().run("INSERT INTO counters VALUES ('compiles', 0)");
  constexpr const char* add_one = "UPDATE counters SET value = value + 1";
  constexpr int rounds = 300;
  std::list<Child> children;
  for (const bool is_ours : {true, false, true, false}) {
    // Each opens the file again and again, so that it is often the first or the last.
    children.emplace_back([&] {
      for (int done = 0; done < rounds;) {
        if (!is_ours) {
          const StandardConnection theirs(database);
          done += theirs.run("PRAGMA synchronous = OFF") == SQLITE_OK &&
                  theirs.run(add_one) == SQLITE_OK;
          continue;
        }
        try {
          cache::Connection ours = connect();
          ours.run("PRAGMA synchronous = OFF");
          ours.run(add_one);
          ++done;
        } catch (const cache::Busy&) {
          ::usleep(100);
        }
      }
    });
  }
  for (Child& child : children) EXPECT_EQ(child.wait().status, 0);
  EXPECT_EQ(Cache(config).stats().compiles, 4 * rounds);
  EXPECT_THAT(Cache(config).verify().problems, IsEmpty());
}

TEST_F(DatabaseLocks, ALogOfSeveralIndexRegionsIsShared) {
  cache::LocalCache local(config, log);
  put(local, 1);
  const StandardConnection theirs(database);
  ASSERT_EQ(theirs.run("BEGIN; SELECT * FROM entries"), SQLITE_OK);  // It holds checkpoints off.
  put(local, 2, 20'000'000);
  EXPECT_GT(read("cache/cache-v1.db-shm").size(), 32768);
  EXPECT_TRUE(has(local, 2));
  EXPECT_EQ(theirs.run("COMMIT; SELECT length(CAST(data AS TEXT)) FROM blobs"), SQLITE_OK);
  EXPECT_THAT(warnings(), IsEmpty());
}

TEST_F(DatabaseLocks, ACacheThatCanOnlyBeReadStillHits) {
  {
    cache::LocalCache local(config, log);
    put(local, 1);
  }
  for (const std::string& file : os::entries_starting(config.cache_dir, "")) {
    ::chmod(file.c_str(), 0444);
  }
  for (const char* dir : {"", "cache"}) ::chmod(path(dir).c_str(), 0755);
  in_child([&] {
    ASSERT_TRUE(::getuid() != 0 || ::setuid(54321) == 0);
    cache::LocalCache local(config, log);
    EXPECT_TRUE(has(local, 1) && !has(local, 2));
    EXPECT_THAT(warnings(), IsEmpty());
  });
}

}  // namespace
}  // namespace test
