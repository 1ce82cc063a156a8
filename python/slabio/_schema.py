"""What a file is to hold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from . import _native
from ._coding import Coding
from ._errors import InvalidArgumentError
from ._values import attributes_of, raw_value_of, type_name_of


@dataclass(frozen=True)
class Definition:
    """Names a dimension, a variable or a group. Wherever one is taken, its name will do as well."""

    name: str


@dataclass(frozen=True)
class VariableDefinition(Definition):
    """A variable as a schema or a writer has it."""

    dtype: np.dtype[Any]
    dimensions: tuple[str, ...]
    shape: tuple[int, ...]
    attrs: dict[str, Any] = field(hash=False)


def definition_of(coding: Coding, shape: tuple[int, ...]) -> VariableDefinition:
    return VariableDefinition(
        coding.name, coding.dtype, tuple(coding.dimensions), shape, attributes_of(coding.attributes)
    )


Named: TypeAlias = Definition | str


def name_of(thing: Named) -> str:
    name = getattr(thing, "name", thing)
    if not isinstance(name, str):
        raise InvalidArgumentError(f"{thing!r} is neither a name nor something that a schema has defined")
    return name


def names_of(things: Named | Sequence[Named]) -> list[str]:
    return [name_of(thing) for thing in ([things] if isinstance(things, Named) else things)]


class Schema:
    """What a file holds. Building it neither communicates nor touches a file.

    A name with slashes, such as "grid/x", lies in a group, which is made if need be.
    """

    def __init__(self, attrs: Mapping[str, Any] | None = None) -> None:
        self._native = _native.Schema()
        self._set_attributes("", attrs)

    @property
    def groups(self) -> dict[str, dict[str, Any]]:
        """Each group's attributes. The root's name is empty."""
        return {name: attributes_of(raw) for name, raw in self._native.groups()}

    @property
    def dimensions(self) -> dict[str, int]:
        """Their lengths."""
        return dict(self._native.dimensions())

    @property
    def variables(self) -> dict[str, VariableDefinition]:
        """By their names."""
        return {
            name: definition_of(Coding(name, said), shape) for name, shape, said in self._native.variables()
        }

    def dimension(self, name: str, length: int) -> Definition:
        """Adds one of a fixed length."""
        self._native.dimension(name, length)
        return Definition(name)

    def unlimited_dimension(self, name: str, steps: int = 0) -> Definition:
        """Adds the one that grows with `Writer.next_step`. It comes first in its variables.

        A new file starts with so many `steps`.
        """
        count = lengths_of(steps, "steps")
        self._native.unlimited_dimension(name)
        self._native.set_steps(name, count)
        return Definition(name)

    def growing_dimension(self, name: str, length: int = 0) -> Definition:
        """Adds one that grows with `Writer.append`, as for particles. It comes first in its variables."""
        self._native.growing_dimension(name, length)
        return Definition(name)

    def group(self, name: str, attrs: Mapping[str, Any] | None = None) -> Definition:
        """Adds a group."""
        self._native.group(name)
        self._set_attributes(name, attrs)
        return Definition(name)

    def variable(
        self,
        name: str,
        dtype: DTypeLike,
        dimensions: Named | Sequence[Named] = (),
        *,
        attrs: Mapping[str, Any] | None = None,
        fill_value: Any = None,
        masked: bool = False,
        triangle: Literal["lower", "upper"] | None = None,
        block: Sequence[int] = (),
        chunks: int | Sequence[int] | str = "auto",
        bands: tuple[int, int] = (0, 0),
        k_grid: Sequence[int] = (),
        compression: Literal["none", "deflate", "zstd"] | None = None,
        level: int | None = None,
        shuffle: bool | None = None,
        significant_bits: int | None = None,
        fill: Literal["auto", "none", "unwritten", "first"] = "auto",
    ) -> Definition:
        """Adds a variable of integers, floats, complex numbers, booleans or strings of a fixed length.

        A `dtype` such as "S8" gives characters, with a last dimension "string8". If it is `masked`, cells
        that nobody writes are the fill value, and not missing. `triangle` is the half of a matrix that has
        meaning. `block` is the shape in which the program usually writes, and guides the chunk shape, unless
        `chunks` gives an edge, a shape or a rule; `bands` (conduction, valence) and `k_grid` are for those.
        `compression`, `level`, `shuffle`, `significant_bits` and `fill` take the place of those settings.
        """
        own, names = (
            np.dtype("S1" if isinstance(dtype, str) and dtype == "char" else dtype),
            names_of(dimensions),
        )
        if own.kind in "OUT" or own.itemsize == 0:
            raise InvalidArgumentError(
                f'variable "{name}": strings of varying length are stored by Writer.put_strings; '
                'those of a fixed length have a type such as "S8"'
            )
        if own.kind == "S" and own.itemsize > 1:
            names.append(f"string{own.itemsize}")
            if not self._native.has_dimension(names[-1]):
                self.dimension(names[-1], own.itemsize)
        if fill_value is False and own.kind != "b":  # netCDF4-python's word for none
            fill_value = None
        self._native.variable(
            name,
            type_name_of("S1" if own.kind == "S" else own),
            names,
            fill_value=None if fill_value is None else raw_value_of(fill_value),
            masked=bool(masked),
            boolean=own.kind == "b",
            triangle=triangle or "none",
            block=lengths_of(block, "block"),
            chunks=chunks if isinstance(chunks, str) else lengths_of(chunks, "chunks"),
            bands=lengths_of(bands, "bands"),
            k_grid=lengths_of(k_grid, "k_grid"),
            compression=None if compression is None else str(compression),
            level=None if level is None else lengths_of(level, "level"),
            shuffle=None if shuffle is None else bool(shuffle),
            significant_bits=None
            if significant_bits is None
            else lengths_of(significant_bits, "significant_bits"),
            fill=str(fill),
        )
        self._set_attributes(name, attrs)
        return Definition(name)

    def attribute(self, *owner_name_value: Any) -> None:
        """Takes a name and a value for one of the file, or first a variable or a group for one of that.

        A value is text, one or more numbers, or a list of strings. In an HDF5 file, a NumPy array of bytes
        gives strings of a fixed length.
        """
        owner, name, value = attribute_arguments(owner_name_value)
        self._native.attribute(owner, name, raw_value_of(value))

    def _set_attributes(self, owner: str, attrs: Mapping[str, Any] | None) -> None:
        for name, value in (attrs or {}).items():
            self.attribute(owner, name, value)


def lengths_of(lengths: int | Sequence[int], role: str) -> Any:
    array = np.asarray(lengths)
    if array.ndim > 1 or (array.size > 0 and (array.dtype.kind not in "iu" or array.min() < 0)):
        raise InvalidArgumentError(
            f"{role} is {lengths!r}, and must be made of integers that are not negative"
        )
    return array.tolist()


def attribute_arguments(arguments: tuple[Any, ...]) -> tuple[str, str, Any]:
    if len(arguments) not in (2, 3):
        raise InvalidArgumentError("an attribute takes a name and a value, after its owner if it has one")
    return name_of(arguments[0]) if len(arguments) == 3 else "", name_of(arguments[-2]), arguments[-1]
