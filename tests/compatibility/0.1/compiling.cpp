// The vocabulary, the engine and the caches.
#include <gtest/gtest.h>
#include <kjit/embedded.h>
#include <kjit/kjit.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace {

using namespace kjit;
using namespace std::chrono_literals;

Template scale() { return Template::from_file("scale.cu", "scale"); }
Target sm_90() { return Target::parse("SM_90"); }

Config in_folder(const std::string& name) {
  Config config = Config::from_environment();
  config.cache_dir = std::filesystem::absolute(name);
  return config;
}

TEST(Vocabulary, DTypes) {
  std::size_t bytes = 0;
  for (const DType dtype :
       {bool_, int8, int16, int32, int64, uint8, uint16, uint32, uint64, float16, bfloat16, float32,
        float64, complex64, complex128, float8_e4m3, DType::float8_e5m2}) {
    EXPECT_EQ(parse_dtype(name_of(dtype)), dtype);
    bytes += size_of(dtype);
  }
  EXPECT_EQ(bytes, 73);
  static_assert(dtype_of<float>() == float32 && float8_e5m2 == DType::float8_e5m2);
  static_assert(KJIT_VERSION >= 100 &&
                KJIT_VERSION_MAJOR + KJIT_VERSION_MINOR + KJIT_VERSION_PATCH);
}

TEST(Vocabulary, Specializations) {
  const std::array<std::int64_t, 2> extents{2, 3};
  const Shape shape(extents.data(), extents.size());
  EXPECT_EQ(shape.end() - shape.begin(), 2);
  static_assert(Shape::max_rank >= 16);

  Specialization made{float32, 4, true, Shape{2, 3}};
  made.add("Add<int>").define("BLOCK", 128);
  EXPECT_EQ(made.text(), "float32,4,true,[2,3],Add<int>,BLOCK=128");
  EXPECT_TRUE(made == Specialization::parse(made.str()) && made != Specialization());
  EXPECT_EQ(made.arguments().at(3), "[2,3]");
  EXPECT_EQ(made.defines().at(0).second, "128");
}

