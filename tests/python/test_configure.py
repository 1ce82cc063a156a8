"""Stacks that cannot work are refused when configuring, with advice."""

import shutil

import pytest

from mocks import library_that_needs, other_mpi
from programs import CACHE, CMAKE, MPIFORT, QUICK_BUILD, SAME_STACK, SOURCE, run


@pytest.fixture(scope="module")
def configured(tmp_path_factory):
    """Finding the compilers and MPI takes most of the time, so that is done once."""
    folder = tmp_path_factory.mktemp("configured")
    off = [f"-DSLABIO_{part}=OFF" for part in ("CUDA", "FORTRAN", "TESTS", "BENCH")]
    run(CMAKE, "-S", SOURCE, "-B", folder, *SAME_STACK, *off)
    return folder, (folder / "CMakeCache.txt").read_text()


@pytest.fixture
def refusal(configured):
    def configure(*options):
        folder, cache = configured
        (folder / "CMakeCache.txt").write_text(cache)
        return " ".join(run(CMAKE, *options, folder, status=1).stderr.split())

    return configure


@pytest.mark.parametrize("library", ["NetCDF", "PnetCDF"])
def test_a_library_on_another_mpi(refusal, tmp_path, library):
    file, title = other_mpi()
    mock = library_that_needs(tmp_path, "libmock.so", file)
    message = refusal(f"-D{library}_LIBRARY={mock}")
    assert f"{library} ({mock}) was built on {title}" in message
    assert "All must use one MPI" in message


def test_netcdf_on_another_hdf5(refusal, tmp_path):
    mock = library_that_needs(tmp_path, "libmock.so", "libhdf5_serial.so.7")
    assert "was built on libhdf5_serial.so.7, but slabio" in refusal(f"-DNetCDF_LIBRARY={mock}")


def test_a_serial_netcdf(refusal, tmp_path):
    for header in ("netcdf.h", "netcdf_par.h"):
        shutil.copy(f"{CACHE['NetCDF_INCLUDE_DIR']}/{header}", tmp_path)
    (tmp_path / "netcdf_meta.h").write_text("#define NC_HAS_PARALLEL  0\n#define NC_HAS_PARALLEL4 0\n")
    message = refusal(f"-DNetCDF_INCLUDE_DIR={tmp_path}")
    assert "needs a parallel NetCDF-C" in message
    assert "--has-parallel4" in message


@pytest.mark.parametrize("parallel", [False, True])
def test_a_serial_hdf5_or_one_on_another_mpi(refusal, tmp_path, parallel):
    file, title = other_mpi()
    for folder in ("include", "lib"):
        (tmp_path / folder).mkdir()
    for name in ("libhdf5.so", "libhdf5_hl.so"):
        library_that_needs(tmp_path / "lib", name, file if parallel else "libplain.so")
    for header in ("hdf5.h", "hdf5_hl.h"):
        (tmp_path / "include" / header).touch()
    switch = "#define H5_HAVE_PARALLEL 1\n" if parallel else ""
    (tmp_path / "include" / "H5pubconf.h").write_text(f'#define H5_VERSION "1.10.8"\n{switch}')
    message = refusal("-U", "HDF5_*", f"-DHDF5_ROOT={tmp_path}", "-DHDF5_NO_FIND_PACKAGE_CONFIG_FILE=ON")
    assert (f"was built on {title}" if parallel else "is serial. Set HDF5_ROOT to a parallel one") in message


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["NETCDF4=OFF", "HDF5=OFF", "CDF5=OFF"], "slabio needs a back end"),
        (["CDF5=OFF", "TESTS=ON"], "need all three back ends"),
    ],
)
def test_options_that_cannot_go_together(refusal, options, message):
    assert message in refusal(*(f"-DSLABIO_{option}" for option in options))


def test_fortran_without_a_compiler(refusal):
    message = refusal("-DSLABIO_FORTRAN=ON", "-DCMAKE_Fortran_COMPILER=NOTFOUND")
    assert "SLABIO_FORTRAN is ON, but there is no Fortran compiler" in message


@pytest.mark.skipif(not MPIFORT, reason="built without Fortran")
def test_a_fortran_compiler_that_rejects_the_module(tmp_path):
    """Under AUTO the rest still builds."""
    compiler = tmp_path / "choosy-fortran"
    compiler.write_text(f"""#!/bin/sh
        case "$*" in *descriptors.f90*) echo "descriptors.f90:1: error: not implemented" >&2; exit 1;; esac
        exec {CACHE["CMAKE_Fortran_COMPILER"]} "$@"\n""")
    compiler.chmod(0o755)
    options = [
        *QUICK_BUILD,
        "-DSLABIO_TESTS=OFF",
        "-DSLABIO_BENCH=OFF",
        f"-DCMAKE_Fortran_COMPILER={compiler}",
    ]
    options.append(f"-DSLABIO_FORTRAN_BINDING={CACHE['SLABIO_FORTRAN_BINDING']}")
    complaint = 'choosy-fortran rejects the module: "descriptors.f90:1: error: not implemented"'
    build = tmp_path / "build"
    assert complaint in " ".join(run(CMAKE, "-S", SOURCE, "-B", build, *options).stderr.split())
    run(CMAKE, "--build", build, "--target", "slabio_package", seconds=600)
    run(build / "bin" / "slabio", "--version")
    assert list(build.rglob("libslabio_fortran*")) == []
    message = " ".join(run(CMAKE, "-DSLABIO_FORTRAN=ON", build, status=1).stderr.split())
    assert "SLABIO_FORTRAN is ON, but" in message
    assert complaint in message


def test_no_suite_is_skipped_for_want_of_python_when_all_are_asked_for(refusal):
    message = refusal("-DSLABIO_TESTS=ON", "-DSLABIO_ALL_TESTS=ON", "-DSLABIO_PYTHON=")
    assert "there is no Python with" in message
