#include "frontends/worker_environment.h"

#include <algorithm>
#include <array>

#include "os/environment.h"

namespace kjit::frontends {

std::vector<std::string> worker_environment(const Setup& setup,
                                            const std::vector<std::string>& tool_variables,
                                            const std::string& scratch) {
  using namespace std::string_view_literals;
  // Of two with one name, the first counts. Huge pages spare a compiler most of its page faults.
  std::vector<std::string> kept{"TMPDIR=" + scratch, "TZ=UTC0", "LC_ALL=C",
                                "GLIBC_TUNABLES=glibc.malloc.hugetlb=1"};
  if (setup.compiler == Compiler::hiprtc) kept.emplace_back("AMD_COMGR_CACHE=0");
  // The host's PoCL must not find this one's files, or it would compile from them.
  if (setup.compiler == Compiler::opencl_driver) kept.push_back("POCL_CACHE_DIR=" + scratch);
  if (setup.is_verbatim) {
    // A vendor's own cache could answer without reading the headers.
    kept.insert(kept.end(), {"CUDA_CACHE_DISABLE=1", "NEO_CACHE_PERSISTENT=0",
                             "MESA_SHADER_CACHE_DISABLE=true"});
  } else if (setup.compiler == Compiler::hiprtc) {
    // Or else it adds include folders of its own, behind kjit's back.
    kept.insert(kept.end(), {"ROCM_PATH=" + scratch, "HIP_PATH=" + scratch});
  }
  for (const std::string& variable : tool_variables) {
    const auto has = [&](std::string_view prefix) { return variable.starts_with(prefix); };
    if (std::ranges::none_of(std::array{"KJIT_", "AWS_", "TMPDIR=", "TZ=", "LC_ALL=", "LD_AUDIT="},
                             has)) {
      kept.push_back(variable);
    }
  }
  if (setup.compiler == Compiler::opencl_driver) return kept;
  constexpr std::array needed{"LD_LIBRARY_PATH="sv, "ASAN_"sv, "TSAN_"sv, "UBSAN_"sv};
  std::ranges::move(os::variables_starting(needed), std::back_inserter(kept));
  return kept;
}

}  // namespace kjit::frontends
