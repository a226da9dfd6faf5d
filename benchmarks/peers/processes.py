"""Runs a contender in new processes, and measures them."""

import ctypes
import functools
import json
import marshal
import os
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any

from .workloads import Workload

CORES = len(os.sched_getaffinity(0))
PR_SET_CHILD_SUBREAPER = 36


class Grouping(Enum):
    """How a peer's user divides the kernels into programs. kjit decides that itself.

    With a thread or a process for each core, each of those compiles one program.
    """

    EACH = "a program each"
    ONE = "one program"
    THREADS = "a thread per core"
    PROCESSES = "a process per core"


@dataclass(frozen=True)
class Contender:
    library: str
    module: str
    grouping: Grouping | None = None
    launcher: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.library}, {self.grouping.value}" if self.grouping else self.library

    @property
    def is_kjit(self) -> bool:
        return self.library.startswith("kjit")


@dataclass(frozen=True)
class Sample:
    seconds: float
    """From starting the interpreter until it has ended."""
    seconds_after_imports: float
    cpu_seconds: float
    """Of the processes and all their descendants."""
    added_bytes: float
    """What the imports and the kernels added to resident memory, less the distinct binaries."""


class Failed(Exception):
    """A contender can't run here. The message is what it printed."""


def new_folder() -> Path:
    return Path(tempfile.mkdtemp(dir=os.environ["BENCH_DIR"]))


@functools.cache
def compiler_for(target: str) -> Any:
    """The compiler that kjit would choose, as `kcache doctor` describes it."""
    backend = "cuda" if target.startswith("sm_") else "hip" if target != "cpu" else "opencl"
    doctor = json.loads(subprocess.run(["kcache", "doctor", "--json"], capture_output=True).stdout)
    (report,) = (each for each in doctor["compilers"] if each["backend"] == backend)
    if not report["found"]:
        raise Failed(f"there is no compiler for {target}: {report['remedy']}")
    return report["found"][0]


def job_for(contender: Contender, work: Workload, cache: Path) -> dict[str, object]:
    compiler, names = compiler_for(work.target), work.names()
    programs = {None: 0, Grouping.EACH: len(names), Grouping.ONE: 1}
    count = programs.get(contender.grouping, CORES)
    return {
        "path": str(work.path),
        "entry": work.entry,
        "include_dirs": list(map(str, work.include_dirs)),
        "toolkit_dirs": [] if work.include_dirs else compiler["include_dirs"],
        "target": work.target,
        "arguments": list(work.arguments),
        "programs": [names[i::count] for i in range(count)],
        "uses_threads": contender.grouping is Grouping.THREADS,
        "uses_processes": contender.grouping is Grouping.PROCESSES,
        "library": compiler["path"],
        "cache_dir": str(cache),
    }


def environment_for(work: Workload, cache: Path) -> dict[str, str]:
    """Every cache is in `cache`, but for the GPU vendors' own, which are off."""
    caches = "KJIT_CACHE_DIR", "CUPY_CACHE_DIR", "POCL_CACHE_DIR", "XDG_CACHE_HOME"
    variables = {name: str(cache / name.split("_")[0].lower()) for name in caches}
    variables |= {"CUDA_CACHE_DISABLE": "1", "AMD_COMGR_CACHE": "0"}
    if work.target.startswith("sm_"):
        # Which makes CuPy and cuda.core take kjit's NVRTC.
        libraries = Path(compiler_for(work.target)["path"]).parent
        variables |= {"CUDA_HOME": str(libraries.parent), "LD_LIBRARY_PATH": str(libraries)}
    return os.environ | variables


def children_cpu_seconds() -> float:
    """Waits for orphans too, so that a worker counts even if it outlived its host."""
    try:
        while True:
            os.wait()
    except ChildProcessError:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime


def run(contender: Contender, work: Workload, cache: Path, processes: int = 1) -> Sample:
    """Starts the processes together, and checks what each obtained. Reporting it is not counted."""
    folder = new_folder()
    (folder / "job").write_bytes(marshal.dumps(job_for(contender, work, cache)))
    reports = [folder / str(number) for number in range(processes)]
    # Without `site`, which runs whatever the machine's other packages have put there.
    command = [
        *contender.launcher,
        sys.executable,
        "-S",
        "-c",
        "from peers.contenders import main; main()",
    ]
    command += [contender.module, str(folder / "job")]
    environment = environment_for(work, cache)
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    with open(folder / "output", "ab") as output:
        cpu_seconds, start = children_cpu_seconds(), time.perf_counter()
        children = [
            subprocess.Popen([*command, report], env=environment, stdout=output, stderr=output)
            for report in reports
        ]
        statuses = [child.wait() for child in children]
        seconds, cpu_seconds = time.perf_counter() - start, children_cpu_seconds() - cpu_seconds
    if any(statuses):
        raise Failed((folder / "output").read_text(errors="replace").strip() or f"{statuses=}")

    for report in reports:
        with report.open("rb") as file:
            results = marshal.load(file)
            after_imports, resident, reporting, reporting_cpu = marshal.load(file)
        work.check(results)
        cpu_seconds -= reporting_cpu
    code = sum(len(each) for each in results if isinstance(each, bytes))
    return Sample(seconds - reporting, after_imports, cpu_seconds, resident - code)
