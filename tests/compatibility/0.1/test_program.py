"""Every name in the Python package. Array functions are fused where they can be, to save compiles."""

import math
import pickle
import struct

import kjit
import numpy as np
import pytest


def floats(*values):
    return kjit.asarray(values, dtype=kjit.float32, device="cpu", copy=None)


def test_errors():
    assert issubclass(kjit.OutOfRange, (kjit.InvalidArgument, IndexError))
    assert issubclass(kjit.OutOfMemory, (kjit.DeviceError, MemoryError))
    for kind in (kjit.CompilerFailure, kjit.ToolchainError, kjit.CompileForbidden, kjit.CacheError):
        assert issubclass(kind, kjit.Error)
    with pytest.raises(kjit.CompileError):
        kjit.Template("?", "k").compile(target="sm_90")


def test_dtypes():
    # fmt: off
    dtypes = (kjit.bool, kjit.int8, kjit.int16, kjit.int32, kjit.int64, kjit.uint8, kjit.uint16,
              kjit.uint32, kjit.uint64, kjit.float16, kjit.bfloat16, kjit.float32, kjit.float64,
              kjit.complex64, kjit.complex128, kjit.float8_e4m3, kjit.float8_e5m2)
    # fmt: on
    assert sum(kjit.DType[str(dtype)].itemsize for dtype in dtypes) == 73
    assert kjit.result_type(kjit.int8, kjit.uint8) == kjit.int16
    assert kjit.can_cast(kjit.int8, kjit.int16)
    assert kjit.isdtype(kjit.int8, "integral")
    assert (kjit.finfo(kjit.float16).max, kjit.iinfo(kjit.int8).min) == (65504, -128)
    assert (kjit.e, kjit.pi, kjit.inf, kjit.newaxis) == (math.e, math.pi, math.inf, None)
    assert math.isnan(kjit.nan)
    assert kjit.__version__


def test_devices_and_streams():
    device = kjit.Device("cpu")
    assert device.id in kjit.devices()
    assert (device.is_cpu, device.target) == (True, "spirv64")
    assert all([device.name, device.memory_bytes, device.compute_units])
    with kjit.Stream(device) as stream:
        assert device.stream.native == kjit.Stream(device, adopt=stream.native).native
        start, end = stream.record(), stream.record()
    device.stream.wait(end)
    end.synchronize()
    stream.synchronize()
    assert isinstance(end, kjit.Event)
    assert end.done()
    assert end.since(start) >= 0
    device.limit_memory(1 << 30)
    device.release_idle_memory()
    assert device.stats()["bytes_idle"] == 0


def test_kernels():
    scale = kjit.Template.from_file("scale.cu", "scale")
    kernel = pickle.loads(pickle.dumps(scale.kernel(kjit.int32, 2, device="cpu")))
    x = np.array([1, 2], np.int32)
    kernel.launch(1, (2, 1), x, stream=None, shared=0)
    kjit.synchronize(kernel.device)
    assert x.tolist() == [6, 12]
    assert isinstance(kernel, kjit.Kernel)
    assert (kernel.max_threads > 1, kernel.binary.target) == (True, "spirv64")

    mix = kjit.Template.from_file("module.cu").kernel()
    mix.launch(1, 1, x, struct.pack("ii", 1, 2), 3, 4.0, 5.0, None, shared=4)
    kjit.synchronize()
    assert x[0] == 25

    outer = kjit.Template("#include <scale.cu>", scale.entry, name="a.cu", include_dirs=["."])
    binary = outer.compile("int", 1, target="sm_90", defines={"A": 1}, options=["-lineinfo"])
    assert isinstance(binary, kjit.Binary)
    assert (len(binary.key), binary.origin, binary.log) == (32, "compiled", "")
    assert (binary.code[1:4], outer.source[0]) == (b"ELF", "#")


