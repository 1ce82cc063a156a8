"""Appending to a file never changes what its cells read as, and takes what stock libraries make."""

import h5py
import netCDF4
import numpy as np
import pytest

import slabio
from programs import every_format, info

FIRST = {"scale_factor": 0.5, "add_offset": 3.0, "units": "days since 2000-01-01", "calendar": "noleap"}
FIRST["missing_value"] = np.int16(-9)
OTHER = {"scale_factor": 0.25, "add_offset": 4.0, "units": "days since 2001-01-01", "calendar": "360_day"}
OTHER["missing_value"] = np.int16(-8)


def add_step(path, attrs, mode="append"):
    schema = slabio.Schema()
    schema.variable("v", "i2", schema.unlimited_dimension("t"), attrs=attrs)
    with slabio.Writer(None, path, schema, mode) as writer:
        writer.next_step()
        writer.put("v", 20.0)


@every_format
@pytest.mark.parametrize("name", FIRST)
def test_an_attribute_that_gives_the_values_their_meaning_cannot_change(tmp_path, extension, name):
    path = tmp_path / f"f.{extension}"
    add_step(path, FIRST)
    before = path.read_bytes()
    with pytest.raises(slabio.Error, match=f'attribute "{name}" of variable "v" is .* in the file'):
        add_step(path, FIRST | {name: OTHER[name]})
    assert path.read_bytes() == before
    writer = slabio.Writer(None, path, slabio.Schema(), "append")
    with writer, pytest.raises(slabio.Error, match=name):
        writer.attribute("v", name, OTHER[name])
    add_step(path, FIRST | {"calendar": "365_day", "long_name": "may change"})
    with netCDF4.Dataset(path) as file:
        assert file["v"][:].tolist() == [20, 20]


def test_only_the_run_that_put_the_values_may_say_late_how_they_are_packed(tmp_path):
    schema = slabio.Schema()
    schema.variable("v", "i2", schema.unlimited_dimension("t"), attrs={"units": "unknown"})
    with slabio.Writer(None, tmp_path / "f.nc", schema) as writer:
        writer.next_step()
        writer.put("v", np.int16(8))
        writer.attribute("v", "units", "K")
        writer.attribute("v", "scale_factor", 0.5)
        with pytest.raises(slabio.Error, match="scale_factor"):
            writer.attribute("v", "scale_factor", 2.0)
    with pytest.raises(slabio.Error, match="add_offset.* is absent in the file"):
        add_step(tmp_path / "f.nc", {"add_offset": 1.0})
    assert netCDF4.Dataset(tmp_path / "f.nc")["v"][:].tolist() == [4]


@pytest.mark.parametrize("zlib", [False, True])
@pytest.mark.parametrize("fills", [False, True])
@pytest.mark.parametrize("fill_value", [None, -999.0])
@pytest.mark.parametrize("records", [0, 1])
def test_the_records_that_a_variable_lacks_stay_masked(tmp_path, zlib, fills, fill_value, records):
    path = tmp_path / "f.nc"
    with netCDF4.Dataset(path, "w") as file:
        if not fills:
            file.set_fill_off()
        file.createDimension("t", None)
        file.createDimension("x", 4)
        file.createVariable("long", "f8", ("t", "x"))[:5] = 1
        short = file.createVariable(
            "short", "f8", ("t", "x"), zlib=zlib, fill_value=fill_value, chunksizes=(2, 4)
        )
        short[:records] = np.full((records, 4), 5)
    with slabio.Writer(None, path, slabio.Schema(), "append") as writer:
        writer.next_step()
        writer.put_all([("long", ..., 1.0), ("short", ..., 6.0)])
    expected = [5] * records + [None] * (5 - records) + [6]
    assert slabio.open(path)["short"][:, 0].tolist() == expected
    with netCDF4.Dataset(path) as file:
        assert file["short"][:, 0].tolist() == expected


def write_stock(path, kind, values):
    if kind == "h5py":
        with h5py.File(path, "w") as file:
            file.create_dataset("v", (4, 4), "f8", fillvalue=-9)[:3] = values.filled(-9)
        return
    with netCDF4.Dataset(path, "w", format="NETCDF3_64BIT_DATA" if kind == "classic" else "NETCDF4") as file:
        file.filler = 200 * " "
        file.createDimension("n", 4)
        fill_value = {"default": None, "nan": np.nan}.get(kind, -9)
        file.createVariable("v", "f8", ("n", "n"), zlib=kind == "deflated", fill_value=fill_value)[:3] = (
            values
        )
    with netCDF4.Dataset(path, "a") as file:
        file.delncattr("filler")


