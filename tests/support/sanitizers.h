// The sanitizers' settings. A test program includes this beside its `main`.
#pragma once

// Drivers and compilers keep memory for good, and tests fork and exit with threads running.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" [[gnu::used, gnu::visibility("default")]] inline const char*
__lsan_default_suppressions() {
  return "leak:libpocl\nleak:libLLVM\nleak:libclang\nleak:libhsa\nleak:libamdhip64\nleak:"
         "libnvrtc\n";
}
extern "C" [[gnu::used, gnu::visibility("default")]] inline const char*
__tsan_default_suppressions() {
  return "race:libpocl\nmutex:libpocl\ndeadlock:libpocl\n";
}
extern "C" [[gnu::used, gnu::visibility("default")]] inline const char* __tsan_default_options() {
  return "die_after_fork=0:report_thread_leaks=0";
}
// Up to GCC 13, the leak check can crash on the thread-local storage of a library that was opened.
extern "C" [[gnu::used, gnu::visibility("default")]] inline const char* __asan_default_options() {
  return "intercept_tls_get_addr=0";
}
// NOLINTEND(bugprone-reserved-identifier)
