"""Prints the time that Triton takes to give a matmul, after it has given another kernel."""

import time

from triton_server import build, matmul, softmax

build(softmax, 256)
start = time.perf_counter()
assert build(matmul, 128).kernel.startswith(b"\x7fELF")
print(time.perf_counter() - start)
