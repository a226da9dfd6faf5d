"""Installs the wheels of /wheels as a user would, and puts them to work: wheel_job.py EXTRA

With the extra `cpu`, kjit brings the CPU device. With `spirv`, the system has one.
"""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
PYTHON, KCACHE = Path.home() / "env/bin/python", Path.home() / "env/bin/kcache"


def output_of(*command, **variables):
    return subprocess.check_output(command, text=True, env=os.environ | variables)


def install(*requirements):
    output_of(PYTHON, "-m", "pip", "install", "--no-index", "--find-links=/wheels", *requirements)


def first_compile():
    Path("k.cu").write_text("#include <cuda_fp16.h>\n__global__ void k(__half* x) { *x += *x; }")
    started = time.monotonic()
    install("kjit[cuda13]")
    output_of(KCACHE, "compile", "k.cu", "--target", "sm_90")
    print(f"pip install and a first compile took {time.monotonic() - started:.1f} s", flush=True)
    assert "sm_90" in output_of(KCACHE, "ls")


def unchanged_program():
    library = next(Path.home().glob("env/lib/*/site-packages/nvidia/cu13/lib/libnvrtc.so.13"))
    request = {"source": "__global__ void k() {}", "options": [], "library": str(library)}
    client = [PYTHON, ROOT / "tests/run/clients/rtc.py", json.dumps(request)]
    for hits in (0, 1):
        served = output_of(KCACHE, "run", "--quiet", "--report", "report.json", "--", *client)
        assert served == output_of(*client)
        report = json.loads(Path("report.json").read_text())
        assert (report["hits"], report["compiles"]) == (hits, 1 - hits), report


def readme_example(extra):
    install(f"kjit[{extra}]")
    example = re.search(r"(?s)```python\n(.*?)```", (ROOT / "README.md").read_text())[1]
    output_of(PYTHON, "-c", example)
    output_of(PYTHON, "-c", example, KJIT_COMPILE="forbid")
    report = output_of(KCACHE, "doctor")
    assert "ok: it ran a kernel" in report, report
    assert ("PoCL" in report) == (extra == "spirv"), report


os.chdir(Path.home())
output_of(sys.executable, "-m", "venv", "env")
first_compile()
unchanged_program()
readme_example(sys.argv[1])
