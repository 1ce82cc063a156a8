"""A kernel dies with its page cache under a running writer. TEST_POWER_CUTS sets how often."""

import collections
import os
import random
import sys
import time

import netCDF4
import numpy as np
import pytest

from guest import HERE, Machine
from power_values import FIELD, MATRIX, STEPS, field_at
from programs import preloading

CUTS = int(os.environ.get("TEST_POWER_CUTS", "10"))


@pytest.fixture
def machine(tmp_path):
    (tmp_path / "promises").touch()
    return Machine(tmp_path, ["ext4", "xfs"])


def boot(machine, ranks, *arguments, cut_after=None, env=None):
    """The power goes after so many of the job's turns, and up to 50 ms more. Gives the job's output."""
    command = ["env", *(f"{name}={value}" for name, value in (env or {}).items())]
    command += ["mpiexec", "-n", str(ranks)] if ranks > 1 else []
    command += [sys.executable, "-m", "mpi4py", str(HERE / "power_job.py"), *map(str, arguments)]
    output = ""
    with machine.boot(command, 600) as lines:
        for line in lines:
            output += line
            if cut_after is not None and output.count("writing\n") > cut_after:
                time.sleep(random.uniform(0, 0.05))
                break
    promises = (machine.folder / "promises").read_text()
    (machine.folder / "promises").write_text(promises[: promises.rfind("\n") + 1])  # The last may be torn.
    assert "writing" in output, output
    assert machine.status() == (0 if cut_after is None else 124), output
    return output


def test_all_that_was_checkpointed_is_there_and_each_file_resumes_to_the_exact_values(machine):
    dice = random.Random(CUTS)
    output = ""
    finished = 0
    for cut in range(CUTS + 1):
        ranks = dice.choice([1, 1, 2])
        if cut < CUTS:
            output += boot(machine, ranks, cut, cut_after=dice.randint(0, 60))
        else:
            output += boot(machine, ranks, cut, "finish")
        for path in machine.folder.glob("finished-*"):
            with netCDF4.Dataset(path) as file:
                assert np.array_equal(file["matrix"][...], MATRIX), path
                assert np.array_equal(file["field"][...], [field_at(step) for step in range(STEPS)]), path
                assert np.array_equal(file["state"][...], (STEPS - 1) * FIELD + np.arange(FIELD)), path
            path.unlink()
            finished += 1
    states = collections.Counter(
        line.split()[1] for line in output.splitlines() if line.startswith("checked")
    )
    promises = (machine.folder / "promises").read_text()
    assert states["open"] >= CUTS, "the power is not being cut under running writers"
    assert finished == promises.count("closed") >= 6 + CUTS // 2, "the files are not getting on"
    print(f"\n{CUTS} cuts; {promises.count('step')} checkpoints; {finished} files, found as {dict(states)}")


def test_loss_is_found_where_syncs_do_nothing(machine):
    boot(machine, 1, 0, cut_after=30, env=preloading("skip_syncs"))
    with pytest.raises(AssertionError, match="is lost|has wrong values|slabio.*Error"):
        boot(machine, 1, 1, cut_after=0)
