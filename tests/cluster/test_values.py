"""Exact values between two nodes, on each mount."""

import json
import os
import sys

import pytest

IS_LONG = "TEST_EFFORT" in os.environ
FORMATS = ["h5", "cdf5", "nc"]
COMPARE_KEPT_FILES = """
import json, pathlib, sys, netCDF4
paths = list(pathlib.Path(sys.argv[1]).glob("*.data"))
for path in paths:
    with netCDF4.Dataset(path) as file:
        for name, values in json.loads(path.with_suffix(".json").read_text()).items():
            assert file[name][...].filled(0).ravel().tolist() == values, (path, name)
print(len(paths))
"""


def formats_on(cluster, mount):
    """The long form takes every format on every mount, and the short one takes them in turn."""
    return FORMATS if IS_LONG else [FORMATS[cluster.mounts.index(mount)]]


def run_suite(cluster, mount, folder, tests, ranks, **env):
    env |= {"TEST_TMPDIR": folder, "TEST_EFFORT": os.environ.get("TEST_EFFORT", 1)}
    selected = ":".join(f"*/{tests}/{extension}" for extension in formats_on(cluster, mount))
    seconds = 1800 if IS_LONG else 200
    output = cluster.run("mpi_tests", f"--gtest_filter={selected}", ranks=ranks, env=env, seconds=seconds)
    assert "PASSED" in output


def test_traps_of_caching_clients(cluster, mount, folder):
    run_suite(cluster, mount, folder, "Clients.*", 2)


@pytest.mark.parametrize("ranks", [2, 3] if IS_LONG else [3])
def test_random_layouts_are_exact_for_their_nodes_and_a_fresh_client(cluster, mount, folder, ranks):
    run_suite(cluster, mount, folder, "Layouts.Random*", ranks, TEST_KEEP_IN=folder)
    assert int(cluster.witness(mount, sys.executable, "-c", COMPARE_KEPT_FILES, folder)) >= 3


def test_campaign_of_few_aggregators_is_exact_for_a_fresh_client(cluster, mount, folder, tmp_path):
    for extension in formats_on(cluster, mount):
        path, promises = folder / f"data.{extension}", tmp_path / extension
        codec = "deflate" if extension == "h5" else "none"
        env = {"SLABIO_WRITE_AGGREGATORS": 2, "SLABIO_COMPRESSION_CODEC": codec}
        cluster.run("survivor", path, promises, 1, 2, ranks=4, env=env)
        cluster.run("survivor", path, promises, 2, ranks=3, env=env)
        script = "import netCDF4, sys; print(netCDF4.Dataset(sys.argv[1])['field'][...].ravel().tolist())"
        assert json.loads(cluster.witness(mount, sys.executable, "-c", script, path)) == list(range(1, 721))
        assert "have their checksums" in cluster.witness(mount, "slabio", "verify", path)


def test_reader_on_another_node_follows_a_running_job(cluster, folder):
    path = folder / "live.nc"
    with cluster.start("scenario", "tick", path, nodes=["n1"], ranks=1) as job:
        assert job.stdout.readline() == "ticking\n"
        steps = []
        for _ in range(4):
            found = json.loads(cluster.run("slabio", "info", "--json", path, nodes=["n2"], ranks=1))
            steps.append(found["steps"])
            assert found["variables"]["series"]["stats"]["max"] == found["steps"]
        cluster.do("touch", f"{path}-stop", node="n1")
        assert job.wait(60) == 0
    assert 20 <= steps[0] < steps[-1]


def test_check_finds_all_that_is_needed_and_the_caches(cluster, mount, folder):
    output = cluster.run("slabio", "check", folder)
    assert "from 2 ranks on 2 nodes" in output
    assert "NO" not in output
    assert "no   a node sees at once" in output
    assert "Leave file.coherent at auto" in output
    assert cluster.witness(mount, "ls", "-A", folder) == ""


def test_check_fails_in_a_folder_that_the_nodes_do_not_share(cluster):
    assert "is not shared with rank 0" in cluster.run("slabio", "check", "/dev/shm", status=1)


# Trap: "File exists", and "Stale file handle".
@pytest.mark.parametrize("mount", ["moose", "gluster", "cto"] if IS_LONG else ["gluster"])
def test_benchmark_runs(cluster, folder):
    arguments = [
        "matrix",
        "--size",
        768,
        "--repeats",
        2,
        "--only",
        "@(raw*|slabio-netcdf4*|adios2-tuned-reg*)",
    ]
    assert "slabio-netcdf4-irregular" in cluster.run("slabio-bench", *arguments, "--directory", folder)
