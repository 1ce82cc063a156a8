"""Types and attributes, between NumPy's forms and the native module's."""

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._errors import InvalidArgumentError

Array: TypeAlias = NDArray[Any]
Box: TypeAlias = tuple[slice, ...]
# A list of strings; or a type's name and the bytes, with a third item if they are to be stored as an array.
RawValue: TypeAlias = list[bytes] | tuple[str, bytes] | tuple[str, bytes, bool]
# On its way to the library, it may also be {"fixed_length": strings}.
GivenValue: TypeAlias = RawValue | dict[str, list[bytes]]
Missing: TypeAlias = Literal["error", "fill"]

DTYPES: dict[str, np.dtype[Any]] = {
    name: np.dtype("S1" if name == "char" else name) for name in _native.type_names
}
TYPE_NUMBERS = {dtype: number for number, dtype in enumerate(DTYPES.values())}
TYPE_NUMBERS[np.dtype(bool)] = TYPE_NUMBERS[np.dtype("int8")]


def type_name_of(dtype: DTypeLike) -> str:
    own = np.dtype(dtype).newbyteorder("=")
    if own not in TYPE_NUMBERS:
        raise InvalidArgumentError(f"slabio has no type {own}, only bool, {', '.join(_native.type_names)}")
    return _native.type_names[TYPE_NUMBERS[own]]


def encoded(text: str | bytes, encoding: str = "utf-8") -> bytes:
    try:
        return text if isinstance(text, bytes) else text.encode(encoding, "surrogateescape")
    except (UnicodeError, LookupError) as error:
        raise InvalidArgumentError(f"cannot encode {text!r}: {error}") from None


def decoded(text: bytes, encoding: str = "utf-8") -> str:
    try:
        return text.decode(encoding, "replace")
    except LookupError as error:
        raise InvalidArgumentError(f"cannot decode {text!r}: {error}") from None


def raw_value_of(value: object) -> GivenValue:
    if isinstance(value, str | bytes):
        return "char", encoded(value)
    array = np.asarray(value)
    if array.ndim > 1:
        raise InvalidArgumentError(f"an attribute has one dimension at most, not {array.ndim}")
    if isinstance(value, np.ndarray) and array.dtype.kind == "S":  # as h5py has it
        return {"fixed_length": raw_strings_of(array)}
    if array.dtype.kind in "OSUT":
        return raw_strings_of(array)
    name = type_name_of(array.dtype)
    data = array.astype(DTYPES[name]).tobytes()
    return (name, data, True) if array.ndim == 1 else (name, data)


def raw_strings_of(array: Array, encoding: str = "utf-8") -> list[bytes]:
    strings = array.ravel().tolist()
    for each in strings:
        if not isinstance(each, str | bytes):
            raise InvalidArgumentError(f"{each!r} is no string")
    return [encoded(each, encoding) for each in strings]


def numbers_of(raw: RawValue) -> Array:
    assert isinstance(raw, tuple)
    return np.frombuffer(bytearray(raw[1]), DTYPES[raw[0]])


def value_of(name: str, raw: RawValue) -> Any:
    """As netCDF4-python gives an attribute."""
    if isinstance(raw, list):
        return decoded(raw[0]) if len(raw) == 1 else [decoded(each) for each in raw]
    if raw[0] == "char":
        return raw[1] if name == "_FillValue" else decoded(raw[1]).replace("\0", "")
    numbers = numbers_of(raw)
    return numbers[0] if numbers.size == 1 else numbers


def attributes_of(raw: dict[str, RawValue]) -> dict[str, Any]:
    return {name: value_of(name, value) for name, value in raw.items()}


def native_array(values: Array) -> _native.Array:
    """Of an array whose type is one of slabio's."""
    return _native.Array.from_buffer(values, TYPE_NUMBERS[values.dtype])


def fills(missing: Missing) -> bool:
    if missing not in ("error", "fill"):
        raise InvalidArgumentError(f'missing is {missing!r}; it can be "error" or "fill"')
    return missing == "fill"


def target_of(values: object) -> _native.Array:
    """Of an array that is to be read into."""
    if not isinstance(values, np.ndarray) or values.dtype not in TYPE_NUMBERS:
        raise InvalidArgumentError(
            f"values are read into a NumPy array of one of slabio's types, not {values!r}"
        )
    return native_array(values)
