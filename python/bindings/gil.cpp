#include "gil.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <exception>
#include <thread>
#include <utility>

#include "bindings.h"

namespace kjit::python {
namespace {

using namespace std::chrono_literals;

/// The threads that are running kjit's code without the GIL, and whether this is one.
std::atomic<int> released_threads{0};
thread_local bool is_released = false;

/// Returns what it was before.
bool set_released(bool value) {
  if (value != is_released) released_threads += value ? 1 : -1;
  return std::exchange(is_released, value);
}

/// Runs after Python has ended, and before the destructors of kjit, its drivers and their
/// compilers.
void finish_work() {
  // Their waits end within a poll. Only a call into a hung driver takes longer.
  const auto deadline = std::chrono::steady_clock::now() + 10s;
  while (released_threads > 0 && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(1ms);
  }
  for (const Runtime& runtime : open_runtimes()) {
    try {
      runtime.device().synchronize();
    } catch (const DeviceError&) {
      continue;  // It is lost, or was the parent's.
    }
  }
}

bool is_main_thread() { return ::syscall(SYS_gettid) == ::getpid(); }

void park_instead_of_terminating() {
  static const std::terminate_handler previous = std::set_terminate([] {
    if (Py_IsInitialized() == 0 && !is_main_thread() && !std::current_exception()) park_thread();
    previous();
  });
}

}  // namespace

void prepare_for_exit() {
  Py_AtExit(finish_work);
  ::pthread_atfork(nullptr, nullptr, [] { released_threads = is_released ? 1 : 0; });
  // Python may also end a thread in a property or a conversion, which no `call` surrounds. The
  // unwinding then comes to a function that may not throw, or to nanobind's own `catch`.
  python_function("atexit", "register")(nb::cpp_function(park_instead_of_terminating));
  nb::register_exception_translator([](const std::exception_ptr& exception, void*) {
    if (!exception) park_thread();
    std::rethrow_exception(exception);
  });
}

void park_thread() {
  for (;;) ::pause();
}

ReleaseGil::ReleaseGil() : state_((set_released(true), PyEval_SaveThread())) {}

ReleaseGil::~ReleaseGil() {
  set_released(false);
  park_if_ended([&] { PyEval_RestoreThread(state_); });
}

AcquireGil::AcquireGil()
    : was_released_(set_released(false)), state_(park_if_ended(PyGILState_Ensure)) {}

AcquireGil::~AcquireGil() {
  set_released(was_released_);
  PyGILState_Release(state_);
}

bool should_stop() {
  // Only the main thread runs signal handlers.
  if (!is_main_thread()) return Py_IsInitialized() == 0;
  const AcquireGil acquire;
  return PyErr_Occurred() != nullptr || PyErr_CheckSignals() != 0;
}

}  // namespace kjit::python
