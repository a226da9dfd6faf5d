"""Compiles programs one by one, and prints their PTX: many_programs.py LIBRARY COUNT [WAIT_FOR]

With WAIT_FOR, it pauses after the first until the cache has that many entries.
"""

import json
import os
import subprocess
import sys
import time

from rtc import compile_request


def entries():
    listed = subprocess.run(["kcache", "ls", "--json"], capture_output=True, check=True)
    return len(json.loads(listed.stdout))


library, count, wait_for = sys.argv[1], int(sys.argv[2]), int([*sys.argv, 0][3])
deadline = time.monotonic() + 60
for number in range(count):
    source = f'#include "factor.h"\n__global__ void k(int* x) {{ *x *= FACTOR + {number}; }}'
    options = ["--gpu-architecture=sm_90", f"-I{os.getcwd()}"]
    print(compile_request(library, source, options)["PTX"])
    while number == 0 and wait_for and entries() < wait_for:
        assert time.monotonic() < deadline
        time.sleep(0.02)
