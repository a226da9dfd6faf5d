/* Preloaded into a compiler's command and all that it starts. It logs each program, and each file
 * that is read, written or looked for in vain. A dependency file would list only one of nvcc's
 * passes, and none of the places where a new header could shadow an old one. */
#include "tracer.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* The definition that this library hides. */
#define NEXT(function) (__extension__(__typeof__(&(function))) dlsym(RTLD_NEXT, #function))

static void record(enum kjit_traced kind, int dir, const char* path) {
  const int saved = errno;
  const char* const log = getenv(KJIT_TRACER_LOG);
  if (log == NULL || path == NULL || path[0] == '\0') return;
  char head[PATH_MAX + 1] = {(char)kind};
  if (path[0] != '/') {
    char link[32] = "/proc/self/cwd";
    if (dir != AT_FDCWD) snprintf(link, sizeof link, "/proc/self/fd/%d", dir);
    if (readlink(link, head + 1, PATH_MAX - 1) < 0) head[0] = '?';
  }
  const struct iovec parts[] = {{head, strlen(head) + 1}, {(void*)path, strlen(path) + 1}};
  /* A program may close any descriptor, so none is kept. A log with a gap must not be used. */
  const int file = (int)syscall(SYS_openat, AT_FDCWD, log, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (writev(file, parts, 2) != (ssize_t)(parts[0].iov_len + parts[1].iov_len)) {
    syscall(SYS_unlinkat, AT_FDCWD, log, 0);
  }
  if (file >= 0) close(file);
  errno = saved;
}

static bool is_missing(void) { return errno == ENOENT || errno == ENOTDIR; }

static void record_open(int dir, const char* path, bool writes, bool is_open) {
  if (is_open) {
    record(writes ? kjit_traced_write : kjit_traced_read, dir, path);
  } else if (!writes && is_missing()) {
    record(kjit_traced_missing_file, dir, path);
  }
}

static int record_look(int dir, const char* path, long status) {
  if (status != 0 && is_missing()) record(kjit_traced_missing, dir, path);
  return (int)status;
}

__attribute__((constructor)) static void record_program(void) {
  char path[PATH_MAX] = "";
  if (readlink("/proc/self/exe", path, sizeof path - 1) > 0) {
    record(kjit_traced_program, AT_FDCWD, path);
  }
}

static int open_at(int dir, const char* path, int flags, mode_t mode) {
  const int file = (int)syscall(SYS_openat, dir, path, flags, mode);
  record_open(dir, path, (flags & O_ACCMODE) != O_RDONLY, file >= 0);
  return file;
}

static FILE* record_stream(const char* path, const char* mode, FILE* stream) {
  record_open(AT_FDCWD, path, mode[0] != 'r' || strchr(mode, '+') != NULL, stream != NULL);
  return stream;
}

static int stat_at(int dir, const char* path, void* result, int flags) {
  return record_look(dir, path, syscall(SYS_newfstatat, dir, path, result, flags));
}

/* GCC opens a system header by its real path, so a link on the way would go unseen. */
static char* resolve(const char* path, char* result) {
  char* const resolved = NEXT(realpath)(path, result);
  record_open(AT_FDCWD, path, false, resolved != NULL);
  return resolved;
}

static int move(const char* from, const char* to) {
  record(kjit_traced_write, AT_FDCWD, to);
  return NEXT(rename)(from, to);
}

/* nvcc's temporary PTX stays for the worker, which looks for paths in it. */
static bool is_kept(const char* path) {
  const char* const temporary = getenv("TMPDIR");
  const char* const extension = strrchr(path, '.');
  return temporary != NULL && strncmp(path, temporary, strlen(temporary)) == 0 &&
         extension != NULL && strcmp(extension, ".ptx") == 0;
}

/* Each gets its symbol from an assembler label, which keeps clear of the C library's declarations.
 * An absent `mode` is never used, and on 64-bit Linux a variadic argument travels like any other.
 */
/* clang-format off */
#define TRACE(symbol, result, parameters, call) \
  __attribute__((visibility("default"))) result traced_##symbol parameters __asm__(#symbol); \
  result traced_##symbol parameters { return call; }
#define TRACE_BOTH(symbol, ...) TRACE(symbol, __VA_ARGS__) TRACE(symbol##64, __VA_ARGS__)
#define UNUSED __attribute__((unused))
typedef const char* Path;

TRACE_BOTH(open, int, (Path p, int flags, mode_t mode), open_at(AT_FDCWD, p, flags, mode))
TRACE_BOTH(openat, int, (int dir, Path p, int flags, mode_t mode), open_at(dir, p, flags, mode))
TRACE_BOTH(creat, int, (Path p, mode_t mode), open_at(AT_FDCWD, p, O_WRONLY | O_CREAT | O_TRUNC, mode))
TRACE(__open_2, int, (Path p, int flags), open_at(AT_FDCWD, p, flags, 0))
TRACE(__open64_2, int, (Path p, int flags), open_at(AT_FDCWD, p, flags, 0))
TRACE(__openat_2, int, (int dir, Path p, int flags), open_at(dir, p, flags, 0))
TRACE(__openat64_2, int, (int dir, Path p, int flags), open_at(dir, p, flags, 0))
TRACE_BOTH(fopen, FILE*, (Path p, const char* mode), record_stream(p, mode, NEXT(fopen)(p, mode)))
TRACE_BOTH(freopen, FILE*, (Path p, const char* mode, FILE* old), record_stream(p, mode, NEXT(freopen)(p, mode, old)))
TRACE_BOTH(stat, int, (Path p, void* out), stat_at(AT_FDCWD, p, out, 0))
TRACE_BOTH(lstat, int, (Path p, void* out), stat_at(AT_FDCWD, p, out, AT_SYMLINK_NOFOLLOW))
TRACE_BOTH(fstatat, int, (int dir, Path p, void* out, int flags), stat_at(dir, p, out, flags))
TRACE_BOTH(__xstat, int, (UNUSED int version, Path p, void* out), stat_at(AT_FDCWD, p, out, 0))
TRACE_BOTH(__lxstat, int, (UNUSED int version, Path p, void* out), stat_at(AT_FDCWD, p, out, AT_SYMLINK_NOFOLLOW))
TRACE_BOTH(__fxstatat, int, (UNUSED int version, int dir, Path p, void* out, int flags), stat_at(dir, p, out, flags))
TRACE(access, int, (Path p, int mode), record_look(AT_FDCWD, p, syscall(SYS_faccessat, AT_FDCWD, p, mode)))
TRACE(realpath, char*, (Path p, char* out), resolve(p, out))
TRACE(__realpath_chk, char*, (Path p, char* out, UNUSED size_t size), resolve(p, out))
TRACE(canonicalize_file_name, char*, (Path p), resolve(p, NULL))
TRACE(rename, int, (Path from, Path to), move(from, to))
TRACE(unlink, int, (Path p), is_kept(p) ? 0 : NEXT(unlink)(p))
TRACE(remove, int, (Path p), is_kept(p) ? 0 : NEXT(remove)(p))
/* clang-format on */
