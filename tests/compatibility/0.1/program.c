// Every call of the C API.
#include <kjit/c.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, #condition)
#define OK(call) expect((call) == KJIT_OK, #call)

static void expect(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "Failed: %s\nLast error: %s\n", what, kjit_error_message());
  exit(1);
}

static void count_message(void* count, int32_t level, const char* message) {
  *(int*)count += level == KJIT_LOG_WARNING && message[0] != 0;
}
static void count_release(void* count) { ++*(int*)count; }
static const char* generate(void* text) { return text; }

static kjit_engine* engine;

// A program that was built against this release passes these numbers and layouts for ever.
static void keeps_its_binary_interface(void) {
  const int32_t statuses[] = {KJIT_OK,
                              KJIT_ERROR,
                              KJIT_INVALID_ARGUMENT,
                              KJIT_COMPILE_ERROR,
                              KJIT_COMPILER_FAILURE,
                              KJIT_TOOLCHAIN_ERROR,
                              KJIT_COMPILE_FORBIDDEN,
                              KJIT_CANCELLED,
                              KJIT_DEVICE_ERROR,
                              KJIT_OUT_OF_MEMORY,
                              KJIT_CACHE_ERROR};
  for (int32_t i = 0; i < 11; ++i) EXPECT(statuses[i] == i);
  EXPECT(KJIT_POLICY_ALLOW == 1 && KJIT_POLICY_WARN == 2 && KJIT_POLICY_FORBID == 3);
  EXPECT(KJIT_LOG_DEBUG == 1 && KJIT_LOG_INFO == 2 && KJIT_LOG_ERROR == 4 && KJIT_LOG_OFF == 5);
  EXPECT(KJIT_CUDA == 1 && KJIT_HIP == 2 && KJIT_OPENCL == 3);
  EXPECT(kjit_version() >= KJIT_VERSION);
}

static void compiles(void) {
  char text[] = "#include \"one.h\"\n__global__ void k(int* x) { *x = ONE; }";
  const kjit_file files[] = {{"one.h", "#define ONE 1", 13}, {"k.cu", text, strlen(text)}, {0}};
  const char *const dirs[] = {".", NULL}, *const flags[] = {"--use_fast_math", NULL};
  const kjit_template_options options = {.size = sizeof options,
                                         .entry = "k",
                                         .name = "k.cu",
                                         .include_dirs = dirs,
                                         .options = flags,
                                         .headers = files};
  kjit_template* sources[3];
  OK(kjit_template_from_source(text, &options, &sources[0]));
  OK(kjit_template_from_generator(engine, "c", "1", generate, text, &options, &sources[1]));
  OK(kjit_template_from_embedded(files, "k.cu", NULL, &sources[2]));

  for (int i = 0; i < 3; ++i) {
    kjit_binary* binary;
    kjit_binary_info info = {.size = sizeof info};
    OK(kjit_compile(engine, sources[i], NULL, "sm_90", &binary));
    OK(kjit_binary_describe(binary, &info));
    EXPECT(info.code_size > 4 && memcmp(info.code, "\177ELF", 4) == 0);
    EXPECT(strcmp(info.lowered_name, "_Z1kPi") == 0 && info.log[0] == 0);
    kjit_binary_destroy(binary);
  }

  int32_t contains;
  OK(kjit_cache_export(engine, "c.kjit"));
  OK(kjit_cache_shrink(engine, 0));
  OK(kjit_engine_refresh(engine));
  OK(kjit_cache_contains(engine, sources[0], NULL, "sm_90", &contains));
  EXPECT(!contains);
  OK(kjit_cache_import(engine, "c.kjit"));
  OK(kjit_cache_contains(engine, sources[0], NULL, "sm_90", &contains));
  EXPECT(contains);
  for (int i = 0; i < 3; ++i) kjit_template_destroy(sources[i]);
}

