"""What models need of the arrays, on the CPU device, beside NumPy with all cores."""

import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import kjit
import numpy as np

from .arrays import DEVICE, RNG, Work, checked, random, row
from .processes import CORES

sys.path.append(str(Path(__file__).parents[2] / "examples/gpt2"))
import model
import reference
import weights


def products() -> None:
    """NumPy writes into an array that exists. Each pair is views of the same memory for both."""
    cases: dict[
        str, tuple[tuple[int, ...], tuple[int, ...], Callable[[Any, Any], tuple[Any, Any]]]
    ] = {
        "matrix @ vector, 4096": ((4096, 4096), (4096,), lambda a, b: (a, b)),
        "vector @ matrix, 4096": ((4096,), (4096, 4096), lambda a, b: (a, b)),
        "64 products of 128": ((64, 128, 128), (64, 128, 128), lambda a, b: (a, b)),
        "12 heads, q @ k.mT, strided": ((512, 12, 64), (512, 12, 64), by_heads),
        "a.T @ b.T, 1024": ((1024, 1024), (1024, 1024), lambda a, b: (a.T, b.T)),
        "matmul, 1024": ((1024, 1024), (1024, 1024), lambda a, b: (a, b)),
    }
    for what, (left, right, views) in cases.items():
        host = random(*left), random(*right)
        (a, b), (x, y) = views(*host), views(*(kjit.asarray(each, device=DEVICE) for each in host))
        out = a @ b
        row(
            what,
            checked(partial(kjit.matmul, x, y), out),
            {"NumPy": partial(np.matmul, a, b, out=out)},
        )


def by_heads(q: Any, k: Any) -> tuple[Any, Any]:
    permute = q.__array_namespace__().permute_dims
    return permute(q, (1, 0, 2)), permute(k, (1, 2, 0))


def functions(count: int = 1 << 24) -> None:
    """NumPy uses one core for these, so a thread for each core takes a share."""
    host = RNG.uniform(-10, 10, count).astype(np.float32)
    x, out = kjit.asarray(host, device=DEVICE), np.empty_like(host)
    with ThreadPoolExecutor(CORES) as threads:
        for name in "exp", "tanh", "sin":
            theirs = getattr(np, name)
            shared: Work = partial(
                lambda f: list(
                    threads.map(f, np.array_split(host, CORES), np.array_split(out, CORES))
                ),
                theirs,
            )
            peers: dict[str, Work] = {
                "NumPy": partial(theirs, host, out),
                "NumPy, a thread per core": shared,
            }
            row(f"{name}, 16M", checked(partial(getattr(kjit, name), x), theirs(host)), peers)
    row(
        "sort, 16M",
        checked(partial(kjit.sort, x), np.sort(host)),
        {"NumPy": partial(np.sort, host)},
        3,
    )


def distilgpt2() -> None:
    loaded = weights.pretrained()
    ours, theirs = model.Model(loaded, "cpu"), reference.Model(loaded)
    prompt = RNG.integers(0, 50000, 281).tolist()
    assert list(islice(ours.generate(prompt), 20)) == list(islice(theirs.generate(prompt), 20))

    def first_token(network: Any) -> Work:
        return lambda: next(network.generate(prompt))

    def each_token(start: Any) -> float:
        """The mean of 32 after a short prompt."""
        time.sleep(0.15)
        tokens = start()
        next(tokens)
        began = time.perf_counter()
        list(islice(tokens, 32))
        return (time.perf_counter() - began) / 32

    row("distilgpt2, 281 tokens of prompt", first_token(ours), {"NumPy": first_token(theirs)})
    starts = [partial(network.generate, prompt[:8]) for network in (ours, theirs)]
    row("distilgpt2, each token", starts[0], {"NumPy": starts[1]}, timed=each_token)


def compare() -> None:
    products()
    functions()
    distilgpt2()
