"""CuPy and PyTorch under `kcache run`: cold, and then in a new home with compiling forbidden."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

KCACHE = Path(__file__).parents[3] / "bin/kcache"
CUPY = """
import cupy
x = cupy.arange(4, dtype="float32")
cupy.RawKernel('extern "C" __global__ void k(float* x) { x[threadIdx.x] *= 3; }', "k")((1,), (4,), (x,))
assert (x + 1).sum() == 22
"""
JITERATOR = """
import torch
from torch.cuda.jiterator import _create_jit_fn
triple = _create_jit_fn("template <typename T> T triple(T x) { return 3 * x; }")
assert triple(torch.arange(4.0, device="cuda")).tolist() == [0, 3, 6, 9]
"""
EXTENSION = """
import torch
from torch.utils.cpp_extension import load_inline
source = '''
__global__ void k(float* x) { x[threadIdx.x] *= 3; }
void triple(torch::Tensor x) { k<<<1, x.numel()>>>(x.data_ptr<float>()); }'''
x = torch.arange(4.0, device="cuda")
load_inline("triple", "void triple(torch::Tensor x);", source, functions=["triple"]).triple(x)
assert x.tolist() == [0, 3, 6, 9]
"""


@pytest.mark.parametrize(
    ("package", "script"),
    [("cupy", CUPY), ("torch", JITERATOR), ("torch", EXTENSION)],
    ids=["cupy", "jiterator", "load_inline"],
)
def test_a_framework_is_served(tmp_path, package, script):
    pytest.importorskip(package)

    def run(policy):
        home = tmp_path / policy
        home.mkdir()
        variables = {"HOME": home, "XDG_CACHE_HOME": home, "KJIT_COMPILE": policy}
        variables["KJIT_CACHE_DIR"] = tmp_path / "cache"
        command = [KCACHE, "run", "--report", home / "report", "--", sys.executable, "-c", script]
        subprocess.run(command, env=os.environ | variables, check=True)
        return json.loads((home / "report").read_text())

    cold, warm = run("allow"), run("forbid")
    assert cold["compiles"] > 0
    assert (warm["hits"], warm["compiles"]) == (cold["hits"] + cold["compiles"], 0)
