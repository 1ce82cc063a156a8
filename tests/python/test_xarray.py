"""The engine "slabio"."""

import os
import pickle
import re
import tracemalloc
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray

from programs import KILLED, every_format, run
from scripts import run_script
from test_faithful_copy import with_odd_fill_values
from test_like_netcdf4 import add_every_type_with_every_attribute


def described(mapping):
    """With the types, which `==` passes over."""
    return {key: (repr(value), getattr(value, "metadata", None)) for key, value in mapping.items()}


def assert_same(path, **options):
    with (
        xarray.open_dataset(path, engine="slabio", **options) as ours,
        xarray.open_dataset(path, engine="netcdf4", **options) as theirs,
    ):
        xarray.testing.assert_identical(ours, theirs)
        assert ours.encoding == theirs.encoding
        for name, variable in theirs.variables.items():
            assert (ours[name].dtype, ours[name].chunks) == (variable.dtype, variable.chunks)
            assert described(ours[name].attrs) == described(variable.attrs), name
            assert described(ours[name].encoding) == described(variable.encoding), name


def weather():
    rng = np.random.default_rng(3)
    heat = rng.normal(280, 5, (4, 6, 8))
    heat[1, 2] = np.nan
    return xarray.Dataset(
        {
            "heat": (("time", "y", "x"), heat, {"units": "K", "levels": [1, 2], "note": "é"}),
            "packed": (("y", "x"), heat[1]),
            "land": (("y", "x"), heat[0] > 280),
            "code": ("y", np.array([b"ab", b"c", b"", b"def", b"g", b"h"])),
            "age": ("x", pd.to_timedelta(np.arange(8), "D")),
            "one": ((), np.int16(3)),
        },
        {
            "time": pd.date_range("2001-01-01", periods=4),
            "x": np.arange(8.0),
            "y": list("abcdeé"),
            "height": 2.0,
        },
        {"title": "weather"},
    )


@pytest.mark.parametrize("kind", ["NETCDF4", "NETCDF3_64BIT"])
def test_it_gives_what_the_netcdf4_engine_does(tmp_path, kind):
    encoding = {"packed": {"dtype": "i2", "scale_factor": 0.01, "add_offset": 280, "_FillValue": -999}}
    if kind == "NETCDF4":
        encoding["heat"] = {"zlib": True, "chunksizes": (2, 4, 5)}
    weather().to_netcdf(
        tmp_path / "in.nc", format=kind, encoding=encoding, unlimited_dims="time", engine="netcdf4"
    )
    run("slabio", "copy", "in.nc", "copy.nc", cwd=tmp_path)
    for name in ("in.nc", "copy.nc"):
        for options in [
            {},
            {"chunks": {}},
            {"decode_cf": False},
            {"mask_and_scale": False, "drop_variables": "age"},
        ]:
            assert_same(tmp_path / name, **options)
    lazy = xarray.open_dataset(tmp_path / "in.nc", engine="slabio")
    for key in [{"x": [5, 1, 1]}, {"time": -1, "x": slice(None, None, -3)}, {"y": slice(3, 3)}]:
        xarray.testing.assert_equal(
            lazy.isel(key).drop_vars("packed"), weather().isel(key).drop_vars("packed")
        )


@pytest.mark.filterwarnings("ignore::xarray.SerializationWarning")
@pytest.mark.parametrize("kind", ["NETCDF4", "NETCDF3_64BIT_DATA"])
def test_every_type_with_every_attribute(tmp_path, kind):
    with netCDF4.Dataset(tmp_path / "in.nc", "w", format=kind) as file:
        add_every_type_with_every_attribute(file)
    assert_same(tmp_path / "in.nc")


