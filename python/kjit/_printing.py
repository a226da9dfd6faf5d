"""How an array is shown."""

from collections.abc import Iterator
from typing import Any

from ._core import Array

_MOST_SHOWN = 1000


def _corners(x: Array, edge: int) -> Any:
    """Nested lists of the first and last `edge` along each axis, with `...` for the rest."""
    if x.ndim == 0:
        return x.item()
    if len(x) <= 2 * edge:
        return x.tolist() if x.ndim == 1 else [_corners(row, edge) for row in x]
    return [*_corners(x[:edge], edge), ..., *_corners(x[-edge:], edge)]


def _shown(number: Any) -> str:
    if isinstance(number, int):
        return str(number)
    text = f"{number:.6g}"
    return f"{text}." if text.lstrip("-").isdecimal() else text


def _leaves(nested: Any) -> Iterator[Any]:
    if isinstance(nested, list):
        for each in nested:
            yield from _leaves(each)
    elif nested is not ...:
        yield nested


def _laid_out(nested: Any, axes: int, indent: int, width: int) -> str:
    if not isinstance(nested, list):
        return "..." if nested is ... else _shown(nested).rjust(width)
    parts = [_laid_out(each, axes - 1, indent + 1, width) for each in nested]
    to_a_line = 1 if axes > 1 else max((88 - indent) // (width + 2), 1)
    lines = [", ".join(parts[i : i + to_a_line]) for i in range(0, len(parts), to_a_line)]
    return "[" + ("," + "\n" * (2 if axes > 2 else 1) + " " * (indent + 1)).join(lines) + "]"


def representation(x: Array) -> str:
    """All the elements, or the corners of a large array, in aligned columns."""
    is_whole = 0 < x.size <= _MOST_SHOWN
    edge = 3 if x.ndim <= 3 else 1
    nested = []
    if x.size > 0:
        nested = x.tolist() if is_whole else _corners(x, edge)
    width = max((len(_shown(number)) for number in _leaves(nested)), default=0)
    elements = _laid_out(nested, x.ndim, len("Array("), width)
    shape = "" if is_whole else f", shape={x.shape}"
    return f"Array({elements}{shape}, dtype={x.dtype}, device={x.device.id!r})"
