"""Reductions, and functions built on them.

Each removes the axes in `axis`, or all of them. With `keepdims`, they stay with an extent of 1.
"""

import builtins
import math

from . import _core
from ._core import Array, DType, InvalidArgument
from ._creation import ShapeLike, full
from ._dtypes import DTypeLike, astype, iinfo, isdtype
from ._fusion import fuse
from ._manipulation import along, checked_axes, concat

__all__ = [
    "all", "any", "argmax", "argmin", "clip", "count_nonzero", "cumulative_prod",
    "cumulative_sum", "diff", "max", "mean", "min", "prod", "softmax", "std", "sum", "var",
]  # fmt: skip


def _in(x: Array, dtype: DTypeLike | None) -> Array:
    return x if dtype is None else astype(x, dtype, copy=False)


@fuse
def sum(
    x: Array,
    /,
    *,
    axis: ShapeLike | None = None,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
) -> Array:
    """The sum. Integers are summed in 64 bits, and floats with their rounding error carried."""
    return _in(_core._sum(_in(x, dtype), axis, keepdims), dtype)


@fuse
def prod(
    x: Array,
    /,
    *,
    axis: ShapeLike | None = None,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
) -> Array:
    """The product. Integers are multiplied in 64 bits."""
    return _in(_core._prod(_in(x, dtype), axis, keepdims), dtype)


def mean(x: Array, /, *, axis: ShapeLike | None = None, keepdims: bool = False) -> Array:
    """The mean. That of integers is a float64."""
    return _core._mean(x, axis, keepdims)


def min(x: Array, /, *, axis: ShapeLike | None = None, keepdims: bool = False) -> Array:
    """The least element, or NaN if there is one."""
    return _core._min(x, axis, keepdims)


def max(x: Array, /, *, axis: ShapeLike | None = None, keepdims: bool = False) -> Array:
    """The greatest element, or NaN if there is one."""
    return _core._max(x, axis, keepdims)


def argmin(x: Array, /, *, axis: ShapeLike | None = None, keepdims: bool = False) -> Array:
    """The position of the first NaN, or else of the first least element."""
    return _core._argmin(x, axis, keepdims)


def argmax(x: Array, /, *, axis: ShapeLike | None = None, keepdims: bool = False) -> Array:
    """The position of the first NaN, or else of the first greatest element."""
    return _core._argmax(x, axis, keepdims)


def any(x: Array, /, *, axis: ShapeLike | None = None, keepdims: bool = False) -> Array:
    """Whether some element is not zero."""
    return _core._any(x, axis, keepdims)


def all(x: Array, /, *, axis: ShapeLike | None = None, keepdims: bool = False) -> Array:
    """Whether no element is zero."""
    return _core._all(x, axis, keepdims)


@fuse
def count_nonzero(x: Array, /, *, axis: ShapeLike | None = None, keepdims: bool = False) -> Array:
    """The number of elements that are not zero."""
    return _core._sum(astype(x, DType.bool), axis, keepdims)


@fuse
def var(
    x: Array, /, *, axis: ShapeLike | None = None, correction: float = 0, keepdims: bool = False
) -> Array:
    """The variance: the squared deviations, summed, over their number less `correction`."""
    if x.dtype in (DType.float16, DType.bfloat16):
        wide = var(astype(x, DType.float32), axis=axis, correction=correction, keepdims=keepdims)
        return astype(wide, x.dtype)
    count = math.prod(x.shape[each] for each in checked_axes("var", axis, x))
    deviations = abs(x - mean(x, axis=axis, keepdims=True))
    total = _core._sum(_core.square(deviations), axis, keepdims)
    return total / builtins.max(count - correction, 0)


@fuse
def std(
    x: Array, /, *, axis: ShapeLike | None = None, correction: float = 0, keepdims: bool = False
) -> Array:
    """The square root of `var`."""
    return _core.sqrt(var(x, axis=axis, correction=correction, keepdims=keepdims))


@fuse
def _scan(
    name: str,
    neutral: int,
    x: Array,
    axis: int | None,
    dtype: DTypeLike | None,
    include_initial: bool,
) -> Array:
    if axis is None and x.ndim > 1:
        raise InvalidArgument(f"{name}: the shape {x.shape} needs an axis")
    result = _in(getattr(_core, f"_{name}")(_in(x if x.ndim else x[None], dtype), axis or 0), dtype)
    if not include_initial:
        return result
    shape = list(result.shape)
    shape[axis or 0] = 1
    return concat(
        [full(shape, neutral, dtype=result.dtype, device=x.device), result], axis=axis or 0
    )


def cumulative_sum(
    x: Array,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Array:
    """The running sums along an axis, which only a vector may leave out."""
    return _scan("cumulative_sum", 0, x, axis, dtype, include_initial)


def cumulative_prod(
    x: Array,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Array:
    """The running products along an axis, which only a vector may leave out."""
    return _scan("cumulative_prod", 1, x, axis, dtype, include_initial)


def softmax(x: Array, /, *, axis: int = -1) -> Array:
    """The exponentials, scaled to a sum of 1 along an axis. Large elements don't overflow."""
    return _core._softmax(x, axis)


def diff(
    x: Array,
    /,
    *,
    axis: int = -1,
    n: int = 1,
    prepend: Array | None = None,
    append: Array | None = None,
) -> Array:
    """The differences of neighbours along an axis, taken `n` times."""
    (axis,) = checked_axes("diff", axis, x)
    if n < 0:
        raise InvalidArgument(f"diff: the order, {n}, is negative")
    if prepend is not None or append is not None:
        x = concat([part for part in (prepend, x, append) if part is not None], axis=axis)
    difference = _core.not_equal if x.dtype == DType.bool else _core.subtract
    for _ in range(n):
        x = difference(x[along(axis, slice(1, None))], x[along(axis, slice(-1))])
    return x


@fuse
def clip(x: Array, /, min: Array | float | None = None, max: Array | float | None = None) -> Array:
    """The elements, brought within the bounds that are given."""
    if isdtype(x.dtype, "integral"):
        # A bound beyond the dtype's range binds nothing.
        min = None if isinstance(min, int) and min < iinfo(x).min else min
        max = None if isinstance(max, int) and max > iinfo(x).max else max
    result = x.copy() if min is None else _core.maximum(x, min)
    return result if max is None else _core.minimum(result, max)
