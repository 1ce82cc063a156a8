"""This build, installed and moved, or unpacked from its archive."""

import re
import shutil
from pathlib import Path

import pytest

from consumers import (
    LANGUAGES,
    build_with_cmake,
    build_with_pkg_config,
    check_app,
    configure_user,
    write_project,
)
from mocks import empty_library, other_mpi
from programs import BUILD, CMAKE, SOURCE, run


@pytest.mark.parametrize("language", LANGUAGES)
def test_cmake_finds_it_for_each_language(prefix, tmp_path, language):
    """test_manual.py builds the same programs with pkg-config."""
    app = build_with_cmake(prefix, tmp_path, language)
    check_app(app)
    assert "100%" in run(prefix / "bin" / "slabio", "info", app.parent / "kernel.nc").stdout


def test_slabio_run_finds_its_libraries(prefix, tmp_path):
    run(prefix / "bin" / "slabio", "run", BUILD / "bin" / "plain_netcdf", ranks=2, cwd=tmp_path)
    run(prefix / "bin" / "slabio", "verify", tmp_path / "field.nc")
    assert "slabio::run" in "".join(path.read_text() for path in prefix.rglob("slabio-targets.cmake"))


def test_a_program_with_a_second_mpi_is_told_so(prefix, tmp_path):
    if not any(prefix.rglob("libslabio.so")):
        pytest.skip("a static build")
    app = build_with_pkg_config(prefix, tmp_path, list(LANGUAGES)[-1])
    assert "two MPIs" not in run(app, cwd=tmp_path).stderr
    other = empty_library(tmp_path, other_mpi()[0])
    warning = run("env", f"LD_PRELOAD={other}", app, cwd=tmp_path).stderr
    assert re.search(rf"two MPIs. slabio was built on /\S+/libmpi\S+, .* not with {other}", warning)


def test_nothing_points_back_to_the_trees_or_the_first_prefix(prefix):
    for path in (path for path in prefix.rglob("*") if path.is_file()):
        content = path.read_bytes()
        text = run("objdump", "-p", path).stdout if content.startswith(b"\x7fELF") else ""
        if path.suffix in (".cmake", ".pc"):
            text = content.decode()
        for tree in (BUILD, SOURCE / "include", prefix.parent / "first"):
            assert str(tree) not in text, path


def symbols(library, *flags):
    lines = run("nm", "--demangle", "--defined-only", *flags, library).stdout.splitlines()
    return {tuple(line.split(maxsplit=2)[1:]) for line in lines if re.match(r"[0-9a-f]{16} ", line)}


def test_the_public_api_is_exported_and_nothing_else(prefix):
    library = next(prefix.rglob("libslabio.so"), None)
    if not library:
        pytest.skip("a static build")
    exported = {name for _, name in symbols(library, "--dynamic")}
    public = re.compile(r"slabio_|(void )?slabio::(?!detail::|stats::)")
    assert {
        name for name in exported if not public.match(name) and not name.endswith("for slabio::Error")
    } == set()
    defined = {name for kind, name in symbols(BUILD / "lib" / "libslabio_core.a") if kind == "T"}
    assert {name for name in defined if public.match(name)} <= exported
    headers = "".join(path.read_text() for path in (prefix / "include").rglob("*.h"))
    declared = set(re.findall(r"^\w[\w *]* (slabio_\w+)\(", headers, re.MULTILINE))
    assert declared == {name for name in exported if name.startswith("slabio_")} != set()


def test_an_archive_is_a_whole_prefix(tmp_path):
    run(Path(CMAKE).with_name("cpack"), "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path, cwd=BUILD)
    (archive,) = tmp_path.glob("slabio-*.tar.gz")
    shutil.rmtree(tmp_path / "_CPack_Packages")
    run("tar", "xf", archive, cwd=tmp_path)
    prefix = tmp_path / archive.name.removesuffix(".tar.gz")
    check_app(build_with_cmake(prefix, tmp_path / "app", list(LANGUAGES)[-1]))
    assert "100%" in run(prefix / "bin" / "slabio", "info", tmp_path / "app" / "build" / "kernel.nc").stdout


def test_an_unknown_component_is_named(prefix, tmp_path):
    lists = (
        "cmake_minimum_required(VERSION 3.25)\nproject(app CXX)\nfind_package(slabio REQUIRED hdf5 python)"
    )
    write_project(tmp_path, "C", lists)
    assert "but no python" in " ".join(configure_user(prefix, tmp_path, status=1).stderr.split())
