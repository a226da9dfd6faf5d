"""What the array API standard lets other libraries ask about kjit."""

from . import _core
from ._core import Device, DType
from ._creation import DeviceLike
from ._dtypes import isdtype

_BEYOND_THE_STANDARD = {DType.float16, DType.bfloat16, DType.float8_e4m3, DType.float8_e5m2}


class NamespaceInfo:
    """Every device has the same dtypes."""

    def capabilities(self) -> dict[str, bool | int]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 16}

    def default_device(self) -> Device:
        return _core._device(None)

    def devices(self) -> list[Device]:
        return list(map(Device, _core.devices()))

    def default_dtypes(self, *, device: DeviceLike = None) -> dict[str, DType]:
        return {
            "real floating": DType.float64,
            "complex floating": DType.complex128,
            "integral": DType.int64,
            "indexing": DType.int64,
        }

    def dtypes(
        self, *, device: DeviceLike = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        standard = (dtype for dtype in DType if dtype not in _BEYOND_THE_STANDARD)
        return {str(dtype): dtype for dtype in standard if kind is None or isdtype(dtype, kind)}
