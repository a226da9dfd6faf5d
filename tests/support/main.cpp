#include <gmock/gmock.h>
#include <sys/stat.h>

#include <cstdlib>
#include <fstream>

#include "os/environment.h"
#include "os/folders.h"
#include "support/paths.h"
#include "support/sanitizers.h"

namespace {

/// The programs that the tests start need the same suppressions.
void pass_on(const char* variable, const std::string& path, const char* suppressions) {
  std::ofstream(path) << suppressions;
  ::setenv(variable, ("print_suppressions=0:suppressions=" + path).c_str(), 0);
}

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  const kjit::os::ScratchDir pocl_cache;
  ::setenv("POCL_CACHE_DIR", pocl_cache.path().c_str(), 1);
  ::chmod(pocl_cache.path().c_str(), 0711);  // Some tests change their user.
  pass_on("LSAN_OPTIONS", pocl_cache.path() + "/leaks", __lsan_default_suppressions());
  pass_on("TSAN_OPTIONS", pocl_cache.path() + "/races", __tsan_default_suppressions());
  ::setenv("ASAN_OPTIONS", __asan_default_options(), 0);
  // For a machine with no toolkit.
  const std::string nvcc = test::downloaded("nvcc/nvidia/cu13/bin");
  ::setenv("PATH", (kjit::os::variable("PATH") + ':' + nvcc).c_str(), 1);
  ::setenv("RC_PARAMS", "seed=20261225", 0);
  for (const char* name : {"KJIT_BUNDLES", "KJIT_COMPILE", "KJIT_DEVICE", "KJIT_LOG",
                           "KJIT_MEMORY_ONLY", "KJIT_RECOMPILE", "KJIT_REMOTE"}) {
    ::unsetenv(name);
  }
  return RUN_ALL_TESTS();
}
