"""Programs that ask kjit for one thing at a time. Each prints the seconds that it waited.

Release 0.1 runs some of them too.
"""

import statistics
import sys
import time

import kjit

FILL = "template <int N> __global__ void fill(float* x) { x[threadIdx.x] = N; }"
BIAS = """__global__ void bias(float* x, const float* b, long columns) {
  x[blockIdx.x * columns + threadIdx.x] += b[threadIdx.x];
}"""
GELU = """__global__ void gelu(float* x) {
  float& v = x[blockIdx.x * blockDim.x + threadIdx.x];
  v = 0.5f * v * (1 + tanhf(0.7978846f * (v + 0.044715f * v * v * v)));
}"""


def cold_program() -> float:
    """Two kernels and thirteen array operations, each of which needs code of its own."""
    start = time.perf_counter()
    x = kjit.reshape(kjit.arange(64 * 64, dtype=kjit.float32), (64, 64)) / 4096
    y = x @ x
    kjit.Template(BIAS, "bias").kernel().launch(64, 64, y, kjit.ones(64, dtype=kjit.float32), 64)
    kjit.Template(GELU, "gelu").kernel().launch(64, 64, y)
    y = kjit.exp(y - kjit.max(y, axis=1, keepdims=True))
    y = y / kjit.sum(y, axis=1, keepdims=True)
    spread = kjit.sqrt(y * y + y)
    picked = kjit.argmax(spread, axis=1).tolist()
    seconds = time.perf_counter() - start
    assert picked == [63] * 64, picked
    return seconds


def try_kernel_on_a_miss() -> float:
    template, times = kjit.Template(FILL, "fill"), []
    template.kernel(0)
    for number in range(1, 42):
        start = time.perf_counter()
        kernel = template.try_kernel(number)
        times.append(time.perf_counter() - start)
        assert kernel is None
        time.sleep(0.005)
    return statistics.median(times)


def small_kernel_for_amd(path: str, include_dir: str) -> float:
    template, times = kjit.Template.from_file(path, "axpy", include_dirs=[include_dir]), []
    for size in range(1, 33):
        start = time.perf_counter()
        template.compile(kjit.float32, size, target="gfx90a")
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def two_hundred_kernels(path: str, include_dir: str) -> float:
    start = time.perf_counter()
    template = kjit.Template.from_file(path, "axpy", include_dirs=[include_dir])
    for size in range(1, 201):
        template.compile(kjit.float32, size, target="sm_90")
    return time.perf_counter() - start


print(globals()[sys.argv[1]](*sys.argv[2:]))
