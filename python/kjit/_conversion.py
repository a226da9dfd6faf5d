"""Arrays from Python's numbers and from other libraries' arrays."""

import struct
from collections.abc import Sequence
from numbers import Number
from typing import Any, cast

from . import _core
from ._core import Array, Device, DType, InvalidArgument
from ._creation import DeviceLike
from ._dtypes import NUMBER_TYPES, DTypeLike, astype, dtype_for, iinfo, isdtype

__all__ = ["asarray", "from_dlpack"]

# The struct module's codes. A complex number is two of its part.
FORMATS = {
    DType.bool: "?", DType.int8: "b", DType.int16: "h", DType.int32: "i", DType.int64: "q",
    DType.uint8: "B", DType.uint16: "H", DType.uint32: "I", DType.uint64: "Q", DType.float16: "e",
    DType.float32: "f", DType.float64: "d", DType.complex64: "f", DType.complex128: "d",
}  # fmt: skip


def _type_code(obj: object) -> str:
    """NumPy's letter for an array's dtype, such as `O` for Python's objects."""
    return getattr(getattr(obj, "dtype", None), "char", "")


def _in_plain_layout(obj: Any, copy: bool | None) -> Any:
    """An object with its elements as a kernel reads them: aligned, and in this machine's byte order."""
    protocols = "__dlpack__", "__cuda_array_interface__", "__array_interface__"
    if hasattr(obj, "__array__") and not any(hasattr(obj, name) for name in protocols):
        obj = obj.__array__() if copy is not False else obj.__array__(copy=False)
    if not hasattr(getattr(obj, "dtype", None), "isnative") or not hasattr(
        obj, "__array_interface__"
    ):
        return obj
    if (
        obj.dtype.isnative
        and obj.flags.aligned
        and not any(step % obj.itemsize for step in obj.strides)
    ):
        return obj
    if copy is False:
        raise InvalidArgument("copy=False: the elements are unaligned, or in another byte order")
    return obj.astype(obj.dtype.newbyteorder("="), order="C")


def _flatten(nested: Any) -> tuple[list[int], list[Any], list[Any]]:
    """The shape of nested sequences, their numbers, and the arrays and numbers they came from."""
    if isinstance(nested, Sequence) and not isinstance(nested, str | bytes):
        if set(map(type, nested)) <= NUMBER_TYPES:
            return [len(nested)], list(nested), list(nested)
        shapes, numbers, sources = zip(*map(_flatten, nested), strict=True)
        for shape in shapes:
            if shape != shapes[0]:
                raise InvalidArgument(f"asarray: {shapes[0]} and {shape} are not one shape")
        return [len(nested), *shapes[0]], _joined(numbers), _joined(sources)
    if _type_code(nested) == "O":
        return _flatten(nested.tolist())
    if hasattr(nested, "dtype"):
        return list(nested.shape), _flatten(nested.tolist())[1], [nested]
    if not isinstance(nested, Number):
        raise TypeError(f"asarray: a {type(nested).__name__} is no number and no array")
    return [], [nested], [nested]


def _joined(lists: tuple[list[Any], ...]) -> list[Any]:
    return [item for each in lists for item in each]


def _from_numbers(nested: Any, dtype: DTypeLike | None, device: Device) -> Array:
    shape, numbers, sources = _flatten(nested)
    wanted = dtype_for(dtype, *sources)
    if dtype is None and wanted == DType.int64 and numbers and max(numbers) >> 63 == 1:
        wanted = DType.uint64 if min(numbers) >> 63 == 1 else DType.float64  # As in NumPy.
    packed = wanted
    if isdtype(wanted, "integral"):
        numbers = [int(x) for x in numbers]
        limits = iinfo(wanted)
        for x in numbers:
            if not limits.min <= x <= limits.max:
                raise InvalidArgument(f"asarray: {x} is out of range for {wanted}")
    elif isdtype(wanted, "complex floating"):
        numbers = [part for x in numbers for part in (x.real, x.imag)]
    elif wanted != DType.bool:
        if complex in map(type, numbers):
            raise TypeError(f"asarray: a complex number doesn't convert to {wanted}")
        if wanted != DType.float32:
            packed = DType.float64  # The device rounds it to a narrower float.
    data = struct.pack(f"{len(numbers)}{FORMATS[packed]}", *numbers)
    return astype(_core._from_bytes(data, shape, packed, device), wanted, copy=False)


def asarray(
    obj: object,
    /,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike = None,
    copy: bool | None = None,
) -> Array:
    """An array of numbers, nested sequences or another library's array.

    An array on a GPU is shared. Host memory is copied, since operations run while Python goes on;
    `copy=False` shares it with the CPU device, and refuses whatever would need a copy.
    """
    if dtype is not None and copy is not False and _type_code(obj) == "g":
        obj = cast("Any", obj).astype(float)  # No device has long doubles.
    if isinstance(obj, Array):
        array = obj if device is None else obj.to_device(device)
        if copy is False and array.device != obj.device:
            raise InvalidArgument(f"copy=False: the array is on {obj.device.id}")
        if copy and array.device == obj.device:
            array = array.copy()
    elif _type_code(obj := _in_plain_layout(obj, copy)) == "O" and copy is not False:
        return _from_numbers(obj, dtype, _core._device(device))
    elif (imported := _core._import(obj, device, copy, False)) is not None:
        array = imported
    elif copy is False:
        raise InvalidArgument(f"copy=False: a {type(obj).__name__} has no memory to share")
    else:
        return _from_numbers(obj, dtype, _core._device(device))
    if dtype is None or _core._dtype(dtype) == array.dtype:
        return array
    if copy is False:
        raise InvalidArgument(f"copy=False: the array is of {array.dtype}, not {dtype}")
    return astype(array, dtype)


def from_dlpack(x: object, /, *, device: DeviceLike = None, copy: bool | None = None) -> Array:
    """Shares another library's array, where the device can reach it. Host memory means `cpu`."""
    if isinstance(x, Array):
        return asarray(x, device=device, copy=copy)
    array = _core._import(x, device, copy, True)
    if array is None:
        raise TypeError(f"from_dlpack: a {type(x).__name__} is no array")
    return array
