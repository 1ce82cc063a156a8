"""Compressed files, as the command makes them and the stock tools read them."""

import h5py
import netCDF4
import numpy as np
import pytest

from arrays import SCENARIO_MATRIX, same_bits, stored
from programs import KILLED, info, run
from tools import needs, plugins_beside

NO_PLUGINS = {"HDF5_PLUGIN_PRELOAD": "::"}

both_formats = pytest.mark.parametrize("extension", ["nc", "h5"])


@both_formats
def test_copy_reads_compressed_steps_and_compresses_on_request(tmp_path, extension):
    values = np.arange(3 * 700 * 900, dtype="f4").reshape(3, 700, 900) % 1000
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as file:
        for name, length in {"time": None, "y": 700, "x": 900}.items():
            file.createDimension(name, length)
        file.createVariable("t", "f4", ["time", "y", "x"], zlib=True, chunksizes=[2, 100, 900])[:] = values
    (tmp_path / "small.toml").write_text('[compression]\ncodec = "deflate"\nlevel = 4\n')
    out = tmp_path / f"out.{extension}"
    run("slabio", "copy", "in.nc", out, "--config", "small.toml", ranks=3, cwd=tmp_path)
    assert same_bits(stored(out, "t"), values)
    assert out.stat().st_size < values.nbytes / 10
    assert info(out)["variables"]["t"]["compression"] == "shuffle, deflate"
    with h5py.File(out) as file:
        assert (file["t"].compression, file["t"].compression_opts, file["t"].shuffle) == ("gzip", 4, True)


@pytest.fixture
def noisy(tmp_path):
    """A field whose last bytes are noise, in in.nc."""
    values = (280 + np.random.default_rng(1).normal(0, 0.01, (2, 600, 700))).astype("f4")
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as file:
        for name, length in {"time": None, "y": 600, "x": 700}.items():
            file.createDimension(name, length)
        file.createVariable("x", "f4", ["x"])[:] = np.arange(700) / 3
        file.createVariable("t", "f4", ["time", "y", "x"])[:] = values
    return values


@both_formats
def test_options_outrank_the_environment_and_info_shows_the_ratio(tmp_path, noisy, extension):
    out = tmp_path / f"out.{extension}"
    env = {"SLABIO_COMPRESSION_CODEC": "zstd"}
    run("slabio", "copy", "in.nc", out, "--codec", "deflate", ranks=2, cwd=tmp_path, env=env)
    assert same_bits(stored(out, "t"), noisy)
    with h5py.File(out) as file:
        assert same_bits(file["t"][:], noisy)
        ratio = noisy.nbytes / file["t"].id.get_storage_size()
    assert info(out)["variables"]["t"]["compression_ratio"] == pytest.approx(ratio)
    assert f"ratio      {ratio:.2f} to 1" in run("slabio", "info", out).stdout
    assert info(tmp_path / "in.nc")["variables"]["t"]["compression_ratio"] is None


@pytest.mark.parametrize(("option", "value"), [("--codec", "lzma"), ("--significant-bits", 53)])
def test_a_bad_option_is_a_wrong_call(option, value):
    assert option in run("slabio", "copy", "in.nc", "out.nc", option, value, status=2).stderr


# Trap: the library lists zstd, but its plugin is absent.
@needs("nccopy")
def test_zstd_needs_no_plugin_and_netcdfs_own_reads_and_writes_the_same(tmp_path, noisy):
    run("slabio", "copy", "in.nc", "own.nc", "--codec", "zstd", ranks=3, cwd=tmp_path, env=NO_PLUGINS)
    assert "shuffle, zstd" in run("slabio", "info", tmp_path / "own.nc", env=NO_PLUGINS).stdout
    plugins = plugins_beside("nccopy")
    run("nccopy", "-k", "cdf5", "own.nc", "plain.cdf5", cwd=tmp_path, env=plugins)
    assert same_bits(stored(tmp_path / "plain.cdf5", "t"), noisy)
    run("nccopy", "-F", "t,32015,3", "in.nc", "stock.nc", cwd=tmp_path, env=plugins)
    assert info(tmp_path / "stock.nc")["variables"]["t"]["compression"] == "zstd"
    run("slabio", "copy", "stock.nc", "back.nc", cwd=tmp_path, env=NO_PLUGINS)
    assert same_bits(stored(tmp_path / "back.nc", "t"), noisy)


@needs("ncks", "cdo")
@pytest.mark.parametrize("extension", ["nc", "h5", "cdf5"])
def test_copy_rounds_as_netcdf_does_and_says_so(tmp_path, noisy, extension):
    with netCDF4.Dataset(tmp_path / "stock.nc", "w") as file:
        file.createDimension("n", noisy.size)
        rounded = file.createVariable("t", "f4", ["n"], significant_digits=12, quantize_mode="BitRound")
        rounded[:] = noisy.ravel()
    wanted = stored(tmp_path / "stock.nc", "t").reshape(noisy.shape)
    out = tmp_path / f"out.{extension}"
    run("slabio", "copy", "in.nc", out, "--significant-bits", 12, ranks=2, cwd=tmp_path)
    again = tmp_path / "again.nc"
    run("slabio", "copy", out, again, "--significant-bits", 14, "--codec", "deflate")
    for path in out, again:
        assert same_bits(stored(path, "t"), wanted)
        assert same_bits(stored(path, "x"), stored(tmp_path / "in.nc", "x"))
        assert info(path)["state"] == "complete"
        with netCDF4.Dataset(path) as file:
            assert file["t"].quantization_nsb == 12
            container = file[file["t"].getncattr("quantization")]
            assert (container.algorithm, container.implementation[:6]) == ("bitround", "slabio")
    with netCDF4.Dataset(again) as file:
        assert file["t"].quantization() == (12, "BitRound")
    run("ncks", "-v", "t", out, tmp_path / "nco.nc")
    run("cdo", "-s", "selname,t", again, tmp_path / "cdo.nc")
    assert same_bits(stored(tmp_path / "nco.nc", "t"), wanted)
    assert same_bits(stored(tmp_path / "cdo.nc", "t"), wanted)


@both_formats
def test_killed_run_resumes_on_other_ranks(tmp_path, extension):
    path = tmp_path / f"data.{extension}"
    env = {"SLABIO_COMPRESSION_CODEC": "deflate", "SLABIO_CHUNKING_SIZE": "16"}
    run("scenario", "write", path, 4, 38, ranks=2, env=env, status=KILLED)
    assert 0.2 <= info(path)["variables"]["matrix"]["written_fraction"] <= 0.65
    run("scenario", "write", path, 7, 100, ranks=3)
    assert same_bits(stored(path, "matrix"), SCENARIO_MATRIX)
