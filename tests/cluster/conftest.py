import pytest

from bed import MOUNTS, Bed


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    bed = Bed(tmp_path_factory.mktemp("bed"))
    yield bed
    bed.close()


@pytest.fixture(params=MOUNTS)
def mount(request):
    return request.param


@pytest.fixture
def folder(cluster, mount):
    """A new one in the mount, which only the nodes see."""
    return cluster.new_folder(mount)
