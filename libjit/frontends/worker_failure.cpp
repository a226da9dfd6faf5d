#include "frontends/worker_failure.h"

#include <sys/statvfs.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

#include "base/text.h"
#include "os/files.h"

namespace kjit::frontends {
namespace {

using Cause = CompilerFailure::Cause;

/// hipRTC removes its files when it fails, and may not say why it did. It needs about this much.
bool is_nearly_full(const std::string& dir) {
  constexpr std::uint64_t needed_bytes = 16 << 20;
  constexpr std::uint64_t needed_files = 64;
  struct statvfs room{};
  return ::statvfs(dir.c_str(), &room) == 0 &&
         ((room.f_blocks != 0 && room.f_bavail * room.f_frsize < needed_bytes) ||
          (room.f_files != 0 && room.f_favail < needed_files));
}

/// Whether a log points at a line of source, as in `k.cu:3:1: error` or `k.cu(3): error`.
bool has_diagnostic(std::string_view log) {
  return std::ranges::any_of(split(log, '\n'), [](std::string_view line) {
    const std::size_t end = line.find(": ");
    return end != line.npos && end > 0 && (is_digit(line[end - 1]) || line[end - 1] == ')') &&
           contains(line.substr(end), "error");
  });
}

}  // namespace

void require_descriptors() {
  std::array<os::Descriptor, 4> trial;
  for (os::Descriptor& one : trial) {
    one = os::open_dir("/");
    if (!one && (errno == EMFILE || errno == ENFILE))
      blame_shortage("kjit", "Too many open files", "");
  }
}

void blame_shortage(const std::string& compiler, const std::string& log,
                    const std::string& scratch_dir) {
  const auto fail = [&](const auto&... cause) {
    throw CompilerFailure(Cause::memory, concat(compiler, cause..., '\n', log));
  };
  if (has_diagnostic(log)) return;
  if (contains(log, "Too many open files")) {
    fail(" ran out of file descriptors; close some, or raise `ulimit -n`");
  }
  if (contains(log, "bad_alloc") || contains(log, "out of memory") ||
      contains(log, "Cannot allocate memory")) {
    fail(" ran out of memory; raise `ulimit -v`, or lower KJIT_MAX_COMPILES");
  }
  if (contains(log, "No space left on device") || contains(log, "Disk quota exceeded") ||
      (contains(log, "HIPRTC_ERROR") && is_nearly_full(scratch_dir))) {
    fail(" has no room in the temporary folder",
         scratch_dir.empty() ? "" : ' ' + in_quotes(os::parent_dir(scratch_dir)),
         ", which is full; free some space, or set TMPDIR to another");
  }
}

void blame_death(const std::string& compiler, const os::Process::Ending& ending,
                 const std::string& printed, const std::string& scratch_dir) {
  const auto fail = [&](Cause cause, std::string_view what, std::string_view remedy) {
    return CompilerFailure(cause,
                           concat(compiler, what, " (", ending.text, ")", remedy, '\n', printed));
  };
  switch (ending.signal) {
    case SIGKILL:
      throw fail(Cause::memory, " was killed",
                 ", most likely because the machine or its cgroup ran out of memory; lower "
                 "KJIT_MAX_COMPILES or -j, or give it more memory");
    case SIGXCPU:
      throw fail(Cause::timeout, " passed its limit of CPU time", "; raise `ulimit -t`");
    case SIGXFSZ:
      throw fail(Cause::memory, " passed its limit on a file's size", "; raise `ulimit -f`");
    case SIGHUP:
    case SIGINT:
    case SIGQUIT:
    case SIGTERM:
    case SIGUSR1:
    case SIGUSR2: throw fail(Cause::crash, " was ended by another process", "; try again");
    default: break;
  }
  blame_shortage(compiler, printed, scratch_dir);
  if (contains(printed, "error while loading shared libraries")) {
    throw ToolchainError(concat(compiler,
                                " lacks a library; install the one named below, or use kjit's "
                                "wheels, which carry their LLVM\n",
                                printed));
  }
  throw fail(Cause::crash, " crashed",
             "; this is the compiler's fault, so try another version of it");
}

}  // namespace kjit::frontends
