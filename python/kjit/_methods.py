"""The methods of Array that are written in Python. The extension calls each by its name."""

import importlib
import math
import operator
import struct
import sys
from collections.abc import Iterator
from typing import Any

from . import _core, _manipulation, _statistics
from ._conversion import FORMATS
from ._core import Array, DType, InvalidArgument
from ._creation import ShapeLike
from ._dtypes import astype, isdtype, kind_of
from ._printing import representation

_API_VERSIONS = (None, "2021.12", "2022.12", "2023.12", "2024.12")


def _bytes(x: Array) -> bytearray:
    data = bytearray(x.size * x.dtype.itemsize)
    x._read_into(data)
    return data


def _numbers(x: Array) -> list[Any]:
    if x.dtype not in FORMATS:
        x = astype(x, DType.float32)
    parts = [part for (part,) in struct.iter_unpack(FORMATS[x.dtype], _bytes(x))]
    if isdtype(x.dtype, "complex floating"):
        return list(map(complex, parts[::2], parts[1::2]))
    return parts


def _nested(flat: list[Any], shape: tuple[int, ...]) -> Any:
    if len(shape) <= 1:
        return flat if shape else flat[0]
    each = math.prod(shape[1:])
    return [_nested(flat[i * each : (i + 1) * each], shape[1:]) for i in range(shape[0])]


def tolist(self: Array) -> Any:
    return _nested(_numbers(self), self.shape)


def item(self: Array) -> Any:
    if self.size != 1:
        raise InvalidArgument(f"an array of the shape {self.shape} is not one number")
    return _numbers(self)[0]


def numpy(self: Array) -> Any:
    np = importlib.import_module("numpy")
    name = "float8_e4m3fn" if self.dtype == DType.float8_e4m3 else str(self.dtype)
    if self.dtype not in FORMATS:
        try:
            importlib.import_module("ml_dtypes")
        except ImportError:
            message = f"NumPy has no {self.dtype}: use astype, or pip install ml_dtypes"
            raise InvalidArgument(message) from None
    host = np.empty(self.shape, name)
    self._read_into(host.reshape(-1).view("uint8"))
    return host


def reshape(self: Array, *shape: Any, copy: bool | None = None) -> Array:
    return _manipulation.reshape(self, shape[0] if len(shape) == 1 else shape, copy=copy)


def sum(
    self: Array, axis: ShapeLike | None = None, dtype: object = None, *, keepdims: bool = False
) -> Array:
    return _statistics.sum(self, axis=axis, dtype=dtype, keepdims=keepdims)


def __array__(self: Array, dtype: object = None, copy: bool | None = None) -> Any:
    if copy is False:
        raise ValueError("copy=False: numpy.from_dlpack shares an array on the CPU device")
    return numpy(self) if dtype is None else numpy(self).astype(dtype, copy=False)


def __array_namespace__(self: Array, *, api_version: str | None = None) -> Any:
    if api_version not in _API_VERSIONS:
        raise InvalidArgument(f"kjit doesn't follow version {api_version} of the array API")
    return sys.modules["kjit"]


def __matmul__(self: Array, other: object) -> Any:
    return _core._matmul(self, other, None, None) if isinstance(other, Array) else NotImplemented


def __imatmul__(self: Array, other: Array) -> Array:
    product = self @ other
    if product.shape != self.shape:
        raise InvalidArgument(f"matmul: the product is {product.shape}, not {self.shape}")
    if kind_of(product.dtype) != kind_of(self.dtype):
        raise InvalidArgument(
            f"matmul: a result of {product.dtype} doesn't go into an array of {self.dtype}"
        )
    self[...] = product
    return self


def __len__(self: Array) -> int:
    if self.ndim == 0:
        raise TypeError("an array with no axes has no length")
    return self.shape[0]


def __iter__(self: Array) -> Iterator[Array]:
    return (self[i] for i in range(len(self)))


def __bool__(self: Array) -> bool:
    return bool(item(self))


def __int__(self: Array) -> int:
    return int(item(self))


def __index__(self: Array) -> int:
    if self.ndim != 0 or not isdtype(self.dtype, "integral"):
        raise TypeError(f"an array of {self.dtype} of the shape {self.shape} is not one integer")
    return operator.index(item(self))


def __float__(self: Array) -> float:
    return float(item(self))


def __complex__(self: Array) -> complex:
    return complex(item(self))


def _restored(data: bytes, shape: tuple[int, ...], dtype: str, device: str) -> Array:
    return _core._from_bytes(data, shape, _core._dtype(dtype), _core._device(device))


def __reduce__(self: Array) -> tuple[object, ...]:
    return _restored, (bytes(_bytes(self)), self.shape, str(self.dtype), self.device.id)


def __repr__(self: Array) -> str:
    return representation(self)
