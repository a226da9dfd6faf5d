/* Compiles a kernel and writes its PTX or code. A macro chooses how the library is reached:
 * none for linking, OPEN for `dlopen` of each argument, VERSIONED for `dlvsym` too. With PLUGIN it
 * is a library, which host.c loads. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef HIP
#include <hip/hiprtc.h>
#define API(name) hiprtc##name
#define GET_SIZE GetCodeSize
#define GET GetCode
#define ARCHITECTURE "--gpu-architecture=gfx90a"
#else
#include <nvrtc.h>
#define API(name) nvrtc##name
#define GET_SIZE GetPTXSize
#define GET GetPTX
#define ARCHITECTURE "--gpu-architecture=sm_90"
#endif

#define TEXT(name) #name
#define TEXT_OF(name) TEXT(name)
#define TYPE(name) __typeof__(&API(name))
#if defined(VERSIONED)
#define CALL(name) ((TYPE(name))dlvsym(library, TEXT_OF(API(name)), VERSIONED))
#elif defined(OPEN)
#define CALL(name) ((TYPE(name))dlsym(library, TEXT_OF(API(name))))
#else
#define CALL(name) ((void)library, API(name))
#endif

static int compile(void* library) {
  const char* options[] = {ARCHITECTURE};
  const char* source = "extern \"C\" __global__ void scale(float* x) { x[threadIdx.x] *= 3; }";
  API(Program) program;
  size_t size = 0;
  if (CALL(CreateProgram)(&program, source, "scale.cu", 0, NULL, NULL) != 0 ||
      CALL(CompileProgram)(program, 1, options) != 0 || CALL(GET_SIZE)(program, &size) != 0) {
    return 1;
  }
  char* const code = malloc(size);
  const int failed = CALL(GET)(program, code) != 0 || CALL(DestroyProgram)(&program) != 0;
  fwrite(code, 1, size, stdout);
  free(code);
  return failed;
}

#ifdef PLUGIN
int run(void) { return compile(NULL); }
#else
int main(int count, char** libraries) {
  int failed = count == 1 && compile(NULL);
  for (int i = 1; i < count; ++i) failed |= compile(dlopen(libraries[i], RTLD_NOW | RTLD_GLOBAL));
  return failed;
}
#endif
