"""Linux's NFS client and server. This runs in the guest. The long form adds tests from tests/cluster."""

import json
import os
import sys
from pathlib import Path

import pytest

from nfs_bed import VERSIONS, NfsBed
from nodes import NODES, SERVER

if "TEST_EFFORT" in os.environ:
    from test_values import (  # noqa: F401
        test_campaign_of_few_aggregators_is_exact_for_a_fresh_client,
        test_check_finds_all_that_is_needed_and_the_caches,
        test_reader_on_another_node_follows_a_running_job,
        test_traps_of_caching_clients,
    )


@pytest.fixture(scope="session")
def cluster():
    return NfsBed()


@pytest.fixture(params=[(mount, first) for mount in VERSIONS for first in (NODES[0], SERVER)], ids="-".join)
def mount(request, cluster):
    """With rank 0 on a client and on the server."""
    if request.param[1] == SERVER and request.node.name.startswith("test_traps"):
        pytest.skip("a rank of mpi_tests that sees a local file system puts its model of a client over it")
    cluster.nodes_of_jobs = request.param[1], NODES[1]
    return request.param[0]


@pytest.fixture
def folder(cluster, mount):
    return cluster.new_folder(mount)


def test_values_locks_and_readers_between_the_server_and_two_clients(cluster):
    job = Path(__file__).with_name("nfs_job.py")
    folders = map(cluster.mount_point, VERSIONS)
    output = cluster.run(
        sys.executable, "-m", "mpi4py", job, *folders, ranks=3, nodes=[SERVER, *NODES], seconds=500
    )
    results = [json.loads(line[7:]) for line in output.splitlines() if line.startswith("result ")]
    assert {mount for mount, _, _ in results} == set(VERSIONS), output
    if faults := [f"{mount}, {check}:\n{found}" for mount, check, found in results if found]:
        pytest.fail("\n".join(faults), pytrace=False)
