"""conda-forge's Yambo under `slabio run`, as `.ci/stacks yambo` sets it up."""

import os
import re
import shutil
import subprocess
import tarfile
import time

import numpy as np
import pytest

from programs import BUILD, KILLED, MPIEXEC, SOURCE, command_for, info, preloading, run

SILICON = SOURCE.parent / "shared" / "data" / "yambo" / "silicon.tar.xz"
KERNEL = "j/ndb.BS_PAR_Q1"
YAMBO = ["yambo", "-F", "bse.in", "-J", "j,screen", "-C", "out"]
EVERY = 1 if "TEST_EFFORT" in os.environ else 4

pytestmark = [
    pytest.mark.skipif(not shutil.which("yambo"), reason="no Yambo; `.ci/stacks yambo` has it"),
    pytest.mark.skipif(not SILICON.exists(), reason="silicon's databases are not in ../shared/data/yambo"),
]


@pytest.fixture(autouse=True)
def silicon(tmp_path, monkeypatch):
    with tarfile.open(SILICON) as archive:
        archive.extractall(tmp_path, filter="data")
    shutil.rmtree(tmp_path / "j")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


def assert_spectrum():
    wanted = np.loadtxt("spectrum.txt")
    found = np.loadtxt("out/o-j.eps_q1_diago_bse")[:, 1]
    assert np.abs(found - wanted).max() < 1e-4 * wanted.max()


def kill(setting, number):
    env = preloading("kill_at_call", **{f"TEST_KILL_AT_{setting}": number})
    run("slabio", "run", *YAMBO, ranks=2, status=KILLED, env=env)
    shutil.rmtree("out")


def test_it_gives_the_spectrum():
    report = run("slabio", "run", "--report", *YAMBO, ranks=2).stderr
    assert re.findall(r"BS_PAR_Q1: (slabio.*);", report) == ["slabio"]
    assert_spectrum()
    assert info(KERNEL)["state"] == "partial"  # Half of the matrix is never written.
    assert "352244 cells have their checksums" in run("slabio", "verify", KERNEL, status=1).stdout


MOMENTS = [
    *(("SYNC", each) for each in range(1, 22, EVERY)),
    *(("PUT", each) for each in range(1, 170, 21 * EVERY)),
]


@pytest.mark.parametrize("moment", MOMENTS, ids=str)
def test_a_killed_run_restarts_with_slabio_and_without(tmp_path, moment):
    kill(*moment)
    shutil.copytree("j", "killed")
    run("slabio", "run", *YAMBO, ranks=2)
    assert_spectrum()
    for folder in ("j", "out"):
        shutil.rmtree(folder)
    (tmp_path / "killed").rename("j")
    run(*YAMBO, ranks=1)
    assert_spectrum()


def test_a_restart_keeps_what_was_synced():
    kill("SYNC", 13)
    assert info(KERNEL)["variables"]["BSE_RESONANT"]["written_fraction"] > 0.2


def test_the_kernel_is_drawn_while_it_is_computed(tmp_path):
    text = (tmp_path / "bse.in").read_text()
    (tmp_path / "bse.in").write_text(text.replace("2 | 7", "1 | 14").replace("bss\n", ""))
    command = command_for(MPIEXEC, ["-n", 2, BUILD / "bin" / "slabio", "run", *YAMBO])
    pictures = set()
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as job:
        while job.poll() is None:
            done = run("slabio", "map", KERNEL, "BSE_RESONANT", status=(0, 1))
            pictures |= {done.stdout} if done.returncode == 0 else set()
            time.sleep(0.05)
    assert job.returncode == 0
    assert len(pictures) >= 3
