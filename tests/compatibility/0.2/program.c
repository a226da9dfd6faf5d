// The calls that this release adds to the C API.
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

static kjit_engine* engine;
static kjit_device* device;
static const kjit_launch_config one_thread = {
    .size = sizeof one_thread, .rank = 1, .grid = {1}, .block = {1}};

static kjit_template* template_of(const char* text, const char* option) {
  const char* const list[] = {option, NULL};
  const kjit_template_options options = {.size = sizeof options, .options = list};
  kjit_template* source;
  OK(kjit_template_from_source(text, &options, &source));
  return source;
}

static int32_t first_of(const kjit_buffer* buffer) {
  int32_t value;
  OK(kjit_buffer_read(buffer, &value, sizeof value, NULL));
  return value;
}

static void shares_variables_within_a_module(void) {
  const char* const names[] = {"bump<STEP>", NULL};
  const int32_t ten = 10;
  kjit_template* source;
  kjit_module* module;
  kjit_kernel* kernel;
  kjit_buffer* total;
  OK(kjit_template_from_file("counter.cu", NULL, &source));
  OK(kjit_module_get(engine, source, names, "STEP=3", device, &module));
  OK(kjit_module_kernel(module, names[0], &kernel));
  OK(kjit_module_variable(module, "total", &total));
  kjit_module_destroy(module);
  OK(kjit_buffer_write(total, &ten, sizeof ten, NULL));
  OK(kjit_launch(kernel, &one_thread, NULL, 0));
  EXPECT(first_of(total) == 13);
  kjit_buffer_destroy(total);
  kjit_kernel_destroy(kernel);
  kjit_template_destroy(source);
}

static void loads_a_ready_binary(void) {
  kjit_template* source = template_of("__global__ void seven(int* x) { *x = 7; }", NULL);
  kjit_binary *built, *ready[2];
  kjit_binary_info info = {.size = sizeof info};
  OK(kjit_compile(engine, source, NULL, "spirv64", &built));
  OK(kjit_binary_describe(built, &info));
  FILE* file = fopen("seven.spv", "wb");
  EXPECT(fwrite(info.code, 1, info.code_size, file) == info.code_size && fclose(file) == 0);
  OK(kjit_binary_from_bytes(info.code, info.code_size, &ready[0]));
  OK(kjit_binary_from_file("seven.spv", &ready[1]));
  for (int i = 0; i < 2; ++i) {
    kjit_module* module;
    kjit_kernel* kernel;
    kjit_buffer* x;
    OK(kjit_module_load(engine, ready[i], device, &module));
    OK(kjit_module_kernel(module, "seven", &kernel));
    OK(kjit_buffer_allocate(device, "int32", 1, &x));
    const kjit_argument argument = {.kind = KJIT_BUFFER, .value.buffer = x};
    OK(kjit_launch(kernel, &one_thread, &argument, 1));
    EXPECT(first_of(x) == 7);
    kjit_buffer_destroy(x);
    kjit_kernel_destroy(kernel);
    kjit_module_destroy(module);
    kjit_binary_destroy(ready[i]);
  }
  kjit_binary_destroy(built);
  kjit_template_destroy(source);
}

static void links(void) {
  const char* const texts[] = {"__device__ int f(); __global__ void k(int* x) { *x = f(); }",
                               "__device__ int f() { return 1; }"};
  kjit_binary *parts[2], *whole;
  kjit_binary_info info = {.size = sizeof info};
  for (int i = 0; i < 2; ++i) {
    kjit_template* source = template_of(texts[i], "-rdc=true");
    OK(kjit_compile(engine, source, NULL, "sm_90", &parts[i]));
    kjit_template_destroy(source);
  }
  OK(kjit_link(engine, parts, 2, "sm_90", &whole));
  OK(kjit_binary_describe(whole, &info));
  EXPECT(strcmp(info.lowered_name, "_Z1kPi") == 0);
  kjit_binary_destroy(whole);
  kjit_binary_destroy(parts[0]);
  kjit_binary_destroy(parts[1]);
}

static void describes_a_kernel(void) {
  kjit_template* source = template_of("__global__ void k() {}", NULL);
  kjit_kernel* kernel;
  kjit_kernel_info info = {.size = sizeof info};
  uint32_t blocks;
  OK(kjit_kernel_get_for_target(engine, source, NULL, device, "spirv64", &kernel));
  OK(kjit_kernel_describe(kernel, &info));
  EXPECT(info.max_threads > 0 && info.registers + info.shared_bytes + info.stack_bytes == 0);
  OK(kjit_kernel_occupancy(kernel, info.max_threads + 1, 0, &blocks));
  EXPECT(blocks == 0);

  kjit_launch_config needs_cuda[] = {one_thread, one_thread, one_thread};
  needs_cuda[0].cluster[0] = needs_cuda[1].cooperative = needs_cuda[2].dependent = 1;
  for (int i = 0; i < 3; ++i) {
    EXPECT(kjit_launch(kernel, &needs_cuda[i], NULL, 0) == KJIT_INVALID_ARGUMENT);
  }
  kjit_kernel_destroy(kernel);
  kjit_template_destroy(source);
}

static void asks_without_waiting(void) {
  kjit_template* source = template_of("__global__ void later() {}", NULL);
  kjit_kernel* kernel = NULL;
  while (kernel == NULL) OK(kjit_kernel_try_get(engine, source, NULL, device, NULL, &kernel));
  OK(kjit_launch(kernel, &one_thread, NULL, 0));
  kjit_kernel_destroy(kernel);
  kjit_template_destroy(source);
}

static kjit_status build_plan(void* text, kjit_outputs* outputs) {
  return kjit_outputs_add(outputs, "plan", text, strlen(text));
}

static void caches_any_bytes(void) {
  char texts[][8] = {"first", "second"};
  for (int i = 0; i < 2; ++i) {
    kjit_outputs* outputs;
    const void* bytes;
    size_t size;
    OK(kjit_cached(engine, "plans", "key", 3, build_plan, texts[i], &outputs));
    OK(kjit_outputs_get(outputs, kjit_outputs_name(outputs, 0), &bytes, &size));
    EXPECT(size == 5 && memcmp(bytes, "first", size) == 0);
    kjit_outputs_destroy(outputs);
  }
}

int main(void) {
  OK(kjit_engine_create(NULL, &engine));
  OK(kjit_device_open("cpu", &device));
  shares_variables_within_a_module();
  loads_a_ready_binary();
  links();
  describes_a_kernel();
  asks_without_waiting();
  caches_any_bytes();
  kjit_device_destroy(device);
  kjit_engine_destroy(engine);
}
