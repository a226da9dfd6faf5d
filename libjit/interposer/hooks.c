/* A library's own dynamic symbols are pointed at stubs before anything binds to them. So every way
 * of reaching a function ends at its stub: the PLT, the GOT, `dlsym`, `dlvsym` and deep binding.
 * Each library has stubs of its own, so that two versions of one don't mix. */
#include "hooks.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "interface.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const char* const marks_of_a_compiler[] = {"nvrtcCompileProgram", "hiprtcCompileProgram",
                                                  "nvJitLinkComplete", "__nvJitLinkComplete_12_0",
                                                  "clBuildProgram"};
/* All of these, since a function that kjit doesn't know may need a real compile first. */
static const char* const hooked_prefixes[] = {"nvrtc", "__nvrtc", "hiprtc", "nvJitLink",
                                              "__nvJitLink"};
static const char* const without_a_program[] = {"Version", "ErrorString", "SupportedArchs"};
static const char* const hooked_names[] = {"clCreateProgramWithSource",
                                           "clBuildProgram",
                                           "clCompileProgram",
                                           "clReleaseProgram",
                                           "clGetProgramInfo",
                                           "clGetProgramBuildInfo",
                                           "clCreateKernel",
                                           "clCreateKernelsInProgram",
                                           "clCloneKernel",
                                           "clRetainKernel",
                                           "clReleaseKernel",
                                           "clGetKernelInfo",
                                           "clGetKernelArgInfo"};

enum { most_hooks = 512, most_libraries = 32 };
static struct kjit_hook hooks[most_hooks];
static struct library {
  const struct link_map* map;
  char path[PATH_MAX];
} libraries[most_libraries];

/* The loader is safe on any thread, and counts its references, so threads may race here. */
void* kjit_function_named(const char* name) {
  static atomic_bool has_failed;
  if (has_failed) return NULL;
  Dl_info own;
  dladdr(hooks, &own);
  const char* const slash = strrchr(own.dli_fname, '/');
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%.*slibkjit-run.so", slash ? (int)(slash + 1 - own.dli_fname) : 0,
           own.dli_fname);
  void* const library = dlmopen(LM_ID_BASE, path, RTLD_LAZY);
  void* const function = library != NULL ? dlsym(library, name) : NULL;
  if (function == NULL && !atomic_exchange(&has_failed, true)) {
    dprintf(2, "kjit: warning: this process's compiles are not cached: %s\n", dlerror());
  }
  return function;
}

static kjit_word dispatch(size_t index, const kjit_word* words) {
  typedef __typeof__(kjit_run_call) Handler;
  static _Atomic(Handler*) handler;
  if (handler == NULL) handler = __extension__(Handler*) kjit_function_named("kjit_run_call");
  return handler != NULL ? handler(&hooks[index], words) : kjit_call_real(&hooks[index], words);
}

/* clang-format off */
#define TIMES_8(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define TIMES_64(X, n) TIMES_8(X, n##0) TIMES_8(X, n##1) TIMES_8(X, n##2) TIMES_8(X, n##3) \
                       TIMES_8(X, n##4) TIMES_8(X, n##5) TIMES_8(X, n##6) TIMES_8(X, n##7)
#define EACH_OCTAL(X) TIMES_64(X, 00) TIMES_64(X, 01) TIMES_64(X, 02) TIMES_64(X, 03) \
                      TIMES_64(X, 04) TIMES_64(X, 05) TIMES_64(X, 06) TIMES_64(X, 07)
#define DEFINE_STUB(index) \
  static kjit_word stub_##index(kjit_word a, kjit_word b, kjit_word c, kjit_word d, kjit_word e, kjit_word f, \
                                kjit_word g, kjit_word h, kjit_word i, kjit_word j, kjit_word k, kjit_word l) { \
    return dispatch(index, (kjit_word[kjit_word_count]){a, b, c, d, e, f, g, h, i, j, k, l}); \
  }
#define NAME_STUB(index) stub_##index,
EACH_OCTAL(DEFINE_STUB)
static kjit_function* const stubs[most_hooks] = {EACH_OCTAL(NAME_STUB)};
/* clang-format on */

static bool is_hooked(const struct elf_object* object, const ElfW(Sym) * symbol) {
  if (!elf_is_defined_function(symbol)) return false;
  const char* const name = object->strings + symbol->st_name;
  for (size_t i = 0; i < COUNT(without_a_program); ++i) {
    if (strstr(name, without_a_program[i]) != NULL) return false;
  }
  for (size_t i = 0; i < COUNT(hooked_prefixes); ++i) {
    if (strncmp(name, hooked_prefixes[i], strlen(hooked_prefixes[i])) == 0) return true;
  }
  for (size_t i = 0; i < COUNT(hooked_names); ++i) {
    if (strcmp(name, hooked_names[i]) == 0) return true;
  }
  return false;
}

static bool is_compiler(const struct elf_object* object) {
  for (size_t i = 0; i < COUNT(marks_of_a_compiler); ++i) {
    if (elf_defines(object, marks_of_a_compiler[i])) return true;
  }
  return false;
}

/* A library is hooked whole or not at all. */
static struct library* find_room(const struct elf_object* object) {
  ptrdiff_t spare = 0;
  for (size_t i = 0; i < most_hooks; ++i) spare += hooks[i].library == NULL;
  for (size_t i = 0, count = elf_symbol_count(object); i < count; ++i) {
    spare -= is_hooked(object, &object->symbols[i]);
  }
  for (size_t i = 0; i < most_libraries && spare >= 0; ++i) {
    if (libraries[i].map == NULL) return &libraries[i];
  }
  return NULL;
}

void hook_library(const struct elf_object* object) {
  if (!is_compiler(object)) return;
  const struct link_map* const map = object->map;
  struct library* const library = find_room(object);
  if (library == NULL || realpath(map->l_name, library->path) == NULL ||
      !elf_protect_symbols(object, true)) {
    dprintf(2, "kjit: warning: the compiles of %s can't be intercepted\n", map->l_name);
    return;
  }
  library->map = map;
  size_t slot = 0;
  for (size_t i = 0, count = elf_symbol_count(object); i < count; ++i) {
    ElfW(Sym)* const symbol = &object->symbols[i];
    if (!is_hooked(object, symbol)) continue;
    while (hooks[slot].library != NULL) ++slot;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    kjit_function* const real = (kjit_function*)(map->l_addr + symbol->st_value);
    hooks[slot] = (struct kjit_hook){library->path, object->strings + symbol->st_name, real};
    symbol->st_value = (ElfW(Addr))stubs[slot] - map->l_addr;
  }
  elf_protect_symbols(object, false);
}

void forget_library(const struct link_map* map) {
  for (size_t i = 0; i < most_libraries; ++i) {
    if (libraries[i].map != map) continue;
    libraries[i].map = NULL;
    for (size_t slot = 0; slot < most_hooks; ++slot) {
      if (hooks[slot].library == libraries[i].path) hooks[slot].library = NULL;
    }
  }
}
