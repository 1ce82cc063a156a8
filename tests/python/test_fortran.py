"""Fortran programs, from outside."""

import re

import netCDF4
import numpy as np
import pytest

from arrays import same_bits, stored
from consumers import compile_with_pkg_config
from programs import BUILD, KILLED, every_format, info, preloading, run


def model(number):
    distance = np.subtract.outer(np.arange(672), np.arange(672))
    return -0.01 / number / (1 + abs(distance)) * np.exp(0.1j * distance)


def check_model(path):
    triangle = np.tril_indices(672)
    np.testing.assert_allclose(
        (stored(path, "BSE_RESONANT") @ [1, 1j])[triangle], model(1)[triangle], rtol=1e-3
    )
    np.testing.assert_allclose(stored(path, "BSE_COUPLING") @ [1, 1j], model(2), rtol=1e-3)
    k, valence, conduction = stored(path, "BS_TABLE")[:, :3].T
    assert len(set(zip(k, valence, conduction, strict=True))) == 672
    star = np.ceil(np.sqrt(k + 0.25) - 0.5)
    np.testing.assert_allclose(
        stored(path, "BS_EH_ENERGIES"), 0.04 * (conduction - valence) + 0.002 * star, 1e-6
    )


def blocks_of(done):
    """Each rank's number of written blocks, and of all."""
    return np.array(re.findall(r"wrote (\d+) of its (\d+)", done.stdout), int).T


@pytest.mark.parametrize(("ranks", "extension"), [(1, "nc"), (2, "cdf5"), (3, "nc"), (4, "nc")])
def test_netcdf_fortran_reads_the_rewritten_kernel_bit_for_bit(kernel, tmp_path, ranks, extension):
    out = tmp_path / f"out.{extension}"
    run("yambo_bse", kernel, out, ranks=ranks)
    with netCDF4.Dataset(kernel) as original, netCDF4.Dataset(out) as rewritten:
        for name in ("BSE_RESONANT", "BS_EH_ENERGIES", "BS_TABLE"):
            assert rewritten[name].dimensions == original[name].dimensions
    assert info(out)["variables"]["BSE_RESONANT"]["written_fraction"] == 1
    if not (BUILD / "bin" / "same_kernel").exists():
        pytest.skip("there is no netCDF-Fortran")
    assert "transitions are the same" in run("same_kernel", kernel, out).stdout


@every_format
def test_mixed_matrices_from_uneven_ranks_and_their_copy(tmp_path, extension):
    out, copy = tmp_path / f"out.{extension}", tmp_path / "copy.nc"
    written, own = blocks_of(run("yambo_bse", out, ranks=2))
    assert (written == own).all()
    assert own[0] != own[1]
    check_model(out)
    run("yambo_bse", out, copy, ranks=3)
    assert same_bits(stored(copy, "BSE_COUPLING"), stored(out, "BSE_COUPLING"))


@every_format
def test_a_killed_run_goes_on_under_another_decomposition(tmp_path, extension):
    out = tmp_path / f"out.{extension}"
    killer = preloading("kill_at_write", KILL_IN_FILE="*-journal", KILL_AT_WRITE=20)
    run("yambo_bse", out, ranks=2, env=killer | {"SLABIO_SYNC_BACKGROUND": "false"}, status=KILLED)
    assert 0 < info(out)["variables"]["BSE_COUPLING"]["written_fraction"] < 1
    written, own = blocks_of(run("yambo_bse", out, ranks=3))
    assert 0 < written.sum() < own.sum()
    check_model(out)
    assert blocks_of(run("yambo_bse", out, ranks=2))[0].sum() == 0
    run("slabio", "verify", out)


