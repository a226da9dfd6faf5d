"""Matrix products and convolutions."""

import math
from collections.abc import Sequence
from typing import Literal, TypeAlias

from . import _core
from ._core import Array, InvalidArgument
from ._creation import ShapeLike, extents
from ._manipulation import checked_axes, moveaxis, reshape

__all__ = ["conv2d", "conv3d", "matmul", "matrix_transpose", "tensordot", "vecdot"]

Activation: TypeAlias = Literal["relu", "gelu", "silu"] | None


def matmul(
    x1: Array, x2: Array, /, *, bias: Array | None = None, activation: Activation = None
) -> Array:
    """The matrix product over the last two axes, with a bias and an activation in the same kernel.

    float16 and bfloat16 are accumulated in float32.
    """
    return _core._matmul(x1, x2, bias, activation)


def matrix_transpose(x: Array, /) -> Array:
    """A view with the last two axes swapped."""
    if x.ndim < 2:
        raise InvalidArgument(f"matrix_transpose: the shape {x.shape} has fewer than two axes")
    return moveaxis(x, -1, -2)


def vecdot(x1: Array, x2: Array, /, *, axis: int = -1) -> Array:
    """The dot products along an axis, with `x1` conjugated. The other axes broadcast."""
    left, right = moveaxis(x1, axis, -1), moveaxis(x2, axis, -1)
    if left.shape[-1] != right.shape[-1]:
        raise InvalidArgument(f"vecdot: {x1.shape} and {x2.shape} differ along axis {axis}")
    if x1.dtype in (_core.DType.complex64, _core.DType.complex128):
        left = _core.conj(left)
    return matmul(left[..., None, :], right[..., None])[..., 0, 0]


def tensordot(
    x1: Array, x2: Array, /, *, axes: int | tuple[Sequence[int], Sequence[int]] = 2
) -> Array:
    """Sums products over these pairs of axes, or over the last so many and the first."""
    first, second = (range(-axes, 0), range(axes)) if isinstance(axes, int) else axes
    count = len(checked_axes("tensordot", first, x1))
    left = moveaxis(x1, first, range(-count, 0))
    right = moveaxis(x2, second, range(count))
    rows, summed = left.shape[: left.ndim - count], left.shape[left.ndim - count :]
    if summed != right.shape[:count]:
        raise InvalidArgument(f"tensordot: {x1.shape} and {x2.shape} differ along the axes {axes}")
    columns = right.shape[count:]
    m, k, n = map(math.prod, (rows, summed, columns))
    return reshape(matmul(reshape(left, (m, k)), reshape(right, (k, n))), rows + columns)


def conv2d(
    x: Array,
    filters: Array,
    /,
    *,
    bias: Array | None = None,
    stride: ShapeLike = 1,
    padding: ShapeLike = 0,
    dilation: ShapeLike = 1,
    groups: int = 1,
    activation: Activation = None,
) -> Array:
    """Cross-correlates (images, channels, height, width) with filters, as PyTorch does."""
    steps = [extents(stride), extents(padding), extents(dilation)]
    return _core._convolve(2, x, filters, steps, groups, bias, activation)


def conv3d(
    x: Array,
    filters: Array,
    /,
    *,
    bias: Array | None = None,
    stride: ShapeLike = 1,
    padding: ShapeLike = 0,
    dilation: ShapeLike = 1,
    groups: int = 1,
    activation: Activation = None,
) -> Array:
    """`conv2d`, with a depth before the height."""
    steps = [extents(stride), extents(padding), extents(dilation)]
    return _core._convolve(3, x, filters, steps, groups, bias, activation)
