"""slabio's files are ordinary files to ncdump, xarray and h5py."""

import inspect

import h5py
import netCDF4
import numpy as np
import pytest
import xarray

from arrays import SCENARIO_MATRIX, stored
from programs import every_format, info, run


@pytest.fixture
def matrix(tmp_path, extension):
    path = tmp_path / f"matrix.{extension}"
    run("scenario", "write", path, 3, 100, ranks=3)
    return path


@every_format
def test_ncdump_shows_names_attributes_and_values(matrix, extension):
    text = run("ncdump", matrix).stdout
    for part in (
        "n = 40 ;",
        "double matrix(n, n) ;",
        'units = "Ha"',
        "1599, 1600 ;",
    ):
        assert part in text
    assert "actual_range" not in text  # Tools would carry it along to data that it is not true of.
    assert run("ncdump", "-k", matrix).stdout.strip() == ("cdf5" if extension == "cdf5" else "netCDF-4")


@every_format
def test_xarray_reads_values_and_dimensions(tmp_path, extension):
    values = np.arange(6.0).reshape(2, 3)
    original = xarray.Dataset({"v": (("y", "x"), values, {"units": "K"})}, coords={"x": [10, 20, 30]})
    original.to_netcdf(tmp_path / "in.nc")
    run("slabio", "copy", "in.nc", f"out.{extension}", ranks=2, cwd=tmp_path)
    with xarray.open_dataset(tmp_path / f"out.{extension}", engine="netcdf4") as copy:
        xarray.testing.assert_equal(copy, original)
        assert copy.v.units == "K"


@pytest.mark.parametrize("extension", ["nc", "h5"])
def test_h5py_reads_values_and_dimension_scales(matrix):
    with h5py.File(matrix) as file:
        np.testing.assert_array_equal(file["matrix"], SCENARIO_MATRIX)
        assert [axis[0].name for axis in file["matrix"].dims] == ["/n", "/n"]


@every_format
def test_complex_numbers_are_complex_to_the_tools(tmp_path, extension):
    path = tmp_path / f"kernel.{extension}"
    run("bse_kernel", path, ranks=2)
    if extension == "h5":
        with h5py.File(path) as file:
            corner = file["BSE_RESONANT"][1, 0]
    elif (
        "auto_complex" in inspect.signature(xarray.backends.NetCDF4BackendEntrypoint.open_dataset).parameters
    ):
        with xarray.open_dataset(path, engine="netcdf4", auto_complex=True) as file:
            corner = file.BSE_RESONANT.variable.values[1, 0]
    else:
        pytest.skip("this xarray has no auto_complex")
    assert corner.dtype == np.complex64
    assert corner == pytest.approx(-0.005 * np.exp(0.1j))
    assert "BSE_RESONANT(BS_K_dim, BS_K_dim" in run("ncdump", "-h", path).stdout


@every_format
def test_other_programs_may_add_to_a_finished_file(matrix):
    with netCDF4.Dataset(matrix, "a") as file:
        file.createVariable("added", "i4", ["n"])[:] = np.arange(40)
    assert info(matrix)["variables"]["added"]["written_fraction"] == 1
    run("slabio", "copy", matrix, matrix.with_name("copy.nc"))
    np.testing.assert_array_equal(stored(matrix.with_name("copy.nc"), "matrix"), SCENARIO_MATRIX)
    np.testing.assert_array_equal(stored(matrix.with_name("copy.nc"), "added"), np.arange(40))


def test_other_programs_file_is_not_resumed(tmp_path):
    xarray.Dataset({"matrix": ("n", np.zeros(40))}).to_netcdf(tmp_path / "in.nc")
    before = (tmp_path / "in.nc").read_bytes()
    assert "did not write" in run("scenario", "write", tmp_path / "in.nc", 4, 100, status=None).stderr
    assert (tmp_path / "in.nc").read_bytes() == before
