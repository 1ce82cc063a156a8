"""The variables of a file that is being read."""

import operator
from collections.abc import Sequence
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import DTypeLike

from . import _native
from ._coding import Coding, encoding_of
from ._errors import InvalidArgumentError
from ._results import BlockStatistics, Matches, Statistics, statistics_of
from ._values import Array, Box, Missing, attributes_of, decoded, fills, native_array, target_of

PARTS = ("either", "real", "imag", "magnitude")


class OpenFile(Protocol):
    """What a variable needs of its file."""

    @property
    def _reader(self) -> _native.Reader: ...

    @property
    def steps(self) -> int: ...

    def _describe(self, name: str) -> dict[str, Any]: ...


class Member:
    """What all variables have."""

    name: str
    """With the names of its groups, as in "grid/x"."""

    def __init__(self, file: OpenFile, name: str) -> None:
        self._file = file
        self.name = name

    @property
    def _description(self) -> dict[str, Any]:
        return self._file._describe(self.name)

    @property
    def dimensions(self) -> tuple[str, ...]:
        """Their names."""
        return tuple(self._description["dimensions"])

    @property
    def shape(self) -> tuple[int, ...]:
        """In all steps that are not revoked."""
        return tuple(self._description["shape"])

    @property
    def ndim(self) -> int:
        """The number of dimensions."""
        return len(self.shape)

    @property
    def attrs(self) -> dict[str, Any]:
        """Its attributes, as netCDF4-python would give them."""
        return attributes_of(self._description["attributes"])

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError(f'variable "{self.name}" is a scalar, and has no length')
        return self.shape[0]

    def __bool__(self) -> bool:
        return True

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, (self._file, self.name)

    def strings(self) -> Array:
        """All values as an array of `str`, decoded by `_Encoding` or else from UTF-8.

        The last dimension of characters is the strings' length.
        """
        shape = self.shape if isinstance(self, StringVariable) else self.shape[:-1]
        encoding = encoding_of(self._description["attributes"])
        strings = [decoded(each, encoding) for each in self._file._reader.strings(self.name)]
        return np.array(strings, object).reshape(shape)

    def _signature(self, type_name: str) -> str:
        axes = (
            f"{name}: {n}" if name else str(n) for name, n in zip(self.dimensions, self.shape, strict=True)
        )
        return _native.printable(f"{type_name} {self.name}({', '.join(axes)})")


class StringVariable(Member):
    """A variable of strings. All are read at the first index, and those that nobody wrote are empty."""

    dtype = np.dtype(object)

    def __getitem__(self, key: Any) -> Any:
        description = self._description
        if "values" not in description:
            description["values"] = self.strings()
        _native.shape_of(self.name, self.shape, key)
        selected = description["values"][key]
        return selected.copy() if isinstance(selected, np.ndarray) else selected

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.asarray(self[...], dtype)

    def __repr__(self) -> str:
        return f"<slabio.StringVariable {self._signature('str')}>"


