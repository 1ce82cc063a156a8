"""Nodes that die with their caches and their locks. TEST_NODE_KILLS sets how many die at random times."""

import collections
import itertools
import json
import os
import random
import re
import time

import pytest

from bed import MOUNTS
from nodes import NODES

KILLS = int(os.environ.get("TEST_NODE_KILLS", "4"))
WAYS = [
    ("nc", {}),
    ("cdf5", {"SLABIO_SYNC_BACKGROUND": "true"}),
    ("h5", {"SLABIO_COMPRESSION_CODEC": "deflate"}),
    ("nc", {"SLABIO_WRITE_AGGREGATORS": 1}),
    ("h5", {"SLABIO_WRITE_ROUTE": "collective"}),
]
HOLDER = r"process \d+ on n1, which locked it at 20\d\d-\d\d-\d\d \d\d:\d\d:\d\d UTC"
# MooseFS locks a chunk for minutes if its writer dies in a write.
RARE_SIGNS = {"SLABIO_FILE_LOCK_TIMEOUT": 5}


def await_pause(job, ranks=2):
    assert [job.stdout.readline() for _ in range(ranks)] == ["paused\n"] * ranks


def written_fraction(cluster, mount, path):
    found = json.loads(cluster.witness(mount, "slabio", "info", "--json", path))
    return found["variables"]["matrix"]["written_fraction"]


# Traps: MooseFS flushes only the descriptor that is synced, and keeps a dead node's flock.
@pytest.mark.parametrize("mount", ["moose", "gluster"])
def test_requeued_job_gets_on_and_finds_all_that_was_checkpointed(cluster, mount, folder):
    path = folder / "data.nc"
    with cluster.start("scenario", "pause", path, ranks=1, env=RARE_SIGNS) as job:
        await_pause(job, 1)
        refusal = cluster.run("scenario", "write", path, 4, 100, nodes=["n2"], ranks=1, status=1)
        assert re.search(f"another writer has the file open: {HOLDER}", refusal)
        assert "It is alive" in cluster.run("slabio", "unlock", path, nodes=["n2"], ranks=1, status=1)
        time.sleep(0.1)  # into the quiet between two signs of life
        cluster.boot("n1")
    assert written_fraction(cluster, mount, path) == 0.5
    output = cluster.run("scenario", "write", path, 4, 100, nodes=["n2", "n1"])
    assert re.search(f"took over the lock of a dead writer: {HOLDER}", output)
    assert sum(map(int, re.findall(r"blocks (\d+)", output))) == 50
    assert "1600 cells have their checksums" in cluster.witness(mount, "slabio", "verify", path)
    assert cluster.witness(mount, "ls", "-A", folder) == "data.nc\n"


@pytest.mark.parametrize("mount", ["gluster"])
def test_stalled_writer_stops_once_its_lock_is_cleared(cluster, mount, folder):
    path = folder / "data.nc"
    with cluster.start("scenario", "pause", path, ranks=1) as job:
        await_pause(job, 1)
        never = {"SLABIO_FILE_LOCK_TIMEOUT": 0}
        lock = cluster.witness(mount, "cat", f"{path}.slabio-lock")
        process = re.search(r"process (\d+)", lock)[1]
        cluster.do("sh", "-c", f"kill -STOP {process}", node="n1")
        refusal = cluster.run("scenario", "write", path, 4, 100, nodes=["n2"], ranks=1, env=never, status=1)
        assert re.search(f"{HOLDER}.* run `slabio unlock {path}`", refusal)
        assert "cleared the lock" in cluster.run("slabio", "unlock", path, nodes=["n2"], ranks=1)
        cluster.do("sh", "-c", f"kill -CONT {process}", node="n1")
        output, _ = job.communicate("\n")
    assert re.search("this writer (stops|was taken for dead)", output)
    assert written_fraction(cluster, mount, path) == 0.5


def kill_nodes_under_a_job(cluster, dice, mount, path, promises, settings):
    """Returns the nodes that died, or None if the job closed the file first."""
    nodes, ranks = dice.sample(NODES, 2), dice.randint(2, 3)
    arguments = [path, promises, dice.randrange(10**6)]
    with cluster.start("survivor", *arguments, nodes=nodes, ranks=ranks, env=settings) as job:
        output = ""
        # The first run starts at once, and a later one says when it has taken the lock over.
        awaited = "took over" if promises.with_suffix(".killed").exists() else "process"
        while awaited not in output and "closed" not in output and (line := job.stdout.readline()):
            output += line
        time.sleep(dice.uniform(0, 0.25))
        victims = dice.choice([nodes[:1], nodes[1:], nodes])
        for node in victims:
            cluster.crash(node)
        job.terminate()
        output += job.stdout.read()
    for node in victims:
        cluster.boot(node)
    assert "WRONG" not in re.sub("WRONG: .*taken for dead.*", "", output), output
    promises.with_suffix(".killed").touch()
    return (
        None
        if "closed\n" in output
        else " and ".join("rank 0's" if each == nodes[0] else "the other" for each in victims)
    )


def test_nodes_that_die_at_random_times_lose_nothing_that_was_checkpointed(cluster, tmp_path):
    """Each file's job dies twice. All files die once before any dies again, since MooseFS keeps a dead
    client's chunks locked for two minutes; the short form has no time for that."""
    dice = random.Random(2026)
    mounts = itertools.cycle(MOUNTS if KILLS > 20 else ["gluster", "cto"])
    ways = itertools.cycle(WAYS)
    numbers = itertools.count()
    kills, jobs = collections.Counter(), []

    def kill(job):
        if how := kill_nodes_under_a_job(cluster, dice, *job):
            kills[job[0], how] += 1
        return how

    def new_job():
        mount, (extension, settings), number = next(mounts), next(ways), next(numbers)
        assert number < 3 * KILLS, "the jobs are not being killed"
        path = cluster.mount_point(mount) / f"killed{number}.{extension}"
        jobs.append((mount, path, tmp_path / f"promises{number}", settings))
        return jobs[-1]

    unfinished = []
    while kills.total() < KILLS * 2 // 3:
        if kill(job := new_job()):
            unfinished.append(job)
    while kills.total() < KILLS:
        kill(unfinished.pop(0) if unfinished else new_job())
    for _, path, promises, settings in jobs:
        nodes = dice.sample(NODES, 2)
        cluster.run("survivor", path, promises, 1, nodes=nodes, ranks=dice.randint(1, 3), env=settings)
    for mount in {job[0] for job in jobs}:
        script = 'for file; do slabio verify "$file" || exit; done'
        cluster.witness(mount, "sh", "-c", script, "-", *(job[1] for job in jobs if job[0] == mount))
    print(f"\n{kills.total()} kills of {len(jobs)} files: {dict(kills)}")
