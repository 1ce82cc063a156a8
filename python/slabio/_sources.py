"""The values of a put, wherever they are."""

from typing import Any

import numpy as np

from . import _native
from ._errors import InvalidArgumentError
from ._values import DTYPES, TYPE_NUMBERS, Array, native_array, numbers_of, raw_strings_of, type_name_of

DLPACK_CUDA, DLPACK_CUDA_MANAGED = 2, 13
LEGACY_DEFAULT_STREAM = 1


def on_gpu(values: Any) -> _native.Array | None:
    """None for values in host memory."""
    if hasattr(values, "__dlpack_device__") and values.__dlpack_device__()[0] in (
        DLPACK_CUDA,
        DLPACK_CUDA_MANAGED,
    ):
        return _native.Array.from_dlpack(values.__dlpack__(stream=LEGACY_DEFAULT_STREAM))
    interface = getattr(values, "__cuda_array_interface__", None)
    if interface is None:
        return None
    dtype = np.dtype(interface["typestr"])
    if interface.get("mask") is not None or not dtype.isnative:
        raise InvalidArgumentError("a device array can have neither a mask nor another byte order")
    place = interface["data"][0], interface["shape"], interface.get("strides"), interface.get("stream") or 0
    return _native.Array.on_gpu(type_name_of(dtype), *place, values)


def as_characters(strings: Array, name: str, length: int) -> Array:
    """With one more dimension."""
    if strings.dtype.kind != "S":
        strings = np.array(raw_strings_of(strings), "S").reshape(strings.shape)
    if strings.itemsize != length:
        if (longest := np.char.str_len(strings).max(initial=0)) > length:
            raise InvalidArgumentError(
                f'variable "{name}": a string has {longest} bytes, and there is room for {length}'
            )
        strings = strings.astype(f"S{length}")
    return strings[..., np.newaxis].view("S1")


def filled(values: "np.ma.MaskedArray[Any, Any]", stored: np.dtype[Any], fill: Any) -> Array:
    """The masked cells become the fill value. From floats into integers, a NaN does."""
    if values.dtype.kind == "f" and stored.kind in "iu":
        return np.ma.filled(values, np.nan)
    fill = complex(fill, fill) if stored.kind == "c" else fill
    return np.where(np.ma.getmaskarray(values), np.asarray(fill, stored), values.data)


def source_of(writer: _native.Writer, name: str, key: Any, values: Any) -> tuple[Any, _native.Array]:
    """The key and the array for a put. Only what slabio has no type for is copied."""
    if type(values) is np.ndarray and values.dtype.kind != "S" and values.dtype in TYPE_NUMBERS:
        return key, native_array(values)
    if (device_array := on_gpu(values)) is not None:
        return key, device_array
    is_foreign = hasattr(values, "__dlpack__") and not isinstance(values, np.ndarray)
    array = np.from_dlpack(values) if is_foreign else np.asanyarray(values)
    type_name, shape, fill, _ = writer.describe(name, ...)
    stored = DTYPES[type_name]
    if np.ma.is_masked(array):
        array = filled(np.ma.asarray(array), stored, numbers_of(fill)[0])
    array = np.asarray(array)
    if stored.kind == "S" and array.dtype.kind in "OSUT" and array.dtype != stored:
        array = as_characters(array, name, shape[-1] if shape else 1)
        entries = key if isinstance(key, tuple) else (key,)
        if shape and not isinstance(key, _native.IndexMap):
            key = (*entries, *(() if any(each is ... for each in entries) else (...,)), slice(None))
    elif array.dtype.kind in "biuf" and stored.kind == "c":
        array = array.astype(stored)
    elif array.dtype == np.float16:
        array = array.astype(np.float32)
    return key, native_array(array.astype(DTYPES[type_name_of(array.dtype)], copy=False))
