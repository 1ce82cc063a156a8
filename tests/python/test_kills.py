"""Real jobs under SIGKILL, at seeded places. TEST_KILLS sets how many there are.

tests/programs/survivor.cpp checks, before it goes on, that all that was checkpointed is there and that all
that is reported as written is right; and at the end, the values and statistics of the whole.
"""

import collections
import contextlib
import itertools
import os
import random
import re
import signal
import struct
import subprocess
import time

import netCDF4
import numpy as np

from arrays import same_bits, stored
from programs import KILLED, command_for, preloading, run

KILLS = int(os.environ.get("TEST_KILLS", "36"))
EXTENT = 65536  # of the journal
RUN_STATE = 7  # a kind of frame
WAYS = [
    ("nc", {}),
    ("h5", {}),
    ("cdf5", {}),
    ("nc", {"SLABIO_COMPRESSION_CODEC": "deflate"}),
    ("h5", {"SLABIO_COMPRESSION_CODEC": "deflate"}),
    ("cdf5", {"SLABIO_WRITE_ROUTE": "collective"}),
    ("h5", {"SLABIO_WRITE_ROUTE": "collective", "SLABIO_SYNC_MODE": "independent"}),
    ("nc", {"SLABIO_FILE_FILL": "first"}),
    ("nc", {"SLABIO_SYNC_BACKGROUND": "true", "SLABIO_WRITE_TRANSPORT": "direct"}),
    ("cdf5", {"SLABIO_SYNC_BACKGROUND": "true", "SLABIO_WRITE_TRANSPORT": "posix"}),
    ("h5", {"SLABIO_SYNC_BACKGROUND": "true", "SLABIO_COMPRESSION_CODEC": "deflate"}),
    ("h5", {"SLABIO_SYNC_BACKGROUND": "false", "SLABIO_WRITE_TRANSPORT": "mpiio"}),
]


def run_until_killed(dice, path, settings):
    """Returns how the job was killed, or None if it closed the file first."""
    ranks = dice.randint(1, 3)
    how = dice.choice(["one rank at a call"] * 2 + ["one rank at a time", "all ranks at a time"])
    victim = dice.choice([0, dice.randrange(ranks)])
    env = {**os.environ, **settings}
    if how == "one rank at a call":
        call = dice.randint(1, dice.choice([30, 150]))
        env |= preloading("kill_at_write", KILL_IN_FILE=f"{path}*", KILL_RANK=victim, KILL_AT_WRITE=call)
    arguments = [path, path.with_name("promises"), dice.randrange(10**6), dice.choice([0, 2, 5, 5, 5])]
    delay = dice.uniform(0, 0.1)
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command_for("survivor", arguments, ranks), env=env, text=True, **pipes) as job:
        output = "".join(job.stdout.readline() for _ in range(ranks))
        processes = [int(number) for number in re.findall(r"^process (\d+)$", output, re.MULTILINE)]
        if how != "one rank at a call" and "WRONG" not in output:
            assert len(processes) == ranks, f"the job did not get to its writing\n{output}{job.stdout.read()}"
            time.sleep(delay)
            for process in processes if how == "all ranks at a time" else [processes[victim]]:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(process, signal.SIGKILL)
        output += job.stdout.read()
    # Hydra itself fails if a rank is killed inside MPI_Finalize.
    broke_launcher = job.returncode == 255 and output.count("closed\n") == ranks and "Broken pipe" in output
    assert job.returncode in (0, *KILLED) or broke_launcher, f"it ended with {job.returncode}\n{output}"
    assert "WRONG" not in output, output
    return None if "closed\n" in output else how


def has_patch_under_way(path):
    """In the file's tail, or by the state of the journal's last run (docs/format.md)."""
    journal = path.with_name(f"{path.name}.slabio-journal")
    content = journal.read_bytes() if journal.exists() else b""
    states = [
        struct.unpack_from("<5Q", content, offset + 17)
        for offset in range(EXTENT, len(content) - 128, EXTENT)
        if content[offset + 16] == RUN_STATE
    ]
    _, begun, retired, _, _ = states[-1] if states else [0] * 5
    return begun > retired or path.read_bytes().endswith(b"SLBPATCH")


def look_with_stock_tools(path):
    """They know nothing of a pending patch, and only then may they fail."""
    if not path.exists():
        return "no file yet"
    if not has_patch_under_way(path):
        with netCDF4.Dataset(path) as file:
            assert [file[name][...].ndim for name in ("matrix", "field", "state")] == [2, 3, 1]
        return "stock tools read it"
    done = subprocess.run(command_for("ncdump", [path]), capture_output=True, check=False)
    return f"a patch was pending, and ncdump {'read it' if done.returncode == 0 else 'failed'}"


def test_killed_jobs_lose_nothing_that_was_checkpointed(tmp_path):
    dice = random.Random(2026)
    kills, states = collections.Counter(), collections.Counter()
    for number, (extension, settings) in enumerate(itertools.cycle(WAYS)):
        path = tmp_path / str(number) / f"data.{extension}"
        path.parent.mkdir()
        for _ in range(min(3, KILLS - kills.total())):
            if how := run_until_killed(dice, path, settings):
                kills[how] += 1
                states[look_with_stock_tools(path)] += 1
        run("survivor", path, path.with_name("promises"), number, ranks=dice.randint(1, 3), env=settings)
        assert same_bits(stored(path, "matrix"), np.arange(1.0, 36 * 36 + 1).reshape(36, 36))
        assert same_bits(stored(path, "field"), np.arange(1, 721, dtype="f4").reshape(5, 12, 12))
        if kills.total() >= KILLS:
            break
        assert number < 3 * KILLS, "the jobs are not being killed"
    assert kills["one rank at a call"] > 0, "the preloaded library kills nothing"
    print(f"\n{kills.total()} kills of {number + 1} files: {dict(kills)}\n{dict(states)}")
