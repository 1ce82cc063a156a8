"""NCO, cdo, nccopy and h5repack on slabio's files, and slabio on what they make of them."""

import os
import shutil

import h5py
import netCDF4
import numpy as np
import pytest
import xarray

from arrays import SCENARIO_MATRIX, same_bits, stored
from likeness import differences, seen_by_netcdf4
from programs import KILLED, SOURCE, every_format, info, run
from tools import needs

pytestmark = needs("ncks", "cdo", "nccopy", "h5repack")

WARNING = "its label says that cells were missing"


def write_series(path, steps, first=0):
    with netCDF4.Dataset(
        path, "w", format="NETCDF3_64BIT_DATA" if path.suffix == ".cdf5" else "NETCDF4"
    ) as file:
        for name, length, units in [
            ("time", None, "days since 2000-01-01"),
            ("lat", 4, "degrees_north"),
            ("lon", 6, "degrees_east"),
        ]:
            file.createDimension(name, length)
            file.createVariable(name, "f8", name).units = units
            file[name][:] = np.arange(length) if length else first + np.arange(steps)
        file.createVariable("t", "f4", ("time", "lat", "lon"), fill_value=-999).units = "K"
        file["t"][:] = (100 * first + np.arange(steps * 24)).reshape(steps, 4, 6)


@pytest.fixture(scope="module", params=["nc", "h5", "cdf5"])
def series(request, tmp_path_factory):
    """Two files of 3 and 5 steps, a and b: from the stock library in `stock`, and from slabio in `own`."""
    folder = tmp_path_factory.mktemp("series")
    for kind in ("stock", "own"):
        (folder / kind).mkdir()
    for name, steps, first in [("a", 3, 0), ("b", 5, 3)]:
        stock = folder / "stock" / f"{name}.{request.param}"
        write_series(stock, steps, first)
        run("slabio", "copy", stock, folder / "own" / stock.name)
    return folder, request.param


def is_read_as_it_now_is(path, name):
    """By slabio, as another program's."""
    found = info(path)
    variable = found["variables"][name]
    assert (found["state"], variable["written_fraction"], variable["stats"]["quality"]) == (
        "foreign",
        1,
        "absent",
    )
    copy = path.with_name("copy.nc")
    message = run("slabio", "copy", path, copy).stderr
    assert same_bits(stored(copy, name), stored(path, name))
    return message


