#include <malloc.h>
#include <sched.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <thread>

#include "base/hash.h"
#include "bench.h"
#include "cache/database.h"
#include "cache/local_cache.h"
#include "core/template_data.h"
#include "support/synthetic.h"

namespace bench {
namespace {

constexpr std::size_t code_size = 12 << 10;
/// Visits every number below a count, in a scattered order.
constexpr std::uint64_t stride = 7919;

/// A cache of `axpy<float32, n>` for each n below a count. All but the code is a real entry's.
class Filled {
 public:
  explicit Filled(std::uint64_t count) {
    const Key real = Engine(cache.config).compile(axpy, {float64, 1}, target).key();
    cache::Database database(cache.config, nullptr);
    cache::Entry entry;
    database.read({}, [&](cache::Store& store) { entry = store.find(real).entries.at(0).entry; });
    for (std::uint64_t n = 0; n < count;) {
      database.write({}, [&](cache::Store& store) {
        for (const std::uint64_t end = n + 1000; n < end; ++n) {
          const test::Synthetic made(n, code_size);
          entry.key = key_of({axpy, {float32, n}, target});
          entry.code = made.entry.code;
          store.insert(entry, made.entry.created);
          store.insert_blob(entry.code, *made.blobs.at(entry.code));
        }
      });
    }
    database.checkpoint({});
  }

  static Filled& with(std::int64_t count) {
    static std::map<std::int64_t, Filled> all;
    return all.try_emplace(count, count).first->second;
  }

