#include <array>
#include <set>

#include "base/hash.h"
#include "remote/cluster.h"
#include "support/synthetic.h"

// What every kind of store must do.
namespace test {
namespace {

using remote::Kind;
using remote::Object;

class Stores : public EachStore {
 protected:
  bool can_list() const { return !server.kind.starts_with("http"); }
  std::optional<std::string> object(const std::string& name) const {
    return client().get(std::array{name})[0];
  }
  std::vector<Request> axpys(int count) const {
    std::vector<Request> requests;
    for (int i = 1; i <= count; ++i) requests.push_back({axpy, {float32, i}, sm_90()});
    return requests;
  }
};
INSTANTIATE_TEST_SUITE_P(, Stores,
                         testing::Values("redis", "rediss", "valkey", "http", "https", "s3",
                                         "file"),
                         parameter_name);

TEST_P(Stores, KeepBytesByName) {
  std::vector<Object> objects;
  std::vector<std::string> names;
  for (std::uint64_t i = 0; i < 1100; ++i) {  // More than a page of any list.
    names.push_back(object_name(Kind::trial, hash(bytes_of(i))));
    objects.push_back({names.back(), concat("\r\n", bytes_of(i))});
  }
  objects[7].bytes = *Synthetic(7, 3 << 20).blobs.begin()->second;
  remote::Client store = client();
  EXPECT_THAT(store.get(std::span(names).first(3)), testing::Each(std::nullopt));
  store.put(objects);
  objects[0].bytes = "replaced";
  store.put(std::span(objects).first(1));
  const auto replies = store.get(names);
  for (std::size_t i = 0; i < names.size(); ++i) ASSERT_TRUE(replies[i] == objects[i].bytes) << i;

  for (int twice = 0; twice < 2; ++twice) store.remove(std::span(names).first(10));
  EXPECT_EQ(object(names[9]), std::nullopt);
  std::set<std::string> listed;
  const auto note = [&](const remote::Page& page) {
    for (const auto& [name, bytes] : page.items) listed.insert(concat(name, ' ', bytes));
  };
  ASSERT_EQ(store.list(note), can_list());
  EXPECT_EQ(listed.size(), can_list() ? 1090 : 0);
  EXPECT_EQ(listed.contains(names[10] + " 10"), can_list());
}

TEST_P(Stores, AHitFillsTheLocalCacheAndNoSourceTravels) {
  write("src/factor.h", "#define FACTOR 3  // header's words");
  const Template source = Template::from_file(
      write("src/k.cl",
            "#include \"factor.h\"\nkernel void k(global int* p) { *p = FACTOR; }\n"
            "#warning source's words"));
  config.remote.with_source = false;
  const Binary built = on_new_node(source);
  EXPECT_EQ(stats.remote_uploads, 1);
  EXPECT_THAT(built.log(), Has("source's words"));
  EXPECT_THAT(object(entry_set_of(built)).value(), Not(Has("words")));

  const Binary fetched = on_new_node(source);
  EXPECT_EQ(fetched.origin(), Origin::remote);
  EXPECT_EQ(fetched.code(), built.code());
  EXPECT_EQ(stats.remote_hits, 1);
  EXPECT_EQ(stats.compiles + stats.workers_started + stats.remote_uploads, 0);

  config.remote = {};
  EXPECT_EQ(compile(source, {}, spirv64()).origin(), Origin::disk);
  os::remove_tree(path("src"));
  EXPECT_THAT(Sandbox::kcache({"prewarm", "--from", config.cache_dir}, {"KJIT_RECOMPILE=1"}).out,
              Has("1 compiled"));
  EXPECT_THAT(warnings(), IsEmpty());
}

TEST_P(Stores, HeadersAndCompilersShareAStoreWithoutHarm) {
  const Template source = Template::from_file(
      write("k.cu", "#include \"v.h\"\n__global__ void k(int* p) { *p = V; }"), "k");
  const std::string usual = config.nvrtc;
  const std::string older = downloaded("nvrtc12/nvidia/cuda_nvrtc/lib");
  std::vector<std::string> codes;
  for (const Origin origin : {Origin::compiled, Origin::remote}) {
    for (const auto& [nvrtc, value] : {std::pair{usual, 1}, {usual, 2}, {older, 1}}) {
      config.nvrtc = nvrtc;
      write("v.h", concat("#define V ", value));
      const Binary binary = on_new_node(source, {}, sm_90());
      EXPECT_EQ(binary.origin(), origin);
      EXPECT_EQ(stats.misses_header, origin == Origin::compiled && value == 2);
      codes.emplace_back(binary.code());
    }
  }
  EXPECT_TRUE(std::ranges::equal(std::span(codes).first(3), std::span(codes).last(3)));

  config.nvrtc = "none";
  EXPECT_EQ(on_new_node(source, {}, sm_90()).code(), codes[2]);
  write("v.h", "#define V 2");
  EXPECT_EQ(on_new_node(source, {}, sm_90()).code(), codes[1]);
  write("v.h", "#define V 3");
  config.compile = CompilePolicy::forbid;
  EXPECT_THAT(error_of<CompileForbidden>([&] { on_new_node(source, {}, sm_90()); }),
              Has("v.h", "has changed"));
}

TEST_P(Stores, ABatchSharesOneBinaryAndALostOneIsPushedAgain) {
  config.max_compiles = 1;
  const std::string code(Engine(config).compile(axpys(32))[0].code());
  const Config builder = config;
  const auto hits_on_new_node = [&] {
    next_node();
    Engine engine(config);
    return std::ranges::count_if(axpys(32), [&](const Request& r) { return engine.contains(r); });
  };
  next_node();
  {
    Engine engine(config);
    for (const Binary& binary : engine.compile(axpys(32))) EXPECT_TRUE(binary.code() == code);
    EXPECT_EQ(engine.stats().remote_hits, 32);
  }
  EXPECT_EQ(Cache(config).usage().entries, 32);
  if (can_list()) {
    EXPECT_LT(RemoteCache::open(config)->usage()->bytes, code.size());
  }

  client().remove(std::array{object_name(Kind::blob, hash(code))});
  EXPECT_EQ(hits_on_new_node(), 0);
  EXPECT_EQ(RemoteCache::open(config)->push(Cache(builder)).entries, 32);
  EXPECT_EQ(hits_on_new_node(), 32);
  EXPECT_THAT(warnings(), IsEmpty());
}

TEST_P(Stores, ChangedSwappedAndUnsignedEntriesAreRefused) {
  const std::string other = *object(entry_set_of(on_new_node(tiny, n(2))));
  const Binary good = on_new_node(tiny, n(1));
  const std::string name = entry_set_of(good);
  const std::string bytes = *object(name);
  const std::string body(remote::ObjectSigner("").verify(name, bytes));
  std::string changed = bytes;
  changed[changed.size() - 20] ^= 1;

  for (const auto& [forged, reason] : std::vector<std::pair<std::string, std::string>>{
           {changed, "changed"},
           {bytes.substr(0, bytes.size() / 2), "changed"},
           {bytes.substr(0, 30), "cut short"},
           {other, "another name"},
           {remote::ObjectSigner("").sign(name, body).bytes, "not signed"},
           {remote::ObjectSigner("a guess").sign(name, body).bytes, "another KJIT_REMOTE_KEY"}}) {
    client().put(std::array{Object{name, forged}});
    const std::size_t before = warnings().size();
    const Binary binary = on_new_node(tiny, n(1));
    EXPECT_EQ(binary.origin(), Origin::compiled) << reason;
    EXPECT_EQ(stats.remote_refused, 1);
    ASSERT_EQ(warnings().size(), before + 1);
    EXPECT_THAT(warnings().back(), Has("refused", reason));
  }
  EXPECT_EQ(on_new_node(tiny, n(1)).origin(), Origin::remote);

  // Without a key, damage is still caught.
  config.remote.key = "";
  config.remote.allow_unsigned = true;
  EXPECT_EQ(on_new_node(tiny, n(1)).origin(), Origin::remote);
  client().put(std::array{Object{name, changed}});
  EXPECT_EQ(on_new_node(tiny, n(1)).origin(), Origin::compiled);
  EXPECT_EQ(stats.remote_refused, 1);
}

TEST_P(Stores, AReadOnlyNodeWritesNothing) {
  on_new_node(tiny, n(1));
  config.remote.read_only = true;
  EXPECT_EQ(on_new_node(tiny, n(1)).origin(), Origin::remote);
  EXPECT_EQ(object(entry_set_of(on_new_node(tiny, n(2)))), std::nullopt);
  EXPECT_THAT(error_of<CacheError>([&] { RemoteCache::open(config)->purge({}); }),
              Has("READ_ONLY"));
}

TEST_P(Stores, GeneratedSourcesTravelUnlessSourceIsLeftOut) {
  int runs = 0;
  const auto generate_on_new_node = [&] {
    next_node();
    const auto generate = [&] { return concat("// run ", ++runs, '\n'); };
    return std::string(Engine(config).generated("name", "1", generate, "k").source());
  };
  config.remote.with_source = false;
  generate_on_new_node();
  EXPECT_EQ(RemoteCache::open(config)->push(Cache(config)).entries, 0);
  config.remote.with_source = true;
  for (int node = 0; node < 2; ++node) EXPECT_EQ(generate_on_new_node(), "// run 2\n");
}

TEST_P(Stores, KcachePushesPurgesAndReports) {
  const RemoteConfig remote = std::exchange(config.remote, {});
  config.max_compiles = 1;
  const std::string large(Engine(config).compile(axpys(16))[0].code());
  const Binary first = compile(tiny, n(1), spirv64());
  const Binary second = compile(tiny, n(2), spirv64());
  config.remote = remote;
  std::string newer_format = entry_set_of(first);
  newer_format.replace(60, 3, "002");
  client().put(std::array{Object{newer_format, "a later release's"}});

  EXPECT_THAT(kcache({"push", "--target", "spirv64"}).out, Has("pushed 2 entries"));
  EXPECT_THAT(kcache({"push", "--json"}).out, Has(R"("pushed": 16)"));
  EXPECT_THAT(kcache({"push"}).out, Has("pushed 0 entries"));
  const std::string report = kcache({"stats", "--json"}).out;
  EXPECT_THAT(report.substr(report.find("\"url\"")),
              Has(can_list() ? R"("entries": 18)" : R"("entries": null)"));
  EXPECT_THAT(report, Not(Has("sesame")));
  EXPECT_NO_THROW(RemoteCache::open(config)->check());

  const auto purge = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"purge", "--remote"});
    return kcache(arguments).out;
  };
  const std::string blob = object_name(Kind::blob, hash(large));
  EXPECT_THAT(purge({"--all", "--dry-run"}), Has("would remove 18 entries"));
  EXPECT_THAT(purge({"--older-than", "1h"}), Has("removed 0 entries"));
  EXPECT_THAT(purge({"--key", first.key().str()}), Has("removed 1 entry"));
  EXPECT_EQ(object(entry_set_of(first)), std::nullopt);
  EXPECT_TRUE(object(blob));
  EXPECT_THAT(purge({"--entry", "axpy"}), Has("removed 16 entries"));
  EXPECT_EQ(object(blob).has_value(), !can_list());
  EXPECT_TRUE(object(entry_set_of(second)));
  EXPECT_THAT(purge({"--all"}), Has("removed 1 entry"));
  if (can_list()) {
    EXPECT_EQ(RemoteCache::open(config)->usage()->bytes, 0);
  }
  EXPECT_EQ(object(newer_format), "a later release's");
  EXPECT_EQ(Cache(config).usage().entries, 18);
}

}  // namespace
}  // namespace test
