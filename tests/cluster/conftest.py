import contextlib
import itertools
import subprocess

import pytest

from bed import MOUNTS, NODES, WITNESS, Bed
from programs import BUILD


class Cluster(Bed):
    """Runs the built programs on the bed."""

    def job(self, program, *arguments, ranks=2, nodes=NODES, env=None, seconds=200):
        settings = {"SLABIO_FILE_LOCK_TIMEOUT": 1, **(env or {})}
        exports = [word for pair in settings.items() for word in ("-genv", *pair)]
        command = [*exports, "-n", ranks, BUILD / "bin" / program, *arguments]
        return self.mpiexec(*command, nodes=nodes, seconds=seconds)

    def run(self, *arguments, status=0, **options):
        """Gives all that the job printed."""
        with self.start(*arguments, **options) as job:
            output, _ = job.communicate()
        assert job.returncode == status, output
        return output

    @contextlib.contextmanager
    def start(self, *arguments, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(self.job(*arguments, **options), text=True, **pipes) as job:
            try:
                yield job
            finally:
                job.terminate()

    def witness(self, mount, *command):
        """Runs a command on a node that has never seen the files."""
        self.boot(WITNESS, [mount])
        command = self.on(WITNESS, *command)
        done = subprocess.run(command, capture_output=True, text=True, timeout=200, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    bed = Cluster(tmp_path_factory.mktemp("bed"))
    yield bed
    bed.close()


@pytest.fixture(params=MOUNTS)
def mount(request):
    return request.param


folder_numbers = itertools.count()


@pytest.fixture
def folder(cluster, mount):
    """A new one in the mount, which only the nodes see."""
    path = cluster.mount_point(mount) / f"test{next(folder_numbers)}"
    cluster.do("mkdir", path, node=NODES[0])
    return path
