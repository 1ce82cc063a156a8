"""Files with steps, as the command and the stock tools see them."""

import os
import shutil

import h5py
import netCDF4
import numpy as np
import pytest
import xarray

from arrays import SCENARIO_FIELD, same_bits, stored
from programs import KILLED, SOURCE, every_format, info, run


@every_format
@pytest.mark.parametrize("codec", ["none", "deflate"])
def test_run_killed_within_a_step_keeps_the_earlier_ones(tmp_path, extension, codec):
    if (extension, codec) == ("cdf5", "deflate"):
        pytest.skip("CDF-5 has no compression")
    path = tmp_path / f"data.{extension}"
    run("scenario", "steps", path, 3, ranks=3, status=KILLED, env={"SLABIO_COMPRESSION_CODEC": codec})
    found = info(path)
    assert (found["state"], found["steps"]) == ("open", 3)
    cells = round(found["variables"]["field"]["written_fraction"] * found["dimensions"]["time"] * 60)
    assert 3 * 50 <= cells <= 3 * 50 + 40  # The clock may have saved the last map.
    assert run("scenario", "steps", path, 99, ranks=2).stdout == "steps 3\n" * 2
    written = SCENARIO_FIELD < 1000
    assert same_bits(stored(path, "field")[written], SCENARIO_FIELD[written])
    stats = info(path)["variables"]["field"]["stats"]
    assert [stats[key] for key in ("min", "max", "count", "quality")] == [1, 459, 250, "exact"]
    assert os.listdir(tmp_path) == [path.name]


@every_format
@pytest.mark.parametrize("ranks", [1, 2])
def test_disk_that_fails_at_a_new_step_ends_the_job_and_keeps_the_earlier_ones(tmp_path, extension, ranks):
    path = tmp_path / f"data.{extension}"
    assert "File too large" in run("scenario", "failing_disk", path, ranks=ranks, status=None).stderr
    found = info(path)
    counts = [variable["stats"]["count"] for variable in found["variables"].values()]
    assert counts in ([2 * ranks] * 6, [3 * ranks] * 6)  # The journal may have room for one more.
    assert stored(path, "v5")[:2].tolist() == [[1] * ranks] * 2


@every_format
def test_stock_tools_see_an_unlimited_dimension_and_can_append(tmp_path, extension):
    path = tmp_path / f"data.{extension}"
    run("scenario", "steps", path, 99, ranks=2)
    assert "time = UNLIMITED ; // (5 currently)" in run("ncdump", "-h", path).stdout
    with xarray.open_dataset(path, engine="netcdf4") as dataset:
        assert dataset["field"].dims == ("time", "y", "x")
        assert same_bits(dataset["field"].values, SCENARIO_FIELD)
    if extension != "cdf5":
        with h5py.File(path) as file:
            assert (file["field"].maxshape, file["field"].chunks) == ((None, 6, 10), (1, 6, 10))
    with netCDF4.Dataset(path, "a") as file:
        file["field"][5] = 7
    assert same_bits(stored(path, "field"), np.concatenate([SCENARIO_FIELD, np.full((1, 6, 10), 7, "f4")]))


@every_format
def test_copy_leaves_out_revoked_steps_and_keeps_holes(tmp_path, extension):
    shutil.copy(SOURCE / "tests" / "data" / "version2" / f"rewound.{extension}", tmp_path / f"in.{extension}")
    text = run("slabio", "info", f"in.{extension}", cwd=tmp_path).stdout
    assert '2 of "time", and 3 more that were revoked' in text
    done = run("slabio", "copy", f"in.{extension}", "out.nc", ranks=2, cwd=tmp_path)
    assert "left out the revoked steps 2 to 4" in done.stderr
    assert same_bits(stored(tmp_path / "out.nc", "field"), SCENARIO_FIELD[:2])
    assert info(tmp_path / "out.nc")["variables"]["field"]["written_fraction"] == 50 / 60
    assert run("scenario", "steps", "out.nc", 99, cwd=tmp_path).stdout == "steps 2\n"
    assert same_bits(stored(tmp_path / "out.nc", "field"), SCENARIO_FIELD)


def test_steps_that_another_program_left_out_are_copied_as_its_library_reads_them(tmp_path):
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as file:
        file.createDimension("time", None)
        file.createVariable("long", "i4", ["time"])[:4] = [1, 2, 3, 4]
        file.createVariable("short", "i4", ["time"], fill_value=-9)[:2] = [5, 6]
    run("slabio", "copy", "in.nc", "out.cdf5", cwd=tmp_path)
    assert stored(tmp_path / "out.cdf5", "short").tolist() == [5, 6, -9, -9]


@every_format
def test_copy_has_steps_along_one_unlimited_dimension_however_long(tmp_path, extension):
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as file:
        for name in ("sample", "station"):
            file.createDimension(name, None)
        file.createVariable("table", "i2", ["sample", "station"])[:20000, :3] = (
            np.arange(60000).reshape(-1, 3) % 999
        )
    out = tmp_path / f"out.{extension}"
    done = run("slabio", "copy", tmp_path / "in.nc", out, ranks=2)
    told = 'slabio: the unlimited dimension "station" has a fixed length in the copy\n'
    assert done.stderr == ("" if extension == "nc" else told)
    assert same_bits(stored(out, "table"), stored(tmp_path / "in.nc", "table"))
    assert info(out)["unlimited"] == "sample"
    assert info(out)["variables"]["table"]["chunks"] == (None if extension == "cdf5" else [682, 3])
