"""Mode::append on the files of stock NetCDF and HDF5."""

import os

import h5py
import netCDF4
import numpy as np
import pytest
import xarray

from arrays import same_bits, stored
from programs import KILLED, info, run


def steps(count):
    return np.arange(24 * count, dtype="f4").reshape(count, 4, 6)


def write_netcdf(path, kind="NETCDF4", room=False, **storage):
    with netCDF4.Dataset(path, "w", format=kind) as file:
        file.history = "made"
        if room:
            file.filler = 200 * " "
        for name, length in [("time", None), ("lat", 4), ("lon", 6)]:
            file.createDimension(name, length)
        file.createVariable("lat", "f8", "lat")[:] = np.arange(4)
        file.createVariable("t", storage.pop("type", "f4"), ("time", "lat", "lon"), **storage)[:] = steps(3)
        file.createVariable("short", "i2", "time", fill_value=-9)[:1] = 5
        file.createVariable("untouched", "i4", "lon", fill_value=-7)
    if room:
        with netCDF4.Dataset(path, "a") as file:
            file.delncattr("filler")


@pytest.mark.parametrize(
    "storage",
    [
        {},
        {"zlib": True},
        {"chunksizes": (2, 3, 4)},
        {"chunksizes": (2, 3, 4), "zlib": True, "fletcher32": True},
        {"type": ">f4", "endian": "big"},
        {"kind": "NETCDF4_CLASSIC"},
        {"kind": "NETCDF3_64BIT_DATA", "room": True},
        {"kind": "NETCDF3_CLASSIC", "room": True},
    ],
    ids=str,
)
def test_netcdf_file_gets_steps_in_place_and_keeps_all_it_had(tmp_path, storage):
    path = tmp_path / ("data.cdf5" if "room" in storage else "data.nc")
    write_netcdf(path, **storage)
    inode = path.stat().st_ino
    run("appender", path, 6, ranks=2)
    assert (path.stat().st_ino, os.listdir(tmp_path)) == (inode, [path.name])
    assert same_bits(stored(path, "t"), steps(6))
    assert stored(path, "short").tolist() == [5] + 5 * [-9]
    assert stored(path, "untouched").tolist() == 6 * [-7]
    with xarray.open_dataset(path, engine="netcdf4") as data:
        assert (data.history, data.lat.values.tolist()) == ("appended", [0, 1, 2, 3])
        assert "room" in storage or (data.rain.dims, data.rain.values[-1]) == (("lon",), 6)
    stats = info(path)["variables"]["t"]["stats"]
    assert (stats["quality"], stats["scanned_blocks"]["min"]) == ("partial", 72)
    if "endian" in storage:
        return  # netCDF4-python swaps the bytes of what it adds to such a file.
    with netCDF4.Dataset(path, "a") as file:
        file["t"][6] = steps(7)[6]
    run("appender", path, 8)
    assert same_bits(stored(path, "t"), steps(8))


@pytest.mark.parametrize("storage", [{}, {"compression": "gzip", "chunks": (2, 4, 6)}], ids=str)
def test_plain_hdf5_file_stays_plain(tmp_path, storage):
    path = tmp_path / "data.h5"
    with h5py.File(path, "w") as file:
        file.create_dataset("t", data=steps(3), maxshape=(None, 4, 6), **storage)
        file.create_dataset("sparse", (100,), "i4", chunks=(10,), fillvalue=3)[:5] = 1
        file["names"] = ["a", "bc"]
    run("appender", path, 5, ranks=2)
    with h5py.File(path) as file:
        assert sorted(file) == ["names", "rain", "sparse", "t"]
        assert same_bits(file["t"][:], steps(5))
        assert file["sparse"][:].tolist() == 5 * [1] + 95 * [3]
        assert file["names"].asstr()[:].tolist() == ["a", "bc"]
    assert info(path)["state"] == "complete"


def test_late_variable_and_its_scale_name_each_other(tmp_path):
    path = tmp_path / "data.nc"
    write_netcdf(path)
    run("appender", path, 4)
    with h5py.File(path) as file:
        assert file["rain"].dims[0][0].name == "/lon"
        assert h5py.h5ds.is_attached(file["rain"].id, file["lon"].id, 0)
        assert h5py.h5ds.is_attached(file["t"].id, file["lon"].id, 2)


def test_a_kill_keeps_the_old_steps_and_the_checkpointed_ones(tmp_path):
    path = tmp_path / "data.nc"
    write_netcdf(path)
    run("appender", path, 6, "die", status=KILLED)
    assert same_bits(stored(path, "t"), steps(5))
    run("appender", path, 7, ranks=2)
    assert same_bits(stored(path, "t"), steps(7))


def latest_hdf5(path):
    with h5py.File(path, "w", libver="latest") as file:
        file.create_dataset("t", data=steps(3), maxshape=(None, 4, 6))


def test_layout_that_rules_it_out_is_named_and_a_copy_serves(tmp_path):
    path, copy = tmp_path / "data.h5", tmp_path / "copy.h5"
    latest_hdf5(path)
    before = path.read_bytes()
    error = run("appender", path, 5, status=1).stderr
    assert "version 1.10" in error
    assert "`slabio copy`" in error
    assert (path.read_bytes(), os.listdir(tmp_path)) == (before, [path.name])
    run("slabio", "copy", path, copy)
    run("appender", copy, 5)
    assert same_bits(stored(copy, "t"), steps(5))


def test_conflict_of_shape_leaves_the_file_as_it_was(tmp_path):
    path = tmp_path / "data.nc"
    write_netcdf(path)
    before = path.read_bytes()
    error = run("appender", path, 5, "conflict", ranks=2, status=1).stderr
    assert '"t" is float32 (unlimited, 4, 6) in the file, but float32 (unlimited, 4, 7)' in error
    assert path.read_bytes() == before
