"""Parallel scientific I/O to standard files: NetCDF-4, HDF5 and CDF-5.

`open` reads any such file, also that of a job which is running or was killed, and needs no MPI.
`Writer` writes one from the ranks of an mpi4py communicator, or from this process alone.
"""

from . import _native
from ._errors import (
    BadIndexError,
    Error,
    ErrorCode,
    InvalidArgumentError,
    NoSuchFileError,
    NotFoundError,
)
from ._file import File, Group, open, verify
from ._results import (
    BlockStatistics,
    CloseReport,
    Flaw,
    Matches,
    Overlap,
    Range,
    Statistics,
    Verification,
)
from ._schema import Definition, Schema, VariableDefinition
from ._sources import IndexMap
from ._variable import StringVariable, Variable
from ._writer import Span, Writer

__version__: str = _native.version
__all__ = [
    "BadIndexError",
    "BlockStatistics",
    "CloseReport",
    "Definition",
    "Error",
    "ErrorCode",
    "File",
    "Flaw",
    "Group",
    "IndexMap",
    "InvalidArgumentError",
    "Matches",
    "NoSuchFileError",
    "NotFoundError",
    "Overlap",
    "Range",
    "Schema",
    "Span",
    "Statistics",
    "StringVariable",
    "Variable",
    "VariableDefinition",
    "Verification",
    "Writer",
    "open",
    "verify",
]
