"""Compiles two programs to LTO IR with cuda.core, and links them."""

import hashlib

from cuda.core import Linker, LinkerOptions, Program, ProgramOptions

SOURCES = {
    "caller.cu": '__device__ float f(float); extern "C" __global__ void k(float* x) { *x = f(*x); }',
    "callee.cu": "__device__ float f(float x) { return 3 * x; }",
}
parts = [
    Program(
        source, "c++", options=ProgramOptions(name=name, arch="sm_90", link_time_optimization=True)
    ).compile("ltoir")
    for name, source in SOURCES.items()
]
options = LinkerOptions(arch="sm_90", link_time_optimization=True)
print(hashlib.sha256(Linker(*parts, options=options).link("cubin").code).hexdigest())
