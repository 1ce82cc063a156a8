import netCDF4
import numpy as np
import pytest

from arrays import same_bits, stored
from programs import KILLED, SOURCE, every_format, info, preloading, run

E3SM = SOURCE.parent / "shared" / "data" / "e3sm"


@every_format
@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_kernel_is_rewritten_bit_for_bit(kernel, tmp_path, ranks, extension):
    out = tmp_path / f"out.{extension}"
    run("bse_kernel", kernel, out, ranks=ranks)
    original = stored(kernel, "BSE_RESONANT")
    triangle = np.tril_indices(len(original))
    assert same_bits(stored(out, "BSE_RESONANT")[triangle], original[triangle])
    for name in ("BS_EH_ENERGIES", "BS_TABLE"):
        assert same_bits(stored(out, name), stored(kernel, name))
    variable = info(out)["variables"]["BSE_RESONANT"]
    assert variable["written_fraction"] == 1
    assert variable["stats"]["min"] == original[triangle].min(axis=0).tolist()
    assert variable["stats"]["max"] == original[triangle].max(axis=0).tolist()


def test_without_input_it_computes_a_kernel_on_uneven_ranks(tmp_path):
    lines = run("bse_kernel", ranks=2, cwd=tmp_path).stdout.splitlines()
    assert len({line.split()[3] for line in lines}) == 2
    values = stored(tmp_path / "kernel.nc", "BSE_RESONANT")
    row, column = np.tril_indices(len(values))
    expected = -0.01 / (1 + row - column) * np.exp(0.1j * (row - column))
    np.testing.assert_allclose(values[row, column] @ [1, 1j], expected, rtol=1e-3)


def test_input_that_is_no_kernel_is_refused(tmp_path):
    run("scenario", "write", "in.nc", 8, 100, cwd=tmp_path)
    assert "BSE_RESONANT" in run("bse_kernel", "in.nc", "out.nc", ranks=2, status=1, cwd=tmp_path).stderr
    assert not (tmp_path / "out.nc").exists()


def heat_by_numpy(steps):
    heat = np.zeros((24, 24, 24))
    heat[:12, :8, :6] = 100
    history = [heat]
    for _ in range(5 * (steps - 1)):
        around = sum(np.roll(heat, 1, axis) + np.roll(heat, -1, axis) for axis in range(3))
        heat = heat + 0.1 * (around - 6 * heat)
        history.append(heat)
    return np.array(history[::5])


@every_format
def test_stencil_goes_on_from_its_last_step_on_other_ranks(tmp_path, extension):
    path = tmp_path / f"heat.{extension}"
    run("stencil", path, 2, ranks=4)
    assert run("stencil", path, 4, ranks=3).stdout == f"{path} had 2 steps, and has 4\n"
    np.testing.assert_allclose(stored(path, "heat"), heat_by_numpy(4), rtol=1e-12)
    assert stored(path, "time").tolist() == [0, 5, 10, 15]


# Trap: HDF5 then finds the file too short, or gives two chunks the same place.
@pytest.mark.parametrize("extension", ["nc", "h5"])
def test_stencil_killed_at_each_write_of_a_step_goes_on_exactly(tmp_path, extension):
    for write in range(11, 20):
        path = tmp_path / f"heat{write}.{extension}"
        killer = preloading("kill_at_write", KILL_IN_FILE=f"*.{extension}", KILL_AT_WRITE=write)
        run("stencil", path, 9, env=killer, status=KILLED)
        run("stencil", path, 4)
        np.testing.assert_allclose(stored(path, "heat"), heat_by_numpy(4), rtol=1e-12)
        assert stored(path, "time").tolist() == [0, 5, 10, 15]


@pytest.fixture(params=["map_f_case_16p.nc", "map_i_case_16p.nc", "made up"])
def maps(request, tmp_path):
    if request.param != "made up":
        if not (E3SM / request.param).exists():
            pytest.skip("E3SM's maps are not in ../shared/data/e3sm")
        return E3SM / request.param
    with netCDF4.Dataset(tmp_path / "maps.nc", "w") as file:
        file.setncattr("D1.dims", np.array([30, 50], "i4"))
        file.createDimension("ranks", 3)
        file.createDimension("runs", 300)
        file.createVariable("D1.nreqs", "i4", ["ranks"])[:] = [200, 0, 100]
        file.createVariable("D1.offsets", "i4", ["runs"])[:] = np.arange(300) * 7 % 300 * 5
        file.createVariable("D1.lengths", "i4", ["runs"])[:] = np.arange(300) % 4 + 1
    return tmp_path / "maps.nc"


@pytest.mark.parametrize(("extension", "ranks"), [("nc", 3), ("h5", 1), ("cdf5", 2)])
def test_e3sm_maps_are_replayed_with_their_holes_and_copied(maps, tmp_path, extension, ranks):
    out, copy = tmp_path / f"history.{extension}", tmp_path / "copy.nc"
    run("e3sm_replay", maps, out, 2, ranks=ranks)
    run("slabio", "copy", out, copy, ranks=2)
    variables, copied = info(out)["variables"], info(copy)["variables"]
    assert "D1_field3" in variables
    for name in (name for name in variables if name.endswith("_field3")):
        covered = np.zeros(np.prod(variables[name]["shape"][1:]), bool)
        offsets, lengths = stored(maps, name[:2] + ".offsets"), stored(maps, name[:2] + ".lengths")
        for offset, length in zip(offsets, lengths, strict=True):
            covered[offset : offset + length] = True
        expected = np.where(covered, np.arange(len(covered)) + np.array([[0.75], [1e6 + 0.75]]), -1)
        for path in (out, copy):
            assert same_bits(stored(path, name).reshape(2, -1), expected)
        assert variables[name]["written_fraction"] == copied[name]["written_fraction"] == covered.mean()
        assert variables[name]["stats"] == copied[name]["stats"]
        assert variables[name]["stats"]["max"] == expected.max()


def density_by_numpy(step):
    particle = np.arange(20000)
    radius = np.sqrt(particle / 20000) * (10 + 2 * step)
    y = 20 + radius * np.sin(2.399963 * particle) - 0.5
    x = 30 + 3 * step + radius * np.cos(2.399963 * particle) - 0.5
    density = np.zeros((48, 48))
    for row, share in ((np.floor(y), 1 - y % 1), (np.floor(y) + 1, y % 1)):
        for column, part in ((np.floor(x), 1 - x % 1), (np.floor(x) + 1, x % 1)):
            np.add.at(density, (row.astype(int) % 48, column.astype(int) % 48), share * part)
    return density


@pytest.mark.parametrize(("extension", "ranks"), [("h5", 1), ("cdf5", 2), ("nc", 4), ("nc", 5)])
def test_particles_on_the_rim_reach_the_neighbours(tmp_path, extension, ranks):
    path = tmp_path / f"density.{extension}"
    assert run("particles", path, 8, ranks=ranks).stdout == f"{path} has 8 steps of 20000 particles\n"
    expected = [density_by_numpy(step) for step in range(8)]
    np.testing.assert_allclose(stored(path, "density"), expected, atol=1e-9)