@pytest.mark.filterwarnings("ignore::xarray.SerializationWarning")
def test_every_form_of_storage(tmp_path):
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as file:
        file.createDimension("x", 500)
        file.createDimension("t", None)
        forms = [
            {"compression": "zlib", "complevel": 7, "shuffle": False, "fletcher32": True},
            {"chunksizes": (7,), "least_significant_digit": 2},
            {"significant_digits": 3},
        ]
        forms += [{"compression": "zstd", "complevel": 5}] * file.has_zstd_filter()
        forms += [{"compression": "bzip2"}] * file.has_bzip2_filter()
        forms += [{"compression": "blosc_zstd", "blosc_shuffle": 2}] * file.has_blosc_filter()
        forms += [{"compression": "szip", "szip_coding": "nn"}] * file.has_szip_filter()
        for number, options in enumerate(forms):
            file.createVariable(f"v{number}", "f4", "x", **options)[:] = np.arange(500) // 50
        file.createVariable("big", ">i4", "x", endian="big")[:] = 3
        cloud = file.createEnumType("u1", "cloud", {"clear": 0, "grey": 1, "unknown": 255})
        file.createGroup("g").createVariable("sky", cloud, "x", fill_value=255)[:9] = 1
        file.createVariable("log", str, "t")[1] = "second"
        file.createVariable("latin", str, "t").setncattr("_Encoding", "latin-1")
        file["latin"][0] = "é"
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["truths"], file["z"] = [True, False], np.float32([1, 2])
    for options in [{}, {"decode_cf": False}]:
        assert_same(tmp_path / "in.nc", group="g", **options)
        assert_same(with_odd_fill_values(tmp_path / "odd.nc"), **options)
    assert_same(tmp_path / "in.nc", decode_cf=False)
    assert_same(tmp_path / "in.h5")


def bytes_read():
    return int(re.search(r"rchar: (\d+)", Path("/proc/self/io").read_text())[1])


@pytest.mark.parametrize(
    "storage", [{}, {"chunksizes": (1, 30, 200)}, {"chunksizes": (2, 30, 50), "zlib": True}], ids=str
)
def test_lists_of_indices_take_no_more_than_they_select(tmp_path, storage):
    rng = np.random.default_rng(5)
    whole = xarray.DataArray(rng.random((100, 100, 200), "f4"), dims=("t", "y", "x"), name="v")
    whole.to_netcdf(tmp_path / "in.nc", encoding={"v": storage})
    lazy = xarray.open_dataset(tmp_path / "in.nc", engine="slabio", cache=False)["v"]

    def drawn(length):
        some = rng.integers(-length, length, rng.integers(6))
        return [some, np.sort(some % length), int(rng.integers(length)), slice(5, 70, 3), slice(40, 20, -1)][
            rng.integers(5)
        ]

    keys = [tuple(map(drawn, whole.shape)) for _ in range(100)]
    for key in [*keys, (xarray.DataArray([7, 1, 90]), xarray.DataArray([3, 3, 50]))]:
        xarray.testing.assert_equal(lazy[key], whole[key])
    for key in [{"t": [0, 99]}, {"t": [0, 1, 50, 99]}, {"x": [0, 3, 4, 199]}]:
        before = bytes_read()
        tracemalloc.start()
        size = lazy.isel(key).values.nbytes
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 3 * size, key
        assert "x" in key or bytes_read() - before < 3 * size, key


@every_format
def test_an_open_file_holds_one_descriptor(tmp_path, extension):
    weather()[["one"]].to_netcdf(tmp_path / "in.nc")
    run("slabio", "copy", "in.nc", f"own.{extension}", cwd=tmp_path)
    before = len(os.listdir("/proc/self/fd"))
    with xarray.open_dataset(tmp_path / f"own.{extension}", engine="slabio") as data:
        assert (int(data["one"]), len(os.listdir("/proc/self/fd"))) == (3, before + 1)
    assert len(os.listdir("/proc/self/fd")) == before


@every_format
@pytest.mark.filterwarnings("ignore:Duplicate dimension")
def test_a_finished_kernel(tmp_path, extension):
    path = tmp_path / f"kernel.{extension}"
    run("bse_kernel", path, ranks=2)
    assert_same(path)
    data = xarray.open_dataset(path, engine="slabio", auto_complex=True)
    assert data["BSE_RESONANT"].dtype == "c8"
    if extension == "nc":
        parts = xarray.open_dataset(path, engine="slabio")["BSE_RESONANT"]
        assert (parts[5, :6, 1].values == data["BSE_RESONANT"][5, :6].imag.values).all()


