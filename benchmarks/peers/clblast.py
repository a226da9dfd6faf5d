"""CLBlast's matrix product through its C API, and a search for its best parameters.

CLBlast's own tuner tries hundreds of variants, and PoCL takes about ten seconds to build each. The
search here changes one choice at a time instead, from a start that suits a CPU's vector registers.
"""

import ctypes
import ctypes.util
import functools
import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pyopencl.array as cl_array

COLUMN_MAJOR, NOT_TRANSPOSED, SINGLE_PRECISION = 102, 111, 32
MOST_SEARCH_SECONDS = 180

Variant = dict[str, tuple[int, ...]]
# The search starts from the first value of each.
CHOICES: dict[str, list[tuple[int, ...]]] = {
    "tile of a work item": [(32, 8), (64, 4), (16, 16)],
    "work group": [(1, 1), (1, 8), (2, 16), (8, 1)],
    "local copies of A and B": [(0, 0), (1, 0), (0, 1), (1, 1)],
    "depth and unrolling": [(32, 1), (128, 1), (32, 4)],
    "work group and tile of a transposition": [(4, 8), (1, 16), (16, 1)],
}


@functools.cache
def library() -> ctypes.CDLL:
    return ctypes.CDLL(ctypes.util.find_library("clblast") or "libclblast.so.1")


def call(function: str, *arguments: object) -> None:
    if status := library()[function](*arguments):
        raise RuntimeError(f"{function} returned {status}")


def parameters_of(variant: Variant) -> dict[str, dict[str, int]]:
    """For each of CLBlast's kernels, the parameters under CLBlast's names."""
    tile, group, local, (depth, unrolling), transposition = (variant[name] for name in CHOICES)
    gemm = {"GEMMK": 0, "KREG": 1, "STRM": 0, "STRN": 0, "KWG": depth, "KWI": unrolling}
    for axis, operand, size, items, is_local in zip("MN", "AB", tile, group, local, strict=True):
        gemm |= {f"{axis}WG": size * items, f"{axis}DIMC": items, f"{axis}DIM{operand}": items}
        gemm |= {f"VW{axis}": min(size, 16), f"S{operand}": is_local}
    side, each = transposition
    return {
        "Xgemm": gemm,
        "Transpose": {"TRA_DIM": side, "TRA_WPT": each, "TRA_PAD": 0, "TRA_SHUFFLE": 0},
        # Or smaller products would go to another kernel, which is not tuned.
        "GemmRoutine": {"XGEMM_MIN_INDIRECT_SIZE": 1},
    }


def use(variant: Variant, device: Any) -> None:
    for kernel, parameters in parameters_of(variant).items():
        count = len(parameters)
        call(
            "CLBlastOverrideParameters",
            ctypes.c_void_p(device.int_ptr),
            kernel.encode(),
            SINGLE_PRECISION,
            ctypes.c_size_t(count),
            (ctypes.c_char_p * count)(*map(str.encode, parameters)),
            (ctypes.c_size_t * count)(*parameters.values()),
        )


def product(a: Any, b: Any, queue: Any) -> Callable[[], None]:
    """A function that multiplies the square matrices and waits. Its result has been checked."""
    p, q, r = (cl_array.to_device(queue, each) for each in (a, b, np.zeros_like(a)))
    scratch = cl_array.empty(queue, 3 * a.size, a.dtype)
    n, zero = ctypes.c_size_t(len(a)), ctypes.c_size_t(0)
    handle = ctypes.c_void_p(queue.int_ptr)

    def work() -> None:
        # Swapped and read by columns, the operands give the same result with fewer transpositions.
        left, right, result = ((ctypes.c_void_p(each.data.int_ptr), zero, n) for each in (q, p, r))
        call(
            "CLBlastSgemmWithTempBuffer", COLUMN_MAJOR, NOT_TRANSPOSED, NOT_TRANSPOSED, n, n, n,
            ctypes.c_float(1), *left, *right, ctypes.c_float(0), *result,
            ctypes.byref(handle), None, ctypes.c_void_p(scratch.data.int_ptr),
        )  # fmt: skip
        queue.finish()

    work()
    np.testing.assert_allclose(r.get(), a @ b, rtol=1e-4)
    return work


def tune(a: Any, b: Any, queue: Any, timed: Callable[[Callable[[], None]], float]) -> None:
    """Leaves CLBlast with the fastest correct variant that it finds, and prints each trial."""
    start, times = time.perf_counter(), []

    def trial(variant: Variant) -> float:
        use(variant, queue.device)
        try:
            work = product(a, b, queue)
            times.append(min(timed(work) for _ in range(3)))
        except (AssertionError, RuntimeError):
            times.append(math.inf)
        print(f"  CLBlast with {list(variant.values())}: {times[-1] * 1e3:.1f} ms", flush=True)
        return times[-1]

    best = {name: values[0] for name, values in CHOICES.items()}
    least = trial(best)
    for name, value in ((name, each) for name, values in CHOICES.items() for each in values[1:]):
        if time.perf_counter() - start > MOST_SEARCH_SECONDS:
            break
        variant = best | {name: value}
        if (seconds := trial(variant)) < least:
            best, least = variant, seconds
    use(best, queue.device)
    elapsed = time.perf_counter() - start
    print(f"  CLBlast's best of {len(times)} trials in {elapsed:.0f} s: {parameters_of(best)}")
