"""How long a program waits when it asks for one kernel at a time, beside bare compilers and 0.1."""

import itertools
import os
import shutil
import statistics
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from unittest import mock

from . import field, workloads
from .interception import LAUNCHER, Measure, each_call, row
from .processes import Contender, environment_for, new_folder, run
from .slow_store import slow_redis
from .tables import print_table
from .workloads import Workload


def as_release(measure: Measure) -> Measure:
    """The same measure with release 0.1's package, which `scripts/bench` has built."""
    path = f"{os.environ['BENCH_RELEASE']}:{os.environ['PYTHONPATH']}"
    return mock.patch.dict(os.environ, PYTHONPATH=path)(measure)


def cold(contender: Contender, work: Workload) -> Measure:
    return lambda: run(contender, work, new_folder()).seconds_after_imports


def after_an_edit(contender: Contender, work: Workload) -> Measure:
    """Each turn is a new process, on the cache that the last turn left."""
    headers, cache = new_folder() / "include", new_folder()
    shutil.copytree(work.include_dirs[0], headers)

    def measure() -> float:
        with (headers / "multiply_add.h").open("a") as header:
            header.write("// An edit.\n")
        return run(contender, replace(work, include_dirs=(headers,)), cache).seconds_after_imports

    return measure


def new_cub_kernel() -> Measure:
    """Each turn is a new process, and a specialization that the cache lacks."""
    cache, threads = new_folder(), itertools.count(32, 32)

    def measure() -> float:
        work = replace(workloads.CUB, arguments=(("float32", next(threads)),))
        return run(field.KJIT, work, cache).seconds_after_imports

    measure()  # The next turn, which is not counted either, precompiles the headers.
    return measure


def program(name: str, *arguments: Path) -> Measure:
    """One of contenders/waits.py, with empty caches."""
    command = [sys.executable, "-m", "peers.contenders.waits", name, *map(str, arguments)]

    def measure() -> float:
        variables = environment_for(workloads.LAUNCH, new_folder()) | {"KJIT_DEVICE": "cpu"}
        return float(
            subprocess.run(command, env=variables, check=True, stdout=subprocess.PIPE).stdout
        )

    return measure


def from_a_store() -> list[list[str]]:
    """The first turn, which compiles, fills the store."""
    with slow_redis(round_trip=0.02) as url:
        work = workloads.axpy(200)
        fetch = program("two_hundred_kernels", work.path, *work.include_dirs)

        def in_part(name: str) -> Measure:
            remote = {"KJIT_REMOTE": f"{url}/{name}", "KJIT_REMOTE_KEY": "a key for the benchmark"}
            return mock.patch.dict(os.environ, remote)(fetch)

        what = "200 kernels from a store 20 ms away"
        return row(what, in_part("1"), {"release 0.1": as_release(in_part("2"))}, 2)


def compare() -> None:
    small = workloads.axpy(64)
    bare = {"NVRTC alone": cold(field.NVRTC, small)}
    intercepted = replace(field.NVRTC, launcher=tuple(LAUNCHER))
    for_amd = program("small_kernel_for_amd", small.path, *small.include_dirs)
    print_table(
        [
            ["Asked one by one", "Takes", "Peer", "Takes", "Over kjit's"],
            *row("64 kernels after a header's edit", after_an_edit(field.KJIT, small), bare, 5),
            *row("The same under kcache run", after_an_edit(intercepted, small), bare, 5),
            *from_a_store(),
            *row(
                "A small kernel for AMD",
                for_amd,
                {"hipRTC alone": each_call("bare_rtc", [], target="gfx90a")},
                3,
            ),
            *row(
                "A new CUB kernel in a new process",
                new_cub_kernel(),
                {"NVRTC alone": cold(field.NVRTC, workloads.CUB)},
                5,
            ),
            *row(
                "A cold program on the CPU",
                program("cold_program"),
                {"release 0.1": as_release(program("cold_program"))},
                3,
            ),
        ]
    )
    miss = statistics.median(program("try_kernel_on_a_miss")() for _ in range(3))
    print(f"try_kernel on a miss takes {miss * 1e6:.0f} µs\n")