@pytest.mark.parametrize("kind", ["declared", "default", "nan", "deflated", "classic", "h5py"])
def test_plan_takes_another_programs_fill_values_for_work_to_do(tmp_path, kind):
    path = tmp_path / "f"
    write_stock(path, kind, np.ma.masked_equal([[1, 1, 1, 1], [1, 0, 1, 1], [1, 1, 1, 1]], 0).astype("f8"))
    rows = [np.s_[row : row + 1] for row in range(4)]
    with slabio.Writer(None, path, slabio.Schema(), "append") as writer:
        assert writer.plan("v", rows) == [rows[1], rows[3]]
        writer.put("v", rows[1], 2.0)
    with slabio.Writer(None, path, slabio.Schema(), "append") as writer:
        assert writer.plan("v", rows) == [rows[3]]
        writer.put("v", rows[3], np.ma.masked_equal([[3.0, 3, 3, 0]], 0))
    with slabio.Writer(None, path, slabio.Schema(), "append") as writer:
        assert writer.plan("v", rows) == []  # A fill value that was put is work that is done.
    assert slabio.open(path)["v"][:, 1].tolist() == [1, 2, 1, 3]
    assert slabio.open(path)["v"][1].tolist() == [1, 2, 1, 1]


@pytest.mark.parametrize("steps", [None, "time", "obs"])
def test_every_unlimited_dimension_can_grow(tmp_path, steps):
    path = tmp_path / "f.nc"
    with netCDF4.Dataset(path, "w") as file:
        for name in ("time", "obs"):
            file.createDimension(name, None)
            file.createVariable("on_" + name, "f8", name)[:] = [1, 2]
    schema = slabio.Schema()
    if steps:
        schema.unlimited_dimension(steps)
    for length in (2, 3):
        with slabio.Writer(None, path, schema, "append") as writer:
            for name in ("time", "obs"):
                assert writer.append(name, 1) == length
            for name in ("time", "obs"):
                whole_step = name == (steps or "time")
                writer.put("on_" + name, ... if whole_step else length, length + 1.0)
    with netCDF4.Dataset(path) as file:
        assert [file["on_" + name][:].tolist() for name in ("time", "obs")] == [[1, 2, 3, 4]] * 2


def test_datasets_without_dimensions_may_grow_to_the_same_length(tmp_path):
    path = tmp_path / "f.h5"
    with h5py.File(path, "w") as file:
        file.create_dataset("a", data=[1.0, 2], maxshape=(None,))
        file.create_dataset("b", data=[7.0, 7, 7], maxshape=(None,))
    for value in (3.0, 4.0):
        with slabio.Writer(None, path, slabio.Schema(), "append") as writer:
            writer.next_step()
            writer.put("a", value)
        assert info(path)["state"] == "complete"
    with h5py.File(path) as file:
        assert (file["a"][:].tolist(), file["b"][:].tolist()) == ([1, 2, 3, 4], [7, 7, 7])


def test_compressed_chunks_may_be_larger_than_a_new_files(tmp_path):
    path = tmp_path / "f.nc"
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("t", None)
        file.createDimension("n", 2500)
        file.createVariable("v", "f4", ("t", "n", "n"), zlib=True, complevel=1, chunksizes=(1, 2500, 2500))[
            0
        ] = 1
    with slabio.Writer(None, path, slabio.Schema(), "append") as writer:
        writer.next_step()
        writer.put("v", np.s_[:1000], 2.0)
        writer.put("v", np.s_[1000:], 3.0)
    with netCDF4.Dataset(path) as file:
        assert file["v"][:, [999, 1000], -1].tolist() == [[1, 1], [2, 3]]


@pytest.mark.parametrize("storage", [{"compression": "lzf"}, {"scaleoffset": 3}])
def test_a_filter_that_could_fail_later_is_refused_before_the_file_is_touched(tmp_path, storage):
    path = tmp_path / "f.h5"
    with h5py.File(path, "w") as file:
        file.create_dataset("v", data=np.zeros((2, 1000)), maxshape=(None, 1000), **storage)
    before = path.read_bytes()
    with pytest.raises(slabio.Error, match='"v".* filter.*`slabio copy`'):
        slabio.Writer(None, path, slabio.Schema(), "append")
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])
