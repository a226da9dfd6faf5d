#include <unistd.h>

#include <array>
#include <map>

#include "bench.h"
#include "cache/database.h"
#include "crypto/pem.h"
#include "crypto/primitives.h"
#include "remote/endpoint.h"
#include "remote/names.h"
#include "remote/object_signer.h"
#include "servers.h"

namespace bench {
namespace {

using namespace std::chrono_literals;

constexpr int kernel_count = 500;
constexpr auto round_trip = 20ms;

/// `axpy` for `sm_90`, built once: half of the kernels one by one, and half in batches.
struct Built {
  Built() {
    for (int n = 1; n <= kernel_count; ++n) requests.push_back({axpy, {float32, n}, target});
    Config quiet = cache.config;
    quiet.log_level = LogLevel::error;
    Engine engine(quiet);
    cache::Database database(cache.config, nullptr);
    for (const Request& request : alone()) {
      const Key key = engine.compile(axpy, request.specialization, target).key();
      database.read({}, [&](cache::Store& store) {
        names.push_back(remote::entry_set_name(key, store.find(key).entries.at(0).entry.toolchain));
      });
    }
    engine.compile(requests);
  }
  std::span<const Request> alone() const { return std::span(requests).first(kernel_count / 2); }

  const FreshCache cache;
  const Template axpy{axpy_source, "axpy"};
  const Target target = Target::parse("sm_90");
  std::vector<Request> requests;
  std::vector<std::string> names;  ///< In the store, of those built alone.
};

const Built& built() {
  static const Built once;
  return once;
}

/// A server that has them all, twice: `near`, and `far` behind a relay.
struct Filled {
  explicit Filled(const std::string& kind) : server(kind) {}

  static Filled& with(const std::string& kind) {
    static std::map<std::string, Filled> all;
    return all.try_emplace(kind, kind).first->second;
  }

  Config settings(const FreshCache& node, bool is_far) {
    std::optional<RemoteConfig>& remote = is_far ? far : near;
    Config config = node.config;
    server.route_through(is_far ? relay.port : 0);
    const bool is_new = !remote;
    if (is_new) remote = server.fresh(is_far ? relay.port : 0);
    config.remote = *remote;
    if (is_new) RemoteCache::open(config)->push(Cache(built().cache.config));
    return config;
  }

