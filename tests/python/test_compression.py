"""Compressed files, as the command makes them and the stock tools read them."""

import h5py
import netCDF4
import numpy as np
import pytest

from arrays import SCENARIO_MATRIX, same_bits, stored
from programs import BUILD, KILLED, info, run

NO_PLUGINS = {"HDF5_PLUGIN_PRELOAD": "::"}
ZSTD_PLUGIN = {"HDF5_PLUGIN_PATH": str(BUILD / "test-plugins")}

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


# Trap: the library lists zstd, but its plugin is absent.
@both_formats
def test_zstd_works_with_its_plugin_and_is_a_clear_error_without(tmp_path, extension):
    path = tmp_path / f"data.{extension}"
    zstd = {"SLABIO_COMPRESSION_CODEC": "zstd"}
    done = run("scenario", "write", path, 7, 100, ranks=2, env=zstd | NO_PLUGINS, status=None)
    assert "no plugin for zstd" in done.stderr
    assert not path.exists()

    run("scenario", "write", path, 7, 100, ranks=3, env=zstd | ZSTD_PLUGIN)
    with h5py.File(path) as file:
        assert file["matrix"].id.read_direct_chunk((0, 0))[1].startswith(b"\x28\xb5\x2f\xfd")
    assert "shuffle, zstd" in run("slabio", "info", path, env=NO_PLUGINS).stdout
    out = tmp_path / "plain.cdf5"
    assert "no plugin for zstd" in run("slabio", "copy", path, out, env=NO_PLUGINS, status=1).stderr
    assert not out.exists()
    run("slabio", "copy", path, out, ranks=2, env=ZSTD_PLUGIN)
    assert same_bits(stored(out, "matrix"), SCENARIO_MATRIX)


@both_formats
def test_killed_run_resumes_on_other_ranks(tmp_path, extension):
    path = tmp_path / f"data.{extension}"
    env = {"SLABIO_COMPRESSION_CODEC": "deflate", "SLABIO_CHUNKING_SIZE": "16"}
    run("scenario", "write", path, 4, 38, ranks=2, env=env, status=KILLED)
    assert 0.3 <= info(path)["variables"]["matrix"]["written_fraction"] <= 0.45
    run("scenario", "write", path, 7, 100, ranks=3)
    assert same_bits(stored(path, "matrix"), SCENARIO_MATRIX)
