"""The README's program builds against an installed slabio, both ways that the docs give."""

import os
import re

import pytest

from arrays import stored
from programs import BUILD, SOURCE, run

CMAKE = os.environ["TEST_CMAKE"]
WARNINGS = ["-Wall", "-Wextra", "-Wconversion", "-Werror"]


def code_block(page, language):
    return re.search(f"```{language}\n(.*?)```", (SOURCE / page).read_text(), re.DOTALL)[1]


@pytest.fixture
def prefix(tmp_path):
    run(CMAKE, "--install", BUILD, "--prefix", tmp_path / "prefix")
    (tmp_path / "app.cpp").write_text(code_block("README.md", "cpp"))
    return tmp_path / "prefix"


def check_app(app, prefix):
    run(app, ranks=3, cwd=prefix.parent)
    assert stored(prefix.parent / "kernel.nc", "kernel")[::96, 0, 0].tolist() == list(range(0, 960, 96))
    assert "100%" in run(prefix / "bin" / "slabio", "info", prefix.parent / "kernel.nc").stdout


def test_with_cmake(prefix, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(code_block("docs/building.md", "cmake"))
    flags = f"-DCMAKE_CXX_FLAGS={' '.join(WARNINGS)}"
    run(CMAKE, "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}", flags)
    run(CMAKE, "--build", tmp_path / "build")
    check_app(tmp_path / "build" / "app", prefix)


def test_with_pkg_config(prefix, tmp_path):
    package = next(prefix.rglob("slabio.pc"))
    flags = run("pkg-config", "--cflags", "--libs", package).stdout.split()
    run(os.environ["TEST_MPICXX"], "-std=c++20", "app.cpp", "-o", "app", *flags, cwd=tmp_path)
    check_app(tmp_path / "app", prefix)