  const FreshCache cache;
  const Template axpy{axpy_source, "axpy"};
  const Target target = Target::parse("sm_90");
};

void bare_select(State& state) {
  static const FreshCache place;
  static cache::Connection database = [] {
    const std::string path = place.dir.path() + "/bare.db";
    os::create_file(path, 0600);
    cache::Connection made(path, cache::Connection::Mode::read_write);
    made.run_script(
        "PRAGMA journal_mode = WAL; CREATE TABLE t(key BLOB PRIMARY KEY, checksum BLOB, code "
        "BLOB)");
    made.transaction([&] {
      for (std::uint64_t n = 0; n < 20'000; ++n) {
        const test::Synthetic row(n, code_size);
        made.run("INSERT INTO t VALUES (?, ?, ?)", cache::Blob{bytes_of(row.entry.key)},
                 cache::Blob{bytes_of(row.entry.code)}, cache::Blob{*row.blobs.at(row.entry.code)});
      }
    });
    made.run("PRAGMA wal_checkpoint(TRUNCATE)");
    return made;
  }();
  std::uint64_t n = 0;
  for ([[maybe_unused]] auto _ : state) {
    const Digest key = hash(bytes_of(n = (n + stride) % 20'000));
    cache::Rows row =
        database.query("SELECT checksum, code FROM t WHERE key = ?", cache::Blob{bytes_of(key)});
    if (!row.next() || row.bytes(0) != bytes_of(hash(row.bytes(1)))) {
      state.SkipWithError("the row is wrong");
    }
  }
}

/// The whole of `Engine::compile`. The memory tier holds fewer than the cycle, so it never hits.
void disk_hit(State& state) {
  const Filled& filled = Filled::with(state.range());
  Config config = filled.cache.config;
  config.max_memory_entries = 100;
  Engine engine(config);
  std::uint64_t n = 0;
  for ([[maybe_unused]] auto _ : state) {
    n = (n + stride) % static_cast<std::uint64_t>(state.range());
    benchmark::DoNotOptimize(engine.compile(filled.axpy, {float32, n}, filled.target));
  }
  if (std::cmp_not_equal(engine.stats().disk_hits, state.iterations())) {
    state.SkipWithError("not all were disk hits");
  }
}

/// Keeps this thread on one core, or off it, while it lives. The scheduler often puts a writer that
/// wakes on the reader's core, which would then be all that is measured.
class Placed {
 public:
  Placed(int core, bool is_on_it) {
    ::sched_getaffinity(0, sizeof before_, &before_);
    cpu_set_t cores = before_;
    CPU_CLR(static_cast<std::size_t>(core), &cores);
    if (is_on_it) CPU_XOR(&cores, &cores, &before_);
    ::sched_setaffinity(0, sizeof cores, &cores);
  }
  ~Placed() { ::sched_setaffinity(0, sizeof before_, &before_); }

 private:
  cpu_set_t before_;
};

/// The writer stores as fast as `per_second` compiles could, or without a pause if that is 0.
void disk_hit_beside_writer(State& state, int per_second) {
  const Config& config = Filled::with(state.range()).cache.config;
  {
    const int core = ::sched_getcpu();
    const std::jthread writer([&](const std::stop_token& stop) {
      const Placed elsewhere(core, false);
      const Log log(config);
      cache::LocalCache local(config, log);
      for (std::uint64_t n = 1ULL << 40; !stop.stop_requested(); ++n) {
        const test::Synthetic made(n, code_size);
        local.entries.store({&made.entry, 1}, made.blobs);
        if (per_second != 0) {
          std::this_thread::sleep_for(std::chrono::microseconds(1'000'000 / per_second));
        }
      }
    });
    const Placed here(core, true);
    disk_hit(state);
  }
  Cache(config).purge({.entry = "made_up"});
}

void open_and_hit(State& state) {
  const Filled& filled = Filled::with(state.range());
  std::uint64_t n = 0;
  for ([[maybe_unused]] auto _ : state) {
    n = (n + stride) % static_cast<std::uint64_t>(state.range());
    Engine(filled.cache.config).compile(filled.axpy, {float32, n}, filled.target);
  }
}

/// A virtual machine may drop a large file from memory and keep a small one, which would then be
/// all that a comparison measures. No connection may be open.
void read_into_memory(const FreshCache& cache) {
  std::ifstream(cache.dir.path() + "/cache-v1.db")
      .ignore(std::numeric_limits<std::streamsize>::max());
}

double status_in_mb(std::string_view field) {
  const std::string status = os::read_file("/proc/self/status").value();
  return std::stod(status.substr(status.find(field) + field.size())) / 1000;
}

/// Times `work` on a cache, and reports how far it raised the resident memory.
void on_whole_cache(State& state, const FreshCache& place,
                    const std::function<void(Cache&)>& work) {
  read_into_memory(place);
  Cache cache(place.config);
  ::malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << "5";  // Resets the peak.
  const double before = status_in_mb("VmRSS:");
  for ([[maybe_unused]] auto _ : state) work(cache);
  state.counters["added_MB"] = status_in_mb("VmHWM:") - before;
}

void list(State& state) {
  on_whole_cache(state, Filled::with(state.range()).cache, [](Cache& cache) {
    cache.list({}, [](const EntrySummary& entry) { benchmark::DoNotOptimize(&entry); });
  });
}

void verify(State& state) {
  on_whole_cache(state, Filled::with(state.range()).cache, [&](Cache& cache) {
    if (!cache.verify().problems.empty()) state.SkipWithError("the cache is damaged");
  });
}

void purge(State& state, const EntryFilter& filter) {
  const FreshCache copy;
  std::filesystem::copy(Filled::with(state.range()).cache.dir.path(), copy.dir.path());
  ::sync();
  on_whole_cache(state, copy, [&](Cache& cache) {
    if (cache.purge(filter).entries == 0) state.SkipWithError("nothing was purged");
  });
}
void purge_all(State& state) { purge(state, {}); }
void purge_sixteenth(State& state) { purge(state, {.key_prefix = "7"}); }

BENCHMARK(bare_select)->UseRealTime();
BENCHMARK(disk_hit)->Arg(20'000)->UseRealTime();
BENCHMARK_CAPTURE(disk_hit_beside_writer, steady, 500)->Arg(20'000)->UseRealTime();
BENCHMARK_CAPTURE(disk_hit_beside_writer, flat_out, 0)->Arg(20'000)->UseRealTime();
BENCHMARK(disk_hit)->Name("scale_hit_200k")->Arg(200'000)->UseRealTime();
BENCHMARK(disk_hit)->Name("scale_hit_20k")->Arg(20'000)->UseRealTime();
#define AT_BOTH_SIZES(function, ...)                                                            \
  BENCHMARK(function)->Name("scale_" #function "_20k")->Arg(20'000)->UseRealTime() __VA_ARGS__; \
  BENCHMARK(function)->Name("scale_" #function "_200k")->Arg(200'000)->UseRealTime() __VA_ARGS__
AT_BOTH_SIZES(open_and_hit, ->Unit(benchmark::kMicrosecond));
AT_BOTH_SIZES(list, ->Unit(benchmark::kMillisecond));
AT_BOTH_SIZES(verify, ->Unit(benchmark::kMillisecond)->Iterations(1));
AT_BOTH_SIZES(purge_all, ->Unit(benchmark::kMillisecond)->Iterations(1));
AT_BOTH_SIZES(purge_sixteenth, ->Unit(benchmark::kMillisecond)->Iterations(1));

const Ratio hit("disk hit, over a bare SELECT with its checksum", "disk_hit", "bare_select",
                at_most, 2);
const Ratio steady("reading rate beside a writer of 500 entries a second", "disk_hit",
                   "disk_hit_beside_writer/steady", at_least, 0.8);
const Ratio flat_out("reading rate beside a writer that never pauses", "disk_hit",
                     "disk_hit_beside_writer/flat_out", at_least, 0.8);
const Ratio large_hit("200,000 entries over 20,000: a hit", "scale_hit_200k", "scale_hit_20k",
                      at_most, 1.5);
const Ratio large_open("200,000 entries over 20,000: opening, a hit and closing",
                       "scale_open_and_hit_200k", "scale_open_and_hit_20k", at_most, 1.5);
const Ratio large_list("200,000 entries over 20,000: ls", "scale_list_200k", "scale_list_20k",
                       at_most, 15);
const Ratio large_verify("200,000 entries over 20,000: verify", "scale_verify_200k",
                         "scale_verify_20k", at_most, 15);
const Ratio large_purge("200,000 entries over 20,000: purge --all", "scale_purge_all_200k",
                        "scale_purge_all_20k", at_most, 15);
const Ratio large_filter("200,000 entries over 20,000: purging a sixteenth",
                         "scale_purge_sixteenth_200k", "scale_purge_sixteenth_20k", at_most, 15);

}  // namespace
}  // namespace bench
