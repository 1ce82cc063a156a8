"""The Python package as pip builds it, outside the checkout."""

import sys
import zipfile

import pytest

from programs import QUICK_BUILD, run
from test_package import repository_of_source

USE = """
import h5py, netCDF4, slabio, sys, xarray
assert slabio.__file__.startswith(sys.argv[1])
with h5py.File("theirs.h5", "w") as open_meanwhile:
    schema = slabio.Schema()
    schema.variable("v", "f4", schema.dimension("x", 3))
    with slabio.Writer(None, "ours.nc", schema) as writer:
        writer.put("v", [1, 2, 3])
    open_meanwhile["v"] = netCDF4.Dataset("ours.nc")["v"][:]
print(xarray.open_dataset("theirs.h5", engine="slabio")["v"].values, slabio.__version__)
"""


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    return repository_of_source(tmp_path_factory.mktemp("repository") / "slabio")


def pip(*arguments):
    options = [each for each in QUICK_BUILD if "BUILD_TYPE" not in each and "PYTHON_PACKAGE" not in each]
    offline = ["--no-build-isolation", "--no-index", "--no-deps", "--no-cache-dir"]
    environment = {
        "SKBUILD_CMAKE_ARGS": ";".join(options),
        "SKBUILD_CMAKE_BUILD_TYPE": "None",
        "PYTHONPATH": "",
    }
    run(sys.executable, "-m", "pip", *arguments, *offline, env=environment, seconds=800)


def check_works(site, folder):
    version = run("slabio", "--version").stdout.split()[1]
    done = run(sys.executable, "-c", USE, site, env={"PYTHONPATH": str(site)}, cwd=folder)
    assert (done.stdout, done.stderr) == (f"[1. 2. 3.] {version}\n", "")


def test_a_wheel(repository, tmp_path):
    pip("wheel", repository, "--wheel-dir", tmp_path)
    (wheel,) = tmp_path.glob("slabio-*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert {"slabio/py.typed", "slabio/_native.pyi"} <= set(names)
    assert [name for name in names if not name.startswith("slabio")] == []
    pip("install", wheel, "--target", tmp_path / "site")
    check_works(tmp_path / "site", tmp_path)


def test_pip_installs_from_a_git_url(repository, tmp_path):
    pip("install", f"git+{repository.as_uri()}", "--target", tmp_path / "site")
    check_works(tmp_path / "site", tmp_path)