TEST(Vocabulary, NamesAndQuantities) {
  EXPECT_EQ(sm_90().str(), "sm_90");
  EXPECT_TRUE(sm_90().backend() == Backend::cuda && sm_90() != Target::parse("gfx90a:xnack-"));
  EXPECT_EQ(name_of(Backend::hip), "hip");
  EXPECT_EQ(name_of(Language::ptx), "ptx");
  EXPECT_EQ(name_of(Format::hsaco), "hsaco");
  EXPECT_EQ(name_of(Origin::remote), "remote");
  EXPECT_EQ(parse_size("1.5G"), 1'500'000'000);
  EXPECT_EQ(parse_duration("5m"), 5min);
  const Digest digest{.high = 0, .low = 255};
  EXPECT_TRUE(digest.str().ends_with("0ff") && Digest{} < digest && Digest{} != digest);
}

TEST(Vocabulary, Errors) {
  EXPECT_STREQ(CompileError("summary", "log").log(), "log");
  using Cause = CompilerFailure::Cause;
  for (const Cause cause : {Cause::crash, Cause::timeout, Cause::memory}) {
    EXPECT_EQ(CompilerFailure(cause, "").cause(), cause);
  }
  EXPECT_THROW(throw OutOfMemory(""), DeviceError);
  EXPECT_THROW(Target::parse("?"), InvalidArgument);
  EXPECT_THROW(Cache::open("absent"), CacheError);
  EXPECT_THROW(Engine().compile(Template("?", "k"), {}, sm_90()), CompileError);
  EXPECT_THROW(Engine({.memory_only = true, .nvrtc = "none"}).compile(scale(), {}, sm_90()),
               ToolchainError);
  EXPECT_THROW(Engine({.compile = CompilePolicy::forbid}).compile(scale(), {int8, 9}, sm_90()),
               CompileForbidden);
}

TEST(Engine, TakesEverySetting) {
  int messages = 0;
  Engine engine({.cache_dir = "",
                 .memory_only = true,
                 .max_cache_size = 1'000'000,
                 .max_memory_entries = 100,
                 .trust_shared_cache = false,
                 .bundles = {},
                 .immutable_dirs = {"/usr"},
                 .remote = {.url = "none",
                            .key = "",
                            .allow_unsigned = false,
                            .read_only = true,
                            .with_source = false,
                            .timeout = 1s,
                            .ca_file = ""},
                 .compile = CompilePolicy::warn,
                 .recompile = true,
                 .compile_timeout = 5min,
                 .compile_memory_limit = 4'000'000'000,
                 .max_compiles = 1,
                 .wait_timeout = 5min,
                 .worker_idle_timeout = 1s,
                 .nvrtc = "",
                 .hiprtc = "none",
                 .log_level = LogLevel::warning,
                 .log = [&](LogLevel, std::string_view) { ++messages; }});
  engine.compile(scale(), {int32, 1}, sm_90());
  EXPECT_GE(messages, 1);
  EXPECT_NE(engine.config().compile, CompilePolicy::allow);

  const CompilerReport cuda = engine.compilers().at(0);
  const CompilerReport::Found& nvrtc = cuda.found.at(0);
  EXPECT_TRUE(cuda.backend == Backend::cuda && !cuda.searched.empty() && !cuda.remedy.empty());
  EXPECT_TRUE(nvrtc.name.starts_with("NVRTC") && nvrtc.path.starts_with('/') &&
              nvrtc.fault.empty());
  EXPECT_FALSE(nvrtc.targets.empty() || nvrtc.include_dirs.empty());
}

TEST(Engine, CompilesAndDescribes) {
  Engine engine(in_folder("describes"));
  const Template source("#include <scale.cu>\n#include \"more.h\"", "scale",
                        {.name = "outer.cu",
                         .language = Language::cuda,
                         .include_dirs = {"."},
                         .headers = {{"more.h", "__device__ int count;"}},
                         .options = {"--use_fast_math"},
                         .standard_headers = true,
                         .debug = false});
  EXPECT_TRUE(source.source().starts_with("#include") && source.entry() == "scale");
  EXPECT_EQ(source.options().name, "outer.cu");

  const Request request{.source = source, .specialization = {int32, 2}, .target = sm_90()};
  const Explanation miss = engine.explain(request);
  EXPECT_TRUE(!miss.hit && !miss.reasons.empty() && !engine.contains(request));
  const Binary binary = engine.compile(source, {int32, 2}, sm_90());
  EXPECT_TRUE(binary.key() == miss.key && binary.target() == sm_90());
  EXPECT_TRUE(binary.format() == Format::cubin && binary.origin() == Origin::compiled);
  EXPECT_TRUE(binary.log().empty() && binary.compiler().starts_with("NVRTC"));
  EXPECT_EQ(binary.recipe()->str(), request.str());

  const VariableInfo& count = binary.variables().at(0);
  EXPECT_TRUE(count.name == "count" && count.lowered_name == "count" && count.size == 4);
  const KernelInfo& kernel = binary.kernels().at(0);
  EXPECT_TRUE(kernel.name == "scale<int, 2>" && kernel.lowered_name == "_Z5scaleIiLi2EEvPT_");
  const Resources& needs = kernel.resources;
  EXPECT_TRUE(needs.registers > 0 &&
              needs.shared_bytes + needs.stack_bytes + needs.max_threads == 0);
  const Parameter& x = kernel.parameters.at(0);
  EXPECT_TRUE(x.kind == Parameter::Kind::pointer && x.dtype == int32 && x.str() == "int32*");
  EXPECT_TRUE(x.size == 8 && x.alignment == 8 && x.pointee_alignment == 4);
  EXPECT_FALSE(x.is_const || x.is_hidden());

  std::ofstream("ready.cubin", std::ios::binary) << binary.code();
  EXPECT_EQ(Binary::from_file("ready.cubin").origin(), Origin::file);
  EXPECT_EQ(Binary::from_bytes(std::string(binary.code())).format(), Format::cubin);

  engine.compile(source, {int32, 2}, sm_90());
  engine.refresh();
  EXPECT_EQ(engine.compile(source, {int32, 2}, sm_90()).origin(), Origin::disk);
  const Stats s = engine.stats();
  EXPECT_TRUE(s.memory_hits == 1 && s.disk_hits == 1 && s.misses_new == 1 && s.compiles == 1);
  EXPECT_TRUE(s.workers_started > 0 && s.compile_microseconds > 0 && s.saved_microseconds > 0);
  EXPECT_EQ(s.bundle_hits + s.remote_hits + s.misses_header + s.misses_compiler + s.misses_evicted +
                s.misses_damaged + s.misses_forced + s.failures + s.device_builds + s.evictions +
                s.remote_uploads + s.remote_refused + s.remote_faults,
            0);
  EXPECT_EQ(s.items().at(0).first, "memory_hits");
}

TEST(Engine, TakesOtherSources) {
  Engine engine;
  const std::string text = "__global__ void k() {}\n";
  const std::array<kjit_file, 2> files{
      {{.path = "k.cu", .bytes = text.data(), .size = text.size()}}};
  EXPECT_EQ(embedded_template(files.data(), "k.cu", "k").source(), text);
  EXPECT_EQ(engine.generated("k", "1", [&] { return std::string(text); }, "k").source(), text);

  const Binary part = engine.compile(Template(text, "k", {.options = {"-rdc=true"}}), {}, sm_90());
  const Binary ptx = engine.compile(Template::from_file("empty.ptx"), {}, sm_90());
  EXPECT_EQ(ptx.kernels().at(0).name, "empty");
  EXPECT_EQ(engine.link({part}, sm_90()).kernels().at(0).name, "k");
}

TEST(Engine, RunsBatches) {
  Engine engine(in_folder("batches"));
  const std::vector<Request> requests{{scale(), {int32, 1}, sm_90()},
                                      {scale(), {int32, 2}, sm_90()}};
  Batch first = engine.submit(requests);
  Batch batch = std::move(first);
  batch.wait();
  EXPECT_TRUE(batch.wait_for(0ms));
  const Progress done = batch.progress();
  EXPECT_TRUE(done.total == 2 && done.compiled == 2 && done.finished() == 2 &&
              done.running.empty());
  EXPECT_EQ(done.cached + done.failed + done.cancelled, 0);
  batch.cancel();
  EXPECT_EQ(batch.get(1).key(), engine.compile(requests).at(1).key());

  batch = engine.submit({});
  const Interruptible stop([] { return true; });
  EXPECT_THROW(engine.compile(scale(), {int32, 3}, Target::parse("gfx90a")), Cancelled);
}

TEST(Cache, InspectsAndMaintains) {
  const Config config = in_folder("maintains");
  const Key key = Engine(config).compile(scale(), {int32, 1}, sm_90()).key();
  Cache first(config);
  Cache cache = std::move(first);
  EXPECT_TRUE(cache.path().starts_with(config.cache_dir) && !cache.is_bundle());
  EXPECT_TRUE(cache.usage().entries == 1 && cache.usage().bytes > 0 && cache.stats().compiles == 1);

  const EntryFilter filter{
      .key_prefix = key.str(), .target = "sm_90", .entry = "scale", .older_than = std::nullopt};
  EntrySummary e;
  cache.list(filter, [&](const EntrySummary& each) { e = each; });
  EXPECT_TRUE(e.key == key && e.id != 0 && e.file == "scale.cu" && e.entry == "scale");
  EXPECT_TRUE(e.specialization == "int32,1" && e.target == "sm_90" && e.bytes > 0);
  const EntryDetails details = cache.details(e);
  EXPECT_TRUE(details.binary.key() == key && details.compile_time > 0s);
  EXPECT_LE(details.created, e.last_used + 1min);
  EXPECT_TRUE(std::ranges::any_of(details.dependencies, [](const EntryDetails::Dependency& d) {
    return d.root == "source" && d.path == "factor.h" && d.content;
  }));

  const Verification verified = cache.verify(true);
  EXPECT_TRUE(verified.entries == 1 && verified.damaged == 0 && verified.problems.empty());
  const BundleOptions options{.filter = filter, .max_bytes = 1'000'000, .with_source = false};
  EXPECT_EQ(cache.export_bundle("one.kjit", options).entries, 1);
  EXPECT_EQ(cache.shrink(0, true).entries, 1);
  EXPECT_EQ(cache.purge(filter, false).entries, 1);
  EXPECT_EQ(cache.import_bundles({"one.kjit"}).entries, 1);
  cache = Cache::open("one.kjit");
  EXPECT_TRUE(cache.is_bundle());

  Config shared = config;
  shared.remote = {.url = "file://" + config.cache_dir + "-shared",
                   .key = "a secret for this test"};
  RemoteCache remote = *RemoteCache::open(shared);
  remote = *RemoteCache::open(shared);
  remote.check();
  EXPECT_EQ(remote.url(), shared.remote.url);
  EXPECT_EQ(remote.push(cache, filter).entries, 1);
  EXPECT_EQ(remote.usage()->entries, 1);
  EXPECT_EQ(remote.purge(filter, true).entries, 1);
}

}  // namespace
