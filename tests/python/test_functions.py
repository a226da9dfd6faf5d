"""Every other array function against NumPy, on seeded shapes, strides and axes."""

import ctypes
import pickle

import array_api_strict
import kjit
import numpy as np
import pytest
from test_elementwise import BINARY, UNARY

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


class Case:
    """Random arguments, the same for both libraries."""

    def __init__(self, xp, seed):
        self.xp, self.rng = xp, np.random.default_rng(seed)
        self.shape = tuple(self.rng.choice(6, 3, p=[0.04, *[0.192] * 5]).tolist())
        self.axis = self.roll(-3, 2)
        self.axes = tuple(self.rng.permutation(3)[: self.roll(0, 3)].tolist())
        self.over = {"axis": [None, self.axis, self.axes][seed % 3], "keepdims": seed % 2 == 0}

    def roll(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def array(self, shape=None, dtype="float64", special=False):
        shape = self.shape if shape is None else shape
        host = self.rng.integers(-3, 4, [2 * extent for extent in shape]).astype(dtype)
        if special:
            host.flat[::7] = self.rng.choice([np.nan, np.inf, -np.inf, 0])
        steps = self.rng.choice([2, -2], len(shape)).tolist()
        return self.xp.asarray(host)[(*(slice(None, None, step) for step in steps), ...)]


def reduction(name, **kinds):
    return lambda xp, c: getattr(xp, name)(c.array(**kinds), **c.over)


def search(name):
    return lambda xp, c: getattr(xp, name)(c.array(special=True), axis=c.axis if c.axes else None)


def assigned(xp, c):
    x = c.array()
    x[::-1, ..., None] = x[..., None]
    x[..., 1:] -= x[..., :-1]
    x[x > 1] = 9
    x[:1] = -0.5
    return x


CASES = {
    **{name: reduction(name, special=True) for name in ("sum", "min", "max", "mean")},
    **{name: reduction(name, dtype="int8") for name in ("prod", "any", "all", "count_nonzero")},
    **{name: search(name) for name in ("argmin", "argmax")},
    **{
        name: lambda xp, c, name=name: getattr(xp, name)(c.array(), correction=1, **c.over)
        for name in ("var", "std")
    },
    **{name: lambda xp, c, name=name: getattr(xp, name)(c.shape) for name in ("zeros", "ones")},
    **{
        name: lambda xp, c, name=name: getattr(xp, name)(c.array())
        for name in ("zeros_like", "ones_like", "matrix_transpose")
    },
    **{
        name: lambda xp, c, name=name: getattr(xp, name)(c.array(), k=c.axis)
        for name in ("tril", "triu")
    },
    **{
        name: lambda xp, c, name=name: getattr(xp, name)([c.array(), c.array()], axis=c.axis)
        for name in ("concat", "concatenate", "stack")
    },
    "arange": lambda xp, c: xp.arange(
        c.axis / 3, c.roll(-3, 3), c.roll(-2, 2) + 0.1, dtype="float32"
    ),
    "asarray": lambda xp, c: xp.asarray([[True, c.axis], [2, [0.5, 3, 1j][c.axis]]]),
    "assignment": assigned,
    "astype": lambda xp, c: xp.astype(c.array(), xp.float64, copy=False),
    "broadcast_arrays": lambda xp, c: xp.broadcast_arrays(c.array(), c.array((c.shape[1], 1))),
    "broadcast_shapes": lambda xp, c: xp.broadcast_shapes(c.shape, (c.roll(1, 2), 1)),
    "broadcast_to": lambda xp, c: xp.broadcast_to(c.array(c.shape[2:]), c.shape),
    "can_cast": lambda xp, c: xp.can_cast("int16", ["int8", "uint64", "float32"][c.axis]),
    "clip": lambda xp, c: xp.clip(c.array(special=True), -1, c.roll(0, 2)),
    "cumulative_sum": lambda xp, c: xp.cumulative_sum(
        c.array(), axis=c.axis, include_initial=bool(c.axes)
    ),
    "cumulative_prod": lambda xp, c: xp.cumulative_prod(
        c.array(), axis=c.axis, include_initial=bool(c.axes)
    ),
    "argsort": lambda xp, c: xp.argsort(c.array(special=True), axis=c.axis, stable=True),
    "sort": lambda xp, c: xp.sort(c.array(special=True), axis=c.axis),
    "searchsorted": lambda xp, c: xp.searchsorted(
        xp.sort(c.array(c.shape[:1])), c.array(), side="left" if c.axes else "right"
    ),
    "isin": lambda xp, c: xp.isin(c.array(), c.array(c.shape[:1]), invert=bool(c.axes)),
    "nonzero": lambda xp, c: xp.nonzero(c.array()),
    "repeat": lambda xp, c: xp.repeat(
        c.array(), abs(c.array((c.shape[c.axis],), "int64")) if c.axes else c.axis, axis=c.axis
    ),
    "take_along_axis": lambda xp, c: xp.take_along_axis(
        c.array((4, 4, 3)), c.array((4, 1, c.shape[0]), "int64"), axis=c.axis
    ),
    "unique_values": lambda xp, c: xp.sort(xp.unique_values(c.array())),
    **{
        name: lambda xp, c, name=name: getattr(xp, name)(c.array())
        for name in ("unique_all", "unique_counts", "unique_inverse")
    },
    "__array_namespace_info__": lambda xp, c: sorted(
        xp.__array_namespace_info__().dtypes(kind=[None, "integral", "numeric"][c.axis])
    ),
    "diff": lambda xp, c: xp.diff(c.array(), axis=c.axis, n=c.roll(1, 2), append=c.array()),
    "empty": lambda xp, c: xp.empty(c.shape).shape,
    "empty_like": lambda xp, c: xp.empty_like(c.array()).shape,
    "expand_dims": lambda xp, c: xp.expand_dims(c.array(), axis=c.roll(-5, 4)),
    "eye": lambda xp, c: xp.eye(*c.shape[:2], k=c.axis),
    "finfo": lambda xp, c: [
        float(getattr(xp.finfo(["float16", "complex64", "float64"][c.axis]), name))
        for name in ("bits", "eps", "max", "min", "smallest_normal")
    ],
    "flip": lambda xp, c: xp.flip(c.array(), axis=c.over["axis"]),
    "from_dlpack": lambda xp, c: xp.from_dlpack(np.arange(12.0).reshape(3, 4)[::-1, c.axis]),
    "full": lambda xp, c: xp.full(c.shape, c.axis),
    "full_like": lambda xp, c: xp.full_like(c.array(), c.axis),
    "iinfo": lambda xp, c: [
        getattr(xp.iinfo(["int8", "uint32", "int64"][c.axis]), name)
        for name in ("bits", "max", "min")
    ],
    "indexing": lambda xp, c: c.array()[
        c.roll(-4, 3), None, c.roll(-6, 6) : c.roll(-6, 6) : c.axis or 1
    ],
    "isdtype": lambda xp, c: xp.isdtype(
        xp.uint8, (xp.bool, ["integral", "signed integer", "numeric"][c.axis])
    ),
    "linspace": lambda xp, c: xp.linspace(c.axis, 0.7, c.shape[0], endpoint=bool(c.axes)),
    "matmul": lambda xp, c: c.array() @ c.array([(c.shape[2],), (c.shape[2], 3), (2, 2)][c.axis]),
    "meshgrid": lambda xp, c: xp.meshgrid(
        *(c.array((n,)) for n in c.shape), indexing="xy" if c.axes else "ij"
    ),
    "moveaxis": lambda xp, c: xp.moveaxis(c.array(), c.axes, c.axes[::-1]),
    "permute_dims": lambda xp, c: xp.permute_dims(c.array(), c.axes),
    "reshape": lambda xp, c: xp.reshape(c.array(), (c.shape[c.axis], -1)),
    "result_type": lambda xp, c: str(xp.result_type(c.array(dtype="uint8"), "int8", 1.5)),
    "roll": lambda xp, c: xp.roll(c.array(), c.roll(-7, 7), axis=c.over["axis"]),
    "squeeze": lambda xp, c: xp.squeeze(c.array((1, 2, 1)), axis=c.axis),
    "take": lambda xp, c: xp.take(c.array((3, 4, 2)), c.array(c.shape[:2], "int32"), axis=c.axis),
    "tensordot": lambda xp, c: xp.tensordot(c.array(), c.array(), axes=(c.axes, c.axes)),
    "tile": lambda xp, c: xp.tile(c.array(), (*c.axes, 2)),
    "unstack": lambda xp, c: xp.unstack(c.array(), axis=c.axis),
    "vecdot": lambda xp, c: xp.vecdot(c.array(dtype="int32"), c.array(dtype="int32"), axis=c.axis),
    "where": lambda xp, c: xp.where(c.array() > 0, c.array(c.shape[1:]), c.axis),
}


def assert_same(ours, theirs):
    if isinstance(theirs, list | tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    elif isinstance(ours, kjit.Array):
        np.testing.assert_allclose(ours.numpy(), np.asarray(theirs), 1e-13, 1e-15, strict=True)
    else:
        assert ours == theirs


@pytest.mark.parametrize("name", CASES)
def test_agrees_with_numpy(name):
    compared = 0
    for seed in range(24):
        try:
            expected = CASES[name](np, Case(np, seed))
        except (ValueError, IndexError):
            with pytest.raises(kjit.InvalidArgument):
                CASES[name](kjit, Case(kjit, seed))
        else:
            assert_same(CASES[name](kjit, Case(kjit, seed)), expected)
            compared += 1
    assert compared >= 3


def test_convolutions_agree_with_numpy():
    rng = np.random.default_rng(3)
    for convolve, rank in ((kjit.conv2d, 2), (kjit.conv3d, 3)):
        x, filters = rng.normal(size=(2, 3, *[6] * rank)), rng.normal(size=(4, 3, *[3] * rank))
        padded = np.pad(x, [(0, 0)] * 2 + [(1, 1)] * rank)
        windows = np.lib.stride_tricks.sliding_window_view(
            padded, filters.shape[1:], range(1, rank + 2)
        )
        expected = np.moveaxis(
            np.tensordot(windows[:, 0], np.moveaxis(filters, 0, -1), rank + 1), -1, 1
        )
        ours = convolve(kjit.asarray(x), kjit.asarray(filters), padding=1, activation="relu")
        np.testing.assert_allclose(ours.numpy(), np.maximum(expected, 0), atol=1e-12)


def standard_functions():
    extras = {
        "get_array_api_strict_flags",
        "reset_array_api_strict_flags",
        "set_array_api_strict_flags",
    }
    names = set(array_api_strict.__all__) - extras
    return {
        name for name in names if type(getattr(array_api_strict, name, None)).__name__ == "function"
    }


def test_every_function_of_the_standard_is_tested():
    assert standard_functions() - {*CASES, *UNARY, *BINARY} == set()


def test_arrays_behave_as_python_objects():
    x = kjit.asarray([[1, -2.5], [300, 4]], dtype=np.float32)
    assert (
        repr(x)
        == f"Array([[  1., -2.5],\n       [300.,   4.]], dtype=float32, device={x.device.id!r})"
    )
    assert repr(kjit.arange(2000)).startswith(
        "Array([   0,    1,    2, ..., 1997, 1998, 1999], shape=(2000,)"
    )
    assert [row.tolist() for row in x.T] == [[1, 300], [-2.5, 4]]
    assert (len(x), float(x[0, 1]), int(x[1, 0]), bool(x[1, 1])) == (2, -2.5, 300, True)
    assert pickle.loads(pickle.dumps(x)).tolist() == x.tolist()
    assert (np.ones(2, "float32") + x).tolist() == [[2, -1.5], [301, 5]]
    assert x.__array_namespace__() is kjit
    with pytest.raises(IndexError, match=r"2 is out of range for axis 0 of the shape \(2, 2\)"):
        x[2]
    with pytest.raises(ValueError, match="not one number"):
        bool(x)
    with pytest.raises(ValueError, match="not one shape"):
        kjit.asarray([[1, 2], [3]])
    with pytest.raises(TypeError):
        x + "1"


def test_fuse_follows_variables_and_is_one_kernel():
    a, b = kjit.asarray([1.0, 2.0]), kjit.asarray([3.0, 4.0])
    scale = 2
    fused = kjit.fuse(lambda x: kjit.sum(x * b + scale * x))
    assert fused(a).item() == 17
    scale, b = -1, kjit.asarray([1.0, 2.0])
    compiles, launches = kjit.stats()["compiles"], a.device.stats()["launches"]
    assert fused(a).item() == 2
    assert (kjit.stats()["compiles"], a.device.stats()["launches"]) == (compiles, launches + 1)
    assert kjit.exact_shapes(fused)(a).item() == 2
    assert kjit.stats()["compiles"] == compiles + 1


def test_expression_kernels():
    x, y = kjit.asarray([1.0, 2.0]), kjit.asarray([[0.0, 0.0], [1.0, 1.0]])
    kjit.ElementwiseKernel("double a, const double* x, double* y", "y[i] += a * x[i]")(2, x, y)
    dot = kjit.ReductionKernel(float, "0", "a + b", "x[i] * y[i]", "double* x, double* y")
    assert dot(x, y, axis=1).tolist() == [10, 13]
    assert pickle.loads(pickle.dumps(dot))(x, x).item() == 5


def test_fuse_computes_before_a_wait_so_that_shared_memory_can_change():
    host = np.zeros(4)
    x = kjit.from_dlpack(host)

    @kjit.fuse
    def snapshots():
        results = []
        for i, wait in enumerate(
            [
                kjit.synchronize,
                x.device.stream.synchronize,
                lambda: x.device.stream.record().synchronize(),
            ]
        ):
            host[:] = i
            results.append(x + x)
            wait()
        host[:] = 9
        return results

    assert [each[0].item() for each in snapshots()] == [0, 2, 4]


def test_numpys_spellings_and_scalars_mean_what_they_do_there():
    for name in ("float", "int", "i8", "f4", "<u2", "c8"):
        assert str(kjit.empty(1, dtype=name).dtype) == np.dtype(name).name
    small = np.ones((0, 3), "uint8")
    for given in (
        [small, small],
        [np.float32(1)],
        [np.float32(1), 2],
        np.int8(3),
        (ctypes.c_int * 2)(1, 2),
    ):
        assert_same(kjit.asarray(given), np.asarray(given))
    for odd in (
        np.datetime64("2020-01-01"),
        np.timedelta64(5, "s"),
        np.longdouble(1),
    ):
        with pytest.raises((ValueError, TypeError)):
            kjit.asarray(odd)
        with pytest.raises((ValueError, TypeError)):
            kjit.full(3, odd)
    x = alias = kjit.asarray([[1.0, 2.0], [3.0, 4.0]])
    x[x > 3] = np.float64(0)
    x @= x[[1, 0]]
    assert alias.tolist() == [[5, 4], [9, 0]]


def test_numpys_dtypes_arrays_and_scalars_answer_questions_about_dtypes():
    assert kjit.isdtype(kjit.float32, (np.int8, np.float32))
    assert not kjit.isdtype(kjit.float32, np.dtype("float64"))
    assert kjit.result_type(np.ones(2, "int8"), np.float16(1), np.uint8, 1.5) == kjit.float16


def test_a_write_never_wraps_or_truncates_silently():
    x = kjit.asarray([[1, 2], [3, 4]], dtype="int8")
    with pytest.raises(kjit.InvalidArgument, match="300 is out of range for int8"):
        x[0] = [300, 1]
    with pytest.raises(kjit.InvalidArgument, match="float64 doesn't go into an array of int8"):
        x @= kjit.asarray([[0.5, 0], [0, 0.5]])
    assert x.tolist() == [[1, 2], [3, 4]]
    wide = kjit.asarray([0, 0], dtype="uint64")
    wide[:] = [2**63, 1]
    assert wide.tolist() == [2**63, 1]


def test_errors_name_the_function_that_was_called():
    x = kjit.asarray([1.0, 2.0])
    with pytest.raises(TypeError, match="asarray: a complex number doesn't convert to float64"):
        kjit.asarray([1j], dtype=float)
    with pytest.raises(ValueError, match=r"vecdot: \(2,\) and \(1,\) differ"):
        kjit.vecdot(x, x[:1])
    with pytest.raises(ValueError, match=r"tile: .* is negative"):
        kjit.tile(x, -1)
    with pytest.raises(ValueError, match=r"broadcast_shapes: .* negative"):
        kjit.broadcast_shapes((-1,), (1,))
    with pytest.raises(TypeError, match=r"a kjit array is needed, not .*ndarray"):
        kjit.ElementwiseKernel("double* y", "y[i] = 0")(np.ones(2))


def test_from_dlpack_copies_host_memory_to_the_cpu_whatever_auto_means(python):
    script = """
        import kjit, numpy
        print(kjit.from_dlpack(numpy.ones(2), copy=True).device.is_cpu)
    """
    assert python(script, KJIT_DEVICE="cuda99") == "True\n"


def test_a_cache_reads_targets_as_a_compile_does():
    kjit.Template("__global__ void spelled() {}", "spelled").compile(target="SPIRV64")
    assert len(kjit.Cache().entries(target="SPIRV64", entry="spelled")) == 1
    with pytest.raises(kjit.InvalidArgument, match="unknown target 'sn90'"):
        kjit.Cache().purge(target="sn90")
