"""Writers that are killed, outlive MPI, or are left behind."""

import itertools
import os

import pytest

from arrays import SCENARIO_MATRIX, same_bits, stored
from programs import KILLED, every_format, info, preloading, run

THROUGH_MPI_IO = {"SLABIO_WRITE_ROUTE": "collective"}


def numbers_after(word, output):
    return [int(line.split()[1]) for line in output.splitlines() if line.startswith(word)]


def written_fraction(path):
    return info(path)["variables"]["matrix"]["written_fraction"]


# Trap: Yambo hangs, since finished blocks skip their collective sync.
@every_format
@pytest.mark.parametrize(("first", "second", "edge"), [(2, 2, 4), (3, 1, 4), (2, 3, 7), (1, 4, 3)])
def test_run_killed_at_38_percent_resumes_on_any_rank_count(tmp_path, extension, first, second, edge):
    path = tmp_path / f"data.{extension}"
    run("scenario", "write", path, 4, 38, ranks=first, status=KILLED)
    fraction = written_fraction(path)
    assert info(path)["state"] == "open"
    assert (
        0.3 <= fraction <= 0.45 if first == 1 else 0.1 <= fraction <= 0.8
    )  # The others do not wait for rank 0.

    redone = sum(numbers_after("blocks", run("scenario", "write", path, edge, 100, ranks=second).stdout))
    assert redone == round(100 * (1 - fraction)) if edge == 4 else 0 < redone <= (-(-40 // edge)) ** 2
    assert same_bits(stored(path, "matrix"), SCENARIO_MATRIX)
    stats = info(path)["variables"]["matrix"]["stats"]
    assert [stats[key] for key in ("min", "max", "count", "quality")] == [1, 1600, 1600, "exact"]
    assert os.listdir(tmp_path) == [path.name]


@every_format
def test_repeated_kills_only_gain_ground(tmp_path, extension):
    path = tmp_path / f"data.{extension}"
    fractions = []
    for ranks, edge in [(3, 4), (1, 3), (2, 2)]:
        run("scenario", "write", path, edge, 50, ranks=ranks, status=KILLED)
        fractions.append(written_fraction(path))
    assert 0 < fractions[0] < fractions[1] < fractions[2] < 1
    run("scenario", "write", path, 5, 100, ranks=2)
    assert same_bits(stored(path, "matrix"), SCENARIO_MATRIX)


def is_killed_at_opening(number, program, *arguments, ranks=None):
    killer = preloading("kill_at_opening", KILL_AT_OPENING=number)
    return (
        run(program, *arguments, ranks=ranks, env=killer | THROUGH_MPI_IO, status=(0, *KILLED)).returncode
        != 0
    )


# Trap: Open MPI locks a semaphore while it opens a file, and that outlives the job.
@every_format
def test_job_killed_while_mpi_opens_a_file_holds_up_no_later_one(tmp_path, extension):
    for number in itertools.count(1):
        path = tmp_path / f"opened{number}.{extension}"
        writing = ("scenario", "write", path, 4, 100)
        if not is_killed_at_opening(number, *writing, ranks=2):
            break
        run(*writing, ranks=2, seconds=30, env=THROUGH_MPI_IO)
        assert same_bits(stored(path, "matrix"), SCENARIO_MATRIX)
    if number == 1:
        pytest.skip("this MPI opens files without a semaphore")
    assert not is_killed_at_opening(1, "slabio", "info", path)  # A reader needs no MPI-IO.
    assert written_fraction(path) == 1


# Trap: PnetCDF aborts.
@every_format
def test_writer_and_reader_may_outlive_mpi(tmp_path, extension):
    path = tmp_path / f"data.{extension}"
    output = run("scenario", "outlive_mpi", path, ranks=2).stdout
    for message in ("the writer is closed", "MPI_Finalize has closed the file", "MPI is not running"):
        assert output.count(message) == 2
    assert info(path)["state"] == "complete"
    assert same_bits(stored(path, "matrix"), SCENARIO_MATRIX)


@every_format
def test_unwinding_rank_saves_its_blocks_and_does_not_wait_for_ever(tmp_path, extension):
    path = tmp_path / f"data.{extension}"
    done = run("scenario", "abandon", path, ranks=3)
    assert "rank 0: an exception is destroying the writer" in done.stderr
    assert "did not come in time" in done.stderr
    assert done.stdout.count("made another rank abandon the file") == 2
    assert (info(path)["state"], written_fraction(path)) == ("open", 0.03)
    run("scenario", "write", path, 4, 100, ranks=2)
    assert same_bits(stored(path, "matrix"), SCENARIO_MATRIX)


@every_format
def test_exit_on_one_rank_ends_the_job(tmp_path, extension):
    path = tmp_path / f"data.{extension}"
    run("scenario", "exit_early", path, ranks=2, status=None)
    assert written_fraction(path) == 1


def extra_mib(scenario, path, env):
    """The most that it adds to the memory of either of two ranks."""
    extra = numbers_after("MiB", run("scenario", scenario, path, ranks=2, env=env).stdout)
    assert len(extra) == 2
    return max(extra)


@every_format
@pytest.mark.parametrize(("mode", "buffer"), [("min_blocks", 2), ("min_blocks", 24), ("off", 24)])
def test_extra_memory_stays_under_twice_the_buffer_plus_32_mib(tmp_path, extension, mode, buffer):
    path = tmp_path / f"data.{extension}"
    env = {"SLABIO_WRITE_BUFFER": f"{buffer} MiB", "SLABIO_SYNC_MODE": mode, "SLABIO_SYNC_CHECKPOINTS": "2"}
    extra = extra_mib("memory", path, env)
    path.unlink()
    assert extra < buffer + 32


@pytest.mark.parametrize(
    ("scenario", "extension", "setting"),
    [
        ("batch_memory", "nc", {}),
        ("batch_memory", "cdf5", {"SLABIO_WRITE_ROUTE": "collective"}),
        ("memory", "h5", {"SLABIO_COMPRESSION_CODEC": "deflate", "SLABIO_SYNC_MODE": "off"}),
    ],
)
def test_batches_and_compression_keep_that_bound(tmp_path, scenario, extension, setting):
    path = tmp_path / f"data.{extension}"
    env = {"SLABIO_WRITE_BUFFER": "2 MiB", **setting}
    extra = extra_mib(scenario, path, env)
    path.unlink()
    assert extra < 2 * 2 + 32


# The second has nearly the largest chunks that its buffer allows, and its checkpoints replace some.
@pytest.mark.parametrize(("buffer", "edge", "mode"), [(8, 512, "off"), (32, 1000, "min_blocks")])
def test_zstd_and_large_chunks_keep_that_bound(tmp_path, buffer, edge, mode):
    path = tmp_path / "data.h5"
    env = {
        "SLABIO_WRITE_BUFFER": f"{buffer} MiB",
        "SLABIO_CHUNKING_SIZE": str(edge),
        "SLABIO_COMPRESSION_CODEC": "zstd",
        "SLABIO_SYNC_MODE": mode,
        "SLABIO_SYNC_CHECKPOINTS": "4",
    }
    assert extra_mib("memory", path, env) < 2 * buffer + 32
    run("slabio", "verify", path)
