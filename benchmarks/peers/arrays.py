"""kjit's arrays and launches beside NumPy, PyOpenCL, CLBlast and PyTorch, on the CPU device.

The contenders of a row take turns, and each one's time is the median of its turns. kjit takes its
results from a pool, so PyOpenCL gets a pool too, and NumPy writes into arrays that exist.
"""

import functools
import importlib.util
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import kjit
import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
from pyopencl.elementwise import ElementwiseKernel
from pyopencl.tools import ImmediateAllocator, MemoryPool

from . import clblast
from .processes import CORES

Work = Callable[[], object]
RNG = np.random.default_rng(0)
DEVICE = kjit.Device("cpu")


@functools.cache
def queue() -> Any:
    cpus = [d for p in cl.get_platforms() for d in p.get_devices() if d.type & cl.device_type.CPU]
    return cl.CommandQueue(cl.Context(cpus[:1]))


def random(*shape: int) -> Any:
    return RNG.random(shape, dtype=np.float32)


def waited(work: Work) -> Work:
    wait: Work = DEVICE.stream.synchronize
    return lambda: (work(), wait())


def finished(work: Work) -> Work:
    return lambda: (work(), queue().finish())


def seconds(work: Work) -> float:
    """For one call, after a pause in which the last contender's threads stop spinning."""
    time.sleep(0.15)
    work()
    calls, start = 0, time.perf_counter()
    while calls == 0 or time.perf_counter() - start < 0.08:
        work()
        calls += 1
    return (time.perf_counter() - start) / calls


def row(
    what: str,
    ours: Work,
    peers: dict[str, Work],
    turns: int = 5,
    timed: Callable[[Work], float] = seconds,
) -> None:
    """Prints kjit's time, and each peer's with its ratio to kjit's."""
    rounds = [[timed(work) for work in (ours, *peers.values())] for _ in range(turns)]
    own, *others = map(statistics.median, zip(*rounds, strict=True))
    cells = [
        f"{name} {other * 1e3:.4g} ms ({other / own:.2f} x)"
        for name, other in zip(peers, others, strict=True)
    ]
    print(f"{what:36} kjit {own * 1e3:.4g} ms   {'   '.join(cells)}", flush=True)


def checked(work: Callable[[], kjit.Array], expected: Any) -> Work:
    np.testing.assert_allclose(work().numpy(), expected, rtol=1e-4)
    return waited(work)


def pooled(on: Any, *arrays: Any) -> list[Any]:
    """PyOpenCL arrays whose results come from a memory pool."""
    pool = MemoryPool(ImmediateAllocator(on))
    return [cl_array.to_device(on, each, allocator=pool) for each in arrays]


@dataclass(frozen=True)
class Operation:
    ours: Callable[[], kjit.Array]
    numpy: Callable[[slice], Any]
    """Computes a part, so that threads can share the work."""
    opencl: Callable[[], Any] | None = None
    join: Callable[[list[Any]], Any] = np.concatenate
    """Makes the result from its parts. Only the check needs it."""


def operations(side: int) -> dict[str, Operation]:
    a, b = random(side, side), random(side, side)
    out, scratch, line = np.empty_like(a), np.empty_like(a), np.empty_like(a[0])
    x, y = kjit.asarray(a, device=DEVICE), kjit.asarray(b, device=DEVICE)
    p, q = pooled(queue(), a, b)
    fused = kjit.fuse(lambda a, b: a * b + 2 * a)
    kernel = ElementwiseKernel(
        queue().context, "float *a, float *b, float *r", "r[i] = a[i] * b[i] + 2 * a[i]"
    )

    def numpy_expression(part: slice) -> Any:
        np.multiply(a[part], b[part], out=out[part])
        return np.add(out[part], np.multiply(a[part], 2, out=scratch[part]), out=out[part])

    def opencl_expression() -> Any:
        result = cl_array.empty_like(p)
        kernel(p, q, result)
        return result

    def numpy_transposed(part: slice) -> Any:
        np.copyto(out[part], a.T[part])
        return out[part]

    return {
        "add": Operation(lambda: x + y, lambda s: np.add(a[s], b[s], out=out[s]), lambda: p + q),
        "sum": Operation(lambda: kjit.sum(x), lambda s: a[s].sum(), lambda: cl_array.sum(p), sum),
        "sum along axis 0": Operation(
            lambda: kjit.sum(x, axis=0), lambda s: a[:, s].sum(0, out=line[s])
        ),
        "sum along axis 1": Operation(
            lambda: kjit.sum(x, axis=1), lambda s: a[s].sum(1, out=line[s])
        ),
        "a * b + 2 * a": Operation(lambda: fused(x, y), numpy_expression, opencl_expression),
        "transposed copy": Operation(x.T.copy, numpy_transposed),
    }


