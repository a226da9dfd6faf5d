#include <kjit/kjit.h>

#include <map>

#include "base/hash.h"
#include "base/text.h"
#include "cache/entry.h"
#include "core/binary_data.h"
#include "core/template_data.h"
#include "frontends/jobs.h"
#include "os/files.h"
#include "os/folders.h"
#include "targets.h"
#include "tuner/record.h"

// kjit-fuzz-seeds [FOLDER] makes the fuzzers' first inputs with the real compilers, and runs each
// through its target, whole and cut short. With a folder, it writes them to FOLDER/TARGET.
namespace {

using namespace kjit;
using Seeds = std::map<std::string_view, std::vector<std::string>>;

constexpr const char* source = R"(
#include "pair.h"
__device__ int counter;
__constant__ float table[4] = {1, 2, 3, 4};
__device__ __noinline__ float twice(float x) { return 2 * x; }
template <class T>
__global__ void __launch_bounds__(64) k(Pair pair, const T* in, T* out, bool flag) {
  __shared__ T tile[64];
  int unused;
  tile[threadIdx.x] = in[threadIdx.x] * N + table[counter];
  __syncthreads();
  out[threadIdx.x] = flag ? twice(tile[63 - threadIdx.x]) : pair.b[pair.a];
})";

constexpr const char* opencl_source = R"(
typedef struct __attribute__((packed)) { char a; int b[3]; } Pair;
kernel void k(Pair pair, float3 v, local int* tile, global float* out) { *out = v.x + pair.a; })";

Seeds typed_seeds() {
  return {{"targets", {"sm_90a", " SM_100f", "compute_75", "gfx90a:xnack-:sramecc+", "spirv64"}},
          {"devices", {"auto", "cpu", "0", "CUDA:1", "hip0", "opencl1:2"}},
          {"specializations",
           {"float32,4,true,[2,3],Pair<int, 2>,A=int8,Z=-1", "FP32, 2x3,(1<2),1<<3,L=`a,``b`",
            "'\\'',\"a,b\",1'000,S=[1, 2]", "half\nA int8\nB[2]\n{1,2}"}},
          {"settings",
           {"1.5G", "2 MiB", "250ms", "30d", "bf16", "rediss://user:p%40ss@[::1]:6379/0",
            "file:///a%20b/", "\xef\xbb\xbf\xc3\xa9\xe9\r\n"}}};
}

void add_tuning(Seeds& seeds) {
  Variant variant;
  variant.set("BLOCK", 128);
  const tuner::Record record{.variants = 2,
                             .trials = {{variant, {}, std::chrono::microseconds(5), "reason"}},
                             .undecided = {variant}};
  seeds["tunings"].push_back(record.bytes());
}

void add_compile(Seeds& seeds, Engine& engine, const Request& request) {
  const Binary binary = engine.compile(request.source, request.specialization, request.target);
  const BinaryData& made = data_of(binary);
  seeds[name_of(binary.format())].emplace_back(binary.code());

  const cache::Entry entry{.key = made.key,
                           .target = made.target.str(),
                           .recipe = recipe_of(request),
                           .compiler = made.compiler,
                           .dependencies = made.dependencies,
                           .toolchain_dependencies = made.toolchain_dependencies,
                           .metadata = made.metadata,
                           .log = made.log};
  seeds["entries"].push_back(cache::to_record(entry).substr(sizeof(Digest)));

  const frontends::Reply reply{
      .log = made.log, .metadata = made.metadata, .dependencies = made.dependencies};
  seeds["messages"].push_back(encode(std::pair(frontends::make_job(std::array{&request}), reply)));
}

Seeds make_seeds() {
  Seeds seeds = typed_seeds();
  add_tuning(seeds);
  seeds["messages"].push_back(encode(frontends::Setup{.library = "l", .include_dirs = {"/i"}}));

  const os::ScratchDir headers;
  os::replace_file(headers.path() + "/pair.h", "struct Pair { char a; double b[2]; };");
  const Template cuda(source, "k", {.include_dirs = {headers.path()}, .headers = {{"h.h", ""}}});
  Config config = Config::from_environment();
  config.memory_only = true;
  Engine engine(config);
  for (const char* target : {"sm_75", "sm_90a", "sm_100f", "compute_90", "gfx90a:xnack-"}) {
    add_compile(seeds, engine, {cuda, Specialization::parse("float,N=2"), Target::parse(target)});
  }
  add_compile(seeds, engine,
              {{opencl_source, "k", {.name = "k.cl"}}, {}, Target::parse("spirv64")});
  return seeds;
}

}  // namespace

int main(int argc, char** argv) {
  const Seeds seeds = make_seeds();
  for (const auto& [name, run] : fuzz::all_targets) {
    for (const std::string& seed : seeds.at(name)) {
      for (std::size_t cut = 0; cut < seed.size(); cut += 1 + seed.size() / 500) {
        run(std::string_view(seed).substr(0, seed.size() - cut));
      }
      if (argc < 2) continue;
      const std::string dir = concat(argv[1], '/', name);
      os::make_dirs(dir);
      os::replace_file(concat(dir, '/', hash(seed).str()), seed);
    }
  }
}
