"""A file that is being read, and its groups."""

import os
from collections.abc import Iterator, Mapping
from typing import Any, Literal, Self, TypeAlias

from . import _native
from ._errors import Error, ErrorCode, NoSuchFileError, NotFoundError
from ._results import Flaw, Verification
from ._table import MOST_ROWS, html_table, text_table
from ._values import attributes_of
from ._variable import StringVariable, Variable

Path: TypeAlias = str | os.PathLike[str]
State: TypeAlias = Literal["complete", "partial", "open", "foreign"]
STATES: tuple[State, ...] = ("complete", "partial", "open", "foreign")


def parent_of(name: str) -> str:
    return name.rpartition("/")[0]


def leaf_of(name: str) -> str:
    return name.rpartition("/")[2]


STATE_WORDS = {
    "complete": "complete",
    "partial": "closed with cells missing",
    "open": "its writer is still running, or died",
    "foreign": "written by another program",
}


class Group(Mapping[str, Any]):
    """Maps names to the variables in it and below it, such as "x" and "grid/x".

    A group's name gives a Group.
    """

    name: str
    """Empty for the root."""

    def __init__(self, file: "File", name: str) -> None:
        self._owner = file
        self.name = name

    @property
    def _file(self) -> "File":
        return self._owner

    def _below(self, names: Mapping[str, Any]) -> dict[str, Any]:
        prefix = f"{self.name}/" if self.name else ""
        return {name.removeprefix(prefix): names[name] for name in names if name and name.startswith(prefix)}

    @property
    def attrs(self) -> dict[str, Any]:
        """Its attributes, as netCDF4-python would give them."""
        return attributes_of(self._file._contents["groups"][self.name])

    @property
    def dimensions(self) -> dict[str, int]:
        """The lengths of those in it and below it."""
        return self._below(self._file._contents["dimensions"])

    @property
    def groups(self) -> list[str]:
        """The names of those below it."""
        return list(self._below(self._file._contents["groups"]))

    def _path_of(self, name: str) -> str:
        return (name if name.startswith("/") else f"{self.name}/{name}").strip("/")

    def __getitem__(self, name: str) -> Any:
        path, contents = self._path_of(name), self._file._contents
        if path in contents["groups"]:
            return Group(self._file, path)
        if path not in contents["members"]:
            self._file._describe(path)  # which says why not
        return contents["members"][path](self._file, path)

    def __contains__(self, name: object) -> bool:
        contents = self._file._contents
        return isinstance(name, str) and any(
            self._path_of(name) in contents[key] for key in ("members", "groups")
        )

    def __iter__(self) -> Iterator[str]:
        return iter(self._below(self._file._contents["members"]))

    def __len__(self) -> int:
        return len(self._below(self._file._contents["members"]))

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return text_table(self._title(), self, self._notes())

    def _repr_html_(self) -> str:
        return html_table(self._title(), self, self._notes())

    def _title(self) -> str:
        file = self._file
        place = f'{file.path}, group "{self.name}"' if self.name else file.path
        return f"{place}: {file.format}, {STATE_WORDS[file.state]}"

    def _notes(self) -> list[str]:
        file = self._file
        unreadable = [f"unreadable: {thing}" for thing in file.unreadable[:MOST_ROWS]]
        return [*([file.problem] if file.problem else []), *file.damage, *unreadable]


class File(Group):
    """A NetCDF or HDF5 file, as it was when it was opened or last refreshed.

    Threads may share it. It can be pickled, and is then opened anew.
    """

    path: str
    """Absolute."""

    def __init__(self, path: Path) -> None:
        self.name = ""
        self.path = os.path.abspath(os.path.expanduser(path))
        self._opened: tuple[_native.Reader, dict[str, Any]] | None = None
        self.refresh()

    def refresh(self) -> None:
        """Catches up with a running job: its steps and cells that have been checkpointed by now."""
        try:
            reader = _native.Reader(self.path)
        except NotFoundError as error:
            raise NoSuchFileError(str(error), error.code) from None
        contents = reader.describe()
        contents["groups"] = dict(contents["groups"])
        contents["dimensions"] = dict(contents["dimensions"])
        contents["members"] = dict.fromkeys(contents["variables"], Variable)
        contents["described"] = {}
        for name, *parts in contents["strings"]:
            contents["members"][name] = StringVariable
            contents["described"][name] = dict(
                zip(("dimensions", "shape", "attributes", "form"), parts, strict=True)
            )
        self._opened = reader, contents

    def close(self) -> None:
        """Lets go of the file, once the reads of other threads have ended."""
        self._opened = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return File, (self.path,)

    def __repr__(self) -> str:
        return super().__repr__() if self._opened else f"<slabio.File {self.path!r}, closed>"

    def _repr_html_(self) -> str:
        return super()._repr_html_() if self._opened else "<p>A closed slabio.File</p>"

    @property
    def _file(self) -> "File":
        return self

    def _open_parts(self) -> tuple[_native.Reader, dict[str, Any]]:
        if (opened := self._opened) is None:
            raise Error(f"{self.path}: the file is closed", ErrorCode.usage)
        return opened

    @property
    def _reader(self) -> _native.Reader:
        return self._open_parts()[0]

    @property
    def _contents(self) -> dict[str, Any]:
        return self._open_parts()[1]

    def _describe(self, name: str) -> dict[str, Any]:
        reader, contents = self._open_parts()
        described: dict[str, dict[str, Any]] = contents["described"]
        if name not in described:
            described[name] = reader.describe_variable(name)
        return described[name]

    @property
    def format(self) -> str:
        """One of "netcdf4", "hdf5" and "cdf5", which stands for any classic format."""
        return str(self._contents["format"])

    @property
    def state(self) -> State:
        """Whether it is "complete", "partial" (closed with cells missing), "open" (running or killed) or
        "foreign" (another program's, in which every cell that it has counts as written)."""
        return STATES[int(self._contents["state"])]

    @property
    def steps(self) -> int:
        """How many there are that are not revoked."""
        return int(self._contents["steps"])

    @property
    def fingerprint(self) -> str:
        """As its writer gave it."""
        return str(self._contents["fingerprint"])

    @property
    def problem(self) -> str:
        """Why slabio's records of it cannot be used, if they cannot."""
        return str(self._contents["problem"])

    @property
    def damage(self) -> list[str]:
        """What has made cells missing that may have been written."""
        return list(self._contents["damage"])

    @property
    def unreadable(self) -> list[str]:
        """What it holds that slabio cannot read, and why."""
        return list(self._contents["unreadable"])

    def verify(self) -> Verification:
        """See `slabio.verify`."""
        return verify(self.path)


def open(path: Path) -> File:
    """Opens a NetCDF or HDF5 file for reading, whoever wrote it. It needs neither mpiexec nor mpi4py."""
    return File(path)


def verify(path: Path) -> Verification:
    """Reads all that slabio wrote to a file, and compares it with the checksums that it took."""
    try:
        flaws, *rest = _native.verify(os.path.expanduser(path))
    except NotFoundError as error:
        raise NoSuchFileError(str(error), error.code) from None
    kinds: tuple[Literal["missing", "corrupt", "unreadable"], ...] = ("missing", "corrupt", "unreadable")
    return Verification([Flaw(kinds[kind], *others) for kind, *others in flaws], *rest)