def arrays(side: int = 4096) -> None:
    parts = [slice(side * i // CORES, side * (i + 1) // CORES) for i in range(CORES)]

    def in_threads(work: Callable[[slice], Any]) -> list[Any]:
        return list(threads.map(work, parts))

    with ThreadPoolExecutor(CORES) as threads:
        for what, operation in operations(side).items():
            expected = operation.join(in_threads(operation.numpy))
            peers: dict[str, Work] = {
                "NumPy": functools.partial(operation.numpy, slice(None)),
                "NumPy, a thread per core": functools.partial(in_threads, operation.numpy),
            }
            if operation.opencl:
                np.testing.assert_allclose(operation.opencl().get(), expected, rtol=1e-4)
                peers["PyOpenCL"] = finished(operation.opencl)
            row(what, checked(operation.ours, expected), peers)


def issuing(work: Work, on: Any) -> float:
    """The seconds that a call takes to return, while its queue is held so that nothing runs."""
    work()
    gate = cl.UserEvent(on.context)
    cl.enqueue_barrier(on, wait_for=[gate])
    start = time.perf_counter()
    for _ in range(200):
        work()
    elapsed = time.perf_counter() - start
    gate.set_status(cl.command_execution_status.COMPLETE)
    on.finish()
    return elapsed / 200


def python() -> None:
    on = cl.CommandQueue.from_int_ptr(DEVICE.stream.native)
    x, (p,) = kjit.asarray(random(16), device=DEVICE), pooled(on, random(16))
    body = "void k(float a, GLOBAL float* x, long n) { if (n > 0) x[ID] *= a; }"
    macros = {"GLOBAL": "", "ID": "threadIdx.x"}
    ours = kjit.Template(f"__global__ {body}", "k").kernel(device=DEVICE, defines=macros)
    flags = ["-DGLOBAL=global", "-DID=get_global_id(0)"]
    theirs = cl.Program(on.context, f"kernel {body}").build(flags).k
    theirs.set_scalar_arg_dtypes([np.float32, None, np.int64])
    memory = p.data
    held = functools.partial(issuing, on=on)
    row(
        "issuing a launch",
        lambda: ours.launch(1, 16, 1.0, x, 16),
        {"PyOpenCL": lambda: theirs(on, (16,), (16,), 1.0, memory, 16)},
        101,
        held,
    )
    row("issuing an add of 16 elements", lambda: x + x, {"PyOpenCL": lambda: p + p}, 101, held)

    def importing(module: str) -> Work:
        return lambda: subprocess.run([sys.executable, "-c", f"import {module}"], check=True)

    row("a process that imports it", importing("kjit"), {"NumPy": importing("numpy")}, 9)


def compare_products(n: int, is_tuned: bool) -> None:
    a, b = random(n, n), random(n, n)
    on_device = [kjit.asarray(each, device=DEVICE) for each in (a, b)]
    ours = functools.partial(kjit.matmul, *on_device)
    if is_tuned:
        start = time.perf_counter()
        kjit.autotune()(ours)()
        print(f"  kjit's tuning took {time.perf_counter() - start:.0f} s")
    peers: dict[str, Work] = {
        "OpenBLAS": functools.partial(np.matmul, a, b, out=np.empty_like(a)),
        "CLBlast": clblast.product(a, b, queue()),
    }
    row(f"matmul {n}, {'tuned' if is_tuned else 'untuned'}", checked(ours, a @ b), peers, 7)


def matmul() -> None:
    compare_products(1024, is_tuned=False)
    clblast.tune(random(1024, 1024), random(1024, 1024), queue(), seconds)
    for n in (512, 1024, 2048):
        compare_products(n, is_tuned=True)


def im2col_convolution(x: Any, filters: Any) -> Callable[[], Any]:
    """A function that convolves with a padding of 1, and allocates no array."""
    padded = np.pad(x, ((0, 0), (0, 0), (1, 1), (1, 1)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, x.shape[2:], (2, 3))
    # One image's columns at a time, so that they are still in the processor's cache when read.
    columns, out = np.empty(windows.shape[1:], x.dtype), np.empty_like(x)
    left, right = filters.reshape(len(filters), -1), columns.reshape(filters[0].size, -1)

    def work() -> Any:
        padded[:, :, 1:-1, 1:-1] = x
        for image, result in zip(windows, out, strict=True):
            np.copyto(columns, image)
            np.matmul(left, right, out=result.reshape(len(filters), -1))
        return out

    return work


def convolutions() -> None:
    for channels, side in ((64, 56), (128, 28), (256, 14), (512, 7)):
        x, filters = random(8, channels, side, side), random(channels, channels, 3, 3)
        on_device = [kjit.asarray(each, device=DEVICE) for each in (x, filters)]
        ours = functools.partial(kjit.conv2d, *on_device, padding=1)
        kjit.autotune()(ours)()
        peers: dict[str, Work] = {"im2col": im2col_convolution(x, filters)}
        if importlib.util.find_spec("torch"):
            torch = importlib.import_module("torch")
            tensors = map(torch.from_numpy, (x, filters))
            peers["PyTorch"] = functools.partial(torch.nn.functional.conv2d, *tensors, padding=1)
        what = f"3 x 3 on 8 x {channels} x {side} x {side}, tuned"
        row(what, checked(ours, peers["im2col"]()), peers)
