"""The two ways in which a peer's user compiles several programs at once.

They use `threading` and `os.fork`, since importing `concurrent.futures` or `multiprocessing` would
add to the peer's time.
"""

import os
import threading
from collections.abc import Callable
from typing import TypeVar

from . import Job

Code = TypeVar("Code")


def map_programs(compile_program: Callable[[list[str]], Code], job: Job) -> list[Code]:
    """Compiles the job's programs in order, or each in a thread if the job says so."""
    if not job.uses_threads:
        return list(map(compile_program, job.programs))
    codes: dict[int, Code] = {}

    def work(index: int) -> None:
        codes[index] = compile_program(job.programs[index])

    threads = [threading.Thread(target=work, args=[i]) for i in range(len(job.programs))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return [codes[i] for i in range(len(threads))]


def map_in_processes(compile_program: Callable[[list[str]], bytes], job: Job) -> list[bytes]:
    """Compiles each program in a forked child."""
    pipes = []
    for names in job.programs:
        reading, writing = os.pipe()
        if os.fork() == 0:
            try:
                with open(writing, "wb") as pipe:
                    pipe.write(compile_program(names))
            finally:
                os._exit(0)
        os.close(writing)
        pipes.append(reading)
    codes = []
    for reading in pipes:
        with open(reading, "rb") as source:
            codes.append(source.read())
    if not all(codes):
        raise RuntimeError("a child process compiled nothing")
    return codes
