"""kjit in a C++ program: a `kcache compile` process for each kernel."""

import subprocess
from pathlib import Path

from . import Job


def obtain(job: Job) -> list[bytes]:
    output = Path(job.cache_dir, "output")
    command = ["kcache", "compile", job.path, "--entry", job.entry, "--target", job.target]
    command += ["-o", str(output), *(f"-I{each}" for each in job.include_dirs)]
    binaries = []
    for dtype, size in job.arguments:
        subprocess.run([*command, "--args", f"{dtype},{size}"], check=True)
        binaries.append(output.read_bytes())
    return binaries