@pytest.mark.parametrize(("kind", "extension"), [("NETCDF4", "nc"), ("NETCDF3_64BIT_DATA", "cdf5")])
def test_a_partial_kernel_of_stock_yambos_is_finished_in_a_copy(tmp_path, kind, extension):
    whole, partial, out = tmp_path / "whole.nc", tmp_path / "ndb.BS_PAR_Q1", tmp_path / f"out.{extension}"
    run("yambo_bse", whole)
    done = np.tril(np.ones((672, 672), bool)) & (np.arange(672) < 400)[:, None]
    with netCDF4.Dataset(whole) as source, netCDF4.Dataset(partial, "w", format=kind) as file:
        for name, dimension in source.dimensions.items():
            file.createDimension(name, len(dimension))
        for name in ("BSE_RESONANT", "BSE_COUPLING", "BS_EH_ENERGIES", "BS_TABLE"):
            variable, values = source[name], stored(whole, name)
            if name.startswith("BSE"):
                values = np.ma.masked_where(np.dstack([~done, ~done]), values)
            file.createVariable(name, variable.dtype, variable.dimensions)[:] = values
    before = partial.read_bytes()
    assert "slabio copy" in run("yambo_bse", partial, status=None).stderr
    assert partial.read_bytes() == before
    run("slabio", "copy", partial, out, "--fill-is-missing")
    killer = preloading("kill_at_write", KILL_IN_FILE="*-journal", KILL_AT_WRITE=14)
    run("yambo_bse", out, ranks=2, env=killer | {"SLABIO_SYNC_BACKGROUND": "false"}, status=KILLED)
    written, own = blocks_of(run("yambo_bse", out, ranks=3))
    assert 0 < written.sum() < own.sum()
    check_model(out)
    assert all(variable["written_fraction"] == 1 for variable in info(out)["variables"].values())
    run("slabio", "verify", out)


def test_another_kernel_is_not_resumed_and_other_input_is_refused(tmp_path):
    run("bse_kernel", "in.nc", cwd=tmp_path)
    run("yambo_bse", "in.nc", "out.nc", ranks=2, cwd=tmp_path)
    with netCDF4.Dataset(tmp_path / "in.nc", "a") as file:
        file["BSE_RESONANT"][700, 3, 1] = 5
    assert "fingerprint" in run("yambo_bse", "in.nc", "out.nc", ranks=2, status=None, cwd=tmp_path).stderr
    run("scenario", "write", "other.nc", 8, 100, cwd=tmp_path)
    assert "BSE_RESONANT" in run("yambo_bse", "other.nc", "new.nc", ranks=2, status=None, cwd=tmp_path).stderr
    assert "usage" in run("yambo_bse", "a", "b", "c", status=2, cwd=tmp_path).stderr


def test_other_programs_see_fortrans_dimensions_reversed(tmp_path):
    run("fortran_scenario", "layout", tmp_path / "v.nc")
    expected = np.arange(1, 4) + 10 * np.arange(1, 4097)[:, None]
    with netCDF4.Dataset(tmp_path / "v.nc") as file:
        v = file["v"]
        assert (v.dimensions, v.chunking(), v.range.tolist()) == (("time", "y", "x"), [1, 100, 2], [1, 2])
        assert (v[:] == [expected, -expected]).all()
    assert [path.name for path in tmp_path.iterdir()] == ["v.nc"]


def test_a_slice_is_not_copied(tmp_path):
    assert int(run("fortran_scenario", "large_slice", tmp_path / "v.nc").stdout) < 64


def test_without_stat_one_ranks_failure_stops_the_job(tmp_path):
    done = run("fortran_scenario", "fails", "v.nc", ranks=2, status=None, cwd=tmp_path)
    assert 'slabio: v.nc: rank 1: box (3:4, 7:7) lies outside "v" (3 × 4096)' in done.stderr
    assert "MPI is not running" in run("fortran_scenario", "too_early", "v.nc", status=1, cwd=tmp_path).stderr


@pytest.mark.parametrize(("values", "status"), [("kept(1, :)", 0), ("plain(1, :)", None), ("2*kept", None)])
def test_a_batch_compiles_only_with_values_that_stay(prefix, tmp_path, values, status):
    (tmp_path / "app.f90").write_text(f"""use slabio
        type(slabio_batch) :: batch
        type(slabio_variable) :: v
        real, target :: kept(2, 2)
        real :: plain(2, 2)
        plain = 1
        kept = plain
        call batch%add(v, {values})
        end""")
    done = compile_with_pkg_config(prefix, "Fortran", tmp_path / "app.f90", status=status)
    assert status == 0 or re.search(r"batch%add|generic .*add", done.stderr, re.IGNORECASE), done.stderr
