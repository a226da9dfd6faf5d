"""Where the package keeps its native parts."""

import os

from . import _core

__all__ = ["install_prefix"]


def install_prefix() -> str:
    """The folder with `include/`, `lib/libkjit.so` and the CMake package, to build against kjit."""
    return os.path.dirname(_core.__file__)
