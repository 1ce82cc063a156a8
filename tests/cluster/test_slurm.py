"""The job script of docs/cluster.md under Debian's Slurm. It takes three minutes: set TEST_SLURM=1."""

import os
import sys
import time

import pytest

from nodes import NODES, SERVER
from pages import blocks_of

pytestmark = pytest.mark.skipif("TEST_SLURM" not in os.environ, reason="TEST_SLURM is not set")

APP = """
import os, time
import numpy as np, slabio
from mpi4py import MPI

comm, schema = MPI.COMM_WORLD, slabio.Schema()
day = schema.variable("day", "i4", (schema.unlimited_dimension("time"), schema.dimension("x", 2)))
with slabio.Writer(comm, "days.nc", schema, "resume") as writer:
    nodes = comm.gather(os.uname().nodename)
    if comm.rank == 0:
        with open("starts", "a") as log:
            print(writer.found, writer.steps, *sorted(nodes), file=log)
    while not comm.bcast(os.path.exists("enough")):
        step = writer.next_step()
        writer.put(day, slice(comm.rank, comm.rank + 1), np.array([step]))
        writer.end_step()
        time.sleep(0.5)
"""
CHECK = """
import netCDF4, slabio, sys
days = netCDF4.Dataset(sys.argv[1])["day"][:].tolist()
assert days == [[n, n] for n in range(len(days))] and slabio.open(sys.argv[1]).state == "complete"
print(len(days))
"""


def start_slurm(cluster, monkeypatch):
    home = cluster.folder / "slurm"
    home.mkdir()
    socket = home / "munge.socket"
    settings = {
        "ClusterName": "bed",
        "SlurmctldHost": SERVER,
        "SlurmUser": "root",
        "AuthInfo": f"socket={socket},cred_expire=10",  # A requeued job waits that long.
        "StateSaveLocation": home / "state",
        "SlurmdSpoolDir": home / "spool-%n",
        "SlurmctldPidFile": home / "controller.pid",
        "SlurmdPidFile": home / "%n.pid",
        "SlurmctldLogFile": home / "controller.log",
        "SlurmdLogFile": home / "%n.log",
        "ProctrackType": "proctrack/linuxproc",
        "MpiDefault": "pmi2",
        "SlurmdParameters": "config_overrides",
        "KillWait": 2,
        "NodeName": f"{','.join(NODES)} CPUs=1",
        "PartitionName": "all Nodes=ALL Default=YES",
    }
    (home / "slurm.conf").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
    (home / "cgroup.conf").write_text(
        "CgroupPlugin=cgroup/v1\n"
    )  # which needs no mount as long as it is not used
    for name, value in {"SLURM_CONF": str(home / "slurm.conf"), **cluster.mpi_settings}.items():
        monkeypatch.setenv(name, value)
    # UCX's addresses are too long for this Slurm's PMI.
    for name, value in {"MPIR_CVAR_CH4_NETMOD": "ofi", "FI_PROVIDER": "tcp", "FI_TCP_IFACE": "lan"}.items():
        monkeypatch.setenv(name, value)
    cluster.do("mungekey", "--create", f"--keyfile={home}/key")
    files = [
        f"--{kind}-file={home}/{name}"
        for kind, name in dict(key="key", log="log", pid="pid", seed="seed").items()
    ]
    cluster.do("munged", "--force", f"--socket={socket}", *files)
    cluster.do("slurmctld")
    for node in NODES:
        (home / f"spool-{node}").mkdir()
        cluster.do("sh", "-c", f"slurmd || ! cat {home}/{node}.log", node=node)


def test_the_job_script_outlasts_a_requeue_and_a_time_limit(cluster, monkeypatch):
    start_slurm(cluster, monkeypatch)
    folder = cluster.new_folder("gluster")
    [script] = [block.text for block in blocks_of("docs/cluster.md") if "#SBATCH" in block.text]
    for name, text in {
        "job.sh": script,
        "app": f"#!{sys.executable}{APP}",
        "slabio.toml": "file.lock_timeout = 3",
    }.items():
        (cluster.folder / name).write_text(text)
        cluster.do("install", cluster.folder / name, folder, node=NODES[0])

    def there(command):
        return cluster.do("sh", "-c", f"cd {folder} && {command}", node=NODES[0])

    def wait_for(command, wanted):
        deadline = time.monotonic() + 150
        while wanted not in there(command):
            assert "FAILED" not in there("scontrol show jobs"), there("cat slurm-*.out")
            assert time.monotonic() < deadline, there("cat starts slurm-*.out; scontrol show jobs")
            time.sleep(1)

    submit = "sbatch --parsable --nodes=2 --ntasks-per-node=1 --cpus-per-task=1 --time=1 job.sh"
    first, second = there(submit).strip(), there(submit).strip()
    starts = "touch starts; echo $(wc -l <starts) starts"
    wait_for(starts, "1 starts")
    time.sleep(3)
    there(f"scontrol requeue {first}")
    wait_for(f"scontrol show job {first}", "JobState=TIMEOUT")
    wait_for(starts, "3 starts")
    there("sleep 2; touch enough")
    wait_for(f"scontrol show job {second}", "JobState=COMPLETED")

    found, steps, *nodes = zip(*map(str.split, there("cat starts").splitlines()), strict=True)
    assert (found, nodes) == (("new_file", "partial", "partial"), [(node,) * 3 for node in NODES])
    days = int(cluster.witness("gluster", sys.executable, "-c", CHECK, folder / "days.nc"))
    assert 0 < int(steps[1]) < int(steps[2]) < days
