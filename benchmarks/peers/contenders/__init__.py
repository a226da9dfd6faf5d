"""What a measured process runs: one module for each library, with an `obtain(job)`.

A contender pays for every import, so this file uses only what the interpreter has loaded already.
"""

import marshal
import sys
import time


class Job:
    """The kernels that a process is to obtain."""

    path: str
    entry: str
    include_dirs: list[str]
    toolkit_dirs: list[str]
    """Where CUB is, for a peer that has to be told."""
    target: str
    arguments: list[tuple[str, int]]
    """For each kernel, a dtype and an integer."""
    programs: list[list[str]]
    """The same kernels as C++ names, in the groups that a peer compiles together."""
    uses_threads: bool
    uses_processes: bool
    """Whether each program gets a thread, or a process, of its own."""
    library: str
    """The NVRTC or hipRTC that kjit uses, so that all use the same."""
    cache_dir: str

    def source(self) -> str:
        with open(self.path) as file:
            return file.read()


def resident_bytes() -> int:
    with open("/proc/self/smaps_rollup", "rb") as file:
        return int(file.read().split(b"\nRss:")[1].split()[0]) * 1024


def main() -> None:
    """The arguments are a module of this package, a file with a job, and a file for the report."""
    module, job_path, report_path = sys.argv[1:]
    job = Job()
    with open(job_path, "rb") as file:
        vars(job).update(marshal.loads(file.read()))

    resident = resident_bytes()
    obtain = __import__(f"{__name__}.{module}", fromlist=["obtain"]).obtain
    start = time.perf_counter()
    obtained = obtain(job)
    end, cpu = time.perf_counter(), time.process_time()
    resident = resident_bytes() - resident

    # Kernels that were compiled together have one code.
    results = list(dict.fromkeys(getattr(each, "code", each) for each in obtained))
    with open(report_path, "wb") as file:
        marshal.dump(results, file)
        reporting = time.perf_counter() - end, time.process_time() - cpu
        marshal.dump((end - start, resident, *reporting), file)
