"""The checks of test_nfs.py, all in one MPI job, since a start takes seconds in the guest.

nfs_job.py FOLDER...    with a rank each on the server, n1 and n2; prints a line for each check and folder
"""

import fcntl
import json
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from mpi4py import MPI

import slabio

WORLD = MPI.COMM_WORLD
SERVER, N1, N2 = range(3)
CELLS = 2048
BLOCK = 128
VALUES = np.arange(1, CELLS + 1, dtype="i4")
faults: list[str] = []


@contextmanager
def noting_faults() -> Iterator[None]:
    """So that this rank stays for the collective calls that follow."""
    try:
        yield
    except Exception:
        faults.append(f"rank {WORLD.rank}: {traceback.format_exc()}")


def on(rank: int, work: Callable[[], object]) -> None:
    WORLD.Barrier()
    if WORLD.rank == rank:
        with noting_faults():
            work()
    WORLD.Barrier()


def writer_of(comm: MPI.Comm, path: Path, **settings: object) -> slabio.Writer:
    schema = slabio.Schema()
    schema.variable("line", "i4", schema.dimension("x", CELLS))
    settings = {"file.lock_timeout": 2, "write.buffer": "1 MiB", **settings}
    return slabio.Writer(comm, path, schema, settings=settings)


def is_exact(path: Path) -> None:
    with slabio.open(path) as file:
        assert np.array_equal(file["line"][...].filled(0), VALUES), f"{path} has other values"
        assert file.verify().sound


def refuses(call: Callable[[], object], words: str) -> None:
    said = "no error"
    try:
        call()
    except slabio.Error as error:
        said = str(error)
    assert any(each in said for each in words.split("|")), said


def write_blocks_between_maps(comm: MPI.Comm, path: Path, **settings: object) -> None:
    """Ranks write into the same pages, alone and through the exchange, and overwrite one another's cells."""

    def put_map(rest: int, shift: int = 0) -> None:
        cells = np.arange(
            BLOCK * comm.size + 4 * ((comm.rank + shift) % comm.size) + rest, CELLS, 4 * comm.size
        )
        writer.put_all([("line", slabio.IndexMap(cells), VALUES[cells] - shift)])

    with writer_of(comm, path, **settings) as writer:
        put_map(0, shift=1)
        writer.checkpoint()
        assert np.array_equal(writer.get("line", np.s_[CELLS - 4 :: 4]), VALUES[CELLS - 4 :: 4] - 1)
        writer.put_all()
        block = np.s_[BLOCK * comm.rank : BLOCK * (comm.rank + 1)]
        writer.put("line", block, VALUES[block])
        writer.checkpoint()
        for rest in (1, 0, 2, 3):
            put_map(rest)
            writer.checkpoint()


def values_are_exact(folder: Path, first: int, second: int) -> None:
    """The third node has never seen the files."""
    comm = WORLD.Split(WORLD.rank in (first, second), WORLD.rank != first)
    ways = {"nc": {"compression.codec": "deflate"}, "h5": {"write.aggregators": "1"}, "cdf5": {}}
    paths = {folder / f"values-{first}{second}.{extension}": way for extension, way in ways.items()}
    for path, way in paths.items():
        if comm.size == 2:
            with noting_faults():
                write_blocks_between_maps(comm, path, **way)
    for path in paths:
        on(SERVER + N1 + N2 - first - second, partial(is_exact, path))


def values_are_exact_on_two_clients(folder: Path) -> None:
    values_are_exact(folder, N1, N2)


def values_are_exact_with_rank_0_on_the_server(folder: Path) -> None:
    values_are_exact(folder, SERVER, N1)


def values_are_exact_with_rank_1_on_the_server(folder: Path) -> None:
    values_are_exact(folder, N2, SERVER)


def file_opens_after_a_client_has_asked_whether_it_exists(folder: Path) -> None:
    for first in (SERVER, N1):
        path = folder / f"asked{first}.nc"
        assert not path.exists()
        comm = WORLD.Split(0, WORLD.rank != first)
        with writer_of(comm, path) as writer:
            writer.put_all([("line", ..., VALUES)] if WORLD.rank == N2 else [])
    assert not (path := folder / "asked.nc").exists()
    on(N1, lambda: write_blocks_between_maps(MPI.COMM_SELF, path))
    is_exact(path)


