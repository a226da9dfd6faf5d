"""Every elementwise function against NumPy. Many are fused at once, to build few kernels."""

import itertools
import math
import re
from pathlib import Path

import kjit
import ml_dtypes
import numpy as np
import pytest

LIST = (Path(__file__).parents[2] / "runtime/include/kjit/array/elementwise.def").read_text()
UNARY, BINARY = (re.findall(rf"KJIT_{kind}\((\w+)\)", LIST) for kind in ("UNARY", "BINARY"))
DTYPES = [str(dtype) for dtype in kjit.DType if "float8" not in str(dtype)]
# These round the same everywhere. The others are a maths library's.
EXACT = [
    "add",
    "subtract",
    "multiply",
    "divide",
    "floor_divide",
    "remainder",
    "maximum",
    "minimum",
    "copysign",
    "nextafter",
    "positive",
    "negative",
    "abs",
    "sign",
    "square",
    "reciprocal",
    "real",
    "imag",
    "conj",
    "floor",
    "ceil",
    "trunc",
    "round",
]
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore:Casting complex")


def erf(x):
    dtype = np.hypot(x, x).dtype  # Which refuses complex numbers too.
    return np.vectorize(math.erf, "d")(x).astype(dtype)


def rsqrt(x):
    dtype = np.sqrt(x).dtype
    return (1 / np.sqrt(x.astype(np.result_type(dtype, "d")))).astype(dtype)


def numpys(name):
    return {"erf": erf, "rsqrt": rsqrt}.get(name) or getattr(np, name)


