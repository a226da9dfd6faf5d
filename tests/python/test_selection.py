"""Indexing with arrays, what `asarray` takes, random numbers, and the functions for models."""

import collections
import fractions
import math

import kjit
import numpy as np
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
HOST = np.arange(120).reshape(2, 3, 4, 5)


def random_key(rng):
    """Mostly valid, with every kind of index."""
    key, axis = [], 0
    while axis < HOST.ndim and rng.random() < 0.85:
        extent = HOST.shape[axis]
        mask = rng.random(HOST.shape[axis : axis + rng.integers(1, 3)]) < 0.5
        index, axes = [
            (int(rng.integers(-extent, extent)), 1),
            (slice(None, None, int(rng.choice([1, -1, 2]))), 1),
            (rng.permutation(extent)[:2] - extent * rng.integers(2), 1),
            (rng.permutation(extent)[:2, None], 1),
            (list(range(extent + (rng.random() < 0.2)))[-2:], 1),
            (mask, mask.ndim),
            (None, 0),
            (..., int(rng.integers(2))),
            (True, 0),
        ][rng.integers(9)]
        key.append(index)
        axis += axes
    return tuple(key)


def test_reading_and_assigning_follow_numpys_rules():
    rng, refused = np.random.default_rng(0), 0
    for _ in range(400):
        key, host, x = random_key(rng), HOST.copy(), kjit.asarray(HOST)
        try:
            expected = host[key]
        except IndexError:
            refused += 1
            with pytest.raises(IndexError):
                x[key]
            continue
        np.testing.assert_array_equal(x[key].numpy(), expected, repr(key), strict=True)
        x[key], host[key] = -x[key], -expected
        np.testing.assert_array_equal(x.numpy(), host, repr(key))
    assert 0 < refused < 200


def test_an_assignment_reads_its_source_and_indices_first():
    x = kjit.asarray([1, 2, 3, 0])
    x[x] = x[::-1]
    assert x.tolist() == [1, 0, 3, 2]


@pytest.mark.parametrize("dtype", ["bool", "int16", "float16", "float64", "complex64"])
def test_sorting_and_sets_agree_with_numpy(dtype):
    rng = np.random.default_rng(1)
    host = rng.integers(-4, 5, (60, 3)).astype(dtype)
    if host.dtype.kind in "fc":
        host.flat[::11] = np.nan
    if host.dtype.kind == "c":
        host.imag = rng.choice([-1, 2, np.nan], host.shape)
    x = kjit.asarray(host)
    np.testing.assert_array_equal(kjit.argsort(x, axis=0), np.argsort(host, axis=0, stable=True))
    line = np.sort(host[:, 0])
    np.testing.assert_array_equal(kjit.searchsorted(kjit.asarray(line), x), line.searchsorted(host))
    np.testing.assert_array_equal(kjit.isin(x, x[:3, 0]), np.isin(host, host[:3, 0]))
    unique = kjit.unique_all(x)
    assert unique.values.size == np.unique(host, equal_nan=False).size
    np.testing.assert_array_equal(unique.values[unique.inverse_indices], host)


def test_integers_of_both_signs_are_compared_exactly():
    x = kjit.asarray([-1, 2**62 + 1, 2**62])
    members = kjit.asarray([2**64 - 1, 2**62], dtype="uint64")
    assert kjit.isin(x, members).tolist() == [False, False, True]


RECORDS = np.array([(0, 1.5), (0, 2)], [("a", "i1"), ("b", "f4")])


class OnlyInterface:
    __array_interface__ = HOST.__array_interface__


class OnlyArray:
    def __array__(self, dtype=None, copy=None):
        return np.array([1.0, 2.0])


@pytest.mark.parametrize(
    "given",
    [
        np.arange(6, dtype=">i2").reshape(2, 3).T,
        np.array([1 + 2j], ">c16"),
        np.array(3, ">f8"),
        RECORDS["b"],
        np.frombuffer(bytes(range(17)), "u8", offset=1),
        np.array([0, 2, 128, 255], np.uint8).view(bool),
        [2**63],
        [2**63, -1],
        [2**63, 1],
        collections.deque([range(2), (3, 4)]),
        OnlyArray(),
        OnlyInterface(),
    ],
    ids=lambda given: type(given).__name__,
)
def test_asarray_takes_what_numpys_does(given):
    ours, theirs = kjit.asarray(given), np.asarray(given)
    assert str(ours.dtype) == theirs.dtype.name
    assert ours.tolist() == theirs.tolist()


def test_objects_convert_and_what_needs_a_copy_is_refused_without_one():
    objects = np.array([fractions.Fraction(1, 2), 2**70], object)
    assert kjit.asarray(objects, dtype="float64").tolist() == [0.5, 2.0**70]
    assert kjit.asarray(np.ones(1, np.longdouble), dtype="float64").tolist() == [1]
    with pytest.raises(ValueError, match="another byte order"):
        kjit.asarray(np.arange(3, dtype=">f4"), copy=False)