def test_caches(tmp_path):
    source = kjit.Template("template <int N> __global__ void cached() {}", "cached")
    assert kjit.prewarm(source, [1, 2], targets=["sm_90"])["compiled"] == 2
    kjit.refresh()
    assert source.compile(1, target="sm_90").origin == "disk"
    assert kjit.stats()["disk_hits"] > 0

    cache = kjit.Cache()
    assert cache.export_bundle(tmp_path / "b")["entries"] == cache.usage()["entries"]
    assert cache.purge(entry="cached")["entries"] == 2
    assert cache.import_bundle(tmp_path / "b")["entries"] == 2
    assert cache.verify(repair=False) == []
    bundle = kjit.Cache(tmp_path / "b")
    assert bundle.path == str(tmp_path / "b")
    entry = bundle.entries(target="sm_90", entry="cached")[0]
    assert entry.keys() >= {"key", "entry", "specialization", "target", "bytes"}


def test_tuning():
    scale, x = kjit.Template.from_file("scale.cu", "scale"), kjit.asarray([1, 2], dtype="int32")
    problem = kjit.problem_key("python", [2])
    tuning = kjit.tune(
        scale,
        {"BLOCK": [2, 1]},
        lambda kernel, variant: kernel.launch(1, variant["BLOCK"], x),
        problem=problem,
        outputs=[x],
        arguments=lambda _: (kjit.int32, 2),
    )
    assert isinstance(tuning, kjit.Tuning)
    assert (tuning.best, tuning.new_trials) == (kjit.tuned(scale, problem), 2)
    half = tuning.ranking[1]
    assert isinstance(half, kjit.Trial)
    assert (half.variant, half.outcome, bool(half.reason)) == ({"BLOCK": 1}, "wrong", True)
    assert tuning.ranking[0].seconds > 0


# fmt: off
UNARY = (
    kjit.positive, kjit.negative, kjit.abs, kjit.sign, kjit.square, kjit.reciprocal, kjit.real,
    kjit.imag, kjit.conj, kjit.floor, kjit.ceil, kjit.trunc, kjit.round, kjit.sqrt, kjit.exp,
    kjit.expm1, kjit.log, kjit.log1p, kjit.log2, kjit.log10, kjit.sin, kjit.cos, kjit.tan,
    kjit.asin, kjit.acos, kjit.atan, kjit.sinh, kjit.cosh, kjit.tanh, kjit.asinh, kjit.acosh,
    kjit.atanh, kjit.isnan, kjit.isinf, kjit.isfinite, kjit.signbit, kjit.logical_not,
)
BINARY = (
    kjit.add, kjit.subtract, kjit.multiply, kjit.divide, kjit.floor_divide, kjit.remainder,
    kjit.pow, kjit.maximum, kjit.minimum, kjit.atan2, kjit.hypot, kjit.copysign, kjit.logaddexp,
    kjit.nextafter, kjit.equal, kjit.not_equal, kjit.less, kjit.less_equal, kjit.greater,
    kjit.greater_equal, kjit.logical_and, kjit.logical_or, kjit.logical_xor,
)
BITWISE = (
    kjit.bitwise_and, kjit.bitwise_or, kjit.bitwise_xor, kjit.bitwise_left_shift,
    kjit.bitwise_right_shift,
)
REDUCTIONS = (
    kjit.sum, kjit.prod, kjit.min, kjit.max, kjit.mean, kjit.argmin, kjit.argmax, kjit.any,
    kjit.all, kjit.count_nonzero, kjit.var, kjit.std, kjit.cumulative_sum, kjit.diff,
)
# fmt: on


def expect_numpy(calls):
    """Each call is a function of kjit's and its arguments, for NumPy's function of that name."""

    def on_host(value):
        if isinstance(value, list):
            return [on_host(each) for each in value]
        return value.numpy() if isinstance(value, kjit.Array) else value

    results = kjit.fuse(lambda: [function(*arguments) for function, *arguments in calls])()
    for (function, *arguments), result in zip(calls, results, strict=True):
        with np.errstate(invalid="ignore"):
            expected = getattr(np, function.__name__)(*on_host(arguments))
        np.testing.assert_allclose(result, expected, rtol=1e-5, err_msg=function.__name__)


