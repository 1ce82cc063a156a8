"""What else may happen to a file while it is being written: other programs, other jobs, and `rm`."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest

import slabio
from programs import KILLED, MPIEXEC, command_for, every_format, run
from scripts import run_script

hdf5_formats = pytest.mark.parametrize("extension", ["nc", "h5"])


def writer_of(path, mode="create"):
    schema = slabio.Schema()
    schema.variable("v", "f8", (schema.unlimited_dimension("t"), schema.dimension("n", 3000)))
    return slabio.Writer(None, path, schema, mode)


def add_steps(writer, count):
    for _ in range(count):
        writer.put("v", np.full(3000, 1.0 + writer.next_step()))


def first_cells(path):
    with netCDF4.Dataset(path) as file:
        return file["v"][:, 0].tolist()


def other_program(path, statement, *, locks=True, status=0):
    env = {"HDF5_USE_FILE_LOCKING": str(locks).upper()}
    script = f"import netCDF4, sys; path = sys.argv[1]; {statement}"
    return run(sys.executable, "-c", script, path, env=env, status=status).stdout


@hdf5_formats
@pytest.mark.parametrize("mode", ["create", "resume"])
def test_stock_writers_stay_out_and_readers_get_in_until_the_close(tmp_path, extension, mode):
    path = tmp_path / f"data.{extension}"
    writer_of(path).close()
    with writer_of(path, mode) as writer:
        add_steps(writer, 2)
        writer.checkpoint()
        with pytest.raises(OSError, match="unable to lock"):
            h5py.File(path, "r+")
        assert first_cells(path) == [1, 2]
        with slabio.open(path) as file:
            assert file.steps == 2
        add_steps(writer, 1)
    assert first_cells(path) == [1, 2, 3]
    h5py.File(path, "r+").close()


@pytest.mark.parametrize("mode", ["create", "resume", "append"])
def test_file_that_a_stock_writer_has_open_is_refused_and_left_alone(tmp_path, mode):
    path = tmp_path / "data.nc"
    with netCDF4.Dataset(path, "w") as stock:
        stock.title = "theirs"
        with pytest.raises(slabio.Error, match="another writer has the file open") as refusal:
            writer_of(path, mode)
    assert refusal.value.code == slabio.ErrorCode.locked
    assert os.listdir(tmp_path) == [path.name]
    with netCDF4.Dataset(path) as stock:
        assert stock.title == "theirs"


def test_stock_reader_does_not_keep_a_writer_out(tmp_path):
    path = tmp_path / "data.nc"
    writer_of(path).close()
    with netCDF4.Dataset(path), writer_of(path, "resume") as writer:
        add_steps(writer, 1)
    assert first_cells(path) == [1]


@pytest.mark.parametrize(
    ("extension", "statement"),
    [
        ("nc", "netCDF4.Dataset(path, 'a').close()"),
        ("h5", "open(path, 'w').close()"),
        ("cdf5", "open(path, 'w').close()"),
        ("cdf5", "f = netCDF4.Dataset(path, 'a'); f.title = 'theirs'; f.close()"),
        ("cdf5", "f = netCDF4.Dataset(path, 'a'); f['v'][len(f['v'])] = -1; f.close()"),
    ],
)
@pytest.mark.parametrize("later_steps", [0, 2])
def test_change_by_a_program_that_takes_no_lock_fails_the_close(tmp_path, extension, statement, later_steps):
    path = tmp_path / f"data.{extension}"
    writer = writer_of(path)
    add_steps(writer, 2)
    writer.checkpoint()
    writer.next_step()
    other_program(path, statement, locks=False)
    with contextlib.suppress(slabio.Error):
        writer.put("v", np.full(3000, 3.0))
        add_steps(writer, later_steps)
    with pytest.raises(slabio.Error, match="another program has changed the file"):
        writer.close()


def replace(path):
    os.replace(shutil.copy(path, f"{path}-copy"), path)


def journal_of(path):
    return f"{path}.slabio-journal"


@every_format
@pytest.mark.parametrize(
    "harm",
    [
        os.remove,
        replace,
        lambda path: os.remove(journal_of(path)),
        lambda path: replace(journal_of(path)),
        lambda path: shutil.rmtree(path.parent),
    ],
    ids=["file removed", "file replaced", "journal removed", "journal replaced", "folder removed"],
)
def test_removal_is_an_error_at_the_next_checkpoint_and_at_the_close(tmp_path, extension, harm):
    def harmed_writer(name):
        (tmp_path / name).mkdir()
        writer = writer_of(tmp_path / name / f"data.{extension}")
        add_steps(writer, 1)
        writer.checkpoint()
        harm(tmp_path / name / f"data.{extension}")
        return writer

    idle, busy, closing = map(harmed_writer, ["idle", "busy", "closing"])
    busy.put("v", np.zeros(3000))
    for call in (idle.checkpoint, idle.close, busy.checkpoint, busy.close, closing.close):
        with pytest.raises(slabio.Error, match="removed or replaced"):
            call()


def test_file_that_is_only_renamed_is_finished(tmp_path):
    with writer_of(tmp_path / "draft.nc") as writer:
        add_steps(writer, 1)
        os.rename(tmp_path / "draft.nc", tmp_path / "final.nc")
        add_steps(writer, 1)
    assert first_cells(tmp_path / "final.nc") == [1, 2]
    assert os.listdir(tmp_path) == ["final.nc"]


def test_forked_child_does_not_keep_a_dead_writers_locks(tmp_path):
    script = """
        schema = slabio.Schema()
        schema.variable("v", "f8", (schema.unlimited_dimension("t"), schema.dimension("n", 3000)))
        writer = slabio.Writer(None, "data.nc", schema)
        told, tells = os.pipe()
        if (child := os.fork()) == 0:
            import time
            os.setsid()
            os.closerange(0, 3)
            os.write(tells, b"!")
            time.sleep(60)
            os._exit(0)
        os.read(told, 1)
        print(child, flush=True)
        os.kill(os.getpid(), 9)
    """
    child = int(run_script(tmp_path, script, status=KILLED).stdout)
    try:
        writer_of(tmp_path / "data.nc", "resume").close()
        h5py.File(tmp_path / "data.nc", "r+").close()
    finally:
        os.kill(child, signal.SIGKILL)


@pytest.mark.skipif("HYDRA" not in run(MPIEXEC, "--version").stdout, reason="needs MPICH's launcher")
def test_lock_lasts_while_a_rank_outlives_rank_0(tmp_path):
    (tmp_path / "job.py").write_text(
        "import os, time, slabio\n"
        "from mpi4py import MPI\n"
        "writer = slabio.Writer(MPI.COMM_WORLD, 'data.nc', slabio.Schema())\n"
        "pids = MPI.COMM_WORLD.allgather((os.getppid(), os.getpid()))\n"
        "if MPI.COMM_WORLD.rank == 0: print(*pids[0], pids[1][1], flush=True)\n"
        "time.sleep(60)\n"
    )

    def kill(process):
        """It stays as a zombie, with no other thread."""
        os.kill(process, signal.SIGKILL)
        status = Path(f"/proc/{process}/status")
        while not all(line in status.read_text() for line in ("State:\tZ", "Threads:\t1\n")):
            time.sleep(0.01)

    command = command_for(sys.executable, ["job.py"], ranks=2)
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as job:
        launcher, first, second = map(int, job.stdout.readline().split())
        os.kill(launcher, signal.SIGSTOP)  # It would end the other rank.
        try:
            kill(first)
            with pytest.raises(slabio.Error, match="another writer has the file open"):
                slabio.Writer(None, tmp_path / "data.nc", slabio.Schema(), "resume")
            kill(second)
            slabio.Writer(None, tmp_path / "data.nc", slabio.Schema(), "resume").close()
        finally:
            os.kill(launcher, signal.SIGCONT)
