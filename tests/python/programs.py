"""Runs the built programs, always with a time-out."""

import glob
import json
import os
import re
import subprocess
import time
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["TEST_BUILD_DIR"])
MPIEXEC = os.environ["TEST_MPIEXEC"]
CMAKE = os.environ["TEST_CMAKE"]
MPIFORT = os.environ.get("TEST_MPIFORT")  # unset without the Fortran module
CACHE = dict(re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE))
# For another build on this one's stack.
SAME_STACK = [
    f"-D{key}={CACHE[key]}"
    for key in (
        "CMAKE_PREFIX_PATH",
        "HDF5_ROOT",
        "MPI_CXX_COMPILER",
        "CMAKE_C_COMPILER",
        "CMAKE_CXX_COMPILER",
        "CMAKE_Fortran_COMPILER",
    )
    if key in CACHE
]
# And without optimisation, in the same units as this build, whose core they share.
QUICK_BUILD = [
    "-DCMAKE_BUILD_TYPE=None",
    f"-DCMAKE_CXX_COMPILER_LAUNCHER={SOURCE / 'tests' / 'python' / 'share_objects.sh'}",
    *(f"-D{key}={value}" for key, value in CACHE.items() if key.startswith("CMAKE_UNITY_BUILD")),
    "-DSLABIO_CUDA=OFF",
    "-DSLABIO_PYTHON_PACKAGE=OFF",
    "-DSLABIO_WERROR=ON",
    *SAME_STACK,
]

# The statuses of a job that ends by SIGKILL: by itself, under Hydra and under Open MPI's launcher.
KILLED = (-9, 9, 137)
# Open MPI's launcher would wait two seconds before it kills such a job's other ranks.
NO_GRACE = {"OMPI_MCA_odls_base_sigkill_timeout": "0", "PRTE_MCA_odls_base_sigkill_timeout": "0"}

HAS_PACKAGE = (BUILD / "python" / "slabio").exists()

every_format = pytest.mark.parametrize("extension", ["nc", "h5", "cdf5"])


def preloading(library, **settings):
    """The environment that loads one of the libraries of tests/programs into a program."""
    return {"LD_PRELOAD": str(BUILD / "tests" / f"lib{library}.so")} | {
        name: str(value) for name, value in settings.items()
    }


def command_for(program, arguments, ranks=None, seconds=120):
    built = BUILD / "bin" / program
    command = [built if built.exists() else program, *arguments]
    if ranks:
        command = [MPIEXEC, "-n", ranks, *command]
    return ["timeout", "--kill-after=5", *map(str, [seconds, *command])]


def run(program, *arguments, ranks=None, status=0, env=None, cwd=None, seconds=120):
    """`status` is the exit status to expect, a tuple of those to accept, or None for any but 0."""
    accepted = status if isinstance(status, tuple) else (status,)
    done = subprocess.run(
        command_for(program, arguments, ranks, seconds),
        capture_output=True,
        text=True,
        stdin=subprocess.DEVNULL,
        env={**os.environ, **(NO_GRACE if KILLED[0] in accepted else {}), **(env or {})},
        cwd=cwd,
        check=False,
    )
    assert done.returncode != 124, f"timed out\n{done.stdout}{done.stderr}"
    # A rank that was reading a message from the killed one may end first, with MPI's error.
    has_lost_a_rank = KILLED[0] in accepted and "Fatal error in internal_Test" in done.stderr
    is_accepted = done.returncode in accepted or has_lost_a_rank or (status is None and done.returncode != 0)
    assert is_accepted, done.stdout + done.stderr
    return done


def interrupt(command, folder, signal):
    """Runs a command in a folder, signals it once its scratch folder has a file, and gives how it ended."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    job = subprocess.Popen(command, cwd=folder, text=True, **pipes)
    try:
        deadline = time.monotonic() + 60
        while not glob.glob("*/*", root_dir=folder):
            assert job.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.002)
        job.send_signal(signal)
        output = job.communicate(timeout=30)  # It waits for all ranks, which hold the pipes.
        return subprocess.CompletedProcess(command, job.returncode, *output)
    finally:
        job.kill()


def info(path):
    return json.loads(run("slabio", "info", path, "--json").stdout)
