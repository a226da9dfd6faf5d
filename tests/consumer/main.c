#include <kjit/c.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels.h"

static void check(kjit_status status) {
  if (status == KJIT_OK) return;
  fprintf(stderr, "%s\n", kjit_error_message());
  exit(1);
}

int main(void) {
  kjit_engine* engine;
  kjit_template* scale;
  kjit_device* device;
  kjit_kernel* kernel;
  kjit_buffer* x;
  int32_t numbers[2] = {1, 2};
  uint64_t compiles;

  const kjit_template_options options = {.size = sizeof options, .entry = "scale"};
  check(kjit_engine_create(NULL, &engine));
  check(kjit_template_from_embedded(kernels, "blas/scale.cu", &options, &scale));
  check(kjit_device_open("cpu", &device));
  check(kjit_kernel_get(engine, scale, "int32", device, &kernel));
  check(kjit_buffer_allocate(device, "int32", 2, &x));
  check(kjit_buffer_write(x, numbers, sizeof numbers, NULL));

  const kjit_launch_config config = {.size = sizeof config, .rank = 1, .grid = {1}, .block = {2}};
  const kjit_argument arguments[] = {{.kind = KJIT_BUFFER, .value.buffer = x}};
  check(kjit_launch(kernel, &config, arguments, 1));
  check(kjit_buffer_read(x, numbers, sizeof numbers, NULL));
  check(kjit_engine_counter(engine, "compiles", &compiles));
  printf("%d %d, compiles: %d\n", numbers[0], numbers[1], (int)compiles);

  kjit_buffer_destroy(x);
  kjit_kernel_destroy(kernel);
  kjit_device_destroy(device);
  kjit_template_destroy(scale);
  kjit_engine_destroy(engine);
  return 0;
}
