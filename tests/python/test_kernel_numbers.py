"""The functions that kjit writes out itself for AMD and OpenCL give the right numbers on the CPU device."""

import ctypes
import ctypes.util
import itertools
import math
from fractions import Fraction

import kjit
import ml_dtypes
import numpy as np
import pytest

C_TYPES = {"float32": "float", "float64": "double", "int64": "long long", "uint64": "unsigned long long",
           "int32": "int", "complex128": "std::complex<double>"}  # fmt: skip
MODES = ["rz", "ru", "rd"]


def evaluate(expressions, *columns, result=None, include="cmath"):
    """A row for each expression, in which `a`, `b` and `c` are the columns' elements."""
    out = np.zeros((len(expressions), len(columns[0])), result or columns[0].dtype)
    names = "abc"[: len(columns)]
    inputs = "".join(
        f", const {C_TYPES[x.dtype.name]}* all_{n}" for n, x in zip(names, columns, strict=True)
    )
    body = "".join(f"const auto {name} = all_{name}[blockIdx.x];" for name in names)
    body += "".join(
        f"out[{row} * gridDim.x + blockIdx.x] = {it};" for row, it in enumerate(expressions)
    )
    source = f"#include <{include}>\n__global__ void k({C_TYPES[out.dtype.name]}* out{inputs}) {{ {body} }}"
    kjit.Template(source, "k").kernel(device="cpu").launch(out.shape[1], 1, out, *columns)
    kjit.synchronize()
    return out


def rounded(exact, mode, dtype):
    """`exact` is a Fraction."""
    largest = Fraction(float(ml_dtypes.finfo(dtype).max))
    goes_up = mode == "ru" or (mode == "rz" and exact < 0)
    with np.errstate(over="ignore"):
        nearest = dtype(float(max(-largest, min(exact, largest))))
        error = Fraction(float(nearest)) - exact
        is_right = error >= 0 if goes_up else error <= 0
        return (
            nearest
            if is_right
            else np.nextafter(nearest, dtype(math.inf if goes_up else -math.inf))
        )


