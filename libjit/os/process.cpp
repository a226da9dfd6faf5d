#include "os/process.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "base/limits.h"
#include "base/text.h"
#include "os/files.h"
#include "os/threads.h"

namespace kjit::os {
namespace {

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

void close_from(posix_spawn_file_actions_t& actions, int first) {
  // glibc has this from 2.34, and the wheels are built with an older one.
  static auto* const at_once = reinterpret_cast<int (*)(posix_spawn_file_actions_t*, int)>(
      ::dlsym(RTLD_DEFAULT, "posix_spawn_file_actions_addclosefrom_np"));
  if (at_once != nullptr && at_once(&actions, first) == 0) return;
  for (const std::string& path : entries_starting("/proc/self/fd", "")) {
    const int number = to_number<int>(file_name(path)).value_or(-1);
    if (number >= first) ::posix_spawn_file_actions_addclose(&actions, number);
  }
}

struct SpawnSettings {
  SpawnSettings(const Descriptor& out, const Descriptor& err, const Descriptor& socket, int flags) {
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    ::posix_spawn_file_actions_adddup2(&actions, out.get(), STDOUT_FILENO);
    ::posix_spawn_file_actions_adddup2(&actions, err.get(), STDERR_FILENO);
    if (socket) ::posix_spawn_file_actions_adddup2(&actions, socket.get(), Process::socket_number);
    close_from(actions, Process::socket_number + (socket ? 1 : 0));

    sigset_t signals;
    ::posix_spawnattr_init(&attributes);
    ::posix_spawnattr_setflags(
        &attributes, static_cast<short>(flags | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK));
    ::sigfillset(&signals);
    ::posix_spawnattr_setsigdefault(&attributes, &signals);
    ::sigemptyset(&signals);
    ::posix_spawnattr_setsigmask(&attributes, &signals);
  }
  SpawnSettings(const SpawnSettings&) = delete;
  SpawnSettings& operator=(const SpawnSettings&) = delete;
  ~SpawnSettings() {
    ::posix_spawn_file_actions_destroy(&actions);
    ::posix_spawnattr_destroy(&attributes);
  }

  posix_spawn_file_actions_t actions{};
  posix_spawnattr_t attributes{};
};

int spawn(const std::vector<std::string>& command, const std::vector<std::string>& environment,
          const SpawnSettings& settings) {
  int id = -1;
  errno = ::posix_spawn(&id, command[0].c_str(), &settings.actions, &settings.attributes,
                        pointers_to(command).data(), pointers_to(environment).data());
  if (errno != 0) throw SystemError("can't start " + in_quotes(command[0]));
  return id;
}

Descriptor capture_file() {
  Descriptor file(::memfd_create("kjit-output", MFD_CLOEXEC));
  if (!file) throw SystemError("memfd_create");
  ::fcntl(file.get(), F_SETFL, O_APPEND);
  return file;
}

Finished finished_with(int status, const Descriptor& out, const Descriptor& err) {
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          out.read(limits::source_bytes), err.read(limits::source_bytes)};
}

std::uint64_t resident_bytes_of(int id) {
  const std::string usage = read_file(concat("/proc/", id, "/statm")).value_or("0 0 0");
  const auto pages = split(usage, ' ');
  if (pages.size() < 3) return 0;
  // Less the pages of files, which the system can drop and other workers share.
  const auto count = [&](std::size_t i) { return to_number<std::uint64_t>(pages[i]).value_or(0); };
  return (count(1) - count(2)) * static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
}

}  // namespace

Process::Process(const std::vector<std::string>& command,
                 const std::vector<std::string>& environment, const Descriptor& socket)
    : output_(capture_file()) {
  // Its own group keeps the terminal's Ctrl-C from looking like a crashed compiler.
  id_ = spawn(command, environment, {output_, output_, socket, POSIX_SPAWN_SETPGROUP});
}

Process::Ending Process::end() {
  const int id = std::exchange(id_, -1);
  siginfo_t status{};
  // If the host reaped it already, the id may be another process's by now.
  if (id < 0 || ::waitid(P_PID, static_cast<id_t>(id), &status, WEXITED | WNOHANG | WNOWAIT) != 0) {
    return {"status unknown"};
  }
  ::kill(-id, SIGKILL);
  while (::waitid(P_PID, static_cast<id_t>(id), &status, WEXITED) != 0) {
    if (errno != EINTR) return {"status unknown"};
  }
  if (status.si_code == CLD_EXITED) return {concat("exit status ", status.si_status)};
  return {concat("signal ", status.si_status, ", ", ::strsignal(status.si_status)),
          status.si_status};
}

std::uint64_t Process::resident_bytes() const { return resident_bytes_of(id_); }

std::uint64_t Process::group_resident_bytes() const {
  std::uint64_t bytes = 0;
  for (const std::string& path : entries_starting("/proc", "")) {
    const auto id = to_number<int>(file_name(path));
    if (id && ::getpgid(*id) == id_) bytes += resident_bytes_of(*id);
  }
  return bytes;
}

std::string Process::take_output() {
  std::string text = output_.read(limits::log_bytes);
  if (!text.empty() && ::ftruncate(output_.get(), 0) != 0) throw SystemError("ftruncate");
  return text;
}

Finished run_program(const std::vector<std::string>& command,
                     const std::vector<std::string>& environment) {
  const Descriptor out = capture_file();
  const Descriptor err = capture_file();
  const int id = spawn(command, environment, {out, err, {}, 0});
  int status = 0;
  while (::waitpid(id, &status, 0) < 0) {
    if (errno != EINTR) throw SystemError("waitpid");
  }
  return finished_with(status, out, err);
}

Finished run_program(const std::vector<std::string>& command,
                     const std::vector<std::string>& environment,
                     const std::function<void()>& poll) {
  const Descriptor out = capture_file();
  const Descriptor err = capture_file();
  const int id = spawn(command, environment, {out, err, {}, POSIX_SPAWN_SETPGROUP});
  int status = 0;
  try {
    for (Backoff backoff; ::waitpid(id, &status, WNOHANG) == 0; backoff.sleep()) poll();
  } catch (...) {
    ::kill(-id, SIGKILL);
    while (::waitpid(id, &status, 0) < 0 && errno == EINTR) continue;
    throw;
  }
  return finished_with(status, out, err);
}

void end_own_group() {
  if (::getpgrp() == ::getpid()) ::kill(0, SIGKILL);
  ::_exit(0);
}

bool ignores_child_signals() {
  struct sigaction action{};
  ::sigaction(SIGCHLD, nullptr, &action);
  return action.sa_handler == SIG_IGN || (action.sa_flags & SA_NOCLDWAIT) != 0;
}

}  // namespace kjit::os
