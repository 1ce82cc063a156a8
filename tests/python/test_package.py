"""Other builds than this one: static, with parts switched off, and within another project."""

import os
import shutil

import pytest

from consumers import (
    LANGUAGES,
    build_with_cmake,
    build_with_pkg_config,
    check_app,
    configure_user,
    write_project,
)
from pages import code_blocks
from programs import CMAKE, MPIFORT, QUICK_BUILD, SOURCE, run


def copy_of_source(folder):
    shutil.copytree(SOURCE, folder, ignore=shutil.ignore_patterns(".*", "build*", "tests", "bench", "docs"))
    return folder


def repository_of_source(folder):
    copy_of_source(folder)
    for command in (["init", "--initial-branch=main"], ["add", "."], ["commit", "--message=all"]):
        run("git", "-c", "user.name=test", "-c", "user.email=test@example.org", *command, cwd=folder)
    return folder


def build(folder, *targets):
    run(CMAKE, "--build", folder, "--parallel", 2, *targets, seconds=900)


def installed(folder, *options):
    """In a prefix that was moved, with the source and build trees gone."""
    source = copy_of_source(folder / "source")
    run(CMAKE, "-S", source, "-B", source / "build", *QUICK_BUILD, "-DSLABIO_EXAMPLES=OFF", *options)
    build(source / "build")
    run(CMAKE, "--install", source / "build", "--prefix", folder / "first")
    shutil.rmtree(source)
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def static_netcdf4(tmp_path_factory):
    options = ["-DBUILD_SHARED_LIBS=OFF", "-DSLABIO_HDF5=OFF", "-DSLABIO_CDF5=OFF"]
    return installed(tmp_path_factory.mktemp("static"), *options)


@pytest.fixture(scope="module")
def shared_hdf5(tmp_path_factory):
    options = ["-DSLABIO_FORTRAN=OFF", "-DSLABIO_NETCDF4=OFF", "-DSLABIO_CDF5=OFF"]
    return installed(tmp_path_factory.mktemp("shared"), *options)


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("build_app", [build_with_cmake, build_with_pkg_config])
def test_static_libraries_serve_each_language(static_netcdf4, tmp_path, build_app, language):
    assert sorted(path.stem for path in static_netcdf4.rglob("*.so*")) == [
        "libslabio_run",
        "libslabio_run_module",
    ]
    check_app(build_app(static_netcdf4, tmp_path, language))


def test_an_absent_back_end_is_a_clear_error(static_netcdf4, shared_hdf5, tmp_path):
    run("scenario", "write", "in.nc", 8, 100, cwd=tmp_path)
    run("scenario", "write", "in.cdf5", 8, 100, cwd=tmp_path)
    (tmp_path / "old.h5").write_text("kept")
    for prefix, arguments, message in [
        (static_netcdf4, ["copy", "in.nc", "old.h5"], "without HDF5, and has only NetCDF-4 (.nc)"),
        (static_netcdf4, ["info", "in.cdf5"], "build it with -DSLABIO_CDF5=ON"),
        (shared_hdf5, ["info", "in.nc"], "without NetCDF-4, and has only HDF5 (.h5)"),
    ]:
        assert message in run(prefix / "bin" / "slabio", *arguments, status=1, cwd=tmp_path).stderr
    assert sorted(os.listdir(tmp_path)) == ["in.cdf5", "in.nc", "old.h5"]
    assert (tmp_path / "old.h5").read_text() == "kept"


def test_hdf5_alone_needs_neither_netcdf_nor_fortran(shared_hdf5, tmp_path):
    check_app(build_with_cmake(shared_hdf5, tmp_path, "C"), "hdf5")
    needs = run("objdump", "-p", next(shared_hdf5.rglob("libslabio.so"))).stdout
    assert "libhdf5" in needs
    assert "netcdf" not in needs
    assert list(shared_hdf5.rglob("*fortran*")) == []


@pytest.mark.parametrize("part", ["fortran", "cuda", "cdf5"])
def test_an_absent_component_is_a_clear_error(shared_hdf5, tmp_path, part):
    write_project(
        tmp_path, "C", code_blocks("docs/building.md", "cmake")[0].replace("REQUIRED", f"REQUIRED {part}")
    )
    message = " ".join(configure_user(shared_hdf5, tmp_path, status=1).stderr.split())
    assert f"built without {part}. Build it with -DSLABIO_{part.upper()}=ON" in message


def test_fetch_content_from_a_git_url(tmp_path):
    repository = repository_of_source(tmp_path / "slabio")
    lists = code_blocks("docs/building.md", "cmake")[1].replace("${SLABIO_URL}", repository.as_uri())
    write_project(tmp_path / "app", "Fortran" if MPIFORT else "C", lists)
    run(
        CMAKE,
        "-S",
        "app",
        "-B",
        "build",
        *QUICK_BUILD,
        "-DSLABIO_NETCDF4=OFF",
        "-DSLABIO_HDF5=OFF",
        cwd=tmp_path,
    )
    build(tmp_path / "build", "--target", "app")
    check_app(tmp_path / "build" / "app", "cdf5")
    assert "built without NetCDF-4" in run(tmp_path / "build" / "app", status=None, cwd=tmp_path).stderr
