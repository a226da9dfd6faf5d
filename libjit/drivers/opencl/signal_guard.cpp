#include "drivers/opencl/signal_guard.h"

#include "os/files.h"
#include "os/shared_library.h"

namespace kjit::drivers::opencl {
namespace {

struct sigaction hosts_sigfpe;
struct sigaction pocls_sigfpe;

void route_sigfpe(int number, siginfo_t* info, void* context) {
  if (info->si_code == FPE_INTDIV || info->si_code == FPE_INTOVF) {
    pocls_sigfpe.sa_sigaction(number, info, context);
  } else if (hosts_sigfpe.sa_handler == SIG_DFL || hosts_sigfpe.sa_handler == SIG_IGN) {
    // The system ends a process that ignores a fault. It ignores only a signal that was sent.
    if (hosts_sigfpe.sa_handler == SIG_IGN && info->si_code <= 0) return;
    std::signal(number, SIG_DFL);
    std::raise(number);
  } else if ((hosts_sigfpe.sa_flags & SA_SIGINFO) != 0) {
    hosts_sigfpe.sa_sigaction(number, info, context);
  } else {
    hosts_sigfpe.sa_handler(number);
  }
}

void share_sigfpe(const struct sigaction& hosts, const struct sigaction& pocls) {
  hosts_sigfpe = hosts;
  pocls_sigfpe = pocls;
  struct sigaction router = pocls;
  router.sa_sigaction = route_sigfpe;
  ::sigaction(SIGFPE, &router, nullptr);
}

/// The file name of the library that has this handler.
std::string owner_of(const struct sigaction& action) {
  return os::file_name(os::module_path_of(reinterpret_cast<const void*>(action.sa_handler)));
}

}  // namespace

SignalGuard::SignalGuard() {
  sigset_t held;
  ::sigfillset(&held);
  // A fault whose signal is blocked ends the process at once.
  for (const int fault : {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP}) {
    ::sigdelset(&held, fault);
  }
  ::pthread_sigmask(SIG_BLOCK, &held, &mask_);
  for (int number = 1; number <= last_standard_signal; ++number) {
    ::sigaction(number, nullptr, &actions_[static_cast<std::size_t>(number)]);
  }
}

SignalGuard::~SignalGuard() {
  for (int number = 1; number <= last_standard_signal; ++number) {
    const struct sigaction& before = actions_[static_cast<std::size_t>(number)];
    struct sigaction now{};
    ::sigaction(number, nullptr, &now);
    if (now.sa_handler == before.sa_handler) continue;
    // Any other is the work of another of the host's threads.
    const std::string owner = owner_of(now);
    if (number == SIGFPE && owner.starts_with("libpocl")) {
      share_sigfpe(before, now);
    } else if (owner.starts_with("libLLVM") || owner.starts_with("libpocl") ||
               owner.starts_with("libintelocl")) {
      ::sigaction(number, &before, nullptr);
    }
  }
  ::pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
}

}  // namespace kjit::drivers::opencl