def test_any_byte_but_zero_is_true_in_shared_memory():
    mask = kjit.from_dlpack(np.array([0, 2, 128, 1], np.uint8).view(bool))
    assert int(mask.sum()) == 3
    assert (~mask).tolist() == [True, False, False, False]
    assert mask[[1]].astype("int64").tolist() == [1]


def test_large_integers_are_operands_as_in_numpy():
    floats, integers = kjit.asarray([1.0]), kjit.asarray([-(2**63)])
    assert (2**70 * floats).tolist() == kjit.full(1, 2**70, dtype="float64").tolist() == [2.0**70]
    assert (integers > -(2**63) - 1).tolist() == [True]
    assert (integers / 2**70).tolist() == [-(2.0**-7)]
    with pytest.raises(ValueError, match="more than 64 bits"):
        integers + 2**70


def test_the_members_are_numpys():
    x, host = kjit.asarray(HOST)[:, ::-2], HOST[:, ::-2]
    assert (x.strides, x.nbytes) == (host.strides, host.nbytes)
    assert x.reshape(4, -1).shape == x.reshape((4, -1)).shape == (4, 20)
    assert x.astype("float32").sum(1, keepdims=True).tolist() == host.sum(1, keepdims=True).tolist()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_random_numbers_are_functions_of_the_bits(dtype):
    key, digits = {"seed": 2**63 + 5, "offset": 2**32 - 9}, np.finfo(dtype).nmant + 1
    bits = kjit.random_bits(100_000, dtype="uint64", **key).numpy()
    uniform = kjit.random_uniform(100_000, dtype=dtype, **key).numpy().astype(float)
    np.testing.assert_array_equal(uniform, (bits >> (64 - digits)) * 2.0**-digits)
    assert np.histogram(uniform, 10, (0, 1))[0] == pytest.approx(10_000, abs=400)

    normal = kjit.random_normal(100_000, dtype=dtype, **key).numpy().astype(float)
    ratios = abs(normal) / np.sqrt(-2 * np.log1p(-uniform))  # Each is a sine.
    assert ratios.max() == pytest.approx(1, abs=1e-6)
    for x in -3, -1, 0, 0.5, 2:
        assert np.mean(normal < x) == pytest.approx((1 + math.erf(x / 2**0.5)) / 2, abs=0.005)


def test_softmax_and_top_k():
    host = np.array([[1000, 1001, -np.inf], [0, -1, 2]], np.float32)
    powers = np.exp(host - host.max(1, keepdims=True))
    np.testing.assert_allclose(
        kjit.softmax(kjit.asarray(host)), powers / powers.sum(1)[:, None], 1e-6
    )
    values, indices = kjit.top_k(kjit.asarray(host), 2, mode="smallest")
    assert (values.tolist(), indices.tolist()) == ([[-np.inf, 1000], [-1, 0]], [[2, 0], [1, 0]])


@pytest.mark.parametrize(("name", "ulps"), [("exp", 1.5), ("tanh", 3), ("sin", 2.5), ("cos", 2.5)])
def test_vectorized_functions_keep_their_stated_error(name, ulps):
    host = np.arange(0, 2**32, 1021, np.uint64).astype(np.uint32).view(np.float32)
    host = np.concatenate([host, np.arange(40_000) * np.pi / 2, [-0.0, np.inf, -np.inf]], dtype="f")
    ours, exact = (
        getattr(kjit, name)(kjit.asarray(host)).numpy(),
        getattr(np, name)(host.astype(float)),
    )
    rounded = exact.astype(np.float32)
    finite = np.isfinite(rounded)
    np.testing.assert_array_equal(ours[~finite], rounded[~finite])
    np.testing.assert_array_equal(np.signbit(ours[finite]), np.signbit(rounded[finite]))
    assert np.max(abs(ours - exact)[finite] / np.spacing(abs(rounded[finite]))) <= ulps


def test_complex_functions_agree_with_numpy_at_infinities():
    parts = [0.0, -0.0, 0.5, -2.0, 1e30, np.inf, -np.inf, np.nan]
    host = np.array([complex(x, y) for x in parts for y in parts])
    names = ["sqrt", "exp", "log", "sinh", "cosh", "tanh", "sin", "cos", "tan", "sign"]
    names += ["asinh", "acosh", "atanh", "asin", "acos", "atan"]
    results = kjit.fuse(lambda z: [getattr(kjit, name)(z) for name in names])(kjit.asarray(host))
    for name, ours in zip(names, results, strict=True):
        theirs = getattr(np, name)(host)
        # C leaves the other part's sign open where one is NaN.
        ours, theirs = (
            np.where(np.isnan(theirs)[:, None], abs(z), z)
            for z in (np.stack([w.real, w.imag], 1) for w in (ours.numpy(), theirs))
        )
        np.testing.assert_allclose(ours, theirs, 1e-13, 1e-25, err_msg=name)


def test_a_fusions_work_is_linear_in_its_results():
    x, sink = kjit.ones(4), kjit.zeros(4)

    @kjit.fuse
    def many():
        results = [x + x for _ in range(20_000)]
        for _ in range(2000):
            sink[...] = 1
        return results

    assert many()[-1].tolist() == [2] * 4
