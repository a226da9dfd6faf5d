#include "child.h"

#include <kjit/error.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "output.h"

namespace kcache {
namespace {

/// The terminal's signals reach the command by themselves, since it is in the same process group.
/// But a hang-up goes only to the session's leader.
bool is_ours_alone(const siginfo_t& signal) {
  return signal.si_code <= 0 || (signal.si_signo == SIGHUP && ::getsid(0) == ::getpid());
}

int wait_and_forward(pid_t child, const sigset_t& signals) {
  for (;;) {
    siginfo_t signal{};
    if (::sigwaitinfo(&signals, &signal) < 0) continue;
    if (signal.si_signo != SIGCHLD) {
      if (is_ours_alone(signal) && signal.si_pid != child) ::kill(child, signal.si_signo);
      continue;
    }
    int status = 0;
    if (::waitpid(child, &status, WNOHANG | WUNTRACED) != child) continue;
    if (!WIFSTOPPED(status)) return status;
    // The shell waits for this process to stop. Whoever sent SIGSTOP will continue only the
    // command.
    if (WSTOPSIG(status) != SIGSTOP) ::raise(SIGSTOP);
  }
}

}  // namespace

void become(const std::vector<std::string>& command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  ::execvp(words[0], words.data());
  const int error = errno;
  warn("can't run '" + command[0] + "': " + std::strerror(error));
  ::_exit(error == ENOENT ? 127 : 126);
}

int supervise(const std::vector<std::string>& command) {
  sigset_t all;
  sigset_t inherited_mask;
  ::sigfillset(&all);
  ::sigprocmask(SIG_BLOCK, &all, &inherited_mask);
  const auto inherited_handler = std::signal(SIGCHLD, SIG_DFL);
  const pid_t parent = ::getpid();
  const pid_t child = ::fork();
  if (child < 0) throw kjit::Error(std::string("can't start a process: ") + std::strerror(errno));
  if (child > 0) return wait_and_forward(child, all);

  // SIGKILL can't be passed on.
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) ::raise(SIGKILL);
  std::signal(SIGCHLD, inherited_handler);
  ::sigprocmask(SIG_SETMASK, &inherited_mask, nullptr);
  become(command);
}

int end_like(int status) {
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  const int signal = WTERMSIG(status);
  const rlimit no_core{0, 0};  // It would replace the command's.
  ::setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  sigset_t only;
  ::sigemptyset(&only);
  ::sigaddset(&only, signal);
  ::sigprocmask(SIG_UNBLOCK, &only, nullptr);
  ::raise(signal);
  return 128 + signal;
}

}  // namespace kcache
