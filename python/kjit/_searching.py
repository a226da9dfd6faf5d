"""Sorting, searching and sets.

NaN counts as the greatest number. A function whose result's shape depends on the elements waits for them.
"""

from typing import Literal, NamedTuple

from . import _core
from ._conversion import asarray
from ._core import Array, InvalidArgument
from ._dtypes import isdtype, result_type
from ._manipulation import take

__all__ = [
    "argsort", "isin", "nonzero", "searchsorted", "sort", "top_k", "unique_all", "unique_counts",
    "unique_inverse", "unique_values",
]  # fmt: skip


class TopK(NamedTuple):
    values: Array
    indices: Array


class UniqueAll(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCounts(NamedTuple):
    values: Array
    counts: Array


class UniqueInverse(NamedTuple):
    values: Array
    inverse_indices: Array


def _beside(x: Array | complex, other: Array | complex) -> Array:
    """A Python float takes a floating array's precision, as it does in arithmetic."""
    if isinstance(x, Array) or not isinstance(other, Array):
        return asarray(x)
    is_weak = isinstance(x, int | float | complex) and isdtype(
        other.dtype, ("real floating", "complex floating")
    )
    return asarray(x, dtype=result_type(other, x) if is_weak else None, device=other.device)


def sort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    """A copy that is sorted along an axis. It is always stable."""
    return _core._sort(x, axis, descending)


def argsort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    """The positions that would sort an axis. It is always stable."""
    return _core._argsort(x, axis, descending)


def top_k(
    x: Array, k: int, /, *, axis: int = -1, mode: Literal["largest", "smallest"] = "largest"
) -> TopK:
    """The `k` largest or smallest elements along an axis, in order, and their positions."""
    if mode not in ("largest", "smallest"):
        raise InvalidArgument(f"top_k: unknown mode {mode!r}; valid: largest, smallest")
    return TopK(*_core._top_k(x, k, axis, mode == "largest"))


def searchsorted(
    x1: Array,
    x2: Array | float,
    /,
    *,
    side: Literal["left", "right"] = "left",
    sorter: Array | None = None,
) -> Array:
    """Where each element of `x2` would go in the ascending vector `x1`, or `x1[sorter]`."""
    if side not in ("left", "right"):
        raise InvalidArgument(f"searchsorted: unknown side {side!r}; valid: left, right")
    return _core._searchsorted(
        x1 if sorter is None else take(x1, sorter), _beside(x2, x1), side == "right"
    )


def nonzero(x: Array, /) -> tuple[Array, ...]:
    """For each axis, the positions of the elements that are not zero."""
    return tuple(_core._nonzero(x))


def isin(x1: Array | complex, x2: Array | complex, /, *, invert: bool = False) -> Array:
    """Whether each element of `x1` is among those of `x2`."""
    found = _core._isin(_beside(x1, x2), _beside(x2, x1))
    return ~found if invert else found


def unique_values(x: Array, /) -> Array:
    """The distinct elements, in ascending order. Each NaN is distinct."""
    return _core._unique_values(x)


def unique_all(x: Array, /) -> UniqueAll:
    """`unique_values`, where each first comes, which of them each element is, and their counts."""
    return UniqueAll(*_core._unique_all(x))


def unique_counts(x: Array, /) -> UniqueCounts:
    """`unique_values`, and how often each comes."""
    unique = unique_all(x)
    return UniqueCounts(unique.values, unique.counts)


def unique_inverse(x: Array, /) -> UniqueInverse:
    """`unique_values`, and which of them each element is."""
    unique = unique_all(x)
    return UniqueInverse(unique.values, unique.inverse_indices)
