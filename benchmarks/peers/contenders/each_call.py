"""Prints the median time that a contender takes for one kernel: each_call MODULE JOB NAME..."""

import importlib
import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

from . import Job


def time_programs(compile_program: Callable[[list[str]], Any], job: Job) -> list[float]:
    """Takes the place of `map_programs`, so that the contender's set-up is not counted."""
    times = []
    for names in job.programs:
        start = time.perf_counter()
        result = compile_program(names)
        times.append(time.perf_counter() - start)
        assert getattr(result, "code", result).startswith(b"\x7fELF")
    return times


def main(module: str, fields: str, *names: str) -> None:
    contender: Any = importlib.import_module(f"{__package__}.{module}")
    contender.map_programs = time_programs
    job = Job()
    vars(job).update(json.loads(fields), programs=[[name] for name in names], uses_processes=False)
    print(statistics.median(contender.obtain(job)))


main(*sys.argv[1:])
