"""What a variable's attributes make of its values, as netCDF4-python has it: masks, packing and text."""

from typing import Any, TypeAlias

import numpy as np

from ._errors import InvalidArgumentError
from ._values import DTYPES, Array, RawValue, numbers_of, value_of

Masked: TypeAlias = "np.ma.MaskedArray[Any, Any]"


def encoding_of(attributes: dict[str, RawValue]) -> str:
    """Of a variable's text. netCDF4-python has three words for bytes that have none."""
    name = str(value_of("_Encoding", attributes["_Encoding"])) if "_Encoding" in attributes else "none"
    return "utf-8" if name in ("none", "None", "bytes") else name


def parts_of(values: Array) -> list[Array]:
    return [values.real, values.imag] if values.dtype.kind == "c" else [values]


class Coding:
    """Of a variable of numbers or characters, from the native module's description of it."""

    stored: np.dtype[Any]
    """The type in the file."""
    declared: np.dtype[Any]
    """The same, but unsigned if `_Unsigned` says so. The numbers below have this type, or its parts'."""

    def __init__(self, name: str, description: dict[str, Any]) -> None:
        self.name = name
        self.stored = DTYPES[description["type"]]
        self.declared = np.dtype(f"u{self.stored.name}") if description["is_unsigned"] else self.stored
        self.dtype = np.dtype(bool) if description["is_boolean"] else self.declared
        self.attributes: dict[str, RawValue] = description["attributes"]
        self.dimensions: list[str] = description["dimensions"]
        self.fill = self._number(description["fill_value"])
        self.masked = [self._number(raw) for raw in description["masked_values"]]
        self.missing = [self._number(raw) for raw in description["missing_values"]]
        self.valid_range = [raw and self._number(raw) for raw in description["valid_range"]]
        self.scale, self.offset = self._packing("scale_factor"), self._packing("add_offset")
        self.is_packed = self.scale is not None or self.offset is not None
        if self.stored.kind == "S":
            self.masked = [self.fill]

    def _number(self, raw: RawValue) -> Any:
        numbers = numbers_of(raw)
        return (numbers.view(self.declared) if self.declared != self.stored else numbers)[0]

    def _packing(self, attribute: str) -> Any:
        value = value_of(attribute, self.attributes.get(attribute, []))
        return value if isinstance(value, np.integer | np.floating) and self.stored.kind != "S" else None

    def _cell(self, number: Any) -> Any:
        """Both parts of a complex number count alike, as they do for programs that see two real ones."""
        return number * np.complex64(1 + 1j) if self.stored.kind == "c" else number

    def refusal(self, why: str) -> InvalidArgumentError:
        return InvalidArgumentError(f'variable "{self.name}": {why}')

    def is_own(self, dtype: np.dtype[Any]) -> bool:
        """Whether values of this type are the stored ones, and so are neither packed nor unpacked."""
        return dtype.newbyteorder("=") in (self.stored, self.declared)

    # From the file

    def typed(self, stored: Array) -> Array:
        return stored.astype(bool) if self.dtype == bool else stored.view(self.declared)

    def _among(self, values: Array, numbers: list[Any]) -> Array:
        found = np.zeros(values.shape, bool)
        for part in parts_of(values):
            for number in numbers:
                found |= np.isnan(part) if number != number else part == number
        return found

    def with_mask(self, stored: Array, gaps: Array | None = None) -> Masked:
        """`gaps` are cells that nobody wrote."""
        values = stored.view(self.declared)
        if gaps is not None:
            values[gaps] = self._cell(self.fill)
        mask = self._among(values, self.missing)
        fill = self.missing[0] if self.missing and mask.any() else self.fill
        mask |= self._among(values, self.masked[: len(self.masked) - len(self.missing)])
        for is_beyond, limit in zip((np.less, np.greater), self.valid_range, strict=True):
            for part in parts_of(values) if limit is not None else []:
                mask |= is_beyond(part, limit)
        if gaps is not None:
            mask |= gaps
        typed_fill: Any = self.typed(np.array(fill, self.declared))
        return np.ma.MaskedArray(self.typed(stored), mask, fill_value=typed_fill)

    def unpacked(self, values: Any) -> Any:
        if self.scale is not None and self.offset is not None and (self.scale, self.offset) == (1, 0):
            return values.astype(self.scale.dtype) if self.stored.kind != "c" else values
        with np.errstate(over="ignore"):  # of fill values
            if self.scale is not None and (self.scale != 1 or self.offset is not None):
                values = values * self.scale
            if self.offset is not None and (self.offset != 0 or self.scale is not None):
                values = values + self._cell(self.offset)
        return values

    # To the file

    def converts_natively(self, dtype: np.dtype[Any]) -> bool:
        """Whether the library, which needs no copy for it, stores what NumPy's arithmetic would."""
        if self.is_own(dtype):
            return True
        if self.is_packed:
            return bool(dtype == np.float64 and self.stored.kind != "c")
        return dtype.kind == self.stored.kind or (dtype.kind in "biu" and self.stored.kind in "iuf")

    def marker(self) -> Any:
        """What a masked cell is stored as."""
        if self.missing:
            return self.missing[0]
        if "_FillValue" in self.attributes:
            return self.fill
        if "missing_value" in self.attributes and self.stored.kind != "S":
            raise self.refusal(
                f"its missing_value is no {self.declared}, and so cannot stand for masked cells"
            )
        if not self.masked and not self.with_mask(np.array(self.fill)).mask:
            raise self.refusal(
                f"it needs a fill value for masked cells and NaNs, as {self.dtype} has no default"
            )
        return self.masked[0] if self.masked else self.fill

    def _packed(self, values: Array) -> Array:
        if not (np.isfinite(self.offset or 0) and (self.scale is None or 0 < abs(self.scale) < np.inf)):
            raise self.refusal(
                f"nothing can be packed with scale_factor {self.scale}, add_offset {self.offset}"
            )
        if self.offset is not None:
            wraps = np.result_type(values, self.offset).kind in "iu"
            values = (values.astype(np.float64) if wraps else values) - self._cell(self.offset)
        if self.scale is None:
            return values
        if values.dtype.kind == "c":  # NumPy would let a NaN in one part spoil the other.
            return np.stack([part / self.scale for part in parts_of(values)], -1).view(
                np.result_type(values, self.scale)
            )[..., 0]
        return np.asarray(values / self.scale)

    def stored_numbers(self, array: Array, packs: bool, unused: Array | None) -> Array:
        """It refuses a value that does not fit or would be masked, unless it is at an `unused` place."""
        values, mask = np.ma.getdata(array), np.ma.getmaskarray(array)
        if self.is_own(values.dtype) and not packs:
            values = values.astype(values.dtype.newbyteorder("="), copy=False).view(self.declared)
        with np.errstate(all="ignore"):
            exact = np.asarray(self._packed(values)) if packs else values
            rounds = self.stored.kind in "iu" and exact.dtype.kind == "f"
            whole = (np.rint if packs else np.trunc)(exact) if rounds else exact
            result = np.array(whole, self.declared)
            nans = np.isnan(values) & ~mask if self.stored.kind in "iu" else np.zeros(mask.shape, bool)
            lost = result != whole if self.stored.kind in "iu" else np.isinf(result) & ~np.isinf(values)
            if packs or rounds:
                vanishes = self._among(result, [each for each in self.masked if each == each])
                lost |= vanishes if packs else vanishes & (result != exact)
        lost = np.array(lost & ~mask & ~nans)
        if unused is not None:
            lost.flat[unused] = False
        if lost.any():
            place = int(np.argmax(lost))
            packing = f" with scale_factor {self.scale} and add_offset {self.offset}" if packs else ""
            raise self.refusal(
                f"value number {place} is {values.flat[place]}, which is out of the range of "
                f"{self.declared}{packing}, without its fill value and missing_value"
            )
        if nans.any():
            result[nans] = self.fill if "_FillValue" in self.attributes else self.marker()
        if mask.any():
            np.copyto(result, self._cell(self.marker()), "unsafe", mask)
            if len(self.missing) > 1:  # Each may have a meaning of its own.
                np.copyto(result, values, "unsafe", mask & self._among(values, self.missing))
        return result.view(self.stored)
