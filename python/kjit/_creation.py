"""Functions that make arrays."""

import operator
from collections.abc import Sequence
from typing import Any, TypeAlias

from . import _core
from ._core import Array, Device, InvalidArgument
from ._dtypes import DTypeLike, astype, dtype_for, isdtype
from ._fusion import fuse

__all__ = [
    "arange", "empty", "empty_like", "eye", "full", "full_like", "linspace", "meshgrid", "ones",
    "ones_like", "tril", "triu", "zeros", "zeros_like",
]  # fmt: skip

ShapeLike: TypeAlias = int | Sequence[int]
DeviceLike: TypeAlias = Device | str | None


def extents(shape: ShapeLike) -> list[int]:
    given = shape if isinstance(shape, Sequence) else [shape]
    result = [operator.index(extent) for extent in given]
    if any(abs(extent) >> 63 for extent in result):
        raise InvalidArgument(f"{tuple(result)} overflows a 63-bit size")
    return result


def empty(shape: ShapeLike, *, dtype: DTypeLike | None = None, device: DeviceLike = None) -> Array:
    """An array whose elements are not set."""
    return _core._empty(extents(shape), dtype_for(dtype), _core._device(device))


def full(
    shape: ShapeLike,
    fill_value: complex,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike = None,
) -> Array:
    """An array of one value."""
    wanted = dtype_for(dtype, fill_value)
    return _core._full(extents(shape), fill_value, wanted, _core._device(device))


def zeros(shape: ShapeLike, *, dtype: DTypeLike | None = None, device: DeviceLike = None) -> Array:
    """An array of zeros."""
    return full(shape, 0.0, dtype=dtype, device=device)


def ones(shape: ShapeLike, *, dtype: DTypeLike | None = None, device: DeviceLike = None) -> Array:
    """An array of ones."""
    return full(shape, 1.0, dtype=dtype, device=device)


def _like(x: Array, dtype: DTypeLike | None, device: DeviceLike) -> dict[str, Any]:
    return {"dtype": x.dtype if dtype is None else dtype, "device": device or x.device}


def empty_like(x: Array, /, *, dtype: DTypeLike | None = None, device: DeviceLike = None) -> Array:
    """`empty`, with the shape, dtype and device of `x`."""
    return empty(x.shape, **_like(x, dtype, device))


def full_like(
    x: Array, /, fill_value: complex, *, dtype: DTypeLike | None = None, device: DeviceLike = None
) -> Array:
    """`full`, with the shape, dtype and device of `x`."""
    return full(x.shape, fill_value, **_like(x, dtype, device))


def zeros_like(x: Array, /, *, dtype: DTypeLike | None = None, device: DeviceLike = None) -> Array:
    """`zeros`, with the shape, dtype and device of `x`."""
    return zeros(x.shape, **_like(x, dtype, device))


def ones_like(x: Array, /, *, dtype: DTypeLike | None = None, device: DeviceLike = None) -> Array:
    """`ones`, with the shape, dtype and device of `x`."""
    return ones(x.shape, **_like(x, dtype, device))


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike = None,
) -> Array:
    """Numbers from `start` up to but not including `stop`. With one argument, from zero."""
    if stop is None:
        start, stop = 0, start
    wanted = dtype_for(dtype, start, stop, step)
    return _core._arange(start, stop, step, wanted, _core._device(device))


@fuse
def linspace(
    start: complex,
    stop: complex,
    /,
    num: int,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike = None,
    endpoint: bool = True,
) -> Array:
    """`num` evenly spaced numbers."""
    if num < 0:
        raise InvalidArgument(f"linspace: the number of elements, {num}, is negative")
    index = arange(num, device=device)
    values = index * ((stop - start) / max(num - endpoint, 1)) + start
    if endpoint and num > 1:
        values = _core.where(index == num - 1, stop, values)
    wanted = values.dtype if dtype is None else dtype
    return astype(_core.floor(values) if isdtype(wanted, "integral") else values, wanted)


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    *,
    k: int = 0,
    dtype: DTypeLike | None = None,
    device: DeviceLike = None,
) -> Array:
    """Ones on the `k`th diagonal, and zeros elsewhere."""
    columns = n_rows if n_cols is None else n_cols
    return _core._eye(n_rows, columns, k, dtype_for(dtype), _core._device(device))


def meshgrid(*arrays: Array, indexing: str = "xy") -> list[Array]:
    """Read-only views with each vector's coordinates over a grid."""
    if indexing not in ("xy", "ij"):
        raise InvalidArgument(f"meshgrid: unknown indexing {indexing!r}; valid: xy, ij")
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    shape = [arrays[axis].size for axis in axes]
    return [
        _core._broadcast_to(_core._reshape(x, [x.size] + [1] * (len(axes) - 1 - axis)), shape)
        for x, axis in zip(arrays, axes, strict=True)
    ]


def _diagonals(name: str, x: Array) -> Array:
    if x.ndim < 2:
        raise InvalidArgument(f"{name}: the shape {x.shape} has fewer than two axes")
    rows = arange(x.shape[-2], device=x.device)
    return arange(x.shape[-1], device=x.device) - rows[:, None]


@fuse
def tril(x: Array, /, *, k: int = 0) -> Array:
    """The matrices with zeros above their `k`th diagonal."""
    return _core.where(_diagonals("tril", x) <= k, x, False)


@fuse
def triu(x: Array, /, *, k: int = 0) -> Array:
    """The matrices with zeros below their `k`th diagonal."""
    return _core.where(_diagonals("triu", x) >= k, x, False)
