"""The archive for a machine with a GPU, run in a root that has a shell and little else."""

import re
import shutil
from pathlib import Path

import pytest

from programs import BUILD, CMAKE, run

TOOLS = ["sh", "dirname", "env", "grep", "mktemp", "rm", "timeout"]
ENTER = """for folder in dev proc sys; do mkdir $0/$folder && mount --rbind /$folder $0/$folder || exit; done
    exec "$(command -v env)" -i PATH=/bin "$(PATH=$PATH:/usr/sbin command -v chroot)" $0 "$@"
"""


@pytest.fixture(scope="module")
def archive():
    run(CMAKE, "--build", BUILD, "--target", "gpu_archive", seconds=500)
    return BUILD / "slabio-gpu.tar.xz"


@pytest.fixture
def bare_root(archive, tmp_path):
    for folder in ("bin", "tmp"):
        (tmp_path / folder).mkdir()
    for tool in TOOLS:
        shutil.copy(shutil.which(tool), tmp_path / "bin")
        for library in re.findall(r"\s/(\S+) \(", run("ldd", shutil.which(tool)).stdout):
            (tmp_path / library).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(Path("/", library), tmp_path / library)
    run("tar", "xf", archive, cwd=tmp_path)
    return tmp_path


def check_in(root, status):
    enter = ["--map-root-user", "--mount", "sh", "-c", ENTER, root]
    return run("unshare", *enter, "/slabio-gpu/check", "/tmp", 4, status=status).stdout


def test_it_is_under_60_mb(archive):
    assert archive.stat().st_size < 60e6


def test_it_runs_with_the_dependencies_out_of_reach(bare_root):
    output = check_in(bare_root, status=77)  # The root has no driver either.
    assert re.search(r"PASSED  \] [1-9]\d+ tests", output)
    assert "device-put / cudaMemcpy-then-put" in output
    assert "NO GPU" in output
    assert list((bare_root / "tmp").iterdir()) == []


def test_a_step_that_fails_fails_it(bare_root):
    (bare_root / "slabio-gpu" / "libexec" / "mpi_tests").unlink()
    assert "FAILED: writers" in check_in(bare_root, status=1)
