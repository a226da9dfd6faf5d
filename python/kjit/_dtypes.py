"""The dtypes, and questions about them."""

import builtins
import math
from typing import NamedTuple, TypeAlias

from . import _core
from ._core import Array, DType, InvalidArgument

__all__ = [
    "astype", "bfloat16", "bool", "can_cast", "complex64", "complex128", "e", "finfo",
    "float8_e4m3", "float8_e5m2", "float16", "float32", "float64", "iinfo", "inf", "int8", "int16",
    "int32", "int64", "isdtype", "nan", "newaxis", "pi", "result_type", "uint8", "uint16", "uint32",
    "uint64",
]  # fmt: skip

DTypeLike: TypeAlias = object
"""kjit's, NumPy's or PyTorch's dtype, its name, or a Python type."""

bool = DType.bool
int8, int16, int32, int64 = DType.int8, DType.int16, DType.int32, DType.int64
uint8, uint16, uint32, uint64 = DType.uint8, DType.uint16, DType.uint32, DType.uint64
float16, bfloat16, float32, float64 = DType.float16, DType.bfloat16, DType.float32, DType.float64
complex64, complex128 = DType.complex64, DType.complex128
float8_e4m3, float8_e5m2 = DType.float8_e4m3, DType.float8_e5m2

e, inf, nan, pi = math.e, math.inf, math.nan, math.pi
newaxis = None

NUMBER_TYPES = {builtins.bool, int, float, complex}

# Each float's bits of fraction, its least exponent and its largest number.
_FLOATS = {
    float8_e4m3: (3, -6, 448.0),
    float8_e5m2: (2, -14, 57344.0),
    float16: (10, -14, 65504.0),
    bfloat16: (7, -126, (2 - 2**-7) * 2.0**127),
    float32: (23, -126, (2 - 2**-23) * 2.0**127),
    float64: (52, -1022, (2 - 2**-52) * 2.0**1023),
}
_SIGNED = {int8, int16, int32, int64}
_UNSIGNED = {uint8, uint16, uint32, uint64}
_PARTS = {complex64: float32, complex128: float64}
_KINDS = {  # The narrowest first.
    "bool": {bool},
    "signed integer": _SIGNED,
    "unsigned integer": _UNSIGNED,
    "real floating": set(_FLOATS),
    "complex floating": set(_PARTS),
    "integral": _SIGNED | _UNSIGNED,
    "numeric": set(DType) - {bool},
}


class FloatInfo(NamedTuple):
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType


class IntegerInfo(NamedTuple):
    bits: int
    max: int
    min: int
    dtype: DType


def dtype_of(value: Array | DTypeLike) -> DType:
    """Takes any library's array or scalar too."""
    return _core._dtype(value if isinstance(value, type) else getattr(value, "dtype", value))


def kind_of(dtype: DType) -> str:
    """The narrowest kind that it is of."""
    return next(kind for kind, members in _KINDS.items() if dtype in members)


def dtype_for(dtype: DTypeLike | None, *numbers: object) -> DType:
    """The dtype that was asked for, or else the one that holds these numbers and arrays."""
    if dtype is not None:
        return _core._dtype(dtype)
    typed = {dtype_of(x) for x in numbers if hasattr(x, "dtype")}
    if typed:
        plain = [x for x in numbers if not hasattr(x, "dtype")]
        return result_type(*typed, *([dtype_for(None, *plain)] if plain else []))
    kinds = set(map(type, numbers))
    for kind, default in ((complex, complex128), (float, float64), (int, int64)):
        if any(issubclass(each, kind) and each is not builtins.bool for each in kinds):
            return default
    return bool if kinds else float64


def astype(
    x: Array,
    dtype: DTypeLike,
    /,
    *,
    copy: builtins.bool = True,
    device: _core.Device | str | None = None,
) -> Array:
    """Converts the elements. Without `copy`, an array of that dtype is returned as it is."""
    wanted = _core._dtype(dtype)
    x = x if device is None else x.to_device(device)
    return _core._astype(x, wanted) if copy or x.dtype != wanted else x


def result_type(*arrays_and_dtypes: Array | DTypeLike) -> DType:
    """The dtype that arithmetic on these arrays, dtypes and Python numbers gives."""
    numbers = [x for x in arrays_and_dtypes if type(x) in NUMBER_TYPES]
    dtypes = [dtype_of(x) for x in arrays_and_dtypes if type(x) not in NUMBER_TYPES]
    if not dtypes:
        raise InvalidArgument("result_type: at least one array or dtype is needed")
    # Floats come first: two integers can need a wider one together than each does alone.
    dtypes.sort(key=lambda dtype: dtype not in _FLOATS and dtype not in _PARTS)
    result = dtypes[0]
    for dtype in dtypes:
        result = _core._result_type(result, dtype)
    widest = dtype_for(None, *numbers) if numbers else bool
    if result in _FLOATS or result in _PARTS:
        return _core._result_type(result, complex64) if widest == complex128 else result
    return widest if widest in (float64, complex128) or result == bool else result


def can_cast(from_: Array | DTypeLike, to: DTypeLike, /) -> builtins.bool:
    """Whether promotion takes the one to the other."""
    return result_type(from_, to) == dtype_of(to)


def isdtype(dtype: DTypeLike, kind: DType | str | tuple[DType | str, ...]) -> builtins.bool:
    """Whether it is this dtype, of a kind such as `integral`, or any of several."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, each) for each in kind)
    if isinstance(kind, str) and kind not in _KINDS:
        raise InvalidArgument(f"isdtype: unknown kind {kind!r}; valid: {', '.join(_KINDS)}")
    return dtype_of(dtype) in (_KINDS[kind] if isinstance(kind, str) else {dtype_of(kind)})


def finfo(type: Array | DTypeLike, /) -> FloatInfo:
    """The limits of a floating dtype, or of a complex one's parts."""
    dtype = _PARTS.get(dtype_of(type), dtype_of(type))
    if dtype not in _FLOATS:
        raise InvalidArgument(f"finfo: {dtype} is not a floating dtype")
    fraction, least, largest = _FLOATS[dtype]
    return FloatInfo(8 * dtype.itemsize, 2.0**-fraction, largest, -largest, 2.0**least, dtype)


def iinfo(type: Array | DTypeLike, /) -> IntegerInfo:
    """The limits of an integer dtype."""
    dtype = dtype_of(type)
    if dtype not in _KINDS["integral"]:
        raise InvalidArgument(f"iinfo: {dtype} is not an integer dtype")
    bits = 8 * dtype.itemsize
    lowest = -(1 << bits - 1) if dtype in _SIGNED else 0
    return IntegerInfo(bits, lowest + (1 << bits) - 1, lowest, dtype)
