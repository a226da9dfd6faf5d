"""Kernels from C expressions. docs/arrays.md says what they can hold."""

from . import _core
from ._core import Array
from ._creation import ShapeLike
from ._dtypes import DTypeLike

__all__ = ["ElementwiseKernel", "ReductionKernel"]


class ElementwiseKernel:
    """A kernel from C statements, such as `y[i] += a * x[i]`.

    `parameters` is a C list, such as `float a, const float* x, float* y`.
    """

    def __init__(self, parameters: str, statements: str, preamble: str = "") -> None:
        self._given = (parameters, statements, preamble)
        self._kernel = _core._Elementwise(*self._given)

    def __call__(self, *arguments: Array | complex) -> None:
        self._kernel.run(arguments)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), self._given


class ReductionKernel:
    """A reduction: `map` makes a value of each element, and `combine` joins two, `a` and `b`."""

    def __init__(
        self,
        dtype: DTypeLike,
        neutral: str,
        combine: str,
        map: str,
        parameters: str,
        preamble: str = "",
    ) -> None:
        self._given = (_core._dtype(dtype), neutral, combine, map, parameters, preamble)
        self._kernel = _core._Reduction(*self._given)

    def __call__(
        self, *arguments: Array | complex, axis: ShapeLike | None = None, keepdims: bool = False
    ) -> Array:
        return self._kernel.run(arguments, axis, keepdims)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), self._given
