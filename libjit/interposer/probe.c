/* The program that `kcache doctor` runs under the interposer: kjit-probe LIBRARY PREFIX OPTION.
 * It compiles an empty kernel as any client of NVRTC or hipRTC would. */
#include <dlfcn.h>
#include <stdio.h>

static void* function_of(void* library, const char* prefix, const char* name) {
  char symbol[64];
  snprintf(symbol, sizeof symbol, "%s%s", prefix, name);
  return dlsym(library, symbol);
}

int main(int count, char** arguments) {
  typedef int Create(void**, const char*, const char*, int, const char**, const char**);
  typedef int Compile(void*, int, char**);
  void* const library = count == 4 ? dlopen(arguments[1], RTLD_LAZY) : NULL;
  if (library == NULL) {
    fprintf(stderr, "%s\n", count == 4 ? dlerror() : "This program is a part of kcache doctor.");
    return 2;
  }
  Create* const create = __extension__(Create*) function_of(library, arguments[2], "CreateProgram");
  Compile* const compile =
      __extension__(Compile*) function_of(library, arguments[2], "CompileProgram");
  void* program = NULL;
  return create == NULL || compile == NULL ||
         create(&program, "__global__ void probe() {}", "probe.cu", 0, NULL, NULL) != 0 ||
         compile(program, 1, arguments + 3) != 0;
}
