"""Unchanged programs under `kcache run`, beside the bare compiler, CuPy's cache, ccache and sccache."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .processes import compiler_for, new_folder
from .tables import print_table
from .workloads import KERNELS, axpy

Measure = Callable[[], float]
RUN = ["kcache", "run", "--"]
LAUNCHER = ["kcache", "run", "--quiet", "--"]
SOURCE = '#include "axpy.cu"\ntemplate __global__ void axpy<float, 4>(float, const float*, float*, long);\n'


def row(what: str, ours: Measure, peers: dict[str, Measure], turns: int) -> list[list[str]]:
    """After one turn that fills the caches."""
    rounds = [[measure() for measure in (ours, *peers.values())] for _ in range(1 + turns)]
    own, *others = map(statistics.median, zip(*rounds[1:], strict=True))
    return [
        [what, f"{own * 1e3:.4g} ms", name, f"{other * 1e3:.4g} ms", f"{other / own:.2f}"]
        for name, other in zip(peers, others, strict=True)
    ]


def timed(command: list[str], folder: Path, output: str | None = None) -> Measure:
    """The whole command, which must leave its output each time."""

    def measure() -> float:
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        seconds = time.perf_counter() - start
        if output:
            (folder / output).unlink()
        return seconds

    return measure


def each_call(
    client: str, launcher: list[str], cache: Path | None = None, target: str = "sm_90"
) -> Measure:
    """The median time for which a running program waits for one of 32 kernels."""
    compiler, work = compiler_for(target), axpy(32, target)
    libraries = Path(compiler["path"]).parent

    def measure() -> float:
        folder = cache or new_folder()
        job = {
            "path": str(work.path),
            "entry": work.entry,
            "include_dirs": list(map(str, work.include_dirs)),
            "toolkit_dirs": [],
            "target": work.target,
            "library": compiler["path"],
        }
        variables = {
            "KJIT_CACHE_DIR": f"{folder}/kjit",
            "CUPY_CACHE_DIR": f"{folder}/cupy",
            "CUDA_CACHE_DISABLE": "1",
            "CUDA_HOME": str(libraries.parent),
            "LD_LIBRARY_PATH": str(libraries),
        }
        command = [sys.executable, "-m", "peers.contenders.each_call", client, json.dumps(job)]
        printed = subprocess.run(
            [*launcher, *command, *work.names()],
            env=os.environ | variables,
            check=True,
            capture_output=True,
        )
        return float(printed.stdout)

    return measure


def triton_matmul(launcher: list[str], home: Path | None = None) -> Measure:
    """Without `home`, each turn has a new one."""
    command = [*launcher, sys.executable, "-m", "peers.contenders.triton_matmul"]

    def measure() -> float:
        variables = os.environ | {"TRITON_HOME": str(home or new_folder())}
        return float(subprocess.run(command, env=variables, check=True, capture_output=True).stdout)

    return measure


@contextmanager
def sccache_server(folder: Path) -> Iterator[None]:
    os.environ.update(SCCACHE_DIR=f"{folder}/sccache", SCCACHE_SERVER_UDS=f"{folder}/socket")
    subprocess.run(["sccache", "--start-server"], check=True, capture_output=True)
    try:
        yield
    finally:
        subprocess.run(["sccache", "--stop-server"], check=True, capture_output=True)


def commands() -> list[list[str]]:
    folder = new_folder()
    (folder / "k.cu").write_text(SOURCE)
    os.environ["CCACHE_DIR"] = f"{folder}/ccache"
    includes = [f"-I{each}" for each in (KERNELS, *axpy(1).include_dirs)]

    def hit(mode: str, output: str, *peers: str) -> list[list[str]]:
        nvcc = ["nvcc", mode, "-arch=sm_90", *includes, "k.cu", "-o", output]
        others = {"nvcc alone": nvcc} | {peer: [peer, *nvcc] for peer in peers}
        measures = {name: timed(command, folder, output) for name, command in others.items()}
        return row(f"A hit on nvcc {mode}", timed([*LAUNCHER, *nvcc], folder, output), measures, 15)

    time.sleep(2)  # No cache trusts the time stamp of a file that was just written.
    with sccache_server(folder):
        return hit("-cubin", "k.cubin", "sccache") + hit("-c", "k.o", "ccache", "sccache")


def compare() -> None:
    numpy, here = [sys.executable, "-c", "import numpy"], new_folder()
    hit = each_call("bare_rtc", RUN, new_folder())
    cupy_alone = {"CuPy's own cache": each_call("cupy_cache", [], new_folder())}
    triton_alone = {
        "compiling": triton_matmul([]),
        "its own warm cache": triton_matmul([], new_folder()),
    }
    print_table(
        [
            ["Under kcache run", "Takes", "Peer", "Takes", "Over kjit's"],
            *row("An NVRTC hit", hit, cupy_alone, 5),
            *row("CuPy's hit", each_call("cupy_cache", RUN, new_folder()), cupy_alone, 5),
            *row(
                "A miss", each_call("bare_rtc", RUN), {"NVRTC alone": each_call("bare_rtc", [])}, 3
            ),
            *commands(),
            *row("A Triton hit in a new home", triton_matmul(RUN), triton_alone, 5),
            *row("import numpy", timed([*RUN, *numpy], here), {"alone": timed(numpy, here)}, 41),
        ]
    )
