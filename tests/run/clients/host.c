/* Loads a plug-in with deep binding, runs it and unloads it, twice. */
#define _GNU_SOURCE
#include <dlfcn.h>

int main(int count, char** arguments) {
  for (int i = 0; i < 2; ++i) {
    void* const plugin = dlopen(arguments[count - 1], RTLD_NOW | RTLD_DEEPBIND);
    if (!plugin || ((int (*)(void))dlsym(plugin, "run"))() != 0) return 1;
    dlclose(plugin);
  }
  return 0;
}
