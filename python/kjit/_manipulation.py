"""Functions that rearrange arrays. Most give views."""

import math
from collections.abc import Sequence

from . import _core
from ._core import Array, InvalidArgument, OutOfRange
from ._creation import ShapeLike, extents

__all__ = [
    "broadcast_arrays", "broadcast_shapes", "broadcast_to", "concat", "concatenate", "expand_dims",
    "flip", "moveaxis", "permute_dims", "repeat", "reshape", "roll", "squeeze", "stack", "take",
    "take_along_axis", "tile", "unstack",
]  # fmt: skip


def checked_axes(name: str, axis: ShapeLike | None, x: Array, added: int = 0) -> list[int]:
    """The axes from zero, in a result with `added` more than `x`. None means all."""
    rank = x.ndim + added
    axes = list(range(rank)) if axis is None else extents(axis)
    for each in axes:
        if not -rank <= each < rank:
            raise OutOfRange(f"{name}: axis {each} is out of range for the shape {x.shape}")
    if len({each % rank for each in axes}) < len(axes):
        raise InvalidArgument(f"{name}: the axes {tuple(axes)} of the shape {x.shape} repeat one")
    return [each % rank for each in axes]


def along(axis: int, index: slice | int) -> tuple[slice | int, ...]:
    return (*[slice(None)] * axis, index)


def reshape(x: Array, /, shape: ShapeLike, *, copy: bool | None = None) -> Array:
    """The same elements in another shape, where one extent may be -1. A view, if it can be."""
    result = _core._reshape(x.copy() if copy else x, extents(shape))
    if copy is False and not x.is_contiguous and result.is_contiguous:
        raise InvalidArgument(f"reshape: no view of this {x.shape} has the shape {shape}")
    return result


def permute_dims(x: Array, /, axes: Sequence[int]) -> Array:
    """A view whose axes are these of `x`."""
    if x.ndim > 0 and len(axes) == 0:
        raise InvalidArgument(f"permute_dims: the axes () are not all those of the shape {x.shape}")
    return _core._permute_dims(x, extents(axes))


def moveaxis(x: Array, source: ShapeLike, destination: ShapeLike, /) -> Array:
    """A view with some axes moved, and the others in their order."""
    sources = checked_axes("moveaxis", source, x)
    destinations = checked_axes("moveaxis", destination, x)
    if len(sources) != len(destinations):
        raise InvalidArgument(f"moveaxis: the axes {source} and {destination} differ in number")
    order = [axis for axis in range(x.ndim) if axis not in sources]
    for to, axis in sorted(zip(destinations, sources, strict=True)):
        order.insert(to, axis)
    return permute_dims(x, order)


def expand_dims(x: Array, /, axis: ShapeLike = 0) -> Array:
    """A view with new axes of extent 1 at these places."""
    count = len(extents(axis))
    axes = checked_axes("expand_dims", axis, x, count)
    return x[tuple(None if each in axes else slice(None) for each in range(x.ndim + count))]


def squeeze(x: Array, /, axis: ShapeLike) -> Array:
    """A view without these axes, whose extents must be 1."""
    axes = checked_axes("squeeze", axis, x)
    if any(x.shape[each] != 1 for each in axes):
        raise InvalidArgument(f"squeeze: axis {axis} of the shape {x.shape} is not of extent 1")
    return x[tuple(0 if each in axes else slice(None) for each in range(x.ndim))]


def flip(x: Array, /, *, axis: ShapeLike | None = None) -> Array:
    """A view that is reversed along these axes, or all."""
    axes = checked_axes("flip", axis, x)
    return x[tuple(slice(None, None, -1 if each in axes else 1) for each in range(x.ndim))]


def broadcast_to(x: Array, /, shape: ShapeLike) -> Array:
    """A read-only view that repeats `x` to fill a shape."""
    return _core._broadcast_to(x, extents(shape))


