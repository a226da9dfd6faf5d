"""What is measured. Within a row, kjit and its peers all get the same request."""

import statistics
from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass

from . import field, workloads
from .field import CUDA_CORE, CUPY, HIPRTC, NVRTC, grouped
from .processes import Contender, Grouping, Sample, new_folder, run
from .workloads import Workload

MOST_TURNS = 15
SECONDS_EACH = 6
"""A contender's turns end when they have taken this long."""
CACHES = [CUPY, CUDA_CORE]


@dataclass(frozen=True)
class Row:
    title: str
    samples: dict[Contender, Sample]
    """kjit's comes first."""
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
    """Each contender fills its cache with the request that it then repeats."""
    caches = {each: new_folder() for each in contenders}
    for contender, cache in caches.items():
        run(contender, work, cache)
    return in_turns(contenders, lambda contender: run(contender, work, caches[contender]))


def cold_starts(
    work: Workload, contenders: list[Contender], processes: int = 1
) -> dict[Contender, Sample]:
    return in_turns(contenders, lambda contender: run(contender, work, new_folder(), processes))


def one_by_one(peers: list[Contender]) -> list[Contender]:
    """kjit and the peers, each asked for a kernel only when it has returned the last."""
    return [field.KJIT, *grouped(peers, Grouping.EACH)]


def as_a_list(peers: list[Contender], *groupings: Grouping) -> list[Contender]:
    """kjit and the peers, each given all the kernels at once."""
    return [field.KJIT_PREWARM, *grouped(peers, *groupings)]


def warm() -> list[Row]:
    """a new process obtains 200 cached kernels"""
    work = workloads.axpy(200)
    return [
        Row("Warm start: 200 kernels, one by one", warm_starts(work, one_by_one(CACHES))),
        Row(
            "Warm start: 200 kernels, as a list", warm_starts(work, as_a_list(CACHES, Grouping.ONE))
        ),
    ]


def cub() -> list[Row]:
    """a new process obtains a cached CUB kernel"""
    samples = warm_starts(workloads.CUB, [field.KJIT, field.KCACHE, *grouped([*CACHES, NVRTC])])
    # The Python that started kcache is no part of it.
    alone = samples[field.KCACHE].seconds_after_imports
    samples[field.KCACHE] = Sample(alone, alone, 0, 0)
    return [Row("Warm start: a CUB kernel", samples)]


def cold_rows(vendor: str, target: str, compiler: Contender, caches: list[Contender]) -> list[Row]:
    work, peers = workloads.axpy(64, target), [compiler, *caches]
    title = f"Cold start: 64 kernels for {vendor}"
    # A compiler may hold a lock that keeps its threads apart, so it gets processes too.
    batched = as_a_list(peers, Grouping.ONE, Grouping.THREADS)
    batched += grouped([compiler], Grouping.PROCESSES)
    return [
        Row(f"{title}, one by one", cold_starts(work, one_by_one(peers))),
        Row(f"{title}, as a list", cold_starts(work, batched)),
    ]


def cold() -> list[Row]:
    """64 specializations for NVIDIA, with empty caches"""
    return cold_rows("NVIDIA", "sm_90", NVRTC, CACHES)


def cold_amd() -> list[Row]:
    """the same for AMD"""
    return cold_rows("AMD", "gfx90a", HIPRTC, [])


def crowd() -> list[Row]:
    """the CPU time of 16 processes that start cold on the same 64 kernels"""
    work, peers = workloads.axpy(64), [NVRTC, *CACHES]
    # Dividing a list among threads would only add to a peer's CPU time.
    requests = {"one by one": one_by_one(peers), "as a list": as_a_list(peers, Grouping.ONE)}
    return [
        Row(f"CPU time of 16 cold processes, {how}", cold_starts(work, who, 16), "cpu_seconds")
        for how, who in requests.items()
    ]


def first() -> list[Row]:
    """a new process's first result on the CPU device, with warm caches"""
    contenders = [field.KJIT_LAUNCH, *grouped([field.PYOPENCL])]
    return [Row("First result on the CPU device", warm_starts(workloads.LAUNCH, contenders))]


def memory() -> list[Row]:
    """the resident memory that kjit adds for 1,000 hits, less their code"""
    work, cache = workloads.axpy(1000), new_folder()
    run(field.KJIT_PREWARM, work, cache)
    samples = in_turns([field.KJIT], lambda contender: run(contender, work, cache))
    return [Row("Memory for 1,000 hits, less code", samples, "added_bytes")]


ROWS = {row.__name__: row for row in (warm, cold, cold_amd, crowd, cub, first, memory)}