@contextmanager
def running_on(rank: int, path: Path) -> Iterator[slabio.Writer]:
    """A writer of that rank alone, with a checkpoint of all but the last cell. The others get None."""
    writer = writer_of(MPI.COMM_SELF, path) if WORLD.rank == rank else None
    if writer is not None:
        writer.put("line", np.s_[:-1], VALUES[:-1])
        writer.checkpoint()
    WORLD.Barrier()
    yield writer  # type: ignore[misc]
    WORLD.Barrier()


def finish(writer: slabio.Writer) -> None:
    writer.put("line", np.s_[-1:], VALUES[-1:])
    writer.close()


def reader_on_another_client_outlasts_the_job(folder: Path) -> None:
    """No other node has the journal open, which would keep it alive."""

    def read_on(file: slabio.File) -> None:
        assert np.array_equal(file["line"][:-1], VALUES[:-1])
        file.refresh()
        assert file.state == "complete"

    with running_on(N1, folder / "live.nc") as writer:
        files = []
        on(N2, lambda: files.append(slabio.open(folder / "live.nc")))
        on(N1, lambda: finish(writer))
        on(N2, lambda: read_on(files.pop()))


def second_writer_is_refused_on_a_client_and_on_the_server(folder: Path) -> None:
    for first, second in [(N1, N2), (N1, SERVER), (SERVER, N1)]:
        path = folder / f"twice{first}{second}.h5"
        with running_on(first, path) as writer:
            on(second, partial(refuses, partial(writer_of, MPI.COMM_SELF, path), "another writer"))
            on(first, partial(finish, writer))


def lock_of_hdf5_holds_between_clients(folder: Path) -> None:
    def can_lock(operation: int) -> bool:
        with path.open("r+b") as file:
            try:
                fcntl.flock(file, operation | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
        return True

    def expect(shared: bool, exclusive: bool) -> None:
        assert (can_lock(fcntl.LOCK_SH), can_lock(fcntl.LOCK_EX)) == (shared, exclusive)

    with running_on(N1, path := folder / "locked.h5") as writer:
        on(N2, lambda: expect(shared=True, exclusive=False))
        on(N1, lambda: finish(writer))
    on(N2, lambda: expect(shared=True, exclusive=True))
    with path.open("r+b") as file:
        on(N2, lambda: fcntl.flock(file, fcntl.LOCK_EX))
        on(N1, lambda: refuses(lambda: writer_of(MPI.COMM_SELF, path), "another writer"))


def removal_on_any_node_fails_the_close(folder: Path) -> None:
    for remover, suffix in [(N1, ""), (N2, ""), (N1, ".slabio-journal"), (SERVER, ".slabio-journal")]:
        with running_on(N1, path := folder / f"removed{remover}{len(suffix)}.cdf5") as writer:
            on(remover, Path(f"{path}{suffix}").unlink)
            on(N1, partial(refuses, partial(finish, writer), "removed or replaced|Stale file handle"))


def cut_by_another_client_fails_the_close(folder: Path) -> None:
    with running_on(N1, path := folder / "cut.nc") as writer:
        on(N2, lambda: path.write_bytes(b""))
        on(N1, lambda: refuses(lambda: finish(writer), "another program has changed the file"))


CHECKS = [
    values_are_exact_on_two_clients,
    values_are_exact_with_rank_0_on_the_server,
    values_are_exact_with_rank_1_on_the_server,
    file_opens_after_a_client_has_asked_whether_it_exists,
    reader_on_another_client_outlasts_the_job,
    second_writer_is_refused_on_a_client_and_on_the_server,
    lock_of_hdf5_holds_between_clients,
    removal_on_any_node_fails_the_close,
    cut_by_another_client_fails_the_close,
]

if __name__ == "__main__":
    for folder in map(Path, sys.argv[1:]):
        for check in CHECKS:
            if WORLD.rank == SERVER:
                (folder / check.__name__).mkdir()
            WORLD.Barrier()
            with noting_faults():
                check(folder / check.__name__)
            found = "".join(WORLD.allreduce(faults))
            faults.clear()
            if WORLD.rank == SERVER:
                print("result", json.dumps([folder.name, check.__name__, found]), flush=True)
