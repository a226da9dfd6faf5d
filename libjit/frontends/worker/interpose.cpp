#include "frontends/worker/interpose.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <ctime>
#include <mutex>

#include "base/hash.h"
#include "os/descriptor.h"

namespace kjit::frontends {
namespace {

using Kind = Found::Kind;

std::atomic<PathRedirector*> installed{nullptr};
std::atomic<bool> lacked_descriptors{false};
std::mutex redirector_mutex;
thread_local bool inside_redirector = false;

Found find(int dir, const char* path, FileUse use) {
  if (installed.load() == nullptr || inside_redirector || path == nullptr ||
      (path[0] != '/' && dir != AT_FDCWD)) {
    return {};
  }
  const std::lock_guard lock(redirector_mutex);
  PathRedirector* const redirector = installed.load();
  inside_redirector = true;
  const Found found = redirector != nullptr ? redirector->redirect(path, use) : Found{};
  inside_redirector = false;
  return found;
}

template <class Function>
Function* next(const char* name) {
  return reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
}

int no_such_file() {
  errno = ENOENT;
  return -1;
}

void note_failed_open() {
  if (errno == EMFILE || errno == ENFILE) lacked_descriptors = true;
}

/// Its time is the start of 1970, for `__TIMESTAMP__`.
int describe(void* result, mode_t mode, std::uint64_t inode, std::size_t size) {
  auto& status = *static_cast<struct stat*>(result) = {};
  status.st_mode = mode;
  status.st_nlink = 1;
  status.st_ino = inode;
  status.st_size = static_cast<off_t>(size);
  return 0;
}

/// Each opening makes a file in memory that goes when the compiler closes it, so that headers hold
/// no descriptors. It carries its number in the nanoseconds of its time, for `stat_open`.
int open_copy(const Found& file) {
  os::Descriptor copy(::memfd_create("kjit-header", MFD_CLOEXEC));
  const std::array times{timespec{}, timespec{.tv_nsec = file.number}};
  const bool is_whole = copy && copy.write(file.bytes) && ::lseek(copy.get(), 0, SEEK_SET) == 0 &&
                        ::futimens(copy.get(), times.data()) == 0;
  if (!is_whole) note_failed_open();
  return is_whole ? copy.release() : -1;
}

/// This and `stat_at` ask the kernel, since glibc has had their functions only from 2.33.
int stat_open(int file, void* result) {
  if (::syscall(SYS_fstat, file, result) != 0) return -1;
  const auto& status = *static_cast<const struct stat*>(result);
  const bool is_copy = S_ISREG(status.st_mode) && status.st_nlink == 0 && status.st_mtime == 0;
  return is_copy
             ? describe(result, S_IFREG | 0444, static_cast<std::uint64_t>(status.st_mtim.tv_nsec),
                        static_cast<std::size_t>(status.st_size))
             : 0;
}

int open_at(int dir, const char* path, int flags, mode_t mode) {
  static auto* const real = next<int(int, const char*, int, ...)>("openat");
  const Found found =
      find(dir, path, (flags & O_ACCMODE) == O_RDONLY ? FileUse::read : FileUse::write);
  if (found.kind == Kind::file) return open_copy(found);
  const int file = found.kind == Kind::real ? real(dir, path, flags, mode) : no_such_file();
  if (file < 0) note_failed_open();
  return file;
}

FILE* open_stream(const char* path, const char* mode) {
  static auto* const real = next<FILE*(const char*, const char*)>("fopen");
  const Found found = find(AT_FDCWD, path, mode[0] == 'r' ? FileUse::read : FileUse::write);
  if (found.kind != Kind::real) {
    const int file = found.kind == Kind::file ? open_copy(found) : no_such_file();
    return file >= 0 ? ::fdopen(file, mode) : nullptr;
  }
  FILE* const stream = real(path, mode);
  if (stream == nullptr) note_failed_open();
  return stream;
}

int stat_at(int dir, const char* path, void* result, int flags) {
  switch (const Found found = find(dir, path, FileUse::status); found.kind) {
    case Kind::real: return static_cast<int>(::syscall(SYS_newfstatat, dir, path, result, flags));
    case Kind::folder: return describe(result, S_IFDIR | 0555, hash(path).low, 0);
    case Kind::file: return describe(result, S_IFREG | 0444, found.number, found.bytes.size());
    case Kind::nothing: break;
  }
  return no_such_file();
}

int access_at(int dir, const char* path, int mode, int flags) {
  static auto* const real = next<int(int, const char*, int, int)>("faccessat");
  const Kind kind = find(dir, path, FileUse::status).kind;
  if (kind == Kind::real) return real(dir, path, mode, flags);
  return kind == Kind::file ? 0 : no_such_file();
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

std::uint32_t new_file_number() {
  // A precompiled header holds the numbers of the worker that made it, so each starts elsewhere.
  static auto last = static_cast<std::uint32_t>(random_digest().low);
  return last = last % 999'999'999 + 1;
}

bool ran_out_of_descriptors() { return lacked_descriptors.exchange(false); }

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
KJIT_INTERPOSE_BOTH(fstat, int, (int file, void* out), stat_open(file, out))
KJIT_INTERPOSE_BOTH(__fxstat, int, (int, int file, void* out), stat_open(file, out))
KJIT_INTERPOSE(access, int, (Path p, int mode), access_at(AT_FDCWD, p, mode, 0))
KJIT_INTERPOSE(faccessat, int, (int dir, Path p, int mode, int flags), access_at(dir, p, mode, flags))
KJIT_INTERPOSE(time, time_t, (time_t* out), current_time(out))
// clang-format on

}  // namespace kjit::frontends
