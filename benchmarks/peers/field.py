"""The libraries that take part, and what an experiment shows of each."""

import functools
import shutil
from dataclasses import dataclass, replace

from . import workloads
from .processes import Contender, Failed, Grouping, new_folder, run
from .workloads import Workload

KJIT = Contender("kjit", "kjit_compile")
KJIT_PREWARM = Contender("kjit", "kjit_prewarm")
KJIT_LAUNCH = Contender("kjit", "kjit_launch")
KCACHE = Contender("kjit from C++", "kcache_compile")
NVRTC = Contender("NVRTC", "bare_rtc", Grouping.EACH)
HIPRTC = Contender("hipRTC", "bare_rtc", Grouping.EACH)
CUPY = Contender("CuPy", "cupy_cache", Grouping.EACH)
CUDA_CORE = Contender("cuda.core", "cuda_core_cache", Grouping.EACH)
PYOPENCL = Contender("PyOpenCL", "pyopencl_launch")

# Each library with a small job that it can do, and how it is used.
LIBRARIES = {
    "kjit": (KJIT, workloads.axpy(1), "from Python"),
    "NVRTC": (NVRTC, workloads.axpy(1), "through ctypes, with no cache"),
    "hipRTC": (HIPRTC, workloads.axpy(1, "gfx90a"), "through ctypes, with no cache"),
    "CuPy": (CUPY, workloads.axpy(1), "beneath RawModule, less the device's look-up and loading"),
    "cuda.core": (CUDA_CORE, workloads.axpy(1), "the caller hashes the headers, as its docs ask"),
    "PyOpenCL": (PYOPENCL, workloads.LAUNCH, "with PoCL's cache"),
}


@dataclass(frozen=True)
class Finding:
    why_skipped: str = ""
    notices_edits: bool = False


def sees_header_edit(contender: Contender, work: Workload) -> bool:
    """Fills a cache, turns the header into an error, and asks again in a new process."""
    headers, cache = new_folder() / "include", new_folder()
    shutil.copytree(work.include_dirs[0], headers)
    work = replace(work, include_dirs=(headers,))
    run(contender, work, cache)
    (headers / "multiply_add.h").write_text("#error the header was edited\n")
    try:
        run(contender, work, cache)
    except Failed as failure:
        if "the header was edited" in str(failure):
            return True
        raise
    return False


@functools.cache
def finding_on(library: str) -> Finding:
    contender, work, _ = LIBRARIES[library]
    try:
        return Finding(notices_edits=sees_header_edit(contender, work))
    except Failed as failure:
        return Finding(why_skipped=str(failure).splitlines()[-1])


def grouped(peers: list[Contender], *groupings: Grouping) -> list[Contender]:
    """Those of the peers that work here, in each of the groupings, or else as they are."""
    working = [peer for peer in peers if not finding_on(peer.library).why_skipped]
    return [replace(peer, grouping=each) for each in groupings for peer in working] or working
