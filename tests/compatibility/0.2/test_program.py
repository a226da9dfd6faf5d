"""The names that this release adds to the Python API."""

import os
import subprocess
import sys

import kjit
import pytest


def test_modules():
    module = kjit.Template.from_file("counter.cu").module(
        names=["bump<STEP>"], device="cpu", defines={"STEP": 3}, options=["-DUNUSED"]
    )
    assert isinstance(module, kjit.Module)
    total = module.variable(name="total", dtype=kjit.int32)
    total[...] = 10
    module.kernel(name="bump<STEP>").launch(1, 1)
    assert total.tolist() == [13]
    assert module.binary.target == "spirv64"


def test_ready_binaries(tmp_path):
    seven = kjit.Template("__global__ void seven(int* x) { *x = 7; }")
    code = seven.compile(target="spirv64").code
    (tmp_path / "k.spv").write_bytes(code)
    for binary in kjit.Binary.from_bytes(code=code), kjit.Binary.from_file(path=tmp_path / "k.spv"):
        x = kjit.zeros(1, dtype=kjit.int32)
        binary.load(device="cpu").kernel("seven").launch(1, 1, x)
        assert x.item() == 7


def test_linking():
    texts = (
        "__device__ int f(); __global__ void k(int* x) { *x = f(); }",
        "__device__ int f() { return 1; }",
    )
    parts = [kjit.Template(text, options=["-rdc=true"]).compile(target="sm_90") for text in texts]
    assert kjit.link(inputs=parts, target="sm_90").code.startswith(b"\x7fELF")


def test_kernels():
    kernel = kjit.Template("__global__ void k() {}", "k").kernel(target="spirv64")
    assert kernel.registers == kernel.shared_bytes == kernel.stack_bytes == 0
    assert kernel.occupancy(block=kernel.max_threads + 1, shared=0) == 0
    for needs_cuda in {"cluster": 1}, {"cooperative": True}, {"dependent": True}:
        with pytest.raises(kjit.InvalidArgument):
            kernel.launch(1, 1, **needs_cuda)


def test_asking_without_waiting():
    template = kjit.Template("template <int N> __global__ void k() {}", "k")
    request = {"device": "cpu", "defines": {"A": 1}, "options": ["-DB"], "target": "spirv64"}
    assert isinstance(template.submit(1, **request).result(), kjit.Kernel)
    assert isinstance(template.try_kernel(1, **request), kjit.Kernel)


def test_any_bytes():
    for built in b"first", b"second":
        assert kjit.cached(namespace="python", key="key", build=built.strip) == b"first"


def test_install_prefix():
    assert os.path.isdir(os.path.join(kjit.install_prefix(), "libexec"))


def test_cache_triton():
    script = "import kjit, sys; kjit.cache_triton(); assert 'kjit_adapters' in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_sorting_and_selecting():
    x = kjit.asarray([3, 0, 3])
    assert kjit.sort(x, axis=0, descending=True, stable=True).tolist() == [3, 3, 0]
    assert kjit.take_along_axis(x, kjit.argsort(x), axis=0).tolist() == [0, 3, 3]
    assert kjit.top_k(x, 1, mode="smallest").indices.tolist() == [1]
    assert kjit.searchsorted(kjit.unique_values(x), x, side="right").tolist() == [2, 1, 2]
    assert kjit.unique_all(x).counts.tolist() == kjit.unique_counts(x).counts.tolist() == [1, 2]
    assert kjit.unique_inverse(x).inverse_indices.tolist() == [1, 0, 1]
    assert kjit.nonzero(kjit.isin(x, 3))[0].tolist() == [0, 2]
    assert kjit.cumulative_prod(kjit.repeat(x[[0]], 2)).tolist() == [3, 9]
    assert (x.strides, x.nbytes, x.reshape(3, 1).astype("int64").sum().item()) == ((8,), 24, 6)


def test_functions_for_models():
    assert kjit.random_bits((), seed=0, offset=0).item() == 0x6627E8D5
    draws = [draw(1, seed=0, dtype="float32") for draw in (kjit.random_normal, kjit.random_uniform)]
    assert kjit.softmax(kjit.fuse(lambda: kjit.erf(draws[0]) * kjit.rsqrt(draws[1]))()).item() == 1
