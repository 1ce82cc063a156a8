"""The values of a put, wherever they are, and the cells that they go to."""

import math
import re
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._coding import Coding, encoding_of
from ._errors import InvalidArgumentError
from ._values import DTYPES, TYPE_NUMBERS, Array, native_array, raw_strings_of, type_name_of

DLPACK_CUDA, DLPACK_CUDA_MANAGED = 2, 13
LEGACY_DEFAULT_STREAM = 1


class IndexMap(_native.IndexMap):
    """Says for each element of an array which cell it is, in place of a box.

    The indices are flat, in C order, in a variable or in one step of it; -1 skips an element. A map is
    analysed once, and serves any number of variables and steps.
    """

    def __init__(self, indices: ArrayLike) -> None:
        array = np.asarray(indices)
        if array.size > 0 and array.dtype.kind not in "iu":
            raise InvalidArgumentError(f"the indices of a map are integers, not {array.dtype}")
        super().__init__(np.ascontiguousarray(array, np.int64).reshape(-1))
        self._unused = np.flatnonzero(array < 0)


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


def bytes_of(coding: Coding, array: Array) -> Array:
    """Strings as NumPy's bytes, of which the masked ones are empty."""
    strings = np.ma.getdata(array)
    if np.ma.is_masked(array):
        strings = np.where(np.ma.getmaskarray(array), "" if strings.dtype.kind != "S" else b"", strings)
    if strings.dtype.kind == "S":
        return strings
    return np.array(raw_strings_of(strings, encoding_of(coding.attributes)), "S").reshape(strings.shape)


def key_of_strings(coding: Coding, key: Any) -> tuple[Any, ...] | None:
    """The same with all of the last dimension. None if the key selects in that, and so takes characters."""
    entries = key if isinstance(key, tuple) else (key,)
    named = [each for each in entries if each is not None and each is not ...]
    has_ellipsis = any(each is ... for each in entries)
    if len(named) < len(coding.dimensions) and not (has_ellipsis and entries[-1] is not ...):
        return (*entries, *(() if has_ellipsis else (...,)), slice(None))
    return entries if named and isinstance(named[-1], slice) and named[-1] == slice(None) else None


def can_be_strings(shape: tuple[int, ...], strings: tuple[int, ...]) -> bool:
    """Whether values of this shape would fill a selection of strings."""
    broadcasts = all(own in (1, other) for own, other in zip(shape[::-1], strings[::-1], strict=False))
    return len(shape) <= max(len(strings), 1) and (
        math.prod(shape) == math.prod(strings) or (len(shape) <= len(strings) and broadcasts)
    )


def characters_of(writer: _native.Writer, coding: Coding, key: Any, array: Array) -> tuple[Any, Array]:
    """The key and the characters for strings, or for characters. A string is never repeated along itself."""
    text, mask = bytes_of(coding, array), np.ma.getmaskarray(array)
    variable = writer.shape_of(coding.name, ...)
    is_map = isinstance(key, IndexMap)
    whole = None if is_map or not variable else key_of_strings(coding, key)
    length = variable[-1] if whole or (is_map and variable and array.dtype != "S1") else 1
    if whole and text.itemsize == 1:
        has_strings = "_Encoding" in coding.attributes or re.fullmatch(r"string\d+", coding.dimensions[-1])
        if not can_be_strings(text.shape, writer.shape_of(coding.name, whole)[:-1]):
            whole, length = None, 1
        elif array.dtype.kind == "S" and length > 1 and not has_strings:
            if whole not in (key, (key,)):
                raise coding.refusal(
                    "bytes of length 1 may be strings or characters; give str for strings, and for "
                    "characters an array or a box with all dimensions"
                )
            length = 1
    if text.itemsize > length and (longest := np.char.str_len(text).max(initial=0)) > length:
        raise coding.refusal(f"a string has {longest} bytes, and there is room for {length}")
    characters = text.astype(f"S{max(length, 1)}", copy=False)[..., np.newaxis].view("S1")[..., :length]
    if mask.any():
        characters = np.where(mask[..., np.newaxis], coding.fill, characters)
    return whole or key, characters if length != 1 or (whole and variable[-1] == 1) else characters[..., 0]


def source_of(writer: _native.Writer, coding: Coding, key: Any, values: Any) -> tuple[Any, _native.Array]:
    """The key and the array for a put. Only what the library cannot convert as NumPy does is copied."""
    is_plain = type(values) is np.ndarray and values.dtype in TYPE_NUMBERS and values.dtype.kind != "S"
    if is_plain and (values.dtype == coding.stored or coding.converts_natively(values.dtype)):
        return key, native_array(values)
    if (device_array := on_gpu(values)) is not None:
        return key, device_array
    is_foreign = hasattr(values, "__dlpack__") and not isinstance(values, np.ndarray)
    array = np.from_dlpack(values) if is_foreign else np.asanyarray(values)
    if coding.stored.kind == "S" and values is np.ma.masked:
        array = np.ma.array("", mask=True)
    if coding.stored.kind == "S" and array.dtype.kind in "OSUT":
        key, array = characters_of(writer, coding, key, array)
    elif coding.stored.kind != "S" and array.dtype.kind in ("biufc" if coding.stored.kind == "c" else "biuf"):
        # Python's own numbers and lists have no type of their choosing, and so are never the stored values.
        is_typed = is_foreign or hasattr(values, "__array__") or isinstance(values, memoryview)
        if coding.is_packed and not is_typed and array.dtype.kind != "c":
            array = array.astype(np.float64)
        packs = coding.is_packed and not (is_typed and coding.is_own(array.dtype))
        is_native = coding.converts_natively(array.dtype) and not (packs and coding.is_own(array.dtype))
        if np.ma.is_masked(array) or not is_native:
            unused = (
                np.r_[key._unused, len(key) : array.size]
                if isinstance(key, IndexMap) and len(key) <= array.size
                else None
            )
            array = coding.stored_numbers(array, packs, unused)
        elif array.dtype == np.float16:
            array = array.astype(np.float32)
    return key, native_array(np.asarray(array, DTYPES[type_name_of(array.dtype)]))
