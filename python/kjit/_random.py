"""Counter-based random numbers, which are the same on every device.

An element depends only on `seed`, and on its row-major position plus `offset`. To go on with a
sequence, add the size of what was drawn to `offset`.
"""

from collections.abc import Callable

from . import _core
from ._core import Array, DType, InvalidArgument
from ._creation import DeviceLike, ShapeLike, extents
from ._dtypes import DTypeLike

__all__ = ["random_bits", "random_normal", "random_uniform"]


def _draw(
    function: Callable[..., Array],
    shape: ShapeLike,
    seed: int,
    offset: int,
    dtype: DTypeLike,
    device: DeviceLike,
) -> Array:
    if not (0 <= seed < 2**64 and 0 <= offset < 2**64):
        raise InvalidArgument(
            f"the seed, {seed}, and the offset, {offset}, must be from 0 to 2**64 - 1"
        )
    return function(extents(shape), seed, offset, _core._dtype(dtype), _core._device(device))


def random_bits(
    shape: ShapeLike,
    *,
    seed: int,
    offset: int = 0,
    dtype: DTypeLike = DType.uint32,
    device: DeviceLike = None,
) -> Array:
    """Integers, with all the values of their dtype equally likely."""
    return _draw(_core._random_bits, shape, seed, offset, dtype, device)


def random_uniform(
    shape: ShapeLike,
    *,
    seed: int,
    offset: int = 0,
    dtype: DTypeLike = DType.float64,
    device: DeviceLike = None,
) -> Array:
    """Numbers from 0 up to but not including 1."""
    return _draw(_core._random_uniform, shape, seed, offset, dtype, device)


def random_normal(
    shape: ShapeLike,
    *,
    seed: int,
    offset: int = 0,
    dtype: DTypeLike = DType.float64,
    device: DeviceLike = None,
) -> Array:
    """Normally distributed numbers, with a mean of 0 and a variance of 1."""
    return _draw(_core._random_normal, shape, seed, offset, dtype, device)
