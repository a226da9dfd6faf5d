// Keeps the host's signals from a CPU driver. The LLVM inside one takes 15 of them as it starts,
// and swallows SIGUSR1.
#pragma once

#include <array>
#include <csignal>

namespace kjit::drivers::opencl {

/// Put it around a call that may start a driver. It holds this thread's signals back meanwhile, so
/// the driver's new threads never take one, and then removes the handlers that a driver installed.
///
/// One stays in use: PoCL's for SIGFPE, without which a kernel that divides an integer by zero
/// would end the host. It gets only integer divisions.
class SignalGuard {
 public:
  SignalGuard();
  ~SignalGuard();
  SignalGuard(const SignalGuard&) = delete;
  SignalGuard& operator=(const SignalGuard&) = delete;

 private:
  static constexpr int last_standard_signal = 31;

  sigset_t mask_{};
  std::array<struct sigaction, last_standard_signal + 1> actions_{};
};

}  // namespace kjit::drivers::opencl
