"""Kernel templates that compile once, and arrays that run on them.

A `Template` turns CUDA C++ into a `Kernel` for an NVIDIA, AMD or OpenCL device. The array
functions have the array API standard's names and NumPy's results.
"""

import atexit as _atexit

from ._core import *
from ._core import _version
from ._core import synchronize as _synchronize

__version__: str = _version
__array_api_version__: str = "2024.12"

# The Python half, with the `typing` that it needs, takes longer to import than 200 cached kernels
# take to find. So it waits for its first use, which templates, launches and dtypes are not.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._inspection import NamespaceInfo
    from ._namespace import *
else:
    globals().update(DType.__members__)

    def _complete() -> dict[str, object]:
        from . import _namespace

        globals().update(item for item in vars(_namespace).items() if item[0][0] != "_")
        globals().pop("__getattr__", None)  # While it is there, every look-up is slower.
        return globals()

    def __getattr__(name: str) -> object:
        # `from kjit import *` asks for `__all__` before it takes what is there.
        if (name[:1] != "_" or name == "__all__") and name in _complete():
            return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list(_complete())


del TYPE_CHECKING


def __array_namespace_info__() -> "NamespaceInfo":
    """The devices, dtypes and capabilities, as the array API standard gives them."""
    from ._inspection import NamespaceInfo

    return NamespaceInfo()


@_atexit.register
def _finish() -> None:
    """Keeps Python from freeing arrays that a kernel still uses."""
    try:  # noqa: SIM105 (contextlib would add to the import's time)
        _synchronize()
    except DeviceError:
        pass
