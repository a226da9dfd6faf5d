// Leaving and entering Python, safely for a daemon thread at exit.
//
// Once Python is finalizing, before 3.14, it ends any other thread that asks for the GIL by
// unwinding its stack. That aborts the process in a destructor, and elsewhere frees Python's
// objects without the GIL. So such a thread is parked where the unwinding reaches us, as 3.14 does
// itself.
#pragma once

#include <cxxabi.h>
#include <kjit/error.h>
#include <kjit/interrupt.h>
#include <nanobind/nanobind.h>

namespace kjit::python {

namespace nb = nanobind;

/// Makes the process's exit wait for threads that are still in kjit, and for their kernels.
void prepare_for_exit();

[[noreturn]] void park_thread();

/// Runs `step`, which may ask for the GIL.
decltype(auto) park_if_ended(const auto& step) try {
  return step();
} catch (abi::__forced_unwind&) {
  park_thread();
}

/// Calls a function that may be written in Python.
template <class... Arguments>
nb::object call(nb::handle function, Arguments&&... arguments) {
  return park_if_ended([&] { return function(std::forward<Arguments>(arguments)...); });
}

class ReleaseGil {
 public:
  ReleaseGil();
  ReleaseGil(const ReleaseGil&) = delete;
  ReleaseGil& operator=(const ReleaseGil&) = delete;
  ~ReleaseGil();

 private:
  PyThreadState* state_;
};

/// For any thread, with the GIL or without.
class AcquireGil {
 public:
  AcquireGil();
  AcquireGil(const AcquireGil&) = delete;
  AcquireGil& operator=(const AcquireGil&) = delete;
  ~AcquireGil();

 private:
  bool was_released_;
  PyGILState_STATE state_;
};

/// Whether a wait should end: a signal handler raised, or Python has ended. Call it without the
/// GIL.
bool should_stop();

/// Runs `work` without the GIL. Ctrl-C stops a compile in it.
auto released(const auto& work) {
  try {
    const ReleaseGil release;
    const Interruptible interruptible(should_stop);
    return work();
  } catch (const Cancelled&) {
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
    throw;
  }
}

/// A library function that takes only what nanobind converts, run without the GIL.
template <class Result, class... Arguments>
auto without_gil(Result (*function)(Arguments...)) {
  return [function](Arguments... arguments) {
    return released([&] { return function(arguments...); });
  };
}

}  // namespace kjit::python