COMMANDS = [
    "ncrcat -h a b out",
    "ncdiff -h a a out",
    "ncra -h b out",
    "ncks -h -3 a out",
    "ncks -h -d time,1,2 -v t b out",
    "ncap2 -h -s t=t*2 a out",
    "ncpdq -h -a -lat a out",
    "nccopy a out",
    "nccopy -k nc7 a out",
    "nccopy -k cdf5 a out",
    "cdo -s --no_history timmean b out",
    "cdo -s --no_history mergetime a b out",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_tool_treats_them_as_the_stock_librarys_and_slabio_reads_what_it_makes(series, tmp_path, command):
    folder, extension = series
    said = []
    for kind in ("stock", "own"):
        names = {name: folder / kind / f"{name}.{extension}" for name in "ab"} | {
            "out": tmp_path / f"{kind}.nc"
        }
        done = run(*[names.get(word, word) for word in command.split()])
        said.append(done.stdout + done.stderr)
    assert said[1] == said[0]
    assert differences(seen_by_netcdf4, tmp_path / "stock.nc", tmp_path / "own.nc") == []
    assert is_read_as_it_now_is(tmp_path / "own.nc", "t") == ""


def test_a_closed_file_shows_only_a_label_and_ranges(series):
    folder, extension = series
    own = folder / "own" / f"a.{extension}"
    assert differences(seen_by_netcdf4, folder / "stock" / own.name, own) == []
    if hasattr(xarray, "open_datatree"):
        with xarray.open_datatree(own, engine="netcdf4") as tree:
            assert tree.groups == ("/",)


@pytest.mark.parametrize("extension", ["nc", "h5"])
def test_so_does_one_that_a_program_wrote_and_h5repack_takes_it(tmp_path, extension):
    path = tmp_path / f"matrix.{extension}"
    run("scenario", "write", path, 4, 100, ranks=2)
    with h5py.File(path) as file:
        assert (set(file), set(file.attrs) - {"_NCProperties"}) == ({"n", "matrix"}, {"_slabio"})
        assert file.id.get_comment(b"/") == b""
    assert run("h5repack", "-f", "GZIP=1", path, tmp_path / "packed.h5").stderr == ""
    assert is_read_as_it_now_is(tmp_path / "packed.h5", "matrix") == ""


def change_a_cell(path):
    with netCDF4.Dataset(path, "a") as file:
        file["t"][1, 2, 3] = 5000


def add_a_step(path):
    with netCDF4.Dataset(path, "a") as file:
        file["t"][3] = 5000


def set_missing_value(path):
    run("ncatted", "-h", "-a", "missing_value,t,c,f,0", path)


def append_records(path):
    run("ncrcat", "-h", "--rec_apn", shutil.copy(path, path.with_name("more.nc")), path)


@pytest.mark.parametrize("change", [change_a_cell, add_a_step, set_missing_value, append_records])
def test_a_file_that_was_changed_in_place_is_another_programs(series, tmp_path, change):
    folder, extension = series
    path = tmp_path / shutil.copy(folder / "own" / f"a.{extension}", tmp_path)
    assert info(path)["state"] == "complete"
    change(path)
    assert WARNING not in is_read_as_it_now_is(path, "t")


@every_format
def test_a_resume_believes_no_statistics_of_values_that_were_changed(tmp_path, extension):
    path = tmp_path / f"matrix.{extension}"
    run("scenario", "write", path, 4, 100)
    with netCDF4.Dataset(path, "a") as file:
        file["matrix"][1, 2] = 5000
    if extension == "cdf5":
        assert "statistics are dropped" in run("scenario", "write", path, 4, 100).stderr
    else:
        assert "another program has changed" in run("scenario", "write", path, 4, 100, status=None).stderr
    assert run("slabio", "find", path, "matrix", "--above", 2000).stdout == "[1, 2] 5000\n"


@pytest.mark.parametrize("variable", ["large", "small"])
def test_a_sample_of_a_large_cdf5_file_shows_that_a_variable_was_changed(tmp_path, variable):
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as file:
        for name, length in [("large", 300_000), ("small", 3), ("last", 300_000)]:
            file.createVariable(name, "f4", [file.createDimension(name, length)])[:] = 1
    run("slabio", "copy", "in.nc", "out.cdf5", cwd=tmp_path)
    with netCDF4.Dataset(tmp_path / "out.cdf5", "a") as file:
        file[variable][:] *= 2
    assert info(tmp_path / "out.cdf5")["state"] == "foreign"
    assert f'corrupt: "{variable}"' in run("slabio", "verify", tmp_path / "out.cdf5", status=1).stdout


@every_format
@pytest.mark.parametrize("state", ["open", "partial"])
def test_what_is_made_of_an_unfinished_file_comes_with_a_warning(tmp_path, extension, state):
    path = tmp_path / f"field.{extension}"
    run("scenario", "steps", path, 3 if state == "open" else 99, status=KILLED if state == "open" else 0)
    assert info(path)["state"] == state
    run("ncks", "-h", "-d", "time,0,1", path, tmp_path / "part.nc")
    assert WARNING in is_read_as_it_now_is(tmp_path / "part.nc", "field")
    # Under the old name, a killed run's journal lies beside a file that it is not about.
    run("ncap2", "-h", "-O", "-s", "field=-field", path, path)
    assert WARNING in is_read_as_it_now_is(path, "field")
    assert WARNING in info(path)["problem"]


def released(folder, version, name):
    for file in (SOURCE / "tests" / "data" / f"version{version}").glob(f"{name}*"):
        shutil.copy(file, folder)
    return folder / name


@every_format
@pytest.mark.parametrize(
    "command", ["ncrcat -h in in out", "ncdiff -h in in out", "ncap2 -h -s field=field+1 in out"]
)
def test_an_earlier_versions_file_after_a_tool(tmp_path, extension, command):
    names = {"in": released(tmp_path, 3, f"complete.{extension}"), "out": tmp_path / "out.nc"}
    run(*[names.get(word, word) for word in command.split()])
    assert is_read_as_it_now_is(names["out"], "field") == ""


@every_format
@pytest.mark.parametrize(("name", "cells"), [("matrix", slice(None)), ("field", 5)], ids=["values", "steps"])
def test_an_earlier_versions_file_that_was_changed_in_place(tmp_path, extension, name, cells):
    path = released(tmp_path, 3, f"complete.{extension}")
    with netCDF4.Dataset(path, "a") as file:
        file[name][cells] = 7
    assert WARNING not in is_read_as_it_now_is(path, name)


@every_format
@pytest.mark.parametrize("name", ["complete", "killed"])
def test_a_resume_makes_an_earlier_versions_file_plain(tmp_path, extension, name):
    path = released(tmp_path, 1, f"{name}.{extension}")
    run("scenario", "write", path, 4, 100)
    assert (info(path)["state"], os.listdir(tmp_path)) == ("complete", [path.name])
    assert run("ncks", "-3", path, tmp_path / "classic.nc").stderr == ""
    assert same_bits(stored(tmp_path / "classic.nc", "matrix"), SCENARIO_MATRIX)
