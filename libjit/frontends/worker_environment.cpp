#include "frontends/worker_environment.h"

#include <algorithm>
#include <array>

namespace kjit::frontends {

std::vector<std::string> worker_environment(Compiler compiler,
                                            const std::vector<std::string>& hosts,
                                            const std::string& scratch) {
  // Huge pages spare a compiler most of its page faults.
  std::vector<std::string> kept{"TMPDIR=" + scratch, "TZ=UTC0", "LC_ALL=C",
                                "GLIBC_TUNABLES=glibc.malloc.hugetlb=1"};
  for (const std::string& variable : hosts) {
    const auto has = [&](std::string_view prefix) { return variable.starts_with(prefix); };
    const bool wanted =
        compiler == Compiler::opencl_driver
            ? !std::ranges::any_of(std::array{"KJIT_", "AWS_", "TMPDIR=", "TZ=", "LC_ALL="}, has)
            : std::ranges::any_of(std::array{"LD_LIBRARY_PATH=", "ASAN_", "TSAN_", "UBSAN_"}, has);
    if (wanted) kept.push_back(variable);
  }
  if (compiler == Compiler::hiprtc) {
    // Or else it adds include folders of its own, behind kjit's back.
    kept.insert(kept.end(), {"ROCM_PATH=" + scratch, "HIP_PATH=" + scratch, "AMD_COMGR_CACHE=0"});
  }
  return kept;
}

}  // namespace kjit::frontends