static void launch(const char* file, const kjit_device* device, const kjit_launch_config* config,
                   const kjit_argument* arguments, size_t count) {
  kjit_template* source;
  kjit_kernel* kernel;
  void* native;
  OK(kjit_template_from_file(file, NULL, &source));
  OK(kjit_kernel_get(engine, source, NULL, device, &kernel));
  OK(kjit_kernel_native(kernel, &native));
  EXPECT(native != NULL);
  OK(kjit_launch(kernel, config, arguments, count));
  kjit_kernel_destroy(kernel);
  kjit_template_destroy(source);
}

static void launches(const kjit_device* device, const kjit_stream* stream) {
  int32_t host[2] = {1, 2}, result = 0;
  int releases = 0;
  kjit_buffer *x, *guest, *none;
  void *address, *cl_memory;
  OK(kjit_buffer_allocate(device, "int32", 1, &x));
  OK(kjit_buffer_write(x, &result, sizeof result, stream));
  OK(kjit_buffer_adopt(device, host, "int32", 2, count_release, &releases, &guest));
  OK(kjit_buffer_native(guest, &address, &cl_memory));
  EXPECT(address == host && cl_memory == NULL);
  EXPECT(kjit_buffer_adopt_cl(device, NULL, "int32", &none) == KJIT_INVALID_ARGUMENT);

  const kjit_launch_config config = {
      .size = sizeof config, .rank = 1, .grid = {1}, .block = {1}, .shared = 4, .stream = stream};
  const kjit_argument mix[] = {{.kind = KJIT_BUFFER, .value.buffer = x},
                               {.kind = KJIT_STRUCT, .value.address = host, .bytes = sizeof host},
                               {.kind = KJIT_UINT, .value.u64 = 3},
                               {.kind = KJIT_FLOAT, .value.f32 = 4},
                               {.kind = KJIT_DOUBLE, .value.f64 = 5},
                               {.kind = KJIT_ADDRESS, .value.address = address}};
  launch("module.cu", device, &config, mix, 6);
  OK(kjit_buffer_read(x, &result, sizeof result, stream));
  EXPECT(result == 26);

  const kjit_launch_config pair = {.size = sizeof pair, .rank = 2, .grid = {1, 1}, .block = {2, 1}};
  const kjit_argument fill[] = {{.kind = KJIT_BUFFER, .value.buffer = guest},
                                {.kind = KJIT_LOCAL_MEMORY, .bytes = 8},
                                {.kind = KJIT_INT, .value.i64 = -7}};
  launch("fill.cl", device, &pair, fill, 3);
  OK(kjit_device_synchronize(device));
  kjit_buffer_destroy(guest);
  kjit_buffer_destroy(x);
  OK(kjit_device_synchronize(device));
  EXPECT(host[0] == -7 && host[1] == -7 && releases == 1);
}

int main(void) {
  keeps_its_binary_interface();
  int warnings = 0;
  const char* const bundles[] = {NULL};
  const kjit_engine_options options = {.size = sizeof options,
                                       .cache_dir = "c-cache",
                                       .max_cache_size = 100000000,
                                       .bundles = bundles,
                                       .compile_policy = KJIT_POLICY_WARN,
                                       .log_level = KJIT_LOG_WARNING,
                                       .log = count_message,
                                       .log_data = &warnings};
  OK(kjit_engine_create(&options, &engine));
  compiles();

  kjit_device *device, *adopted;
  kjit_stream *stream, *same;
  void* native;
  const char* target;
  OK(kjit_device_open("cpu", &device));
  OK(kjit_device_native(device, &native));
  OK(kjit_device_adopt(KJIT_OPENCL, native, NULL, &adopted));
  OK(kjit_device_target(adopted, &target));
  EXPECT(strcmp(target, "spirv64") == 0);
  OK(kjit_stream_create(device, &stream));
  OK(kjit_stream_native(stream, &native));
  OK(kjit_stream_adopt(device, native, &same));
  launches(device, same);
  OK(kjit_stream_synchronize(stream));

  uint64_t compiled;
  OK(kjit_engine_counter(engine, "compiles", &compiled));
  EXPECT(compiled >= 4 && warnings >= 4);
  kjit_stream_destroy(same);
  kjit_stream_destroy(stream);
  kjit_device_destroy(adopted);
  kjit_device_destroy(device);
  kjit_engine_destroy(engine);
  return 0;
}
