#include <sys/time.h>

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <cstdlib>

#include "targets.h"

// What libFuzzer calls. The variable KJIT_FUZZ_TARGET chooses the target.
namespace {

const fuzz::Target& chosen_target() {
  const char* name = std::getenv("KJIT_FUZZ_TARGET");
  const auto* const found = std::ranges::find(
      fuzz::all_targets, std::string_view(name != nullptr ? name : ""), &fuzz::Target::name);
  fuzz::require(found != fuzz::all_targets.end(), "KJIT_FUZZ_TARGET names a target");
  return *found;
}

/// libFuzzer's own timeout goes by the clock, so a busy machine would set it off.
void abort_after_cpu_seconds(int seconds) {
  const itimerval timer{.it_value = {.tv_sec = seconds}};
  ::setitimer(ITIMER_VIRTUAL, &timer, nullptr);
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int*, char***) {
  std::signal(SIGVTALRM, [](int) { std::abort(); });
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const fuzz::Target& target = chosen_target();
  abort_after_cpu_seconds(5);
  target.run({reinterpret_cast<const char*>(data), size});
  abort_after_cpu_seconds(0);
  return 0;
}
