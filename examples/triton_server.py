"""The start of an inference server: each rank compiles its Triton kernels for an H100.

It knows nothing of kjit, and needs no GPU: triton_server.py [RANKS]
"""

import multiprocessing
import sys
import time
from typing import Any

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit  # type: ignore[untyped-decorator]
def matmul(a: tl.tensor, b: tl.tensor, c: tl.tensor, n: tl.tensor, BLOCK: tl.constexpr) -> None:
    rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)[:, None]
    columns = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)[None, :]
    total = tl.zeros((BLOCK, BLOCK), tl.float32)
    for start in range(0, n, 32):
        inner = start + tl.arange(0, 32)
        total += tl.dot(
            tl.load(a + rows * n + inner[None, :]), tl.load(b + inner[:, None] * n + columns)
        )
    tl.store(c + rows * n + columns, total.to(tl.float16))


@triton.jit  # type: ignore[untyped-decorator]
def softmax(a: tl.tensor, b: tl.tensor, c: tl.tensor, n: tl.tensor, BLOCK: tl.constexpr) -> None:
    places = tl.program_id(0) * n + tl.arange(0, BLOCK)
    scores = (tl.load(a + places) + tl.load(b + places)).to(tl.float32)
    weights = tl.exp(scores - tl.max(scores, 0))
    tl.store(c + places, (weights / tl.sum(weights, 0)).to(tl.float16))


def build(kernel: Any, block: int, target: GPUTarget | None = None) -> Any:
    signature = {"a": "*fp16", "b": "*fp16", "c": "*fp16", "n": "i32", "BLOCK": "constexpr"}
    source = ASTSource(kernel, signature, {"BLOCK": block})
    return triton.compile(source, target=target or GPUTarget("cuda", 90, 32))


def warm_up(rank: int) -> None:
    for block in (32, 64, 128):
        build(matmul, block)
    for block in (256, 1024, 4096):
        build(softmax, block)


if __name__ == "__main__":
    start = time.perf_counter()
    ranks = int(sys.argv[1]) if sys.argv[1:] else 4
    with multiprocessing.Pool(ranks) as pool:
        pool.map(warm_up, range(ranks), chunksize=1)
    print(f"{ranks} ranks are ready after {time.perf_counter() - start:.1f} s")
