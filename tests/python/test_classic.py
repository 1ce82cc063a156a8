"""NetCDF's classic model and formats, and the definitions that make a classic file's values move."""

import os

import netCDF4
import numpy as np
import pytest

import slabio
from programs import KILLED, preloading, run
from scripts import run_script

KINDS = {
    "cdf1": "classic",
    "cdf2": "64-bit offset",
    "cdf5": "cdf5",
    "netcdf4_classic": "netCDF-4 classic model",
}
CLASSIC = ["cdf1", "cdf2", "cdf5"]


def schema_of():
    schema = slabio.Schema({"title": "a test", "version": np.int32(3)})
    time, x = schema.unlimited_dimension("time"), schema.dimension("x", 5)
    schema.variable("depth", "f8", x)
    schema.variable("heat", "i2", (time, x), attrs={"units": "K"})
    return schema


def write_steps(writer, count):
    writer.put("depth", np.arange(5.0))
    for _ in range(count):
        writer.put("heat", np.arange(5) + 10 * writer.next_step())


def has_steps(stock, count):
    heat = np.arange(5) + 10 * np.arange(count)[:, None]
    return stock["heat"][:].tolist() == heat.tolist() and stock["depth"][:].tolist() == list(range(5))


@pytest.mark.parametrize("name", KINDS)
def test_stock_netcdf_takes_each_format_for_what_it_is(tmp_path, name):
    path = tmp_path / "f.nc"
    for _ in range(2):
        with slabio.Writer(None, path, schema_of(), "resume", settings={"file.format": name}) as writer:
            write_steps(writer, 2)
    (tmp_path / "format.toml").write_text(f"file.format = '{name}'")
    run("slabio", "copy", path, tmp_path / "plain.nc", env={"SLABIO_FILE_FORMAT": "hdf5"})
    run("slabio", "copy", tmp_path / "plain.nc", tmp_path / "back.nc", "--config", tmp_path / "format.toml")
    for each in (path, tmp_path / "back.nc"):
        assert run("ncdump", "-k", each).stdout.strip() == KINDS[name]
        assert f": {name}, complete" in run("slabio", "info", each).stdout
        with netCDF4.Dataset(each) as stock:
            assert has_steps(stock, 4)


@pytest.mark.parametrize("name", ["cdf1", "cdf2", "netcdf4_classic"])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda schema: schema.variable("id", "i8", "x"), 'the type int64 of variable "id"'),
        (lambda schema: schema.variable("n", "i4", attrs={"most": 3}), 'the type int64 of .*"most"'),
        (lambda schema: schema.variable("grid/x", "f4"), 'group "grid"'),
        (lambda schema: schema.variable("m", "f4", schema.growing_dimension("p")), "growing"),
    ],
)
def test_what_the_classic_model_lacks_is_refused_early_and_late(tmp_path, name, change, message):
    path, schema, settings = tmp_path / "f.nc", schema_of(), {"file.format": name}
    change(schema)
    with pytest.raises(slabio.Error, match=message):
        slabio.Writer(None, path, schema, settings=settings)
    with slabio.Writer(None, path, schema_of(), settings=settings) as writer:
        with pytest.raises(slabio.Error, match=message):
            writer.define(schema)
        write_steps(writer, 1)
    before = path.read_bytes()
    with pytest.raises(slabio.Error, match=message):
        slabio.Writer(None, path, schema, "resume")
    assert path.read_bytes() == before


def test_variables_beyond_the_offsets_of_cdf1_are_refused(tmp_path):
    schema = schema_of()
    with slabio.Writer(None, tmp_path / "f.nc", schema, settings={"file.format": "cdf1"}) as writer:
        schema.variable("huge", "f8", schema.dimension("n", 2**28 + 1))
        with pytest.raises(slabio.Error, match="cannot hold"):
            writer.define(schema)
        write_steps(writer, 1)
    assert slabio.open(tmp_path / "f.nc").state == "complete"


