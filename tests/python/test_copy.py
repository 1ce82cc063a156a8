import os
import pty
import subprocess

import h5py
import netCDF4
import numpy as np
import pytest

from arrays import SCENARIO_MATRIX, same_bits, stored
from likeness import differences, seen_by_h5py
from programs import BUILD, KILLED, every_format, info, run


def random_bits(dtype, shape):
    """Every bit pattern, so NaNs with payloads, denormals and negative zeros too."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.frombuffer(np.random.default_rng(size).bytes(size), dtype).reshape(shape)


def make_netcdf(path, kind):
    with netCDF4.Dataset(path, "w", format=kind) as file:
        file.setncatts({"title": "Si 4×4×4", "levels": np.array([1, 2, 3], "i2"), "none": ""})
        for name, length in {"time": None, "y": 530, "x": 600, "complex": 2, "unused": 7}.items():
            file.createDimension(name, length)
        layout = {"x": ("f8", ["x"]), "time": ("i4", ["time"]), "field": ("f4", ["time", "y", "x"])}
        layout |= {"wave": ("f8", ["y", "complex"]), "scalar": ("i1", []), "text": ("S1", ["time", "x"])}
        if kind != "NETCDF3_CLASSIC":
            layout |= {"count": ("u8", ["y"])}
        for name, (dtype, dimensions) in layout.items():
            options = {"fill_value": -1, "zlib": kind == "NETCDF4"} if name == "field" else {}
            variable = file.createVariable(name, dtype, dimensions, **options)
            variable[...] = random_bits(dtype, [len(file.dimensions[d]) or 3 for d in dimensions])
            variable.setncatts({"units": "m", "factor": np.float32(0.1)})


def attributes(owner):
    own = [name for name in owner.ncattrs() if name not in ("_slabio", "actual_range")]
    return {name: (np.asarray(owner.getncattr(name)).dtype, str(owner.getncattr(name))) for name in own}


def assert_same_group(a, b):
    assert attributes(a) == attributes(b)
    assert {n: len(d) for n, d in a.dimensions.items()} == {n: len(d) for n, d in b.dimensions.items()}
    assert set(a.variables) == set(b.variables)
    for name, variable in a.variables.items():
        assert (variable.dimensions, attributes(variable)) == (b[name].dimensions, attributes(b[name]))
        assert same_bits(variable[...], b[name][...]), name
    assert set(a.groups) == set(b.groups)
    for name, group in a.groups.items():
        assert_same_group(group, b[name])


def assert_same_netcdf(a, b):
    with netCDF4.Dataset(a) as first, netCDF4.Dataset(b) as second:
        first.set_auto_maskandscale(False)
        second.set_auto_maskandscale(False)
        assert_same_group(first, second)


@every_format
@pytest.mark.parametrize("kind", ["NETCDF4", "NETCDF3_CLASSIC", "NETCDF3_64BIT_DATA"])
def test_there_and_back_keeps_every_bit_name_and_attribute(tmp_path, kind, extension):
    make_netcdf(tmp_path / "in.nc", kind)
    done = run("slabio", "copy", "in.nc", f"there.{extension}", ranks=3, cwd=tmp_path)
    assert done.stderr == ""
    assert info(tmp_path / f"there.{extension}")["unlimited"] == "time"
    run("slabio", "copy", f"there.{extension}", "back.nc", cwd=tmp_path)
    assert_same_netcdf(tmp_path / "in.nc", tmp_path / "back.nc")
    field = stored(tmp_path / "in.nc", "field")
    stats = info(tmp_path / f"there.{extension}")["variables"]["field"]["stats"]
    assert (float(stats["max"]), stats["nan_count"]) == (field[~np.isnan(field)].max(), np.isnan(field).sum())


def make_groups(path):
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("n", 2)
        file.setncattr_string("authors", ["one", "two"])
        inner = file.createGroup("outer/inner")
        inner.note = "deep"
        file["outer"].createDimension("n2", 3)
        inner.createVariable("v", "i2", ["n", "n2"])[:] = [[1, 2, 3], [4, 5, 6]]


@pytest.mark.parametrize("extension", ["nc", "h5"])
def test_groups_are_kept(tmp_path, extension):
    make_groups(tmp_path / "in.nc")
    run("slabio", "copy", "in.nc", f"out.{extension}", ranks=2, cwd=tmp_path)
    assert_same_netcdf(tmp_path / "in.nc", tmp_path / f"out.{extension}")


def test_what_cdf5_cannot_hold_is_refused_by_name_and_the_old_output_stays(tmp_path):
    make_groups(tmp_path / "in.nc")
    (tmp_path / "out.cdf5").write_text("older")
    message = run("slabio", "copy", "in.nc", "out.cdf5", ranks=2, status=1, cwd=tmp_path).stderr
    assert 'group "outer/inner"' in message
    assert 'attribute "authors"' in message
    assert (tmp_path / "out.cdf5").read_text() == "older"
    assert sorted(os.listdir(tmp_path)) == ["in.nc", "out.cdf5"]


@every_format
def test_plain_hdf5_is_copied(tmp_path, extension):
    square, wave = random_bits(">f4", (5, 5)), random_bits("c16", (5,))
    with h5py.File(tmp_path / "in.h5", "w", userblock_size=512) as file:
        file.create_dataset("square", data=square, compression="gzip").attrs["units"] = "é"
        file["wave"] = wave
        file["x"] = np.arange(5)
        file["x"].make_scale()
        file["wave"].dims[0].attach_scale(file["x"])
    out = tmp_path / f"out.{extension}"
    run("slabio", "copy", tmp_path / "in.h5", out, ranks=2)
    if extension == "h5":
        assert differences(seen_by_h5py, tmp_path / "in.h5", out) == []
        return
    assert same_bits(stored(out, "square"), square)
    assert same_bits(stored(out, "wave"), wave.view("f8").reshape(5, 2))
    with netCDF4.Dataset(out) as file:
        assert (file["square"].units, file["wave"].dimensions[0]) == ("é", "x")


# Trap: strings of varying length cannot be written in parallel.
def test_output_that_is_the_input_is_refused(tmp_path):
    make_groups(tmp_path / "in.nc")
    before = (tmp_path / "in.nc").read_bytes()
    (tmp_path / "link.nc").symlink_to("in.nc")
    assert "same file" in run("slabio", "copy", "in.nc", "link.nc", status=1, cwd=tmp_path).stderr
    assert (tmp_path / "in.nc").read_bytes() == before


def test_holes_stay_holes_and_config_rechunks(tmp_path):
    run("scenario", "write", "in.cdf5", 4, 50, ranks=2, status=KILLED, cwd=tmp_path)
    (tmp_path / "settings.json").write_text('{"chunking": {"size": [7, 9]}}')
    run("slabio", "copy", "in.cdf5", "out.h5", "--config", "settings.json", ranks=3, cwd=tmp_path)
    before, after = (info(tmp_path / name)["variables"]["matrix"] for name in ("in.cdf5", "out.h5"))
    assert 0 < before["written_fraction"] < 1
    assert after == {**before, "chunks": [7, 9]}
    values = stored(tmp_path / "out.h5", "matrix")
    assert (values == SCENARIO_MATRIX).mean() == before["written_fraction"]


def test_progress_bar_shows_on_a_terminal_only(tmp_path):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["v"] = np.ones((2048, 2048))
    assert run("slabio", "copy", "in.h5", "out.nc", cwd=tmp_path).stderr == ""
    ours, theirs = pty.openpty()
    command = [BUILD / "bin" / "slabio", "copy", "in.h5", "out.nc"]
    subprocess.run(command, stderr=theirs, cwd=tmp_path, timeout=120, check=True)
    os.close(theirs)
    assert b"#] 100%" in os.read(ours, 65536)