def samples(dtype, count, seed):
    """Ordinary numbers, and some of every size down to the subnormal ones."""
    random = np.random.default_rng(seed)
    info = np.finfo(dtype)
    exponents = random.integers(info.minexp - info.nmant + 1, info.maxexp, count)
    exponents[: count // 2] = random.integers(-30, 30, count // 2)
    fractions = random.uniform(0.5, 0.99, count) * random.choice([-1, 1], count)
    return np.ldexp(fractions, exponents).astype(dtype)


@pytest.mark.parametrize(
    ("dtype", "letter", "fused"), [(np.float32, "f", "fmaf"), (np.float64, "d", "fma")]
)
def test_directed_arithmetic_is_exact(dtype, letter, fused):
    operations = {
        f"{letter}add_%s(a, b)": lambda a, b, _: a + b,
        f"{letter}sub_%s(a, b)": lambda a, b, _: a - b,
        f"{letter}mul_%s(a, b)": lambda a, b, _: a * b,
        f"{letter}div_%s(a, b)": lambda a, b, _: a / b,
        f"{letter}rcp_%s(a)": lambda a, *_: 1 / a,
        f"{fused}_%s(a, b, c)": lambda a, b, c: a * b + c,
    }
    columns = [samples(dtype, 400, seed) for seed in range(3)]
    columns[2][:50] = -columns[0][:50] * columns[1][:50]
    cases = list(itertools.product(operations, MODES))
    found = evaluate([f"__{call % mode}" for call, mode in cases], *columns)
    exact = [[Fraction(float(x)) for x in row] for row in zip(*columns, strict=True)]
    for (call, mode), row in zip(cases, found, strict=True):
        expected = [rounded(operations[call](*one), mode, dtype) for one in exact]
        np.testing.assert_array_equal(row, expected, call % mode)

    sizes = np.abs(columns[0])
    down, up = evaluate([f"__{letter}sqrt_{mode}(a)" for mode in ("rd", "ru")], sizes)
    assert (np.nextafter(down, np.inf) >= up).all()
    for x, low, high in zip(sizes.tolist(), down.tolist(), up.tolist(), strict=True):
        assert Fraction(low) ** 2 <= x <= Fraction(high) ** 2


@pytest.mark.parametrize(
    ("name", "source", "dtype"),
    [
        ("int2float", np.int32, np.float32),
        ("ull2float", np.uint64, np.float32),
        ("ll2double", np.int64, np.float64),
        ("double2float", np.float64, np.float32),
        ("float2half", np.float32, np.float16),
        ("int2half", np.int32, np.float16),
        ("ll2bfloat16", np.int64, ml_dtypes.bfloat16),
    ],
)
def test_directed_conversions_are_exact(name, source, dtype):
    if np.issubdtype(source, np.integer):
        info, random = np.iinfo(source), np.random.default_rng(0)
        values = random.integers(info.min, info.max, 300, source) >> random.integers(
            0, info.bits, 300
        ).astype(source)
        values[:2] = info.min, info.max
    else:
        values = samples(source, 300, 0)
    header = "cuda_bf16.h" if "bfloat" in name else "cuda_fp16.h"
    found = evaluate(
        [f"(double)__{name}_{mode}(a)" for mode in MODES], values, result=np.float64, include=header
    )
    for mode, row in zip(MODES, found, strict=True):
        expected = [float(rounded(Fraction(x), mode, dtype)) for x in values.tolist()]
        np.testing.assert_array_equal(row, expected, mode)


def test_bessel_functions_agree_with_the_c_librarys():
    libm = ctypes.CDLL(ctypes.util.find_library("m"))
    x = np.concatenate([np.geomspace(1e-12, 1e4, 200), np.linspace(20, 32, 25)])
    cases = list(itertools.product(["jn", "yn"], [0, 1, 2, 7, 40]))
    found = evaluate([f"{name}({order}, a)" for name, order in cases], x)
    for (name, order), row in zip(cases, found, strict=True):
        function = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_int, ctypes.c_double)((name, libm))
        expected = np.array([function(order, one) for one in x])
        # Where they oscillate, the error is relative to their amplitude.
        np.testing.assert_allclose(row[x < order], expected[x < order], 1e-12, 1e-300)
        np.testing.assert_allclose(row, expected, 1e-12, 1e-14)

    x = np.linspace(-80, 80, 101)
    i0, i1 = evaluate(["cyl_bessel_i0(a)", "cyl_bessel_i1(a)"], x)
    np.testing.assert_allclose(i0, np.i0(x), 1e-13)
    np.testing.assert_allclose(i1, (np.i0(x + 1e-5) - np.i0(x - 1e-5)) / 2e-5, 1e-7, 1e-9)


def test_the_error_functions_inverses_undo_them():
    x = np.linspace(-1.5, 1.5, 61)
    np.testing.assert_allclose(evaluate(["erfinv(a)"], np.vectorize(math.erf)(x))[0], x, 1e-14)
    x = np.linspace(-1, 26, 109)
    tails = np.vectorize(math.erfc)(x)
    inverse, quantile, scaled = evaluate(["erfcinv(a)", "normcdfinv(a / 2)", "erfcx(b)"], tails, x)
    np.testing.assert_allclose([inverse, -quantile / math.sqrt(2)], [x, x], 1e-14, 1e-15)
    np.testing.assert_allclose(scaled, tails * np.exp(x * x), 1e-13)
    edges = evaluate(["erfinv(a)", "erfcinv(1 - a)"], np.array([-1.0, 1, 2]))
    np.testing.assert_array_equal(edges, [[-np.inf, np.inf, np.nan]] * 2)


def test_complex_functions_agree_with_numpy_on_both_sides_of_their_cuts():
    parts = [-30, -2.5, -0.5, -1e-9, -0.0, 0.0, 1e-9, 0.5, 2.5, 30]
    z = np.array([complex(*pair) for pair in itertools.product(parts, parts) if any(pair)])
    names = ["log10", "tan", "tanh", "asin", "acos", "atan", "asinh", "acosh", "atanh"]
    for name, row in zip(
        names, evaluate([f"std::{name}(a)" for name in names], z, include="complex"), strict=True
    ):
        np.testing.assert_allclose(row, getattr(np, name)(z), 1e-13, err_msg=name)