@pytest.mark.parametrize("name", CLASSIC)
def test_variables_and_attributes_come_in_the_middle_of_a_step(tmp_path, name):
    text = f"""
    schema = slabio.Schema()
    time, x = schema.unlimited_dimension("time"), schema.dimension("x", 6)
    heat = schema.variable("heat", "i1", (time, x))
    land = schema.variable("land", "f4", (time, x), masked=True)
    wide = schema.variable("wide", "f8", (time, schema.dimension("n", 600_000)))
    mine = np.s_[3 * rank : 3 * rank + 3]
    with slabio.Writer(comm, "f.nc", schema, settings={{"file.format": "{name}"}}) as writer:
        for step in range(4):
            writer.next_step()
            writer.put(land, np.s_[rank : rank + 1], [step])
            assert writer.plan(heat, [mine]) == [mine]
            if step == 1:
                salt = schema.variable("salt", "f8", (time, x), masked=True)
                writer.define(schema)
            if step == 2:
                writer.attribute("history", "long " * 10_000)
                count = schema.variable("count", "i4")
                writer.define(schema)
                writer.put(count, 7)
            writer.put(heat, mine, np.full(3, step))
            writer.put(wide, np.s_[rank::2], np.full(300_000, step + 1.0))
            if step >= 1:
                writer.put(salt, mine, np.full(3, 10 * step))
        assert writer.found == "new_file"
    """
    assert run_script(tmp_path, text, ranks=2).stderr == ""
    with netCDF4.Dataset(tmp_path / "f.nc") as stock:
        assert stock["heat"][:].tolist() == [[step] * 6 for step in range(4)]
        assert stock["land"][:].tolist() == [[step] * 2 + [None] * 4 for step in range(4)]
        assert stock["salt"][:].tolist() == [[value] * 6 for value in (None, 10, 20, 30)]
        assert (stock["wide"][:] == np.arange(1.0, 5)[:, None]).all()
        assert (stock["count"][...], len(stock.history)) == (7, 50_000)
    file = slabio.open(tmp_path / "f.nc")
    assert (file.state, file["salt"].stats().max, file.verify().sound) == ("complete", 30, True)
    assert sorted(os.listdir(tmp_path)) == ["f.nc", "script.py"]


def stock_file(path, name, steps=3):
    model = {"cdf1": "NETCDF3_CLASSIC", "cdf2": "NETCDF3_64BIT_OFFSET", "cdf5": "NETCDF3_64BIT_DATA"}[name]
    with netCDF4.Dataset(path, "w", format=model) as stock:
        stock.createDimension("time", None)
        stock.createDimension("x", 5)
        stock.createVariable("depth", "f8", "x")[:] = np.arange(5)
        stock.createVariable("heat", "i2", ("time", "x"))[:] = np.arange(5) + 10 * np.arange(steps)[:, None]


@pytest.mark.parametrize("name", CLASSIC)
def test_a_stock_file_with_no_room_in_its_header_is_appended_to(tmp_path, name):
    stock_file(tmp_path / "f.nc", name)
    (tmp_path / "f.nc").chmod(0o640)
    with slabio.Writer(None, tmp_path / "f.nc", schema_of(), "append") as writer:
        write_steps(writer, 2)
    assert run("ncdump", "-k", tmp_path / "f.nc").stdout.strip() == KINDS[name]
    assert (tmp_path / "f.nc").stat().st_mode & 0o777 == 0o640
    with netCDF4.Dataset(tmp_path / "f.nc") as stock:
        assert has_steps(stock, 5)


def test_a_kill_while_values_move_loses_nothing(tmp_path):
    """At each call that changes a file, through a move for the header and one for a new variable."""
    text = """
    import glob, shutil, signal
    schema = slabio.Schema()
    time, x = schema.unlimited_dimension("time"), schema.dimension("x", 5)
    schema.variable("salt", "f4", (time, x), masked=True)
    with slabio.Writer(None, "f.nc", schema, "append") as writer:
        pass
    print("closed")
    """
    schema = schema_of()
    schema.variable("salt", "f4", ("time", "x"), masked=True)
    stride = 1 if "TEST_EFFORT" in os.environ else 4
    for call in range(1, 1000, stride):
        folder = tmp_path / str(call)
        folder.mkdir()
        stock_file(folder / "f.nc", "cdf2")
        killer = preloading("kill_at_write", KILL_IN_FILE=f"{folder}/f.nc*", KILL_AT_WRITE=call)
        has_closed = run_script(folder, text, env=killer, status=(*KILLED, 0)).stdout
        with netCDF4.Dataset(folder / "f.nc") as stock:
            assert has_steps(stock, 3)
        with slabio.Writer(None, folder / "f.nc", schema, "append") as writer:
            write_steps(writer, 1)
        assert slabio.open(folder / "f.nc")["heat"][:, 0].tolist() == [0, 10, 20, 30]
        if has_closed:
            break
    assert call > 30
