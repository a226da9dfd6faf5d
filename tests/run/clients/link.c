/* Links the PTX files that it is given, and writes each status, the logs and the cubin. */
#include <nvJitLink.h>
#include <stdio.h>
#include <stdlib.h>

#define WRITE(name)                                                 \
  do {                                                              \
    size_t size = 0;                                                \
    const int status = nvJitLinkGet##name##Size(linker, &size);     \
    char* const bytes = calloc(size + 1, 1);                        \
    if (status == 0 && size > 0) nvJitLinkGet##name(linker, bytes); \
    printf(#name " %d: ", status);                                  \
    fwrite(bytes, 1, size, stdout);                                 \
    free(bytes);                                                    \
  } while (0)

int main(int count, char** files) {
  const char* options[] = {"-arch=sm_90"};
  nvJitLinkHandle linker;
  if (nvJitLinkCreate(&linker, 1, options) != 0) return 2;
  int status = 0;
  for (int i = 1; i < count && status == 0; ++i) {
    status = nvJitLinkAddFile(linker, NVJITLINK_INPUT_PTX, files[i]);
    printf("add %d\n", status);
  }
  if (status == 0) printf("complete %d\n", status = nvJitLinkComplete(linker));
  WRITE(ErrorLog);
  WRITE(InfoLog);
  if (status == 0) WRITE(LinkedCubin);
  return nvJitLinkDestroy(&linker) != 0 || status != 0;
}
