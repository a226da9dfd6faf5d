#include <unistd.h>

#include <cstdlib>

#include "os/files.h"
#include "remote/cluster.h"
#include "remote/stores/aws.h"
#include "support/faults.h"

namespace test {
namespace {

using remote::Url;
using Settings = Cluster;

TEST(Urls, AreReadAsPeopleTypeThem) {
  const Url full = Url::parse(" REDIS://a%20b:p@s:s%2F#?@[::1]:6380/2/\r\n");
  EXPECT_EQ(full.str(), "redis://[::1]:6380/2");
  EXPECT_EQ(full.user, "a b");
  EXPECT_EQ(full.password, "p@s:s/#?");
  EXPECT_EQ(Url::parse("file:///my cache/a@b/%c3%A9//").path, "/my cache/a@b/é");
  EXPECT_EQ(Url::parse("https://my-host.lan/a b+é").str(), "https://my-host.lan/a%20b%2B%C3%A9");
}

TEST_F(Settings, AMistakeIsNamedAndNeverQuoted) {
  config.remote.key = "key";
  for (const auto& [url, cause] : std::vector<std::pair<std::string, std::string>>{
           {"sesame@localhost:6379", "not a URL"},
           {"/mnt/sesame", "file:///FOLDER"},
           {"\"redis://:sesame@localhost\"", "not a URL"},
           {"ftp://u:sesame@localhost", "scheme"},
           {"redis://user:sesame", "port"},
           {"redis://:sesame@localhost:70000", "port"},
           {"redis://:open/sesame@localhost", "%2F"},
           {"redis://:sesame%@localhost", "%25"},
           {"redis://:sesame%0a@localhost", "control character"},
           {"redis://:sesame@", "no host"},
           {"http://:sesame@localhost,localhost", "host"},
           {"redis://:sesame@localhost,", "no host"},
           {"redis+sentinel://:sesame@localhost", "master's name"},
           {"redis+sentinel://localhost/name/sesame", "database"},
           {"redis://localhost/sesame", "database"},
           {"http://localhost/?token=sesame", "query"},
           {"s3://id:sesame@bucket", "AWS variables"},
           {"file://sesame/folder", "three slashes"}}) {
    config.remote.url = url;
    const std::string message = error_of<InvalidArgument>([&] { Engine{config}; });
    EXPECT_THAT(message, Has("KJIT_REMOTE: ", cause)) << url;
    EXPECT_THAT(message, Not(Has("sesame")));
  }
}

TEST_F(Settings, ASecretInTheWrongVariableIsNeverQuoted) {
  for (const std::string name :
       {"KEY_FILE", "ALLOW_UNSIGNED", "READ_ONLY", "WITH_SOURCE", "TIMEOUT"}) {
    for (const std::string& secret :
         {std::string("sesame"), " sesame\n" + std::string(5000, 'x')}) {
      const Outcome outcome =
          Sandbox::kcache({"stats"}, {concat("KJIT_REMOTE_", name, '=', secret)});
      EXPECT_NE(outcome.status, 0);
      EXPECT_THAT(outcome.out + outcome.err,
                  testing::AllOf(Has("KJIT_REMOTE_" + name), Not(Has("sesame"))));
    }
  }
  EXPECT_THAT(kcache({"stats"}, {"KJIT_REMOTE_KEY_FILE=sesame"}).err,
              Has("No such file", "goes in KJIT_REMOTE_KEY"));
}

TEST_F(Settings, ANetworkStoreNeedsAKeyUnlessTheUserOptsOut) {
  Server server("http");
  config.remote = {.url = concat("http://:a-token@127.0.0.1:", server.port, "/bearer")};
  const std::vector<std::string> command{"compile", write("k.cl", "kernel void k() {}"), "-t",
                                         "spirv64"};
  EXPECT_THAT(kcache(command).err, Has("needs KJIT_REMOTE_KEY"));
  EXPECT_THAT(kcache(command, {"KJIT_REMOTE_KEY_FILE=" + write("key", "\n")}).err, Has("is empty"));
  const std::string file = write("key", "\xef\xbb\xbfs3cret\r\n");
  EXPECT_THAT(kcache(command, {"KJIT_REMOTE_KEY_FILE=" + file}).out, Has("compiled"));
  for (const char* setting : {"KJIT_REMOTE_KEY=s3cret", "KJIT_REMOTE_ALLOW_UNSIGNED=1"}) {
    next_node();
    EXPECT_THAT(kcache(command, {setting}).out, Has("remote"));
  }
}

TEST_F(Settings, NoRemoteLoadsNoneOfItsLibraries) {
  const std::vector<std::string> command{"compile", write("k.cl", "kernel void k() {}"), "-t",
                                         "spirv64"};
  const auto loaded = [&] { return kcache(command, {"LD_DEBUG=files"}).err; };
  const auto none = testing::AllOf(Has("libc.so"), Not(Has("libcurl")), Not(Has("libhiredis")),
                                   Not(Has("libcrypto")));
  EXPECT_THAT(loaded(), none);
  Server server("redis");
  config.remote = server.fresh();
  EXPECT_THAT(loaded(), none);  // Nor does a local hit.
  next_node();
  EXPECT_THAT(loaded(), Has("libcurl", "libhiredis", "libcrypto"));
}

TEST_F(Settings, DeviceBinariesTravelAndSecretsReachNoLogOrWorker) {
  Server server("redis");
  config.remote = server.fresh();
  in_child([&] {
    ::setenv("KJIT_REMOTE", config.remote.url.c_str(), 1);
    ::setenv("KJIT_REMOTE_KEY", "sesame", 1);
    ::setenv("AWS_SECRET_ACCESS_KEY", "sesame", 1);
    config.log_level = LogLevel::debug;
    config.log = [](LogLevel, std::string_view text) { EXPECT_FALSE(contains(text, "sesame")); };
    for (const std::uint64_t builds : {1U, 0U}) {
      next_node();
      Engine engine(config);
      engine.kernel(tiny, n(1), Device::open("cpu"));
      EXPECT_EQ(engine.stats().device_builds, builds);
      EXPECT_EQ(children_of(::getpid()).empty(), builds == 0);
      for (const pid_t worker : children_of(::getpid())) {
        const std::string variables = os::read_file(concat("/proc/", worker, "/environ")).value();
        EXPECT_THAT(variables, testing::AllOf(Has("TMPDIR"), Not(Has("sesame"))));
      }
    }
  });
}

TEST_F(Settings, ATunedKernelNeedsNoTrialOnAnotherNode) {
  config.remote = {.url = "file://" + path("store")};
  const Device device = Device::open("cpu");
  const Buffer out = device.upload(std::vector<int>{0});
  int runs = 0;
  const TuningTask task{
      .source = tiny,
      .problem = "one number",
      .space = {{"BLOCK", {1, 2}}},
      .specialize = [](const Variant&) { return n(1); },
      .run =
          [&](const Variant& variant, const Kernel& kernel, const Stream& stream) {
            ++runs;
            kernel.launch({.block = variant["BLOCK"], .stream = stream}, out);
          },
      .outputs = {{out}}};
  const Variant best = Engine(config).tune(task, device).best();
  EXPECT_GT(std::exchange(runs, 0), 0);
  next_node();
  EXPECT_EQ(Engine(config).tuned(tiny, "one number", device), best);
  next_node();
  EXPECT_EQ(Engine(config).tune(task, device).best(), best);
  EXPECT_EQ(runs, 0);

  // A node that tunes again without the store can push its result over the old one.
  Config offline = config;
  offline.remote = {};
  TuningTask wider = task;
  wider.space = {{"BLOCK", {4, 8}}};
  const Variant later = Engine(offline).tune(wider, device).best();
  RemoteCache::open(config)->push(Cache(config));
  EXPECT_EQ(RemoteCache::open(config)->push(Cache(config)).entries, 0);
  next_node();
  EXPECT_EQ(Engine(config).tuned(tiny, "one number", device), later);
}

TEST_F(Settings, DoctorTriesTheStore) {
  Server server("redis");
  config.remote = server.fresh();
  const std::vector<std::string> quick{"KJIT_NVRTC=none", "KJIT_HIPRTC=none",
                                       "OCL_ICD_VENDORS=/dev/null"};
  EXPECT_THAT(kcache({"doctor"}, quick).out, Has("ok: read and written, with a key", "no faults"));
  EXPECT_EQ(trim(server.redis({"dbsize"})), "0");
  server.redis({"config", "set", "maxmemory", "1"});
  const Outcome full = kcache({"doctor", "--json"}, quick);
  EXPECT_EQ(full.status, 1);
  EXPECT_THAT(full.out, testing::AllOf(Has("it is full"), Not(Has("sesame"))));
}

TEST_F(Settings, MaintenanceWithTheWrongKeySaysSo) {
  config.remote = {.url = "file://" + path("store"), .key = "ours"};
  for (const int value : {1, 2}) on_new_node(tiny, n(value));
  RemoteCache::open(config)->check();
  EXPECT_THAT(warnings(), IsEmpty());

  config.remote.key = "mistyped";
  RemoteCache::open(config)->check();
  EXPECT_EQ(RemoteCache::open(config)->purge({.entry = "tiny"}).entries, 0);
  RemoteCache::open(config)->push(Cache(config));
  ASSERT_EQ(warnings().size(), 3);
  for (const std::string& warning : warnings()) {
    EXPECT_THAT(warning, Has("another KJIT_REMOTE_KEY"));
  }
}

TEST_F(Settings, AForbiddenCompileNamesTheEntryThatWasRefused) {
  config.remote = {.url = "file://" + path("store"), .key = "ours"};
  const Key key = on_new_node(axpy, {float32, 1}, sm_90()).key();
  config.remote.key = "mistyped";
  config.compile = CompilePolicy::forbid;
  const auto error = [&](int value) {
    return error_of<CompileForbidden>([&] { on_new_node(axpy, {float32, value}, sm_90()); });
  };
  EXPECT_THAT(error(1), Has(key.str(), "was refused", "another KJIT_REMOTE_KEY"));
  EXPECT_THAT(error(2), Has("nothing like it"));
  config.nvrtc = "none";  // Without a compiler, it gets no further than the key's index.
  EXPECT_THAT(error(1), Has(key.str(), "was refused", "another KJIT_REMOTE_KEY"));
}

TEST_F(Settings, AHomeOnNfsBecomesASharedTierWithinTheCap) {
  nfs_mount = path("home");
  os::make_dirs(nfs_mount);
  const std::string dir = config.cache_dir = nfs_mount + "/.cache/kjit";
  const auto on_another_machine = [&](int value) {
    const Origin origin = compile(tiny, n(value), spirv64()).origin();
    os::remove_tree(Cache(config).path());
    return origin;
  };
  EXPECT_EQ(on_another_machine(1), Origin::compiled);
  EXPECT_EQ(on_another_machine(1), Origin::remote);
  EXPECT_THAT(os::entries_starting(dir, ""), ElementsAre(dir + "/shared"));
  EXPECT_THAT(warnings(), IsEmpty());

  config.max_cache_size = 256 * 5000;
  std::vector<remote::Object> objects;
  for (std::uint64_t i = 0; i < 20; ++i) {
    objects = {{object_name(remote::Kind::trial, {0, i}), std::string(1000, 'x')}};
    client().put(objects);
  }
  EXPECT_THAT(os::entries_starting(dir + "/shared/00", ""),
              testing::AllOf(testing::SizeIs(5), testing::Contains(Has(objects[0].name))));

  config.remote.url = "none";
  EXPECT_EQ(on_another_machine(1), Origin::compiled);
  nfs_mount = "";
}

TEST_F(Settings, AwsProfilesAreReadAsItsOwnToolsDo) {
  remote::AwsSettings given{
      .profile = "dev", .credentials_file = path("c"), .config_file = path("s")};
  write("c",
        "\xef\xbb\xbf[default]\r\naws_access_key_id=A\r\n\r\n; a note\r\n[ dev ]  # ours\r\n"
        "  AWS_ACCESS_KEY_ID = B\r\n  aws_secret_access_key: se/sa+me=\r\naws_session_token=t==");
  write("s",
        "[profile  dev]\ns3 =\n  region = nested\n  endpoint_url = http://localhost:1\n"
        "region\xc2\xa0= eu-west-1\n");
  remote::AwsSettings read = given.with_files();
  EXPECT_EQ(read.credentials.key_id + ' ' + read.credentials.secret + ' ' + read.credentials.token,
            "B se/sa+me= t==");
  EXPECT_EQ(read.region + ' ' + read.endpoint, "eu-west-1 http://localhost:1");
  given.credentials = {"C", "own", ""};
  EXPECT_EQ(given.with_files().credentials.token, "");

  given.credentials = {};
  for (const auto& [text, cause] :
       {std::pair{"[dev]\nsesame", "line 2"},
        {"[dev]\naws_secret_access_key = sesame", "both"},
        {"[dev]\naws_access_key_id = A\naws_secret_access_key = \"sesame\"", "a quote"},
        {"[dev]\nregion = sesame.org/", "region"}}) {
    write("c", text);
    EXPECT_THAT(error_of<InvalidArgument>([&] { given.with_files(); }),
                testing::AllOf(Has(cause), Not(Has("sesame"))));
  }
  given.profile = given.credentials_file = given.config_file = "aws_secret_access_key = sesame";
  EXPECT_THAT(error_of<InvalidArgument>([&] { given.with_files(); }),
              testing::AllOf(Has("AWS_PROFILE", "is in neither"), Not(Has("sesame"))));
}

// The example of listing a bucket, from S3's manual.
TEST(Aws, SignsAsTheManualShows) {
  using namespace std::chrono;
  remote::HttpRequest request{.url = "https://examplebucket.s3.amazonaws.com/?max-keys=2&prefix=J"};
  sign(request, {"AKIAIOSFODNN7EXAMPLE", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", ""},
       "us-east-1", sys_days(2013y / May / 24));
  EXPECT_THAT(request.headers.back(),
              Has("/20130524/us-east-1/s3/aws4_request,",
                  "Signature=34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7"));
}

}  // namespace
}  // namespace test
