"""`slabio check` and `slabio unlock` on one machine. tests/cluster has them on two nodes."""

import os
import subprocess
from pathlib import Path

import pytest

from programs import KILLED, command_for, preloading, run


@pytest.mark.parametrize("ranks", [None, 3])
def test_local_file_system_holds_all_and_nothing_is_left(tmp_path, ranks):
    output = run("slabio", "check", tmp_path, ranks=ranks).stdout
    assert "This tells nothing of several nodes" in output
    assert [line.split()[0] for line in output.splitlines() if line.startswith("  ")][:7] == ["yes"] * 7
    assert "Leave file.coherent at auto, which is true here" in output
    assert os.listdir(tmp_path) == []


def test_disk_that_spoils_writes_fails_the_check(tmp_path):
    done = run("slabio", "check", tmp_path, env=preloading("spoil_writes", SPOIL_BYTES=1000), status=1)
    assert "NO   a node that reopens a file sees what another has synced" in done.stdout
    assert "do not write here" in done.stderr
    assert os.listdir(tmp_path) == []


def test_missing_directory_and_missing_file_are_named(tmp_path):
    assert "nowhere" in run("slabio", "check", tmp_path / "nowhere", status=None).stderr
    assert "nothing.nc: no such file" in run("slabio", "unlock", tmp_path / "nothing.nc", status=1).stderr


def test_unlock_leaves_a_live_writer_alone(tmp_path):
    path = tmp_path / "data.nc"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command_for("scenario", ["pause", path]), text=True, **pipes) as job:
        assert job.stdout.readline() == "paused\n"
        assert "a process of this machine holds the lock" in run("slabio", "unlock", path, status=1).stderr
        job.communicate("\n")
    assert job.returncode == 0
    assert "it was not locked" in run("slabio", "unlock", path).stdout
    assert os.listdir(tmp_path) == [path.name]


def test_local_writer_respects_the_lease_of_one_that_came_through_nfs(tmp_path):
    path = tmp_path / "data.nc"
    lock = Path(f"{path}.slabio-lock")
    lock.write_text('token 7 timeout 0.1 host "node9" space "gone" process 812 since 86400\n')
    done = run("scenario", "write", path, 4, 100, env={"SLABIO_FILE_LOCK_TIMEOUT": "0.1"})
    assert "took over the lock of a dead writer: process 812 on node9" in done.stderr
    assert os.listdir(tmp_path) == [path.name]


def test_unlock_clears_a_dead_writers_lease_and_keeps_its_journal(tmp_path):
    path = tmp_path / "data.nc"
    run("scenario", "write", path, 4, 50, status=KILLED)
    lock = Path(f"{path}.slabio-lock")
    lock.write_text('token 7 timeout 0.2 host "node9" space "gone" process 812 since 86400\n')
    output = run("slabio", "unlock", path).stdout
    assert "cleared the lock of process 812 on node9, which locked it at 1970-01-02 00:00:00 UTC" in output
    assert not lock.exists()
    assert run("scenario", "write", path, 4, 100).stdout == "blocks 50\n"
