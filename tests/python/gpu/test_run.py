"""CuPy, PyTorch and Triton under `kcache run`: cold, and then in a new home with compiling forbidden."""

import json
import os
import shutil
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


TRITON = """
import torch, triton, triton.language as tl

@triton.jit
def triple(x):
    tl.store(x + tl.arange(0, 4), 3 * tl.load(x + tl.arange(0, 4)))

x = torch.arange(4.0, device="cuda")
triple[(1,)](x)
assert x.tolist() == [0, 3, 6, 9]
"""
INDUCTOR = """
import torch
x = torch.arange(4.0, device="cuda")
assert torch.compile(lambda x: (3 * x).relu().sum())(x).item() == 18
"""


@pytest.mark.parametrize(
    ("package", "script"),
    [("cupy", CUPY), ("torch", JITERATOR), ("torch", EXTENSION)],
    ids=["cupy", "jiterator", "load_inline"],
)
def test_a_compiler_is_served(tmp_path, package, script):
    cold, warm = cold_and_warm(tmp_path, package, script)
    assert (warm["hits"], warm["compiles"]) == (cold["hits"] + cold["compiles"], 0)


@pytest.mark.parametrize("script", [TRITON, INDUCTOR], ids=["kernel", "torch.compile"])
def test_triton_is_served(tmp_path, script):
    pytest.importorskip("triton")
    _, warm = cold_and_warm(tmp_path, "torch", script)
    assert warm["hits"] > 0


def cold_and_warm(tmp_path, package, script):
    (tmp_path / "program.py").write_text(script)
    pytest.importorskip(package)

    def run(policy):
        home = tmp_path / policy
        home.mkdir()
        variables = {"HOME": home, "XDG_CACHE_HOME": home, "KJIT_COMPILE": policy}
        variables["KJIT_CACHE_DIR"] = tmp_path / "cache"
        variables["TORCHINDUCTOR_CACHE_DIR"] = home / "inductor"
        # PyTorch's headers pin an extension's folder, so it is made anew at the same path.
        variables["TORCH_EXTENSIONS_DIR"] = tmp_path / "extensions"
        shutil.rmtree(tmp_path / "extensions", ignore_errors=True)
        command = [
            KCACHE,
            "run",
            "--report",
            home / "report",
            "--",
            sys.executable,
            tmp_path / "program.py",
        ]
        subprocess.run(command, env=os.environ | variables, check=True)
        return json.loads((home / "report").read_text())

    cold, warm = run("allow"), run("forbid")
    assert cold["compiles"] > 0
    return cold, warm
