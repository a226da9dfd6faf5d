#include "base/hash.h"
#include "frontends/pool.h"
#include "support/sandbox.h"

// A worker's lower layer, which adds nothing to what it is given.
namespace test {
namespace {

using namespace frontends;
using testing::Contains;

class Verbatim : public EachFrontend {
 protected:
  Reply run(const std::string& source, std::vector<std::string> names = {}) {
    const frontends::Setup& found = search_.at(0)->setup;
    const Toolchain toolchain = verbatim_toolchain(found.compiler, found.library, {}, no_hash);
    const char* flag = is_cuda || found.version < 6000 ? "--gpu-architecture=" : "--offload-arch=";
    return pool_.run(toolchain,
                     {.task = Task::verbatim,
                      .name = "theirs.cu",
                      .source = source,
                      .headers = {{"given.h", "#define GIVEN 2\n"}},
                      .roots = {.source_dir = path("")},
                      .options = {flag + target.str(), "-I" + path("first"), "-I" + path("second")},
                      .kernels = std::move(names)},
                     [] {});
  }

  const bool is_cuda = target.backend() == Backend::cuda;

 private:
  static Digest no_hash(const std::string&) { return {}; }

  ToolchainSearch search_{target.backend(), is_cuda ? config.nvrtc : config.hiprtc, no_hash};
  Pool pool_{{60s, config.compile_memory_limit, 60s}, path(""), [] {}};
};

INSTANTIATE_TEST_SUITE_P(, Verbatim, testing::Values("sm_90", "gfx90a"), parameter_name);

TEST_P(Verbatim, GivesNamedOutputsLoweredNamesAndTheFilesThatWereRead) {
  write("first/other.h", "");
  const std::string header = write("second/found.h", "#define FOUND 3\n");
  Reply reply = run(R"(
    #include "given.h"
    #include <found.h>
    #if defined(KJIT_VERSION) || defined(KJIT_TARGET)
    #error kjit has added its prelude
    #endif
    template <int N> __global__ void k(int* p) { *p = N * GIVEN * FOUND; })",
                    {"k<7>"});
  ASSERT_EQ(reply.verdict, Verdict::built) << reply.log << reply.verbatim.log;
  EXPECT_THAT(reply.verbatim.lowered_names, ElementsAre("_Z1kILi7EEvPi"));
  if (is_cuda) {
    EXPECT_THAT(reply.verbatim.take("PTX"), Has("42"));
  }
  const Binary code = Binary::from_bytes(reply.verbatim.take(is_cuda ? "CUBIN" : "Code"));
  EXPECT_EQ(code.kernels().at(0).lowered_name, "_Z1kILi7EEvPi");
  EXPECT_THAT(reply.dependencies,
              Contains(Dependency{Root::absolute, header.substr(1), hash("#define FOUND 3\n")}));
  EXPECT_THAT(reply.dependencies,
              Contains(Dependency{Root::absolute, path("first/found.h").substr(1), std::nullopt}));
}

TEST_P(Verbatim, GivesTheLibrarysOwnStatusAndLog) {
  const Reply reply = run("__global__ void k() { undeclared(); }");
  EXPECT_EQ(reply.verdict, Verdict::rejected);
  EXPECT_EQ(reply.verbatim.status, 6);
  EXPECT_THAT(reply.verbatim.status_text, Has("RTC_ERROR_COMPILATION"));
  EXPECT_THAT(reply.verbatim.log, Has(is_cuda ? "theirs.cu(1)" : ":1:23", "undeclared"));
}

}  // namespace
}  // namespace test