def sample(dtype, seed):
    """Edge cases in all their pairings, for seeds 0 and 1, and then random numbers."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(400) < 0.5
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        edges = [0, 1, 2, 3, 7, limits.bits - 1, limits.bits, limits.max, limits.min]
        edges = np.array([*edges, limits.max - 1, *([-1, -7] if limits.min else [5, 9])], dtype)
        rest = rng.integers(limits.min, limits.max, 256, dtype, endpoint=True)
    elif dtype.kind == "c":
        edges = np.array(
            [1, -1, 2, -2, 3j, -3j, 0.5, -0.5j, 1 + 2j, 1 - 2j, 2 + 2j, -4 + 1j], dtype
        )
        rest = (rng.normal(size=256) + 1j * rng.normal(size=256)).astype(dtype)
    else:
        edges = np.array([0, -0.0, 1, -1, 0.5, 1.5, 2.5, -2.5, 6e4, np.inf, -np.inf, np.nan], dtype)
        rest = (rng.normal(size=256) * 3).astype(dtype)
    return np.concatenate([np.tile(edges, 12) if seed else np.repeat(edges, 12), rest])


def assert_agrees(name, ours, theirs, is_complex=False):
    assert str(ours.dtype) == theirs.dtype.name, name
    ours = ours.numpy()
    if theirs.dtype.kind in "biu":
        np.testing.assert_array_equal(ours, theirs, name)
        return
    wide = np.complex128 if theirs.dtype.kind == "c" else np.float64
    eps = kjit.finfo(theirs.dtype).eps
    ours, theirs = ours.astype(wide), theirs.astype(wide)
    if wide is np.complex128 or (name == "abs" and is_complex):
        finite = np.isfinite(theirs)
        np.testing.assert_array_equal(np.isfinite(ours), finite, name)
        np.testing.assert_allclose(ours[finite], theirs[finite], 40 * eps, 4 * eps, err_msg=name)
    elif name in EXACT:
        np.testing.assert_array_equal(ours, theirs, name)
        if name not in ("maximum", "minimum"):  # NumPy leaves open which of two zeros wins.
            zeros = theirs == 0
            np.testing.assert_array_equal(np.signbit(ours[zeros]), np.signbit(theirs[zeros]), name)
    else:
        rtol = eps if eps > 1e-4 else 6 * eps
        np.testing.assert_allclose(
            ours, theirs, rtol, eps if name == "logaddexp" else 0, err_msg=name
        )


def operands_for(name, x, y):
    if name == "pow" and y.dtype.kind == "i":
        return x, y & 63
    if name == "reciprocal" and x.dtype.kind in "biu":  # NumPy's 1 / 0 is the processor's whim.
        return (x | x.dtype.type(1),)
    return (x,) if name in UNARY else (x, y)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        *((dtype, dtype) for dtype in ("int8", "uint16", "int64", "float16", "float32", "float64")),
        ("complex64", "complex64"),
        ("bool", "bool"),
        ("uint64", "int32"),
    ],
)
def test_every_function_agrees_with_numpy(left, right):
    x, y = sample(left, 0), sample(right, 1)
    on_device = {id(x): kjit.asarray(x), id(y): kjit.asarray(y)}

    @kjit.fuse
    def every_function():
        results = {}
        for name in sorted(UNARY + BINARY, key=lambda name: name != "pow"):
            operands = operands_for(name, x, y)
            ours = [on_device[id(a)] if id(a) in on_device else kjit.asarray(a) for a in operands]
            try:
                expected = np.asarray(numpys(name)(*operands))
            except TypeError:
                with pytest.raises(kjit.InvalidArgument, match=f"{name}: .*{left}"):
                    getattr(kjit, name)(*ours)
            else:
                results[name] = getattr(kjit, name)(*ours), expected
        return results

    results = every_function()
    assert len(results) > 40
    for name, (ours, theirs) in results.items():
        assert_agrees(name, ours, theirs, "complex" in left)


@kjit.fuse
def dtype_or_none(function, *operands):
    """In a fusion, a result that nobody keeps is never computed."""
    try:
        return str(function(*operands).dtype)
    except (TypeError, OverflowError, kjit.InvalidArgument):
        return None


def test_promotion_is_numpys():
    dtypes = [dtype for dtype in DTYPES if dtype != "bfloat16"]
    ours = {dtype: kjit.empty(0, dtype=dtype) for dtype in dtypes}
    theirs = {dtype: np.empty(0, dtype) for dtype in dtypes}
    pairs = list(itertools.product(dtypes, [*dtypes, True, 3, 1.5, 1j]))
    for name, (a, b) in itertools.product(set(BINARY) - {"pow"}, pairs):
        expected = dtype_or_none(getattr(np, name), theirs[a], theirs.get(b, b))
        assert dtype_or_none(getattr(kjit, name), ours[a], ours.get(b, b)) == expected, (name, a, b)
    for name, a in itertools.product(UNARY, dtypes):
        expected = dtype_or_none(numpys(name), theirs[a])
        assert dtype_or_none(getattr(kjit, name), ours[a]) == expected, (name, a)
    for a, b in pairs:
        assert str(kjit.result_type(a, b)) == np.result_type(a, b).name
    assert kjit.result_type("int8", "uint8", "float16") == kjit.float16
    assert kjit.result_type(kjit.bfloat16, kjit.float16) == kjit.float32


def test_python_numbers_are_weak_and_checked():
    small = np.array([0, 100, 255], np.uint8)
    halves = np.array([1, 2, 3], np.float16)
    cases = [
        lambda a, _: a + 200,
        lambda a, _: a < 300,
        lambda a, _: a > -1,
        lambda a, _: a / 300,
        lambda a, _: 2**a,
        lambda a, _: a * np.float32(2),
        lambda _, h: h * 1.00048828125000022,  # Through float32, it would round to 1.
        lambda _, h: h**2 + h**0.5,
        lambda _, h: h + 1j,
    ]
    results = kjit.fuse(lambda *xs: [case(*xs) for case in cases])(
        *map(kjit.asarray, (small, halves))
    )
    for ours, case in zip(results, cases, strict=True):
        assert_agrees("add", ours, case(small, halves))
    with pytest.raises(ValueError, match="300 is out of range for uint8"):
        kjit.asarray(small) + 300


@pytest.mark.parametrize("source", ["bool", "int64", "float32", "bfloat16", "complex128"])
def test_conversions_agree_with_numpy(source):
    rng = np.random.default_rng(2)
    x = np.concatenate([rng.normal(size=300) * 30, [0, -0.0, 0.5, 1.5, -1, 127]]).astype(source)
    targets = [*DTYPES, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2]
    array = kjit.asarray(x)
    for ours, target in zip(
        kjit.fuse(lambda: [kjit.astype(array, t) for t in targets])(), targets, strict=True
    ):
        whole = np.dtype(target).kind == "u" and source != "bool"  # A negative float has no rule.
        theirs = (x.astype("int64") if whole else x.astype("complex128")).astype(target)
        assert ours.numpy().dtype == theirs.dtype
        np.testing.assert_array_equal(
            ours.numpy().astype(complex), theirs.astype(complex), str(target)
        )


def test_narrow_floats_compute_saturate_and_come_back():
    x = sample("float32", 0).astype("bfloat16")
    array = kjit.asarray(x)
    assert_agrees("add", kjit.fuse(lambda: array * array + array)(), x * x + x)
    stored = kjit.asarray([1.125, -1e6, 0.0], dtype=kjit.float8_e4m3)
    assert stored.tolist() == [1.125, -448, 0]