class Variable(Member):
    """An array of numbers, booleans or characters in a file.

    Integers, slices, `...` and None select from it as in NumPy, and give a masked array of the values as
    they are stored. Cells that nobody wrote are masked, and so are those that the statistics leave out:
    the fill value, a `missing_value`, and any outside the valid range.
    """

    @property
    def _coding(self) -> Coding:
        description = self._description
        if "coding" not in description:
            description["coding"] = Coding(self.name, description)
        coding: Coding = description["coding"]
        return coding

    @property
    def dtype(self) -> np.dtype[Any]:
        """NumPy's type for its values."""
        return self._coding.dtype

    @property
    def chunks(self) -> tuple[int, ...] | None:
        """Its chunk shape in the file; None if it is stored contiguously."""
        return tuple(self._description["chunks"]) or None

    @property
    def compression(self) -> str:
        """The filters that its chunks pass through, such as "shuffle, deflate"."""
        return str(self._description["compression"])

    @property
    def written_fraction(self) -> float:
        """From 0 to 1. Cells outside a declared triangle do not count."""
        return float(self._description["written_fraction"])

    def _read(self, key: Any, only_written: bool) -> tuple[Array, Array | None]:
        """The stored values, and where they are left unset, if anywhere."""
        shape = _native.shape_of(self.name, self._description["shape"], key)
        values = np.empty(shape, self._coding.stored)
        gaps = self._file._reader.read(self.name, key, native_array(values), only_written)
        return values, None if gaps is None else np.frombuffer(gaps, bool).reshape(shape)

    def __getitem__(self, key: Any) -> Any:
        masked = self._coding.with_mask(*self._read(key, only_written=True))
        return masked if masked.ndim else masked[()]

    def get(self, box: Any, out: Array, *, step: int | None = None, missing: Missing = "error") -> Array:
        """Reads a box or an IndexMap into an array, which may be strided and of another type. Returns it.

        With a `step`, the box leaves out that dimension. A cell that nobody wrote raises an error, or with
        `missing="fill"` is the fill value. A packed variable is unpacked for any type but the stored one.
        """
        self._file._reader.get(self.name, box, target_of(out), self._step(step), fills(missing))
        return out

    def unpacked(self, key: Any = ...) -> Any:
        """What the key selects, times `scale_factor` and plus `add_offset`, as netCDF4-python gives it."""
        values = self[key]
        return values if values is np.ma.masked else self._coding.unpacked(values)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        """All values, with no mask. It raises if a cell is missing.

        A packed variable is unpacked for any type but the stored one, and its masked values are then NaN.
        """
        coding, stored = self._coding, self._read(..., only_written=False)[0]
        if dtype is None or not coding.is_packed or coding.is_own(np.dtype(dtype)):
            return np.asarray(coding.typed(stored), dtype)
        if np.dtype(dtype).kind not in "fc":
            raise coding.refusal(
                f"it is packed, and so gives {coding.dtype} or floats, but not {np.dtype(dtype)}"
            )
        masked = coding.with_mask(stored)
        return np.where(masked.mask, np.nan, coding.unpacked(masked.data)).astype(dtype, copy=False)

    def stats(self, step: int | None = None) -> Statistics:
        """The range and the counts of the written cells, or of those in one step. It reads no data."""
        return statistics_of(self._file._reader.stats(self.name, self._step(step)), self.dtype.kind == "c")

    def block_stats(self, step: int | None = None) -> list[BlockStatistics]:
        """The same for each block that was put."""
        return [
            BlockStatistics(box, cells, statistics_of(stats, self.dtype.kind == "c"))
            for box, cells, stats in self._file._reader.block_stats(self.name, self._step(step))
        ]

    def missing(self, box: Any = ...) -> list[Box]:
        """The cells that nobody wrote, as tuples of slices. Those outside a triangle do not count."""
        return self._file._reader.missing(self.name, box)

    def written(self, box: Any = ...) -> list[Box]:
        """The cells that were written, as tuples of slices."""
        return self._file._reader.written(self.name, box)

    def find(
        self,
        *,
        above: float | None = None,
        below: float | None = None,
        nan: bool = False,
        part: Literal["either", "real", "imag", "magnitude"] = "either",
        step: int | None = None,
        box: Any = ...,
        limit: int | None = None,
    ) -> Matches:
        """The written cells with `above` < value < `below`, and NaNs if asked.

        It reads only the blocks whose statistics allow a match. `part` says what is compared of a complex
        number. `step` and `box` narrow the search, and `limit` keeps only the first so many.
        """
        if part not in PARTS:
            raise InvalidArgumentError(f"part is {part!r}; it can be {', '.join(PARTS)}")
        if limit is not None and limit < 0:
            raise InvalidArgumentError(f"limit is {limit}, and cannot be negative")
        count, cells, numbers, *figures = self._file._reader.find(
            self.name,
            box,
            above=self._bound(above),
            below=self._bound(below),
            nan=bool(nan),
            part=PARTS.index(part),
            step=self._step(step),
            limit=limit,
        )
        wide = {"c": "c16", "f": "f8", "u": "u8"}.get(self.dtype.kind, "i8")
        values = np.frombuffer(numbers, wide).astype(self.dtype)
        return Matches(np.frombuffer(cells, np.intp).reshape(count, self.ndim), values, *figures)

    def _bound(self, bound: Any) -> Any:
        """As NumPy compares: a float of Python's is rounded to the array's precision."""
        if isinstance(bound, np.generic):
            return bound.item()
        is_single = self.dtype in (np.float32, np.complex64)
        if is_single and isinstance(bound, float) and abs(bound) <= float(np.finfo(np.float32).max):
            return float(np.float32(bound))
        return bound

    def _step(self, step: int | None) -> int | None:
        if step is not None and step < -self._file.steps:
            raise InvalidArgumentError(f"there is no step {step}, since there are {self._file.steps}")
        return step if step is None or step >= 0 else step + self._file.steps

    def map(self, step: int | None = None, axes: Sequence[str | int] = ()) -> str:
        """An SVG picture of each block's greatest magnitude, and of what is missing. It reads no data.

        `axes` are the dimensions that run down and across; by default the last two that are longer than 1.
        """
        return self._file._reader.draw(self.name, self._step(step), [str(axis) for axis in axes])

    def _repr_svg_(self) -> str | None:
        return self.map() if all(self.shape) else None

    def __repr__(self) -> str:
        return (
            f"<slabio.Variable {self._signature(str(self.dtype))}, {percent(self.written_fraction)} written>"
        )


def percent(fraction: float) -> str:
    """Rounded down, so that 100% means all."""
    return f"{int(1000 * fraction) / 10:g}%"
