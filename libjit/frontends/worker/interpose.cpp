#include "frontends/worker/interpose.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <ctime>
#include <mutex>
#include <string>

#include "base/hash.h"

namespace kjit::frontends {
namespace {

std::atomic<PathRedirector*> installed{nullptr};
std::mutex redirector_mutex;
thread_local bool inside_redirector = false;

/// Where a call should go.
class Route {
 public:
  explicit Route(const char* path) : path_(path) {
    if (installed.load() == nullptr || inside_redirector || path == nullptr || path[0] != '/') {
      return;
    }
    const std::lock_guard lock(redirector_mutex);
    inside_redirector = true;
    if (PathRedirector* redirector = installed.load()) file_ = redirector->redirect(path);
    inside_redirector = false;
    if (file_ && *file_ >= 0) other_path_ = "/proc/self/fd/" + std::to_string(*file_);
  }

  /// An empty path fails with ENOENT.
  const char* path() const { return file_ ? other_path_.c_str() : path_; }

  /// What is not a file is said to be a folder. Compilers then ask for the whole name of a header
  /// instead of stopping at a missing folder, and they skip a folder where they want a file.
  int stat(void* result, const auto& pass_on) const {
    if (!file_) return pass_on();
    auto* const status = static_cast<struct stat*>(result);
    if (*file_ >= 0) return ::fstat(*file_, status);
    *status = {};
    status->st_mode = S_IFDIR | 0555;
    status->st_ino = hash(path_).low;
    return 0;
  }

 private:
  const char* path_;
  std::optional<int> file_;
  std::string other_path_;
};

template <class Function>
Function* next(const char* name) {
  return reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
}

int open_at(int dir, const char* path, int flags, mode_t mode) {
  static auto* const real = next<int(int, const char*, int, ...)>("openat");
  return real(dir, Route(path).path(), flags, mode);
}

int stat_at(int dir, const char* path, void* result, int flags) {
  static auto* const real = next<int(int, const char*, void*, int)>("fstatat");
  return Route(path).stat(result, [&] { return real(dir, path, result, flags); });
}

int access_at(int dir, const char* path, int mode, int flags) {
  static auto* const real = next<int(int, const char*, int, int)>("faccessat");
  return real(dir, Route(path).path(), mode, flags);
}

FILE* open_stream(const char* path, const char* mode) {
  static auto* const real = next<FILE*(const char*, const char*)>("fopen");
  return real(Route(path).path(), mode);
}

time_t current_time(time_t* out) {
  timespec now{};
  if (installed.load() == nullptr) ::clock_gettime(CLOCK_REALTIME, &now);
  if (out != nullptr) *out = now.tv_sec;
  return now.tv_sec;
}

}  // namespace

void install_redirector(PathRedirector* redirector) {
  const std::lock_guard lock(redirector_mutex);
  installed.store(redirector);
}

// Each gets its symbol from an assembler label, which keeps clear of the C library's declarations.
// An absent `mode` is never read, and on 64-bit Linux a variadic argument travels like any other.
// clang-format off
#define KJIT_INTERPOSE(symbol, result, parameters, call) \
  [[gnu::visibility("default")]] result interposed_##symbol parameters __asm__(#symbol); \
  result interposed_##symbol parameters { return call; }
#define KJIT_INTERPOSE_BOTH(symbol, ...) KJIT_INTERPOSE(symbol, __VA_ARGS__) KJIT_INTERPOSE(symbol##64, __VA_ARGS__)
using Path = const char*;

KJIT_INTERPOSE_BOTH(open, int, (Path p, int flags, mode_t mode), open_at(AT_FDCWD, p, flags, mode))
KJIT_INTERPOSE_BOTH(openat, int, (int dir, Path p, int flags, mode_t mode), open_at(dir, p, flags, mode))
KJIT_INTERPOSE(__open_2, int, (Path p, int flags), open_at(AT_FDCWD, p, flags, 0))
KJIT_INTERPOSE(__open64_2, int, (Path p, int flags), open_at(AT_FDCWD, p, flags, 0))
KJIT_INTERPOSE(__openat_2, int, (int dir, Path p, int flags), open_at(dir, p, flags, 0))
KJIT_INTERPOSE(__openat64_2, int, (int dir, Path p, int flags), open_at(dir, p, flags, 0))
KJIT_INTERPOSE_BOTH(fopen, FILE*, (Path p, const char* mode), open_stream(p, mode))
KJIT_INTERPOSE_BOTH(stat, int, (Path p, void* out), stat_at(AT_FDCWD, p, out, 0))
KJIT_INTERPOSE_BOTH(lstat, int, (Path p, void* out), stat_at(AT_FDCWD, p, out, AT_SYMLINK_NOFOLLOW))
KJIT_INTERPOSE_BOTH(fstatat, int, (int dir, Path p, void* out, int flags), stat_at(dir, p, out, flags))
KJIT_INTERPOSE_BOTH(__xstat, int, (int, Path p, void* out), stat_at(AT_FDCWD, p, out, 0))
KJIT_INTERPOSE_BOTH(__lxstat, int, (int, Path p, void* out), stat_at(AT_FDCWD, p, out, AT_SYMLINK_NOFOLLOW))
KJIT_INTERPOSE_BOTH(__fxstatat, int, (int, int dir, Path p, void* out, int flags), stat_at(dir, p, out, flags))
KJIT_INTERPOSE(access, int, (Path p, int mode), access_at(AT_FDCWD, p, mode, 0))
KJIT_INTERPOSE(faccessat, int, (int dir, Path p, int mode, int flags), access_at(dir, p, mode, flags))
KJIT_INTERPOSE(time, time_t, (time_t* out), current_time(out))
// clang-format on

}  // namespace kjit::frontends