def test_elementwise():
    x, y, n = floats(0.5), floats(2), kjit.asarray([6])
    expect_numpy(
        [(function, x) for function in UNARY]
        + [(function, x, y) for function in BINARY]
        + [(function, n, 2) for function in BITWISE]
        + [(kjit.bitwise_invert, n), (kjit.clip, x, 1, 2), (kjit.astype, x, np.int8)]
        + [(kjit.where, kjit.asarray([True]), x, y)]
    )


def test_reductions():
    expect_numpy([(function, floats(3, 1, 2)) for function in REDUCTIONS])


def test_creation_and_shapes():
    x = floats(1, 2, 3, 4)
    m = kjit.reshape(x, (2, 2))
    # fmt: off
    expect_numpy([
        (kjit.zeros, 2), (kjit.ones, 2), (kjit.full, 2, 7.0), (kjit.empty, 0), (kjit.eye, 2),
        (kjit.zeros_like, x), (kjit.ones_like, x), (kjit.full_like, x, 7), (kjit.empty_like, x[:0]),
        (kjit.arange, 2.0), (kjit.linspace, 0, 1, 3), (kjit.tril, m), (kjit.triu, m),
        (kjit.permute_dims, m, (1, 0)), (kjit.moveaxis, m, 0, 1), (kjit.matrix_transpose, m),
        (kjit.expand_dims, x, 0), (kjit.squeeze, x[None], 0), (kjit.flip, x), (kjit.roll, x, 1),
        (kjit.broadcast_to, x, (2, 4)), (kjit.broadcast_shapes, (2, 1), (3,)), (kjit.tile, x, (2,)),
        (kjit.broadcast_arrays, x, x), (kjit.meshgrid, x, x), (kjit.stack, [x, x]),
        (kjit.unstack, m), (kjit.concat, [x, x]), (kjit.concatenate, [x, x]),
        (kjit.take, x, kjit.asarray([2, 1])), (kjit.from_dlpack, np.ones(2)),
    ])
    # fmt: on
    assert (m.dtype, m.shape, m.ndim, m.size, m.device.is_cpu) == (kjit.float32, (2, 2), 2, 4, True)
    assert (m.is_contiguous, m.T.is_contiguous, m.mT[0, 1].item()) == (True, False, 3)
    assert np.from_dlpack(x.copy().to_device("cpu")).tolist() == x.tolist()
    assert x.__array_namespace__() is kjit


def test_products_and_custom_kernels():
    x, w = floats(1, -2), floats(3)
    row, one = x[None], w[None]
    expect_numpy([(kjit.matmul, one, row), (kjit.tensordot, one, one), (kjit.vecdot, w, w)])
    assert kjit.autotune(trials=1)(lambda: one @ row)().tolist() == [[3, -6]]
    for convolve, axes in ((kjit.conv2d, (1, 1, 1)), (kjit.conv3d, (1, 1, 1, 1))):
        image, filters = kjit.reshape(x, (*axes, 2)), kjit.reshape(w, (*axes, 1))
        assert convolve(image, filters, bias=w, activation="relu").numpy().ravel().tolist() == [
            6,
            0,
        ]

    kjit.ElementwiseKernel(
        "float a, float* x", "x[i] = twice(a * x[i]) + n", "#define twice(v) 2 * v"
    )(1, x)
    norm = kjit.ReductionKernel(kjit.float32, "0", "a + b", "x[i] * x[i]", "const float* x")
    assert norm(x, axis=None, keepdims=False).item() == 16 + 4
    assert kjit.exact_shapes(lambda: -w)().item() == -3
