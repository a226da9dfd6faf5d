// PoCL 6 asks LLVM 18 for the pass "instcombine". Under that bare name the pass checks that one
// round was enough, which is meant for LLVM's own tests, and it aborts on some valid kernels. The
// worker stands between the two, and turns the check off. The tests of warps need this on Debian
// 13, where `scripts/test-installs checkout` runs them.
#include <dlfcn.h>

#include "base/text.h"

#define PARSE_PASS_PIPELINE                                                                    \
  "_ZN4llvm11PassBuilder17parsePassPipelineERNS_11PassManagerINS_6ModuleENS_15AnalysisManager" \
  "IS2_JEEEJEEENS_9StringRefE"

namespace kjit::frontends {

/// Passed as `llvm::StringRef` is.
struct LlvmString {
  const char* data;
  std::size_t size;
};
/// Returned as `llvm::Error` is. Only LLVM makes and destroys one.
struct LlvmError {
  void* payload;
  LlvmError(LlvmError&&) noexcept;
};

[[gnu::visibility("default")]] LlvmError parse_pass_pipeline(
    void* builder, void* passes, LlvmString text) __asm__(PARSE_PASS_PIPELINE);

LlvmError parse_pass_pipeline(void* builder, void* passes, LlvmString text) {
  // Each compiler has its own LLVM, which is visible only to the library that needs it.
  Dl_info caller{};
  ::dladdr(__builtin_return_address(0), &caller);
  void* const library = ::dlopen(caller.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  std::string pipeline(text.data, text.size);
  if (contains(caller.dli_fname, "libpocl") &&
      ::dlvsym(library, PARSE_PASS_PIPELINE, "LLVM_18.1") != nullptr &&
      !contains(pipeline, "instcombine<")) {
    pipeline = replace_all(pipeline, "instcombine", "instcombine<no-verify-fixpoint>");
  }
  auto* const real =
      reinterpret_cast<decltype(parse_pass_pipeline)*>(::dlsym(library, PARSE_PASS_PIPELINE));
  return real(builder, passes, {pipeline.data(), pipeline.size()});
}

}  // namespace kjit::frontends
