"""The MPI under a writer, and what becomes of writers that nobody has closed."""

import atexit
import os
import sys
import threading
from typing import Any

from . import _native
from ._errors import Error, ErrorCode, InvalidArgumentError

# A native writer would close its file as it is freed, which is collective. So until then it is kept here,
# with whether it has other ranks.
unclosed: dict[_native.Writer, bool] = {}
# MPI allows one thread at a time to duplicate a communicator, and all writers without one have the same.
opening_alone = threading.Lock()
_has_started_mpi = False


def handle_of(comm: Any) -> int | None:
    """Without a communicator it starts MPI, if need be."""
    global _has_started_mpi
    if comm is None:
        with opening_alone:
            _has_started_mpi = _native.start_mpi() or _has_started_mpi
        return None
    mpi = sys.modules.get("mpi4py.MPI")
    if mpi is None or not isinstance(comm, mpi.Comm):
        raise InvalidArgumentError(f"the first argument is an mpi4py communicator or None, not {comm!r}")
    theirs, ours = (
        text.splitlines()[0].rstrip("\0") for text in (mpi.Get_library_version(), _native.mpi_library())
    )
    if theirs != ours:
        raise Error(f"mpi4py runs on {theirs}, but slabio was built on {ours}", ErrorCode.usage)
    return int(comm.py2f())


@atexit.register
def _at_exit() -> None:
    """It comes before mpi4py's MPI_Finalize, which would do the same, but not know of an exception."""
    has_failed = getattr(sys, "last_value", None) is not None
    for writer, has_others in list(unclosed.items()):
        writer.leave(has_failed and has_others)
    if _has_started_mpi:
        _native.stop_mpi()


def _after_fork() -> None:
    """The parent's writers and its MPI are not the child's to end."""
    atexit.unregister(_at_exit)
    for writer in unclosed:
        _native.keep_for_ever(writer)
    unclosed.clear()


os.register_at_fork(after_in_child=_after_fork)
