"""Compiles with Triton, and prints each binary's hash: with_triton.py BACKEND BLOCK..."""

import hashlib
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[3] / "examples"))
from triton.backends.compiler import GPUTarget
from triton_server import build, softmax

target = {"cuda": GPUTarget("cuda", 80, 32), "hip": GPUTarget("hip", "gfx90a", 64)}[sys.argv[1]]
for block in sys.argv[2:]:
    kernel = build(softmax, int(block), target)
    print(kernel.name, sorted(kernel.asm), hashlib.sha256(kernel.kernel).hexdigest())
