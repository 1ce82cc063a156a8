"""The engine "slabio"."""

import pickle

import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray

from programs import KILLED, every_format, run
from scripts import run_script


def assert_same(path, **options):
    with (
        xarray.open_dataset(path, engine="slabio", **options) as ours,
        xarray.open_dataset(path, engine="netcdf4", **options) as theirs,
    ):
        xarray.testing.assert_identical(ours, theirs)
        assert ours.encoding["unlimited_dims"] == theirs.encoding["unlimited_dims"]
        for name, variable in theirs.variables.items():
            assert (ours[name].dtype, ours[name].chunks) == (variable.dtype, variable.chunks)
            for key in ("dtype", "chunksizes", "scale_factor", "units"):
                assert ours[name].encoding.get(key) == variable.encoding.get(key)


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
