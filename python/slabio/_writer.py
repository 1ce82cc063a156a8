"""Writing a file."""

import contextlib
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from operator import index
from types import TracebackType
from typing import Any, Literal, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from . import _mpi, _native
from ._coding import Coding, encoding_of
from ._errors import Error, ErrorCode, InvalidArgumentError
from ._results import CloseReport, Overlap
from ._schema import Named, Schema, VariableDefinition, attribute_arguments, definition_of, name_of, names_of
from ._sources import source_of
from ._values import (
    DTYPES,
    Array,
    Box,
    Missing,
    fills,
    native_array,
    raw_strings_of,
    raw_value_of,
    target_of,
    type_name_of,
)

Key = TypeVar("Key")
MODES = ("create", "resume", "create_new", "append")
FOUND: tuple[Literal["new_file", "partial", "complete"], ...] = ("new_file", "partial", "complete")
ALL: Any = object()


def setting_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"[{', '.join(map(str, value))}]" if isinstance(value, list | tuple) else str(value)


def flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, setting_text(value)


def native_settings(settings: Mapping[str, Any]) -> list[tuple[str | None, tuple[str, str]]]:
    general = {key: value for key, value in settings.items() if key != "variables"}
    sections = [(None, general), *settings.get("variables", {}).items()]
    return [(pattern, entry) for pattern, section in sections for entry in flattened(section)]


def fault_of(error: Exception) -> tuple[int, str]:
    if isinstance(error, Error):
        return int(error.code), str(error)
    return int(ErrorCode.invalid_argument), f"{type(error).__name__}: {error}"


class Span:
    """Room in a writer's buffer, from `Writer.span`. Set all its `values`, then give it to `Writer.put`."""

    def __init__(self, native: _native.Span, values: Array) -> None:
        self._native = native
        self._values: Array | None = values

    @property
    def values(self) -> Array:
        """An array of the stored type, which starts with leftovers. Keep no view of it beyond the put."""
        if self._values is None:
            raise Error("the span was put already", ErrorCode.usage)
        return self._values


def on_bytes(
    op: Callable[[Array, Array], ArrayLike], dtype: np.dtype[Any]
) -> Callable[[bytes, bytes], bytes]:
    def combine(left: bytes, right: bytes) -> bytes:
        operands = np.frombuffer(left, dtype), np.frombuffer(right, dtype)
        return np.broadcast_to(np.asarray(op(*operands), dtype), operands[0].shape).tobytes()

    return combine