def test_groups(tmp_path):
    tree = xarray.DataTree.from_dict(
        {"/": weather(), "/a": weather()[["heat"]] + 1, "/a/b": xarray.Dataset({"v": ("n", [1])})}
    )
    tree.to_netcdf(tmp_path / "tree.nc")
    assert_same(tmp_path / "tree.nc", group="a/b")
    for options in [{}, {"group": "/a"}]:
        ours, theirs = (
            xarray.open_datatree(tmp_path / "tree.nc", engine=name, **options)
            for name in ("slabio", "netcdf4")
        )
        xarray.testing.assert_identical(ours, theirs)
    with pytest.raises(KeyError, match='no group "c"'):
        xarray.open_dataset(tmp_path / "tree.nc", engine="slabio", group="c")


@every_format
def test_unwritten_cells_of_a_killed_job_are_nan(tmp_path, extension):
    run_script(
        tmp_path,
        f"""
        schema = slabio.Schema()
        time, x = schema.unlimited_dimension("time"), schema.dimension("x", 4)
        options = {{"float": "f4", "count": "i8", "byte": "u1", "flag": bool, "z": "c8"}}
        for name, dtype in options.items():
            schema.variable(name, dtype, (time, x))
        schema.variable("packed", "i2", (time, x), fill_value=-1, attrs={{"scale_factor": 0.5}})
        schema.variable("when", "i4", (time, x), attrs={{"units": "days since 2000-01-01"}})
        schema.variable("half", "f8", (schema.dimension("y", 4), x), triangle="lower")
        writer = slabio.Writer(None, "killed.{extension}", schema)
        for row in range(4):
            writer.put("half", np.s_[row, : row + 1], 1)
        for step in range(2):
            writer.next_step()
            for name in [*options, "packed", "when"]:
                writer.put(name, np.s_[: 4 - 2 * step], {{"byte": 255, "packed": 1.0}}.get(name, 1))
        writer.checkpoint()
        os.kill(os.getpid(), 9)
        """,
        status=KILLED,
    )
    for options in [{}, {"chunks": {}}, {"auto_complex": True}]:
        data = xarray.open_dataset(tmp_path / f"killed.{extension}", engine="slabio", **options)
        assert (data["half"].isnull().values == np.triu(np.ones((4, 4), bool), 1)).all()
        for name in [
            "float",
            "count",
            "byte",
            "flag",
            "packed",
            "when",
            *(["z"] if options.get("auto_complex") else []),
        ]:
            assert data[name].isnull().values.tolist() == [[False] * 4, [False, False, True, True]], name
        assert [float(data[name].max()) for name in ("count", "byte", "flag", "packed")] == [1, 255, 1, 1]


def test_it_is_lazy_and_names_a_damaged_chunk(tmp_path):
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as file:
        file.createDimension("x", 2000)
        file.createVariable("v", "i4", "x", zlib=True, chunksizes=(1000,))[:] = np.arange(2000) ** 2
    content = bytearray((tmp_path / "in.nc").read_bytes())
    content[-100:-50] = bytes(50)
    (tmp_path / "in.nc").write_bytes(content)
    variable = xarray.open_dataset(tmp_path / "in.nc", engine="slabio", chunks={})["v"]
    assert (variable.chunks, int(variable[999])) == (((1000, 1000),), 999**2)
    with pytest.raises(Exception, match=r'cannot read box \[1000:2000\] of "v"'):
        variable.load()


@pytest.mark.parametrize("scheduler", ["threads", "processes"])
def test_dask(tmp_path, scheduler):
    weather().to_netcdf(tmp_path / "in.nc", encoding={"heat": {"zlib": True, "chunksizes": (1, 3, 8)}})
    data = xarray.open_dataset(tmp_path / "in.nc", engine="slabio", chunks={})
    data = pickle.loads(pickle.dumps(data))
    xarray.testing.assert_identical(data.compute(scheduler=scheduler, num_workers=2), weather())


def test_what_it_leaves_out_is_told(tmp_path):
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as file:
        file.createVariable("table", file.createCompoundType(np.dtype("i4,f4"), "row"))
    with pytest.warns(UserWarning, match='left out variable "table"'):
        xarray.open_dataset(tmp_path / "in.nc", engine="slabio")
