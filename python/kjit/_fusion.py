"""Decorators that change how a function's array operations run."""

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

from . import _core

__all__ = ["exact_shapes", "fuse"]

P = ParamSpec("P")
R = TypeVar("R")


def wrapped(function: Callable[P, R], run: Callable[..., object]) -> Callable[P, R]:
    @functools.wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        return cast("R", run(function, args, kwargs))

    return wrapper


def fuse(function: Callable[P, R], /) -> Callable[P, R]:
    """Runs a function's elementwise operations, and a reduction at their end, as one kernel.

    The results are the unfused function's, bit for bit. It is called each time, so it may use any
    variable, branch or operation; a new number compiles nothing. Its kernels take its name.
    """
    name = getattr(function, "__name__", "")
    return wrapped(function, functools.partial(_core._fused, name if name.isidentifier() else ""))


def exact_shapes(function: Callable[P, R], /) -> Callable[P, R]:
    """Compiles extents and strides into a function's kernels. Each new shape costs a compile."""
    return wrapped(function, _core._with_exact_shapes)
