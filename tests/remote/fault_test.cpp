#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <thread>

#include "base/limits.h"
#include "os/files.h"
#include "remote/cluster.h"
#include "support/faults.h"

// A store that is never in the way: docs/remote.md has the table that this checks.
namespace test {
namespace {

constexpr int kernels = 6;

template <class Base>
class Faulty : public Base {
 protected:
  using Base::config, Base::n, Base::stats, Base::tiny, Base::warnings;

  /// Every kernel comes back, and the fault is not met again for each.
  void expect_one_warning(const std::string& cause) {
    const std::size_t before = warnings().size();
    this->next_node();
    {
      Engine engine(config);
      for (int i = 0; i < kernels; ++i) engine.compile(tiny, n(i), spirv64());
    }
    stats = Cache(config).stats();
    EXPECT_EQ(stats.compiles + stats.remote_hits, kernels);
    // On a slow machine the first pause may end meanwhile.
    EXPECT_THAT(stats.remote_faults, testing::AnyOf(1, 2, 3));
    ASSERT_EQ(warnings().size(), before + 1);
    EXPECT_THAT(warnings().back(), Has("the remote cache", cause));
    EXPECT_THAT(warnings().back(), Not(Has("sesame")));
  }

  /// Waits until kernel 1, which the store has, comes from there.
  void expect_return(Engine& engine) {
    EXPECT_TRUE(eventually([&] { return engine.contains({tiny, n(1), spirv64()}); }));
    EXPECT_EQ(engine.compile(tiny, n(1), spirv64()).origin(), Origin::remote);
    EXPECT_EQ(warnings().size(), 1);
  }
};

using Network = Faulty<EachStore>;
INSTANTIATE_TEST_SUITE_P(, Network, testing::Values("redis", "http", "s3"), parameter_name);

TEST_P(Network, ADeadStore) {
  config.remote = server.fresh(free_port());
  expect_one_warning("Connection refused");
  EXPECT_EQ(stats.remote_faults, 1);
  EXPECT_THAT(Engine(config).explain({tiny, n(kernels), spirv64()}).reasons,
              ElementsAre(Has("the remote cache can't be used now")));
  const Outcome report = kcache({"stats"});
  EXPECT_EQ(report.status, 0);
  EXPECT_THAT(report.out, Has("faults", "Connection refused"));
  EXPECT_EQ(kcache({"push"}).status, 1);
}

TEST_P(Network, ASilentStoreComesBackAndGetsWhatItMissed) {
  Relay relay(server.port);
  config.remote = server.fresh(relay.port);
  on_new_node(tiny, n(1));
  config.remote.timeout = 500ms;
  relay.delay = 1h;
  next_node();
  Engine engine(config);
  for (int i = 2; i < 2 + kernels; ++i) engine.compile(tiny, n(i), spirv64());
  EXPECT_EQ(engine.stats().remote_faults, 1);
  EXPECT_THAT(warnings(), ElementsAre(Has("no answer within 500 ms")));
  relay.delay = 0ms;
  expect_return(engine);
  EXPECT_TRUE(eventually([&] { return engine.stats().remote_uploads == kernels; }));
}

TEST_P(Network, AStoreThatAnswersLateButInTime) {
  Relay relay(server.port);
  config.remote = server.fresh(relay.port);
  config.remote.read_only = true;
  config.remote.timeout = 800ms;
  relay.delay = 250ms;
  expect_one_warning("KJIT_REMOTE_TIMEOUT");
  EXPECT_EQ(stats.remote_faults, 1);
}

TEST_P(Network, AWrongPassword) {
  config.remote = server.fresh(0, "not sesame");
  if (server.kind == "s3") ::setenv("AWS_SECRET_ACCESS_KEY", "sesame", 1);
  expect_one_warning(server.kind == "redis" ? "password is wrong"
                     : server.kind == "s3"  ? "SignatureDoesNotMatch"
                                            : "401");
  EXPECT_EQ(stats.remote_faults, 1);
}

TEST_P(Network, ATruncatedReply) {
  Relay relay(server.port);
  config.remote = server.fresh(relay.port);
  on_new_node(tiny, n(0));
  relay.cut_after = 700;
  expect_one_warning(server.kind == "redis" ? "closed the connection" : "partial file");
}

TEST_P(Network, AnOversizedReply) {
  const std::string name = entry_set_of(on_new_node(tiny, n(0)));
  client().put(
      std::array{remote::Object{name, std::string(limits::remote_object_bytes * 9 / 8, 0)}});
  expect_one_warning("past the limit of 64 MiB");
  client().remove(std::array{name});
}

using Faults = Faulty<Cluster>;

TEST_F(Faults, AFullOrReadOnlyRedisIsStillRead) {
  Server server("redis");
  config.remote = server.fresh();
  on_new_node(tiny, n(kernels - 1));
  server.redis({"config", "set", "maxmemory", "1"});
  expect_one_warning("it is full");
  EXPECT_EQ(stats.remote_hits, 1);

  server.redis({"config", "set", "maxmemory", "0"});
  server.redis({"acl", "setuser", "reader", "on", ">sesame", "~*", "+get", "+select"});
  config.remote.url = concat("redis://reader:sesame@127.0.0.1:", server.port, "/1");
  expect_one_warning("NOPERM");
  EXPECT_EQ(stats.remote_hits, 1);
}

TEST_F(Faults, ARedisUserNeedsOnlyTheCommandsThatTheManualLists) {
  Server server("redis");
  config.remote = server.fresh();
  server.redis({"acl", "setuser", "node", "on", ">sesame", "~kjit:*", "~kjit-lease:*", "+get",
                "+set", "+eval", "+pexpire", "+select"});
  config.remote.url = concat("redis://node:sesame@127.0.0.1:", server.port, "/1");
  on_new_node(tiny, n(1));
  EXPECT_EQ(on_new_node(tiny, n(1)).origin(), Origin::remote);
  EXPECT_THAT(warnings(), IsEmpty());
}

TEST_F(Faults, AFullReadOnlyOrRedirectingWebServer) {
  Server server("http");
  const RemoteConfig usual = server.fresh();
  config.remote = usual;
  for (const auto& [place, cause] : {std::pair{"/full/", "the server is full"},
                                     {"/static/", "doesn't allow this method"},
                                     {"/moved/", "not followed"}}) {
    config.remote.url = replace_all(usual.url, "/cache/", place);
    expect_one_warning(cause);
    EXPECT_EQ(stats.remote_uploads, 0);
  }
}

TEST_F(Faults, AnEntryPastTheServersLimitHoldsUpNoOther) {
  Server server("http");
  config.remote = server.fresh();
  config.remote.url = replace_all(config.remote.url, "/cache/", "/small/");
  {
    Engine engine(config);
    for (const unsigned words : {1000U, 8000U}) {  // On its entry set, and as a blob.
      std::string text = "kernel void k(global uint* p) { *p = 0; }\nconstant uint table[] = {";
      for (unsigned i = 0; i < words; ++i) text += concat(i * i * 2654435761U, "u,");
      text += "};\nkernel void read(global uint* p) { *p = table[*p]; }";
      engine.compile(Template(text, "k", {.name = "k.cl"}), {}, spirv64());
    }
    engine.compile(tiny, n(1), spirv64());
  }
  EXPECT_THAT(warnings(), ElementsAre(Has("too large for the remote cache")));

  const RemoteConfig remote = std::exchange(config.remote, {});
  compile(tiny, n(2), spirv64());
  config.remote = remote;
  EXPECT_THAT(error_of<CacheError>([&] { RemoteCache::open(config)->push(Cache(config)); }),
              Has("pushed 1 to", "but not 2"));
  for (const int value : {1, 2}) EXPECT_EQ(on_new_node(tiny, n(value)).origin(), Origin::remote);
}

TEST_F(Faults, AnObjectThatCantBeReadOrReplacedHoldsUpNoOther) {
  config.remote = {.url = "file://" + path("store"), .timeout = 60s};
  const auto file_of = [&](int value) {
    const std::string name = entry_set_of(on_new_node(tiny, n(value)));
    return path(concat("store/", name.substr(0, 2), '/', name));
  };
  const std::string oversized = file_of(1);
  const std::string blocked = file_of(2);
  ASSERT_EQ(::truncate(oversized.c_str(), limits::remote_object_bytes + 1), 0);
  os::remove_file(blocked);
  os::make_dirs(blocked);

  next_node();
  config.recompile = true;  // So that only uploads use the store.
  {
    Engine engine(config);
    for (const int value : {1, 2, 3}) engine.compile(tiny, n(value), spirv64());
  }
  config.recompile = false;
  EXPECT_EQ(Cache(config).stats().remote_uploads, 2);
  EXPECT_EQ(Cache(config).stats().remote_faults, 0);
  EXPECT_THAT(warnings(), ElementsAre(Has("the store refuses it")));
  EXPECT_THAT(error_of<CacheError>([&] { RemoteCache::open(config)->push(Cache(config)); }),
              Has("but not 1"));
  for (const int value : {1, 3}) EXPECT_EQ(on_new_node(tiny, n(value)).origin(), Origin::remote);
}

TEST_F(Faults, ARestartBetweenRequestsGoesUnnoticed) {
  Server server("redis");
  config.remote = server.fresh();
  const Config first = config;
  on_new_node(tiny, n(1));
  server.redis({"save"});
  Engine engine(first);
  EXPECT_FALSE(engine.contains({tiny, n(2), spirv64()}));
  server.stop();
  server.start();
  EXPECT_EQ(engine.compile(tiny, n(1), spirv64()).origin(), Origin::remote);
  EXPECT_THAT(warnings(), IsEmpty());
}

// As when a name moves to a new primary, and the old one stays up as a replica.
TEST_F(Faults, AFaultEndsEveryConnectionToAFormerPrimary) {
  Server former("redis");
  Server current("redis");
  config.remote = former.fresh();
  remote::Client store([&] { return remote::endpoint_of(config)->connect(); }, 60s);
  const std::array objects{remote::Object{object_name(remote::Kind::trial, {}), "bytes"}};
  former.redis({"client", "pause", "300"});  // So that each thread needs a connection of its own.
  {
    std::array<std::jthread, 3> writers;
    for (std::jthread& writer : writers) writer = std::jthread([&] { store.put(objects); });
  }
  former.redis({"replicaof", "127.0.0.1", concat(current.port)});
  config.remote = current.fresh();
  EXPECT_THAT(error_of<CacheError>([&] { store.put(objects); }), Has("it is a replica"));
  EXPECT_NO_THROW(store.put(objects));
}

TEST_F(Faults, CertificatesAreVerified) {
  for (const char* kind : {"rediss", "https"}) {
    Server server(kind);
    const RemoteConfig trusting = server.fresh();
    config.remote = trusting;
    config.remote.ca_file = "";
    expect_one_warning("certificate");
    config.remote = trusting;
    config.remote.url = replace_all(trusting.url, "127.0.0.1", "localhost");
    expect_one_warning("certificate");
  }
}

TEST_F(Faults, AServerOfAnotherKind) {
  Server server("http");
  config.remote = server.fresh();
  config.remote.url = concat("redis://:sesame@127.0.0.1:", server.port);
  expect_one_warning("doesn't speak Redis");
}

TEST_F(Faults, ALibraryThatCantBeOpened) {
  if (is_left_out("servers/usr/sbin/nginx"))
    GTEST_SKIP() << "conda's programs look in their environment first";
  config.remote = {.url = concat("http://127.0.0.1:", free_port()), .key = "secret"};
  for (const char* name : {"lib/libcurl.so.4", "lib/libcurl-gnutls.so.4"}) write(name, "junk");
  const Outcome outcome = kcache({"compile", write("k.cl", "kernel void k() {}"), "-t", "spirv64"},
                                 {"LD_LIBRARY_PATH=" + path("lib")});
  EXPECT_THAT(outcome.out, Has("compiled"));
  EXPECT_THAT(split(trim(outcome.err), '\n'), ElementsAre(testing::HasSubstr("install libcurl")));
}

TEST_F(Faults, AFolderThatHangsComesBack) {
  config.remote = {.url = "file://" + path("store")};
  on_new_node(tiny, n(1));
  config.remote.timeout = 500ms;
  next_node();
  Engine engine(config);
  hang_at(path("store"));
  for (int i = 2; i < 2 + kernels; ++i) engine.compile(tiny, n(i), spirv64());
  EXPECT_EQ(engine.stats().remote_faults, 1);
  EXPECT_THAT(warnings(), ElementsAre(Has("no answer within 500 ms")));
  hang_at("");
  expect_return(engine);
}

TEST_F(Faults, AFolderThatIsAFileOrThatOthersCanWriteTo) {
  config.remote = {.url = "file://" + write("file", "")};
  expect_one_warning("Not a directory");

  config.remote.url = "file://" + path("open");
  os::make_dirs(path("open"));
  ::chmod(path("open").c_str(), 01777);
  expect_one_warning("set KJIT_REMOTE_KEY");
  config.remote.key = "secret";
  const std::string name = entry_set_of(on_new_node(tiny, n(1)));
  EXPECT_EQ(stats.remote_uploads, 1);
  struct stat subfolder{};
  ::stat(path("open/" + name.substr(0, 2)).c_str(), &subfolder);
  EXPECT_EQ(subfolder.st_mode & 07777, 0777);

  // Closing the root alone leaves the entry open to others.
  ::chmod(path("open").c_str(), 0755);
  config.remote.key = "";
  EXPECT_EQ(on_new_node(tiny, n(1)).origin(), Origin::compiled);
}

TEST_F(Faults, ExitWaitsForUploadsButNotForEver) {
  Server server("http");
  Relay relay(server.port);
  config.remote = server.fresh(relay.port);
  config.recompile = true;  // So that only uploads use the store.
  const auto compile_and_exit = [&](int value) {
    write("k.cl", "kernel void k(global int* p) { *p = N; }");
    return kcache({"compile", path("k.cl"), "-t", "spirv64", concat("-DN=", value)},
                  {"KJIT_RECOMPILE=1", "KJIT_WAIT_TIMEOUT=1s", "KJIT_REMOTE_TIMEOUT=1d"});
  };
  relay.delay = 1h;
  const Outcome stuck = compile_and_exit(1);
  EXPECT_EQ(stuck.status, 0);
  EXPECT_THAT(stuck.err, Has("uploads to the remote cache unfinished"));

  relay.delay = 100ms;
  in_child([&] {
    // Registered first, so it runs last, and keeps the test's own clean-up from running here.
    std::atexit([] { ::_exit(0); });
    Engine never_destroyed(config);
    never_destroyed.compile(tiny, n(1), spirv64());
    std::exit(0);
  });
  config.recompile = false;
  EXPECT_EQ(on_new_node(tiny, n(1)).origin(), Origin::remote);
}

TEST_F(Faults, AForkedChildAndAHostWithNoStandardDescriptors) {
  Server server("rediss");
  config.remote = server.fresh();
  for (int i = 1; i <= 4; ++i) on_new_node(tiny, n(i));
  next_node();
  Engine engine(config);
  engine.compile(tiny, n(1), spirv64());
  in_child([&] {
    for (const int number : {0, 1, 2}) ::close(number);
    EXPECT_EQ(engine.compile(tiny, n(2), spirv64()).origin(), Origin::remote);
    for (const int number : {1, 2}) os::Descriptor(::dup(number)).write("stray output\r\n");
    EXPECT_EQ(engine.compile(tiny, n(3), spirv64()).origin(), Origin::remote);
    EXPECT_EQ(engine.stats().remote_faults, 0);
  });
  EXPECT_EQ(engine.compile(tiny, n(4), spirv64()).origin(), Origin::remote);
  EXPECT_THAT(warnings(), IsEmpty());
}

}  // namespace
}  // namespace test