class Writer:
    """Writes one file from all ranks of an mpi4py communicator or, with None, from this process alone.

    Opening is collective. `mode` is "create", which replaces a file; "resume", which goes on with one or
    creates it; "create_new"; or "append", which takes any program's file. `settings` has the keys of a
    settings file, nested or as in {"compression.codec": "deflate"}. A resume with another `fingerprint` is
    refused.

    A box is a tuple of slices, or any other key of NumPy's without arrays. For a variable with steps, one
    that does not name all dimensions selects in the current step.

    Use it in a `with` block. If an exception leaves that on one rank, what was put is saved, and the other
    ranks get an Error from their next collective call; it waits `unwind_wait` seconds for them.
    """

    def __init__(
        self,
        comm: Any,
        path: str | os.PathLike[str],
        schema: Schema,
        mode: Literal["create", "resume", "create_new", "append"] = "create",
        *,
        settings: Mapping[str, Any] | None = None,
        config_file: str | os.PathLike[str] = "",
        fingerprint: str = "",
        unwind_wait: float = 10,
    ) -> None:
        handle = _mpi.handle_of(comm)
        self._path, options, fault = "", None, None
        try:
            self._path = os.path.expanduser(path)
            if not isinstance(schema, Schema):
                raise InvalidArgumentError(f"the third argument is a Schema, not {schema!r}")
            if mode not in MODES:
                raise InvalidArgumentError(f"mode is {mode!r}; it can be {', '.join(MODES)}")
            own = native_settings(settings or {})
            options = _native.writer_options(MODES.index(mode), own, config_file, fingerprint, unwind_wait)
        except Exception as error:  # The other ranks must hear of it.
            fault = fault_of(error)
        with _mpi.opening_alone if comm is None else contextlib.nullcontext():
            self._native = _native.Writer(
                handle, self._path, schema._native if options else None, options, fault
            )
        self._codings: dict[str, Coding] = {}
        self._encodings: dict[str, str] = {}  # of the variables of strings
        _mpi.unclosed[self._native] = comm is not None and comm.Get_size() > 1

    @contextlib.contextmanager
    def _preparing(self, call: str) -> Iterator[None]:
        """A rank whose arguments to a collective call are bad still joins it, and all ranks raise."""
        try:
            yield
        except Exception as error:
            code, message = fault_of(error)
            self._native.refuse(call, code, message.removeprefix(f"{self._path}: "))

    def _coding(self, variable: Named) -> Coding:
        name = name_of(variable)
        if name not in self._codings:
            self._codings[name] = Coding(name, self._native.describe(name))
        return self._codings[name]

    @property
    def found(self) -> Literal["new_file", "partial", "complete"]:
        """What was at the path: nothing that it goes on with, or an earlier run's file."""
        return FOUND[self._native.found()]

    @property
    def schema(self) -> Schema:
        """A copy of all that the file holds, what earlier runs added included, with the present lengths."""
        schema = Schema()
        schema._native = self._native.schema()
        return schema

    def variable(self, name: Named) -> VariableDefinition:
        """One of the file's, with its present shape. It raises KeyError if there is none."""
        return definition_of(self._coding(name), self._native.full_shape(name_of(name)))

    def plan(self, variable: Named, boxes: Iterable[Key]) -> list[Key]:
        """Collective. Announces this rank's boxes, and gives back those that the file lacks."""
        with self._preparing("plan"):
            keys = list(boxes)
            own = self._native.boxes_of(name_of(variable), keys)
        return [keys[place] for place in self._native.plan(own)]

    def put(
        self, variable: Named | Span, box: Any = ALL, values: Any = ALL, *, step: int | None = None
    ) -> None:
        """Stores values in a box or by an IndexMap. `put(variable, values)` stores all, or the current step.

        They are any strided array, or a device array with DLPack or `__cuda_array_interface__`. They are
        stored as netCDF4-python would store them, but an array of the stored type is never packed, and a
        value out of range is refused. `put(span)` takes a span back. No put waits long for another rank.
        """
        if isinstance(variable, Span):
            self._native.put_span(variable._native)
            variable.values.flags.writeable = False
            variable._values = None
            return
        if box is ALL:
            raise InvalidArgumentError("put needs values")
        coding = self._coding(variable)
        key, array = source_of(self._native, coding, *((..., box) if values is ALL else (box, values)))
        self._native.put(coding.name, key, array, step)

    def span(self, variable: Named, box: Any = ..., *, step: int | None = None) -> Span:
        """Room in the writer's buffer for the values of some cells. Computing them there saves a copy."""
        coding = self._coding(variable)
        native, room = self._native.span(coding.name, box, step)
        return Span(native, room.view(coding.stored).reshape(self._native.shape_of(coding.name, box)))

    def put_reduced(
        self,
        variable: Named,
        box: Any,
        values: ArrayLike,
        op: str | Callable[[Array, Array], ArrayLike] = "sum",
        group: Any = None,
    ) -> None:
        """Collective over `group`, an mpi4py communicator with some of the writer's ranks, or by default all.

        Combines their values, and stores the result. `op` is "sum", "product", "min", "max", "logical_and",
        "logical_or", "bit_and", "bit_or" or "bit_xor", or an associative function of two arrays.
        """
        members = None if group is None else _mpi.handle_of(group)
        name, array, fault = "", None, None
        own: Any = None
        try:
            name = name_of(variable)
            if np.ma.is_masked(values):
                raise InvalidArgumentError("masked values cannot be combined")
            numbers = np.asarray(values)
            numbers = np.asarray(numbers, DTYPES[type_name_of(numbers.dtype)])
            array = native_array(numbers)
            own = on_bytes(op, numbers.dtype) if callable(op) else str(op)
        except Exception as error:  # The other ranks must hear of it.
            fault = fault_of(error)
        self._native.put_reduced(name, box, array, own, members, fault)

    def put_all(self, batch: Iterable[Sequence[Any]] = (), *, step: int | None = None) -> None:
        """Collective. Stores pieces of any variables, each a tuple of the arguments of a `put`.

        A rank may have none. If a piece is bad on any rank, every rank raises, and nothing is stored.
        """
        pieces = _native.Pieces()
        with self._preparing("put_all"):
            for variable, *rest in batch:
                coding = self._coding(variable)
                key, array = source_of(self._native, coding, *(rest if len(rest) != 1 else (..., rest[0])))
                self._native.add_piece(pieces, coding.name, key, array, step)
        self._native.put_all(pieces)

    def put_strings(
        self,
        name: str,
        dimensions: Named | Sequence[Named],
        values: ArrayLike = (),
        *,
        first: int = 0,
        attrs: Mapping[str, Any] | None = None,
        fixed_length: int = 0,
    ) -> None:
        """Collective, but only rank 0's arguments count. Stores strings as whole rows from `first` on.

        It defines their variable if the file lacks it. An HDF5 file can give them a `fixed_length`.
        """
        with self._preparing("put_strings"):
            raw: dict[str, Any] = {name_of(key): raw_value_of(value) for key, value in (attrs or {}).items()}
            if np.ma.is_masked(values):
                raise InvalidArgumentError("strings of varying length cannot be masked")
            if "_Encoding" in raw:
                self._encodings[name_of(name)] = encoding_of(raw)
            strings = raw_strings_of(np.asarray(values, object), self._encodings.get(name_of(name), "utf-8"))
            numbers = natural(first, "first"), natural(fixed_length, "fixed_length")
            arguments = name_of(name), names_of(dimensions), raw, strings, *numbers
        self._native.put_strings(*arguments)

    def get(
        self,
        variable: Named,
        box: Any = ...,
        out: Array | None = None,
        *,
        step: int | None = None,
        missing: Missing = "error",
    ) -> Array:
        """Reads written cells back as they are stored, in a masked array if any of them is masked; or into
        `out`, which may be strided and of another type.

        A cell that nobody wrote raises an error, or with `missing="fill"` is the fill value.
        """
        coding = self._coding(variable)
        if out is not None:
            self._native.get(coding.name, box, target_of(out), step, fills(missing))
            return out
        stored = np.empty(self._native.shape_of(coding.name, box), coding.stored)
        self._native.get(coding.name, box, native_array(stored), step, fills(missing))
        values = coding.with_mask(stored)
        return values if np.ma.is_masked(values) else np.ma.getdata(values)

    def missing(self, variable: Named, box: Any = ...) -> list[Box]:
        """The cells that are not written, in all steps, for all that this rank knows."""
        return self._native.missing(name_of(variable), box)

    def is_written(self, variable: Named, box: Any = ...) -> bool:
        """Whether none of these cells is `missing`."""
        return not self.missing(variable, box)

    def chunks(self, variable: Named) -> tuple[int, ...] | None:
        """The variable's chunk shape in the file; None if it is stored contiguously."""
        return self._native.chunks(name_of(variable)) or None

    @property
    def steps(self) -> int:
        """How many there are so far, an earlier run's included. The last is the current one."""
        return self._native.steps()

    def next_step(self) -> int:
        """Collective. Ends the current step, durably, and returns the index of a new one."""
        return self._native.next_step()

    def end_step(self) -> None:
        """Collective. Ends the current step, and returns without waiting for the disk."""
        self._native.end_step()

    def rewind_to_step(self, step: int) -> None:
        """Collective. Cuts this step and all later ones off, so that `next_step` returns `step`."""
        with self._preparing("rewind"):
            own = natural(step, "step")
        self._native.rewind_to_step(own)

    def append(self, dimension: Named, mine: int) -> int:
        """Collective. A growing dimension grows by the sum of all ranks' `mine`.

        Returns where this rank's rows start.
        """
        with self._preparing("append"):
            arguments = name_of(dimension), natural(mine, "mine")
        return self._native.append(*arguments)

    def length(self, dimension: Named) -> int:
        """A dimension's present length."""
        return self._native.length(name_of(dimension))

    def define(self, schema: Schema) -> None:
        """Collective. Takes in what the file lacks of a schema, and the attributes that have changed."""
        with self._preparing("define"):
            own = schema._native
        self._codings.clear()
        self._native.define(own)

    def attribute(self, *owner_name_value: Any) -> None:
        """Collective. Sets an attribute, as `Schema.attribute` does."""
        with self._preparing("define"):
            owner, name, value = attribute_arguments(owner_name_value)
            raw = raw_value_of(value)
        self._codings.pop(owner, None)
        self._native.attribute(owner, name, raw)

    def checkpoint(self) -> None:
        """Collective. On return, all that any rank has put survives a crash."""
        self._native.checkpoint()

    def save(self) -> None:
        """Not collective. On return, all that this rank has put survives a crash."""
        self._native.save()

    def progress(self) -> bool:
        """Takes in what other ranks have sent, for a rank that waits for them by other means."""
        return self._native.progress()

    def close(self) -> CloseReport:
        """Collective. On return the file is durable and stands alone. A second call does nothing."""
        try:
            complete, overlap_count, overlaps = self._native.close()
        finally:
            _mpi.unclosed.pop(self._native, None)
        return CloseReport(complete, overlap_count, [Overlap(*each) for each in overlaps])

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if kind is None:
            self.close()
        elif kind is not GeneratorExit:  # The garbage collector raises that.
            self._native.leave(True)
            _mpi.unclosed.pop(self._native, None)

    def __del__(self) -> None:
        has_others = _mpi.unclosed.get(self._native) if hasattr(self, "_native") else None
        if has_others:
            warnings.warn(
                f"{self._path} was not closed, and stays open until the program ends", ResourceWarning, 2
            )
        elif has_others is not None:
            self._native.leave(False)
            del _mpi.unclosed[self._native]


def natural(number: Any, role: str) -> int:
    if not 0 <= index(number) < 2**63:
        raise InvalidArgumentError(f"{role} is {number}, and must be from 0 to 2**63")
    return index(number)