def broadcast_shapes(*shapes: Sequence[int]) -> tuple[int, ...]:
    """The shape that these broadcast to."""
    if any(extent < 0 for shape in shapes for extent in shape):
        raise InvalidArgument(f"broadcast_shapes: one of {shapes} has a negative extent")
    result: list[int] = []
    for back in range(max(map(len, shapes), default=0), 0, -1):
        wide = {shape[-back] for shape in shapes if len(shape) >= back} - {1}
        if len(wide) > 1:
            raise InvalidArgument(f"broadcast_shapes: the shapes {shapes} don't broadcast")
        result.append(wide.pop() if wide else 1)
    return tuple(result)


def broadcast_arrays(*arrays: Array) -> list[Array]:
    """Read-only views, all of the shape that they broadcast to."""
    shape = broadcast_shapes(*(x.shape for x in arrays))
    return [broadcast_to(x, shape) for x in arrays]


def concat(arrays: Sequence[Array], /, *, axis: int | None = 0) -> Array:
    """Joins arrays along an axis. With None, they are flattened first."""
    if axis is None:
        return _core._concatenate([reshape(x, -1) for x in arrays], 0)
    return _core._concatenate(arrays, axis)


concatenate = concat


def stack(arrays: Sequence[Array], /, *, axis: int = 0) -> Array:
    """Joins arrays of one shape along a new axis."""
    return concat([expand_dims(x, axis) for x in arrays], axis=axis)


def unstack(x: Array, /, *, axis: int = 0) -> tuple[Array, ...]:
    """A view for each position along an axis."""
    (axis,) = checked_axes("unstack", axis, x)
    return tuple(x[along(axis, i)] for i in range(x.shape[axis]))


def take(x: Array, indices: Array, /, *, axis: int | None = None) -> Array:
    """The elements at these indices along an axis, or of `x` flattened. Waits to check them."""
    return _core._take(reshape(x, -1) if axis is None else x, indices, axis or 0)


def take_along_axis(x: Array, indices: Array, /, *, axis: int = -1) -> Array:
    """The elements at indices that differ from line to line, as `argsort` gives them."""
    return _core._take_along_axis(x, indices, axis)


def repeat(x: Array, repeats: int | Array, /, *, axis: int | None = None) -> Array:
    """Repeats each element along an axis, or of `x` flattened. Waits for an array of counts."""
    return _core._repeat(reshape(x, x.size) if axis is None else x, repeats, axis or 0)


def roll(x: Array, /, shift: ShapeLike, *, axis: ShapeLike | None = None) -> Array:
    """Moves the elements along axes, or through `x` flattened, and wraps them around."""
    if axis is None:
        return reshape(roll(reshape(x, x.size), shift, axis=0), x.shape)
    axes, shifts = checked_axes("roll", axis, x), extents(shift)
    if len(shifts) not in (1, len(axes)):
        raise InvalidArgument(f"roll: the shifts {shift} and the axes {axis} differ in number")
    result = x if axes else x.copy()
    for each, count in zip(axes, shifts * len(axes), strict=False):
        cut = -count % max(x.shape[each], 1)
        parts = (slice(cut, None), slice(cut))
        result = concat([result[along(each, part)] for part in parts], axis=each)
    return result


def tile(x: Array, repetitions: ShapeLike, /) -> Array:
    """Repeats the whole array, so many times along each axis."""
    given = extents(repetitions)
    if any(count < 0 for count in given):
        raise InvalidArgument(f"tile: one of the repetitions {tuple(given)} is negative")
    rank = max(x.ndim, len(given))
    counts = [1] * (rank - len(given)) + given
    result = reshape(x, [1] * (rank - x.ndim) + list(x.shape))
    for axis, count in enumerate(counts):
        before, after = result.shape[:axis], result.shape[axis + 1 :]
        rest = math.prod(result.shape[axis:])
        lines = reshape(result, (math.prod(before), 1, rest))
        repeated = broadcast_to(lines, (lines.shape[0], count, rest)).copy()
        result = reshape(repeated, (*before, count * result.shape[axis], *after))
    return result if counts else x.copy()
