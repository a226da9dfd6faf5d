"""Kernel templates that compile once, and arrays that run on them.

A `Template` turns CUDA C++ into a `Kernel` for an NVIDIA, AMD or OpenCL device. The array
functions have the array API standard's names and NumPy's results.
"""

import atexit as _atexit

from ._conversion import *
from ._core import *
from ._core import _version
from ._core import synchronize as _synchronize
from ._creation import *
from ._custom import *
from ._dtypes import *
from ._fusion import *
from ._linear import *
from ._manipulation import *
from ._statistics import *
from ._tuning import *

__version__: str = _version


@_atexit.register
def _finish() -> None:
    """Keeps Python from freeing arrays that a kernel still uses."""
    try:  # noqa: SIM105 (contextlib would add to the import's time)
        _synchronize()
    except DeviceError:
        pass
