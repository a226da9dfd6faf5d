"""kjit's arrays and launches beside NumPy, PyOpenCL, CLBlast and PyTorch, on the CPU device.

The contenders of a row take turns, and each one's time is the median of its turns.
"""

import ctypes
import ctypes.util
import functools
import importlib.util
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import kjit
import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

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
    turns: int = 5,
    timed: Callable[[Work], float] = seconds,
    **peers: tuple[Work, float],
) -> None:
    """Each peer comes with how many times faster kjit aims to be. Zero is no aim."""
    works = [ours, *(work for work, _ in peers.values())]
    rounds = [[timed(work) for work in works] for _ in range(turns)]
    own, *others = map(statistics.median, zip(*rounds, strict=True))
    cells = []
    for (name, (_, aim)), other in zip(peers.items(), others, strict=True):
        verdict = f" (aim {aim:g}{'' if other / own >= aim else ', MISSED'})" if aim else ""
        cells.append(f"{other / own:.2f} x {name}{verdict}")
    print(f"{what:36} {own * 1e3:9.4f} ms   {'   '.join(cells)}", flush=True)


def checked(work: Callable[[], kjit.Array], expected: Any) -> Work:
    np.testing.assert_allclose(work().numpy(), expected, rtol=1e-4)
    return waited(work)


def arrays() -> None:
    a, b = random(4096, 4096), random(4096, 4096)
    x, y = kjit.asarray(a, device=DEVICE), kjit.asarray(b, device=DEVICE)
    p, q = cl_array.to_device(queue(), a), cl_array.to_device(queue(), b)
    fused = kjit.fuse(lambda a, b: a * b + 2 * a)
    cases: dict[str, tuple[Callable[[], kjit.Array], Work, float, Work | None]] = {
        "add": (lambda: x + y, lambda: a + b, 1, lambda: p + q),
        "sum": (lambda: kjit.sum(x), a.sum, 1, lambda: cl_array.sum(p)),
        "sum along axis 0": (lambda: kjit.sum(x, axis=0), lambda: a.sum(0), 1, None),
        "sum along axis 1": (lambda: kjit.sum(x, axis=1), lambda: a.sum(1), 1, None),
        "a * b + 2 * a": (lambda: fused(x, y), lambda: a * b + 2 * a, 3, lambda: p * q + 2 * p),
        "transposed copy": (x.T.copy, a.T.copy, 2, None),
    }
    for what, (ours, numpy, aim, opencl) in cases.items():
        peers: dict[str, Any] = {"NumPy": (numpy, aim)}
        if opencl:
            peers["PyOpenCL"] = (finished(opencl), 5)
        row(what, checked(ours, numpy()), **peers)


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
    x, p = kjit.asarray(random(16), device=DEVICE), cl_array.to_device(on, random(16))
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
        101,
        held,
        PyOpenCL=(lambda: theirs(on, (16,), (16,), 1.0, memory, 16), 2),
    )
    row("issuing an add of 16 elements", lambda: x + x, 101, held, PyOpenCL=(lambda: p + p, 3))

    def importing(module: str) -> Work:
        return lambda: subprocess.run([sys.executable, "-c", f"import {module}"], check=True)

    row("a process that imports it", importing("kjit"), 9, NumPy=(importing("numpy"), 1))


def clblast_product(a: Any, b: Any) -> Work:
    library = ctypes.CDLL(ctypes.util.find_library("clblast") or "libclblast.so.1")
    p, q, r = (cl_array.to_device(queue(), each) for each in (a, b, np.zeros_like(a)))
    n, zero = ctypes.c_size_t(len(a)), ctypes.c_size_t(0)
    handle = ctypes.c_void_p(queue().int_ptr)

    def work() -> None:
        left, right, result = ((ctypes.c_void_p(each.data.int_ptr), zero, n) for each in (p, q, r))
        row_major, as_it_is = 101, 111
        status = library.CLBlastSgemm(
            row_major, as_it_is, as_it_is, n, n, n, ctypes.c_float(1), *left, *right,
            ctypes.c_float(0), *result, ctypes.byref(handle), None,
        )  # fmt: skip
        assert status == 0

    work()
    np.testing.assert_allclose(r.get(), a @ b, rtol=1e-4)
    return finished(work)


def matmul() -> None:
    for n, is_tuned in ((1024, False), (512, True), (1024, True), (2048, True)):
        a, b = random(n, n), random(n, n)
        ours = functools.partial(
            kjit.matmul, kjit.asarray(a, device=DEVICE), kjit.asarray(b, device=DEVICE)
        )
        numpy = functools.partial(np.matmul, a, b, out=np.empty_like(a))
        if is_tuned:
            kjit.autotune()(ours)()
            row(f"matmul {n}, tuned", checked(ours, a @ b), 9, OpenBLAS=(numpy, 1))
            row("", waited(ours), 1, CLBlast=(clblast_product(a, b), 3))
        else:
            row(f"matmul {n}, untuned", checked(ours, a @ b), 9, OpenBLAS=(numpy, 0.7))


def im2col_convolution(x: Any, filters: Any) -> Any:
    padded = np.pad(x, ((0, 0), (0, 0), (1, 1), (1, 1)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, x.shape[2:], (2, 3))
    columns = windows.reshape(len(x), filters[0].size, -1)
    return (filters.reshape(len(filters), -1) @ columns).reshape(x.shape)


def convolutions() -> None:
    for channels, side in ((64, 56), (128, 28), (256, 14), (512, 7)):
        x, filters = random(8, channels, side, side), random(channels, channels, 3, 3)
        on_device = [kjit.asarray(each, device=DEVICE) for each in (x, filters)]
        ours = functools.partial(kjit.conv2d, *on_device, padding=1)
        kjit.autotune()(ours)()
        peers: dict[str, Any] = {"im2col": (functools.partial(im2col_convolution, x, filters), 1)}
        if importlib.util.find_spec("torch"):
            torch = importlib.import_module("torch")
            tensors = map(torch.from_numpy, (x, filters))
            peers["PyTorch"] = (
                functools.partial(torch.nn.functional.conv2d, *tensors, padding=1),
                0,
            )
        row(
            f"3 x 3 on 8 x {channels} x {side} x {side}, tuned",
            checked(ours, im2col_convolution(x, filters)),
            **peers,
        )
