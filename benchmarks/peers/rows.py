"""What is measured, and the aims."""

import statistics
from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass

from . import field, workloads
from .field import CUDA_CORE, CUPY, HIPRTC, NVRTC, finding_on, grouped
from .processes import Contender, Grouping, Sample, new_folder, run
from .workloads import Workload

MOST_TURNS = 15
SECONDS_EACH = 5
"""A contender's turns end when they have taken this long."""


@dataclass(frozen=True)
class Aim:
    """How many times less kjit is to take than the best of `peers`. Zero is no aim."""

    against: str
    peers: list[Contender]
    factor: float


@dataclass(frozen=True)
class Row:
    title: str
    samples: dict[Contender, Sample]
    """kjit's comes first."""
    aims: list[Aim]
    quantity: str = "seconds"


def in_turns(
    contenders: Iterable[Contender], once: Callable[[Contender], Sample]
) -> dict[Contender, Sample]:
    """Each contender's medians."""
    taken: dict[Contender, list[Sample]] = {each: [] for each in contenders}
    for _ in range(MOST_TURNS):
        for contender, samples in taken.items():
            if sum(sample.seconds for sample in samples) < SECONDS_EACH:
                samples.append(once(contender))
    return {
        contender: Sample(*map(statistics.median, zip(*map(astuple, samples), strict=True)))
        for contender, samples in taken.items()
    }


def warm_starts(work: Workload, contenders: list[Contender]) -> dict[Contender, Sample]:
    caches = {each: new_folder() for each in contenders}
    for contender, cache in caches.items():
        # A bare compiler has no cache to fill, and kjit's fills faster from the whole list.
        if contender.module != "bare_rtc":
            run(field.KJIT_PREWARM if contender == field.KJIT else contender, work, cache)
    return in_turns(contenders, lambda contender: run(contender, work, caches[contender]))


def cold_starts(
    work: Workload, contenders: list[Contender], processes: int = 1
) -> dict[Contender, Sample]:
    return in_turns(contenders, lambda contender: run(contender, work, new_folder(), processes))


def warm() -> Row:
    """a new process obtains 200 cached kernels"""
    peers = grouped([CUPY, CUDA_CORE], Grouping.EACH, Grouping.ONE) + grouped([NVRTC], Grouping.ONE)
    careful = [peer for peer in peers if finding_on(peer.library).notices_edits]
    return Row(
        "Warm start: 200 kernels",
        warm_starts(workloads.axpy(200), [field.KJIT, *peers]),
        [Aim("best that notices edits", careful, 5), Aim("best of all", peers, 1)],
    )


def cub() -> Row:
    """a new process obtains a cached CUB kernel"""
    peers = grouped([NVRTC])
    samples = warm_starts(workloads.CUB, [field.KJIT, field.KCACHE, *peers])
    # The Python that started kcache is no part of it.
    alone = samples[field.KCACHE].seconds_after_imports
    samples[field.KCACHE] = Sample(alone, alone, 0, 0)
    return Row("Warm start: a CUB kernel", samples, [Aim("compiling it", peers, 100)])


def cold_row(title: str, target: str, libraries: list[Contender], threads: list[Contender]) -> Row:
    singly, by_hand = grouped(libraries, Grouping.EACH), grouped(libraries, Grouping.ONE)
    limit = grouped(threads, Grouping.CORE)
    return Row(
        title,
        cold_starts(workloads.axpy(64, target), [field.KJIT_PREWARM, *singly, *by_hand, *limit]),
        [
            Aim("best with a program each", singly, 6),
            Aim("best batched by hand", by_hand, 6),
            Aim("the compiler's limit", limit, 0),
        ],
    )


def cold() -> Row:
    """64 specializations for NVIDIA, with empty caches"""
    return cold_row("Cold start: 64 kernels, NVIDIA", "sm_90", [NVRTC, CUPY, CUDA_CORE], [NVRTC])


def cold_amd() -> Row:
    """the same for AMD"""
    return cold_row("Cold start: 64 kernels, AMD", "gfx90a", [HIPRTC], [])


def crowd() -> Row:
    """the CPU time of 16 processes that start cold on the same 64 kernels"""
    singly = grouped([CUPY, CUDA_CORE], Grouping.EACH)
    by_hand = grouped([NVRTC, CUPY, CUDA_CORE], Grouping.ONE)
    return Row(
        "16 processes, cold: CPU time",
        cold_starts(workloads.axpy(64), [field.KJIT_PREWARM, *singly, *by_hand], 16),
        [Aim("best with a program each", singly, 10), Aim("best batched by hand", by_hand, 10)],
        "cpu_seconds",
    )


def first() -> Row:
    """a new process's first result on the CPU device, with warm caches"""
    opencl, numpy = grouped([field.PYOPENCL]), grouped([field.NUMPY])
    return Row(
        "First result on the CPU device",
        warm_starts(workloads.LAUNCH, [field.KJIT_LAUNCH, *opencl, *numpy]),
        [Aim("the OpenCL peer", opencl, 2)],
    )


def memory() -> Row:
    """the resident memory that kjit adds for 1,000 hits, less their code"""
    samples = warm_starts(workloads.axpy(1000), [field.KJIT])
    return Row("Memory for 1,000 hits, less code", samples, [], "added_bytes")


MOST_ADDED_BYTES = 10e6
ROWS = {row.__name__: row for row in (warm, cub, cold, cold_amd, crowd, first, memory)}
