"""Array operations on a card beside CuPy's, each checked and then timed in turns.

It is a stage of scripts/gpu-check. With `cpu` as its argument it rehearses beside NumPy.
"""

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import kjit

IS_REHEARSAL = sys.argv[1:] == ["cpu"]
SIDE = 256 if IS_REHEARSAL else 8192
peer = import_module("numpy" if IS_REHEARSAL else "cupy")

Operation = Callable[[Any, Any, Any], Any]


def softmax(xp: Any, a: Any, _: Any) -> Any:
    if xp is kjit:
        return kjit.softmax(a)
    powers = xp.exp(a - a.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def formula(a: Any, b: Any) -> Any:
    return a * b + 2 * a


FUSED: dict[Any, Any] = {
    kjit: kjit.fuse(formula),
    peer: formula if IS_REHEARSAL else peer.fuse(formula),
}

# Each takes a library and two of its square matrices.
OPERATIONS: dict[str, Operation] = {
    "a + b": lambda _, a, b: a + b,
    "a * b + 2 * a, fused": lambda xp, a, b: FUSED[xp](a, b),
    "a.T + b": lambda _, a, b: a.T + b,
    "exp": lambda xp, a, _: xp.exp(a),
    "the sum": lambda xp, a, _: xp.sum(a),
    "sums along axis 0": lambda xp, a, _: xp.sum(a, axis=0),
    "sums along axis 1": lambda xp, a, _: xp.sum(a, axis=1),
    "argmax along axis 1": lambda xp, a, _: xp.argmax(a, axis=1),
    "the cumulative sum": lambda xp, a, _: (xp.cumulative_sum if xp is kjit else xp.cumsum)(
        a.reshape(-1)
    ),
    "softmax": softmax,
    "a[a > 0.5]": lambda _, a, b: a[a > 0.5],
    "matrix @ vector": lambda _, a, b: a @ b[0],
    "vector @ matrix": lambda _, a, b: b[0] @ a,
    "sort of a quarter": lambda xp, a, _: xp.sort(a[: SIDE // 4].reshape(-1)),
    "sort of each row of a quarter": lambda xp, a, _: xp.sort(a[: SIDE // 4], axis=-1),
    "an add of 16 elements": lambda _, a, b: a[0, :16] + b[0, :16],
}


def wait() -> None:
    kjit.synchronize()
    if not IS_REHEARSAL:
        peer.cuda.Device().synchronize()


def seconds(work: Callable[[], Any], repeats: int = 10) -> float:
    wait()
    start = time.perf_counter()
    for _ in range(repeats):
        work()
    wait()
    return (time.perf_counter() - start) / repeats


def main() -> None:
    ours = [kjit.random_uniform((SIDE, SIDE), seed=seed, dtype=kjit.float32) for seed in (1, 2)]
    theirs = [peer.from_dlpack(each).copy() for each in ours]
    for what, operation in OPERATIONS.items():
        works = partial(operation, kjit, *ours), partial(operation, peer, *theirs)
        assert peer.allclose(peer.from_dlpack(works[0]()), works[1](), rtol=1e-3), what
        turns = [[seconds(work) for work in works] for _ in range(5)]
        own, other = map(statistics.median, zip(*turns, strict=True))
        print(
            f"{what} ({own * 1e6:.0f} us), CuPy's time over kjit's {other / own:.2f}   >= 1",
            flush=True,
        )


if __name__ == "__main__":
    main()