  test::Server server;
  test::Relay relay{server.port};
  std::optional<RemoteConfig> near, far;
};

/// A blocking socket, with the least of the protocol.
std::function<std::size_t(const std::string&)> redis_getter(const test::Server& server,
                                                            const Config& config) {
  const auto socket = std::make_shared<os::Descriptor>(test::connect_to(server.port));
  auto get = [socket, buffer = std::string(64 << 10, '\0')](const std::string& line) mutable {
    socket->write(line + "\r\n");
    const auto receive = [&] {
      return static_cast<std::size_t>(::read(socket->get(), buffer.data(), buffer.size()));
    };
    std::size_t received = receive();
    const std::size_t size = buffer[0] == '$' ? std::strtoul(&buffer[1], nullptr, 10) : 0;
    while (size > 0 && received < buffer.find('\n') + size + 3) received += receive();
    return size;
  };
  get(concat("AUTH ", server.password));
  get("SELECT " + os::file_name(config.remote.url));
  return [get](const std::string& name) mutable { return get("GET kjit:" + name); };
}

/// One request on an open connection, with no check of what comes back: for HTTP and S3, through
/// libcurl as kjit calls it.
void bare_get(State& state, const std::string& kind) {
  const FreshCache node;
  Filled& filled = Filled::with(kind);
  const Config config = filled.settings(node, false);
  const auto store = remote::endpoint_of(config)->connect();
  std::function<std::size_t(const std::string&)> get = [&](const std::string& name) {
    remote::Deadline deadline(10s);
    return store->get({&name, 1}, deadline)[0].value().size();
  };
  if (kind == "redis") get = redis_getter(filled.server, config);
  if (kind == "file") {
    get = [dir = remote::Url::parse(config.remote.url).path](const std::string& name) {
      return os::read_file(concat(dir, '/', name.substr(0, 2), '/', name)).value().size();
    };
  }
  auto name = built().names.begin();
  state.counters["bytes"] = static_cast<double>(get(*name));
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(get(*++name));
}

/// The whole of `Engine::compile`. Another thread writes the hits to the local cache afterwards,
/// and `fill_us` is what was left of that for each when the engine ended.
void hit(State& state, const std::string& kind) {
  const FreshCache node;
  std::optional<Engine> engine(Filled::with(kind).settings(node, false));
  auto request = built().alone().begin();
  engine->compile(request->source, request->specialization, request->target);
  for ([[maybe_unused]] auto _ : state) {
    ++request;
    engine->compile(request->source, request->specialization, request->target);
  }
  if (engine->stats().remote_hits != built().alone().size()) state.SkipWithError("not all hit");
  const auto start = os::Clock::now();
  engine.reset();
  state.counters["fill_us"] = {
      std::chrono::duration<double, std::micro>(os::Clock::now() - start).count(),
      benchmark::Counter::kAvgIterations};
}

/// What a key pair adds to each object that is fetched, in place of the shared secret's check.
void check_signature(State& state) {
  using enum crypto::KeyKind;
  const std::string key = crypto::ed25519_generate();
  const remote::Object object =
      remote::ObjectSigner(Config{.signing_key = to_pem(key, private_key)})
          .sign("name", std::string(7000, 'x'));
  const remote::ObjectSigner reader(
      Config{.trusted_keys = to_pem(crypto::ed25519_public_key(key), public_key)});
  for ([[maybe_unused]] auto _ : state)
    benchmark::DoNotOptimize(reader.verify(object.name, object.bytes));
}
BENCHMARK(check_signature)->Name("remote_check_signature")->Unit(benchmark::kMicrosecond);

/// From a new engine to the end of its writes to an empty local cache.
void prewarm(State& state, const std::string& kind) {
  Filled& filled = Filled::with(kind);
  const FreshCache node;
  const Config config = filled.settings(node, true);
  filled.relay.delay = round_trip;
  const auto commands = [&] {
    return kind == "redis" ? filled.server.redis_figure("total_commands_processed") : 0;
  };
  const std::uint64_t before = commands();
  filled.relay.bytes_up = filled.relay.bytes_down = 0;
  for ([[maybe_unused]] auto _ : state) {
    Engine engine(config);
    engine.compile(built().requests);
    if (engine.stats().remote_hits != kernel_count) state.SkipWithError("not all hit");
  }
  if (kind == "redis") state.counters["commands"] = static_cast<double>(commands() - before);
  state.counters["bytes_up"] = static_cast<double>(filled.relay.bytes_up);
  state.counters["bytes_down"] = static_cast<double>(filled.relay.bytes_down);
}

void far_get(State& state, const std::string& kind) {
  Filled& filled = Filled::with(kind);
  const FreshCache node;
  const auto store = remote::endpoint_of(filled.settings(node, true))->connect();
  filled.relay.delay = round_trip;
  remote::Deadline deadline(10s);
  store->get(std::array{built().names[0]}, deadline);
  for ([[maybe_unused]] auto _ : state) store->get(std::array{built().names[0]}, deadline);
}

/// A server that is not installed fails its own rows, and no others.
void on(State& state, void (*measure)(State&, const std::string&), const char* kind) try {
  measure(state, kind);
} catch (const Error& error) {
  state.SkipWithError(error.what());
}

#define MEASURE(function, kind, iterations)        \
  BENCHMARK_CAPTURE(on, function, function, #kind) \
      ->Name("remote_" #function "_" #kind)        \
      ->UseRealTime()                              \
      ->Iterations(iterations)                     \
      ->Unit(benchmark::kMicrosecond)
#define HIT_ON(kind)                                                                \
  MEASURE(bare_get, kind, kernel_count / 2 - 1);                                    \
  MEASURE(hit, kind, kernel_count / 2 - 1);                                         \
  const Ratio kind##_hit("remote hit over a bare GET: " #kind, "remote_hit_" #kind, \
                         "remote_bare_get_" #kind, at_most, 3)
#define PREWARM_ON(kind)                                                              \
  MEASURE(prewarm, kind, 1);                                                          \
  const Ratio kind##_prewarm("fetching 500 kernels, in round trips of 20 ms: " #kind, \
                             "remote_prewarm_" #kind, "remote_far_get_redis", at_most, 25)
MEASURE(far_get, redis, 5);
HIT_ON(redis);
HIT_ON(http);
HIT_ON(s3);
HIT_ON(file);
PREWARM_ON(redis);
PREWARM_ON(http);
PREWARM_ON(s3);

}  // namespace
}  // namespace bench
