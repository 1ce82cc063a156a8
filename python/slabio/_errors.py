"""slabio's failures, as exceptions."""

import enum


class ErrorCode(enum.IntEnum):
    """What kind of thing went wrong. The numbers are those of C++, C and Fortran."""

    invalid_argument = 1
    schema_mismatch = 2
    settings = 3
    io = 4
    bad_file = 5
    unsupported = 6
    not_found = 7
    exists = 8
    locked = 9
    missing_data = 10
    usage = 11
    rank_left = 12
    out_of_memory = 13
    internal = 14
    device = 15


class Error(Exception):
    """Every failure of slabio. The message names the file, variable, rank and cause, where they apply."""

    code: ErrorCode

    def __init__(self, message: str, code: int = ErrorCode.invalid_argument) -> None:
        Exception.__init__(self, message)
        self.code = ErrorCode(code)

    def __str__(self) -> str:
        return str(self.args[0])

    def __reduce__(self) -> tuple[type["Error"], tuple[str, int]]:
        return type(self), (str(self), self.code)


class InvalidArgumentError(Error, ValueError):
    """A name, box, array or option that cannot be right."""


class BadIndexError(Error, IndexError):
    """An index that is out of range, or of a kind that slabio does not take."""


class NotFoundError(Error, KeyError):
    """There is no such variable, dimension or group."""


class NoSuchFileError(Error, FileNotFoundError):
    """There is no such file."""


def error_for(code: int, message: str, is_bad_index: bool = False) -> Error:
    if is_bad_index:
        return BadIndexError(message, code)
    if code == ErrorCode.not_found:
        return NotFoundError(message, code)
    return (InvalidArgumentError if code == ErrorCode.invalid_argument else Error)(message, code)
