"""Specializes on shape as a framework would, with no call that waits for a compiler.

One generic kernel serves every shape. Each new shape also starts the build of a kernel of its own,
and later calls use that as soon as it is ready.
"""

import time

import kjit

ROW_SUMS = kjit.Template(
    """
    // With COLUMNS known, the compiler can unroll the loop. 0 stands for any number.
    template <int COLUMNS>
    __global__ void row_sums(const float* x, float* sums, long rows, long any_columns) {
      const long columns = COLUMNS ? COLUMNS : any_columns;
      const long row = blockIdx.x * blockDim.x + threadIdx.x;
      if (row >= rows) return;
      float sum = 0;
      for (long i = 0; i < columns; ++i) sum += x[row * columns + i];
      sums[row] = sum;
    }
    """,
    "row_sums",
)
BLOCK = 64


class RowSums:
    def __init__(self) -> None:
        self.generic = ROW_SUMS.kernel(0)
        self.was_exact = False

    def __call__(self, x: kjit.Array) -> kjit.Array:
        rows, columns = x.shape
        exact = ROW_SUMS.try_kernel(columns)
        self.was_exact = exact is not None
        sums = kjit.empty(rows, dtype=kjit.float32)
        (exact or self.generic).launch(-(-rows // BLOCK), BLOCK, x, sums, rows, columns)
        return sums


def main() -> None:
    row_sums = RowSums()
    for columns in 7, 24:
        x = kjit.ones((1000, columns), dtype=kjit.float32)
        calls, slowest = 0, 0.0
        while calls == 0 or not row_sums.was_exact:
            start = time.perf_counter()
            sums = row_sums(x).tolist()
            calls, slowest = calls + 1, max(slowest, time.perf_counter() - start)
            assert sums == [columns] * 1000
            time.sleep(0.005)  # Until the next request.
        print(
            f"{columns} columns: {calls - 1} calls with the generic kernel, and then one with the "
            f"exact one; the slowest took {slowest * 1e3:.1f} ms"
        )


if __name__ == "__main__":
    main()
