#include <kjit/array.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/text.h"
#include "cache/local_cache.h"
#include "formats/inspect.h"
#include "os/files.h"
#include "support/sandbox.h"
#include "support/synthetic.h"
#include "tuner/space.h"

// Each limit of docs/limits.md: input at it works, and input past it is refused by name.
namespace test {
namespace {

constexpr std::size_t KiB = 1 << 10;
constexpr std::size_t MiB = 1 << 20;

/// Runs `body` in a fork that may claim `bytes` more of memory, and `seconds` of a CPU. Each
/// process that it starts has the same caps. A sanitizer's own needs leave no way to set them.
void capped([[maybe_unused]] std::size_t bytes, [[maybe_unused]] rlim_t seconds,
            const std::function<void()>& body) {
  in_child([&] {
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    const std::string usage = os::read_file("/proc/self/statm").value();
    const rlim_t held = to_number<rlim_t>(split(usage, ' ').at(5)).value() *
                        static_cast<rlim_t>(::sysconf(_SC_PAGESIZE));
    const rlimit memory{held + bytes, held + bytes};
    const rlimit time{seconds, seconds};
    ASSERT_EQ(::setrlimit(RLIMIT_DATA, &memory), 0);
    ASSERT_EQ(::setrlimit(RLIMIT_CPU, &time), 0);
#endif
    body();
  });
}

std::string refusal(const std::function<void()>& action) {
  return error_of<InvalidArgument>(action);
}

std::string repeated(std::string_view text, std::size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

/// `text` after as many spaces as make it `size` bytes long.
std::string padded(std::string_view text, std::size_t size) {
  return std::string(size - text.size(), ' ').append(text);
}

/// `[1,2,...,count]`.
std::string numbers_to(int count) {
  std::string list = "[1";
  for (int i = 2; i <= count; ++i) list += concat(',', i);
  return list + ']';
}

constexpr std::string_view kernel = "__global__ void k(int* p) { *p = 1; }\n";

class Limits : public Sandbox {
 protected:
  /// Zeros follow `start`, and take no room.
  std::string sparse_file(const std::string& name, std::size_t size, std::string_view start = "") {
    EXPECT_EQ(::truncate(write(name, start).c_str(), static_cast<off_t>(size)), 0);
    return path(name);
  }
  Outcome prewarm(std::string_view manifest) {
    write("k.cu", kernel);
    return kcache({"prewarm", write("k.toml", manifest), "--dry-run", "--shard", "1/1000000"});
  }
  Outcome tune(std::string_view sizes, std::string_view grid, std::string_view source = kernel) {
    write("k.cu", source);
    const std::string manifest =
        concat("[[tune]]\nfile = 'k.cu'\nentry = 'k'\nspace = { N = 1 }\nblock = 1\n",
               "launch = [{ count = 1 }]\nsizes = { ", sizes, " }\ngrid = '", grid, "'\n");
    // The device is looked for once the manifest has been accepted, here among no drivers.
    return kcache({"tune", write("k.toml", manifest), "--device", "accepted"},
                  {"OCL_ICD_VENDORS=" + path("none")});
  }
  void store(std::size_t code_size) {
    const Synthetic made(code_size, code_size);
    const Log log{config};
    cache::LocalCache(config, log).entries.store({&made.entry, 1}, made.blobs);
  }
};

TEST_F(Limits, ASource) {
  capped(300 * MiB, 10, [&] {
    const std::string most = padded(kernel, 64 * MiB);
    EXPECT_TRUE(Template(most, "k").source() == most);
    EXPECT_THAT(refusal([&] { Template(most.substr(1) + ';', "k"); }), Has("64 MiB"));  // No \n.
    EXPECT_THAT(refusal([&] { Template(most + ' ', "k"); }), Has("kernel.cu", "64 MiB"));
    EXPECT_THAT(refusal([&] { Template(kernel, "k", {.headers = {{"h.h", most + ' '}}}); }),
                Has("h.h", "64 MiB"));
  });
  capped(8 * MiB, 2, [&] {
    EXPECT_THAT(refusal([&] { Template::from_file(sparse_file("k.cu", 64 * MiB + 1)); }),
                Has("k.cu", "64 MiB"));
  });
}

TEST_F(Limits, AName) {
  capped(64 * MiB, 2, [&] {
    const std::string most(64 * KiB, 'k');
    const auto generate = [] { return std::string(kernel); };
    Engine engine(config);
    EXPECT_EQ(Template(kernel, most).entry(), most);
    EXPECT_THAT(engine.generated(most, "1", generate).source(), Has(kernel));
    EXPECT_THAT(refusal([&] { Template(kernel, most + 'k'); }), Has("entry", "64 KiB"));
    EXPECT_THAT(refusal([&] { engine.generated(most + 'k', "1", generate); }), Has("64 KiB"));
  });
}

TEST_F(Limits, ASpecialization) {
  const Shape shape{2, 3};
  capped(8 * MiB, 2, [&] {
    for (const Specialization::Value value :
         std::initializer_list<Specialization::Value>{float32, -12345, true, shape, "Text"}) {
      const std::size_t size = Specialization{value}.text().size();
      const auto leaving = [](std::size_t room) {
        return Specialization{std::string(64 * KiB - room, 'x')};
      };
      const Specialization full = leaving(size + 3).define("A", value);
      EXPECT_EQ(full.text().size(), 64 * KiB);
      EXPECT_TRUE(Specialization::parse(full.text()) == full);
      EXPECT_TRUE(Specialization(full).define("A", value) == full);
      EXPECT_EQ(leaving(size + 1).add(value).text().size(), 64 * KiB);
      EXPECT_THAT(refusal([&] { leaving(size).add(value); }), Has("64 KiB"));
      EXPECT_THAT(refusal([&] { leaving(size + 2).define("A", value); }), Has("64 KiB"));
    }
  });
  // The most items that fit, and 50 times over, so that a search for each one's place would show.
  capped(8 * MiB, 10, [&] {
    std::string defines = "A=1";
    for (int i = 1000; i < 9000; ++i) defines += concat(",B", i, "=1");
    for (int i = 0; i < 50; ++i) EXPECT_TRUE(Specialization::parse(defines).text() == defines);
    EXPECT_EQ(Specialization::parse(repeated("1,", 32 * KiB)).arguments().size(), 32 * KiB);
    EXPECT_THAT(refusal([&] { Specialization::parse(repeated("1,", 32 * KiB + 1)); }),
                Has("64 KiB"));
    EXPECT_THAT(refusal([&] { Specialization{repeated("1x", MiB) + '1'}; }), Has("64 KiB"));
  });
}

TEST_F(Limits, AReadyBinary) {
  capped(8 * MiB, 2, [&] {
    EXPECT_THAT(refusal([&] { Binary::from_file(sparse_file("k.cubin", 900 * MiB + 1)); }),
                Has("k.cubin", "900 MiB"));
  });
}

TEST_F(Limits, ASymbolsText) {
  // f(P<int, int>, P<P<int, int>, P<int, int>>, ...), where each parameter is twice the last.
  const auto doubling = [](int times) {
    std::string symbol = "_Z1f1PIiiE";
    for (int i = 0; i < times; ++i) {
      const char last = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i];
      symbol += concat("S_IS", last, "_S", last, "_E");
    }
    return symbol;
  };
  capped(8 * MiB, 2, [&] {
    EXPECT_EQ(demangle(doubling(1)), "f(P<int, int>, P<P<int, int>, P<int, int> >)");
    EXPECT_GT(demangle(doubling(10)).size(), 16 * KiB);
    EXPECT_EQ(formats::kernel_named(doubling(36)).name, doubling(36));
  });
}

TEST_F(Limits, DISABLED_TheLargestBinary) {
  const std::string file =
      sparse_file("k.cubin", 900 * MiB, compile({kernel, "k"}, {}, sm_90()).code());
  capped(1000 * MiB, 20, [&] {
    EXPECT_EQ(Binary::from_file(file).kernels().at(0).name, "k");
    EXPECT_THAT(refusal([&] { Binary::from_bytes(std::string(900 * MiB + 1, 0)); }),
                Has("900 MiB"));
  });
  capped(5000 * MiB, 120, [&] {
    store(900 * MiB);
    Cache(config).export_bundle(path("bundle"));
    const Verification found = Cache::open(path("bundle")).verify();
    EXPECT_EQ(found.entries, 2);
    EXPECT_THAT(found.problems, IsEmpty());
  });
}

TEST_F(Limits, TheLargestRemoteObject) {
  config.remote = {.url = "file://" + path("store"), .allow_unsigned = true};
  capped(1000 * MiB, 30, [&] {
    store(64 * MiB - 4 * KiB);  // It doesn't compress, and its frame and signature add a little.
    EXPECT_EQ(RemoteCache::open(config)->push(Cache(config)).entries, 1);
    store(64 * MiB);
    EXPECT_THAT(error_of<CacheError>([&] { RemoteCache::open(config)->push(Cache(config)); }),
                Has("64 MiB"));
  });
}

TEST_F(Limits, AManifest) {
  const std::string table = "targets = 'sm_90'\n[[kernel]]\nfile = 'k.cu'\nentry = 'k'\n";
  const std::string million =
      concat(table, "args = [", numbers_to(1000), ',', numbers_to(1000), ']');
  capped(200 * MiB, 10, [&] {
    EXPECT_THAT(prewarm(million).out, Has("1 to compile"));
    EXPECT_THAT(prewarm(million + "\n[[kernel]]\nfile = 'k.cu'").err, Has("a million"));
    EXPECT_THAT(kcache({"prewarm", sparse_file("k.toml", 64 * MiB + 1)}).err, Has("64 MiB"));
    EXPECT_THAT(prewarm("a = " + repeated("[", MiB)).err, Has("k.toml:1", "256"));
  });
}

TEST_F(Limits, ADottedKey) {
  capped(64 * MiB, 5, [&] {
    const std::string dots(100, '.');
    const std::string deepest = repeated("a.", 15) + "a = ";
    for (const std::string& within : {
             repeated(deepest + '{', 255) + repeated("}", 255),
             concat("a = ['", dots, R"(\', "\")", dots, R"(", """")", dots, R"(""""] # ')", dots),
             concat("a = [", repeated("1.5, ", 100), ']'),
         }) {
      EXPECT_THAT(prewarm(within).err, Has("unknown key 'a'"));
    }
    for (const std::string& past : {
             concat("\na.", deepest, 1),
             concat("# it's\n", repeated("a.", MiB), "a = 1"),
             concat("a = '''x''''\n[", repeated("',' . ", MiB), "a]"),
         }) {
      EXPECT_THAT(prewarm(past).err, Has("k.toml:2", "16 parts"));
    }
  });
}

TEST_F(Limits, TheLargestManifest) {
  capped(400 * MiB, 30, [&] {
    const std::string most = padded("targets = 'sm_90'\n[[kernel]]\nfile = 'k.cu'", 64 * MiB);
    EXPECT_THAT(prewarm(most).out, Has("1 to compile"));
  });
}

TEST_F(Limits, ATuneTable) {
  capped(100 * MiB, 10, [&] {
    std::string sizes = "a = 1";
    for (const char name : {'b', 'c', 'd', 'e'}) {
      sizes += concat(", ", name, " = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512]");
    }
    EXPECT_THAT(tune(sizes, "1", padded(kernel, MiB)).err, Has("'accepted'"));
    EXPECT_THAT(tune("n = " + numbers_to(10'001), "1").err, Has("10,000 combinations"));

    const std::string deepest = repeated("(", 499) + "-1" + repeated(")", 499);
    EXPECT_THAT(tune("n = 1", deepest).err, Has("'accepted'"));
    EXPECT_THAT(tune("n = 1", repeated("!", 999) + '0').err, Has("'accepted'"));
    EXPECT_THAT(tune("n = 1", '-' + deepest).err, Has("1,000 characters"));
  });
}

TEST_F(Limits, ATuningSpace) {
  capped(64 * MiB, 10, [&] {
    TuningTask task{.source = axpy};
    for (int i = 0; i < 6; ++i) {
      task.space.push_back({concat('P', i), {0, 1, 2, 3, 4, 5, 6, 7, 8, 9}});
    }
    EXPECT_EQ(tuner::Space(task).points().size(), 1'000'000);
    task.space.back().values.emplace_back(10);
    EXPECT_THAT(refusal([&] { tuner::Space{task}; }), Has("a million"));
  });
}

TEST_F(Limits, AnArray) {
  // The driver has a thread for each core, so its memory is not capped here.
  const Runtime on(Device::open("cpu"), {.engine = std::make_shared<Engine>(config)});
  EXPECT_EQ(empty(Extents(16, 1), float32, on).rank(), 16);
  EXPECT_THAT(refusal([&] { empty(Extents(17, 1), float32, on); }), Has("17 axes", "16"));
  const Array one = empty({1, 1, 1, 1}, float32, on);
  EXPECT_THAT(refusal([&] { conv2d(broadcast_to(one, {1, 1, 1 << 15, (1 << 15) + 1}), one); }),
              Has("2^30"));
}

TEST_F(Limits, ABlockWithWarpOperations) {
  const Device cpu = Device::open("cpu");
  const Template source(
      "__global__ void k(int* p) { p[threadIdx.x] = __shfl_sync(~0u, (int)threadIdx.x, 0); }", "k");
  const Kernel first_of_warp = Engine(config).kernel(source, {}, cpu);
  const Buffer out = cpu.allocate(int32, 1056);
  first_of_warp.launch({.block = 1024}, out);
  EXPECT_EQ(out.to_vector<int>()[1023], 992);
  EXPECT_THAT(refusal([&] { first_of_warp.launch({.block = 1056}, out); }), Has("1024"));
}

class CompilerLimits : public EachFrontend {
 protected:
  void capped_compile(const std::function<void()>& body) { capped(2000 * MiB, 60, body); }
  std::string rejection(const Template& source) {
    return error_of<CompileError>([&] { compile(source); });
  }
  /// A source whose includes nest this deep.
  static Template nested(int depth) {
    TemplateOptions options{.headers = {{concat(depth, ".h"), std::string(kernel)}}};
    for (int i = 1; i < depth; ++i) {
      options.headers[concat(i, ".h")] = concat("#include \"", i + 1, ".h\"");
    }
    return {"#include \"1.h\"", "k", options};
  }
};
ON_EACH_FRONTEND(CompilerLimits);

TEST_P(CompilerLimits, ARankAndADefine) {
  capped_compile([&] {
    const std::vector<std::int64_t> extents(17, 2);
    Specialization most{Shape(extents.data(), 16)};
    most.define("ONE", padded("1", 64 * KiB - most.text().size() - 7));
    ASSERT_EQ(most.text().size(), 64 * KiB);
    const Template source("template <class S> __global__ void k(int* p) { *p = ONE; }", "k");
    EXPECT_THAT(compile(source, most).kernels().at(0).lowered_name,
                testing::ContainsRegex("ShapeIJ(L[lx]2E){16}E"));
    EXPECT_THAT(refusal([&] { Shape(extents.data(), 17); }), Has("17", "limit of 16"));
  });
}

TEST_P(CompilerLimits, IncludeDepth) {
  const Template includes_itself("#include <h>", "", {.headers = {{"h", "#include <h>"}}});
  capped_compile([&] {
    const bool is_clang = target.backend() != Backend::cuda;
    EXPECT_EQ(compile(nested(is_clang ? 198 : 1000)).kernels().size(), 1);
    EXPECT_THAT(rejection(is_clang ? nested(199) : includes_itself),
                Has(is_clang ? "nested too deeply" : "includes itself"));
  });
}

TEST_P(CompilerLimits, ALog) {
  capped_compile([&] {
    const std::string log =
        rejection({repeated(concat("#error ", std::string(600 * KiB, 'x'), '\n'), 3), ""});
    EXPECT_TRUE(log.ends_with("[the log is cut at 1 MiB]")) << log.size();
    EXPECT_LT(log.size(), MiB + KiB);
  });
}

TEST_P(CompilerLimits, TheLargestSourceAndHeader) {
  capped_compile([&] {
    const std::string most = padded(kernel, 64 * MiB);
    const auto includer = Template::from_file(write("k.cu", "#include \"h.h\""), "k");
    write("h.h", most);
    for (const Template& source :
         {Template(most, "k"), includer,
          Template("#include \"h.h\"", "k", {.headers = {{"h.h", most}}})}) {
      EXPECT_EQ(compile(source).kernels().size(), 1);
      EXPECT_EQ(compile(source).origin(), Origin::disk);
    }
    write("h.h", most + ' ');
    EXPECT_THAT(rejection(includer), Has("h.h", "64 MiB"));
  });
}

TEST_P(CompilerLimits, TheLongestName) {
  capped_compile([&] {
    const std::string name(64 * KiB, 'k');
    EXPECT_TRUE(compile({concat("__global__ void ", name, "() {}"), name}).kernels().at(0).name ==
                name);
  });
}

}  // namespace
}  // namespace test
