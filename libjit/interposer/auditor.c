/* The interposer's entry points. `LD_AUDIT` puts it in every process under `kcache run`, and the
 * loader then tells it of each library. It does nothing until a compiler is loaded or started. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "hooks.h"
#include "interface.h"

#define EXPORTED __attribute__((visibility("default")))

static const char own_name[] = "libkjit-interposer";
static char** program_arguments;
static bool is_starting = true;
static bool is_exiting;

__attribute__((constructor)) static void remember_arguments(int count, char** arguments) {
  (void)count;
  program_arguments = arguments;
}

static bool starts_with(const char* text, const char* prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const char* file_name(const char* path) {
  const char* const slash = strrchr(path, '/');
  return slash != NULL ? slash + 1 : path;
}

/* What the program was started as. For a script, that is the script. */
static const char* started_path(void) {
  return (const char*)getauxval(AT_EXECFN); /* NOLINT(performance-no-int-to-ptr) */
}

static bool read_executable(char (*path)[PATH_MAX]) {
  const ssize_t size = readlink("/proc/self/exe", *path, sizeof *path - 1);
  (*path)[size > 0 ? size : 0] = '\0';
  return size > 0;
}

/* With the command line that the kernel was given, which has the loader's own arguments if that
 * was the command, and by the same path, which names the process. Returns if it can't. */
static void start_again(void) {
  char executable[PATH_MAX];
  char started[PATH_MAX];
  FILE* const line = read_executable(&executable) ? fopen("/proc/self/cmdline", "re") : NULL;
  if (line == NULL) return;
  char** words = NULL;
  for (size_t count = 0, size = 0; (words = reallocarray(words, count + 1, sizeof *words));
       ++count) {
    words[count] = NULL;
    if (getdelim(&words[count], &size, '\0', line) >= 0) continue;
    words[count] = NULL;
    const bool is_itself = realpath(started_path(), started) && strcmp(started, executable) == 0;
    execv(is_itself ? started_path() : executable, words);
    break;
  }
  fclose(line);
}

/* With an auditor, the loader fixes the size of static thread-local storage before it has seen the
 * program's libraries, and then has too little for the likes of jemalloc and ThreadSanitizer. A
 * tunable gives it more, but at the cost of every thread's stack, so only a program that needs it
 * is started again with it. None of its code has run yet. */
static void make_room_for_tls(const struct elf_object* object) {
  enum { always_spare = 512 };
  static const char tunable[] = "glibc.rtld.optional_static_tls=";
  static size_t needed;
  needed += elf_tls_bytes(object);
  if (needed <= always_spare) return;

  const char* const tunables = getenv("GLIBC_TUNABLES");
  size_t granted = 0;
  for (const char* at = tunables; at != NULL && (at = strstr(at, tunable)) != NULL;) {
    at += strlen(tunable);
    granted = strtoul(at, NULL, 0);
  }
  char* more = NULL;
  if (granted >= needed || asprintf(&more, "%s%s%s%zu", tunables ? tunables : "",
                                    tunables ? ":" : "", tunable, needed + always_spare) < 0) {
    return;
  }
  if (setenv("GLIBC_TUNABLES", more, 1) == 0) start_again();
  free(more);
}

/* For the same reason, the rest of that storage comes from `malloc`. An allocator that keeps its
 * own state there, as conda's jemalloc does, would call itself without end. Such a program is
 * started again without kjit. */
static void step_aside_for(const char* allocator) {
  const char* const auditors = getenv("LD_AUDIT");
  char* const others = auditors != NULL ? strdup(auditors) : NULL;
  if (others == NULL) return;
  char* end = others;
  for (const char* at = auditors; *at != '\0';) {
    const size_t length = strcspn(at, ":");
    const size_t with_colon = length + (at[length] == ':');
    if (memmem(at, length, own_name, sizeof own_name - 1) == NULL)
      end = mempcpy(end, at, with_colon);
    at += with_colon;
  }
  *end = '\0';
  if (strcmp(others, auditors) != 0 && setenv("LD_AUDIT", others, 1) == 0) {
    dprintf(2,
            "kjit: warning: the compiles of %s are not cached, because the allocator in %s can't "
            "run with LD_AUDIT\n",
            started_path(), allocator);
    start_again();
  }
  free(others);
}

EXPORTED unsigned la_version(unsigned version) {
  return version < LAV_CURRENT ? version : LAV_CURRENT;
}

EXPORTED unsigned la_objopen(struct link_map* map, Lmid_t space, uintptr_t* cookie) {
  (void)cookie;
  if (space != LM_ID_BASE || map->l_name[0] == '\0') return 0;
  const struct elf_object object = elf_open(map);
  if (is_starting && elf_tls_bytes(&object) > 0) {
    if (elf_has_static_tls(&object)) {
      make_room_for_tls(&object);
    } else if (elf_defines(&object, "malloc")) {
      step_aside_for(map->l_name);
    }
  }
  hook_library(&object);
  return 0;
}

EXPORTED void la_activity(uintptr_t* cookie, unsigned flag) {
  (void)cookie;
  if (flag == LA_ACT_CONSISTENT) is_starting = false;
}

/* At exit the program goes first, and other threads may go on calling its libraries. */
EXPORTED unsigned la_objclose(uintptr_t* cookie) {
  const struct link_map* const map = (void*)*cookie; /* NOLINT(performance-no-int-to-ptr) */
  is_exiting = is_exiting || map->l_name[0] == '\0';
  if (!is_exiting) forget_library(map);
  return 0;
}

/* Just before `main`. */
EXPORTED void la_preinit(uintptr_t* cookie) {
  (void)cookie;
  char executable[PATH_MAX];
  if (!read_executable(&executable) || program_arguments[0] == NULL) return;
  const char* const name = file_name(executable);
  char** arguments = program_arguments;
  const char* tool = NULL;
  if (strcmp(name, "nvcc") == 0) {
    tool = "nvcc";
  } else if (starts_with(name, "ptxas")) {
    tool = "ptxas";
  } else if (starts_with(name, "hipcc")) {
    tool = "hipcc";
  } else if (strcmp(file_name(started_path()), "hipcc") == 0) {
    /* A script, whose arguments follow those of its interpreter. */
    while (*arguments != NULL && strcmp(*arguments, started_path()) != 0) ++arguments;
    if (*arguments != NULL) tool = "hipcc";
  }
  if (tool == NULL) return;
  typedef __typeof__(kjit_run_command) Handler;
  Handler* const handler = __extension__(Handler*) kjit_function_named("kjit_run_command");
  if (handler != NULL) handler(tool, started_path(), arguments + 1);
}
