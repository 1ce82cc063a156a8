"""`slabio find` gives the cells that NumPy finds, and reads no more blocks than it must."""

import json

import netCDF4
import numpy as np
import pytest

from arrays import SCENARIO_FIELD, SCENARIO_MATRIX, stored
from programs import KILLED, every_format, run

FILL = -7


def find(path, *arguments):
    return json.loads(run("slabio", "find", path, *arguments, "--json").stdout)


def cells(result):
    return [match["cell"] for match in result["matches"]]


@pytest.fixture(scope="module")
def foreign(tmp_path_factory):
    path = tmp_path_factory.mktemp("find") / "foreign.nc"
    values = np.random.default_rng(1).normal(size=(7, 30, 40))
    values[1, 2, 3] = values[6, 29, 39] = np.nan
    values[2, 0, 0], values[3, 1, 1], values[4, 4, 4] = np.inf, -np.inf, FILL
    with netCDF4.Dataset(path, "w") as file:
        for name, length in zip("zyxn", [*values.shape, 3], strict=True):
            file.createDimension(name, length)
        file.createVariable("noise", "f8", ["z", "y", "x"], fill_value=FILL)[:] = values
        file.createVariable("big", "u8", ["n"])[:] = np.array([2**63 + 1, 2**63 + 3, 2**63 + 2], "u8")
        file.createVariable("tenths", "f4", ["n"])[:] = [0.1, 0.2, 0.3]
        file.createVariable("word", "S1", ["n"])[:] = np.array(list("abc"), "S1")
    return path


@pytest.fixture(scope="module", params=["foreign.nc", "copy.nc", "copy.h5", "copy.cdf5"])
def sample(request, foreign):
    path = foreign.with_name(request.param)
    if path != foreign:
        run("slabio", "copy", foreign, path, ranks=2)
    return path


@pytest.mark.parametrize(
    ("arguments", "holds"),
    [
        (["--above", 3], lambda values: values > 3),
        (["--below", -3.1], lambda values: values < -3.1),
        (["--above", "-1e-3", "--below", "1e-3"], lambda values: abs(values) < 1e-3),
        (["--nan"], np.isnan),
        (["--nan", "--above", 3, "--part", "magnitude"], lambda values: ~(abs(values) <= 3)),
    ],
)
def test_finds_what_numpy_finds(sample, foreign, arguments, holds):
    values = stored(foreign, "noise")
    wanted = holds(values) & (values != FILL)
    result = find(sample, "noise", *arguments)
    assert wanted.any()
    assert cells(result) == np.argwhere(wanted).tolist()
    np.testing.assert_array_equal([float(match["value"]) for match in result["matches"]], values[wanted])


def test_bounds_are_exact(sample):
    assert run("slabio", "find", sample, "big", "--above", 2**63 + 2).stdout == f"[1] {2**63 + 3}\n"
    # As a double, 0.1 is less than the float that prints the same.
    assert run("slabio", "find", sample, "tenths", "--above", 0.1).stdout == "[1] 0.2\n[2] 0.3\n"


@every_format
@pytest.mark.parametrize(("level", "read"), [("on", 2), ("off", 100), ("gpu_only", 100)])
def test_reads_the_blocks_that_can_match_and_those_without_statistics(tmp_path, extension, level, read):
    path = tmp_path / f"matrix.{extension}"
    run("scenario", "write", path, 4, 100, ranks=2, env={"SLABIO_STATS_LEVEL": level})
    result = find(path, "matrix", "--above", 1594)
    assert cells(result) == np.argwhere(SCENARIO_MATRIX > 1594).tolist()
    assert (result["blocks_read"], result["blocks"], result["cells_read"]) == (read, 100, read * 16)


def test_limit_says_that_there_are_more_and_ranks_print_once(tmp_path):
    run("scenario", "write", tmp_path / "matrix.nc", 4, 100)
    done = run("slabio", "find", tmp_path / "matrix.nc", "matrix", "--above", 3, "--limit", 2, ranks=2)
    assert done.stdout == "[0, 3] 4\n[0, 4] 5\n"
    assert done.stderr.count("the first 2 matches") == 1
    nothing = find(tmp_path / "matrix.nc", "matrix", "--nan")
    assert (nothing["matches"], nothing["has_more"], nothing["blocks_read"]) == ([], False, 0)


def test_one_step_of_maps_and_strides_without_the_unwritten_cells(tmp_path):
    run("scenario", "steps", tmp_path / "field.nc", 9, ranks=2)
    result = find(tmp_path / "field.nc", "field", "--below", 1000, "--step", 3)
    assert cells(result) == [[3, *cell] for cell in np.argwhere(SCENARIO_FIELD[3] < 1000).tolist()]


def test_killed_run_is_searched_as_far_as_it_got(tmp_path):
    path = tmp_path / "matrix.nc"
    run("scenario", "write", path, 4, 50, status=KILLED)
    result = find(path, "matrix", "--below", 1e9)
    assert 0 < result["written_fraction"] <= 0.5
    assert result["count"] == round(1600 * result["written_fraction"])
    assert all(SCENARIO_MATRIX[tuple(match["cell"])] == match["value"] for match in result["matches"])
    assert '% of "matrix" is written' in run("slabio", "find", path, "matrix", "--nan").stderr


def test_the_example_finds_its_nan_in_one_block(tmp_path):
    output = run("kernel_stats", tmp_path / "kernel.nc", ranks=2).stdout
    assert output.endswith("NaN in row 700, column 300\nread 1 of 262 blocks\n")
    assert run("slabio", "find", tmp_path / "kernel.nc", "kernel", "--nan").stdout == "[700, 300] nan+nani\n"


@pytest.mark.parametrize(
    ("arguments", "status", "named"),
    [
        (["noise"], 2, "--above, --below or --nan"),
        (["noise", "--above", "nan"], 2, "--nan"),
        (["noise", "--above", "1,5"], 2, "expected a number"),
        (["noise", "--nan", "--limit", -1], 2, "--limit"),
        (["noise", "--nan", "--part", "rael"], 2, 'did you mean "real"'),
        (["noise", "--above", 2, "--below", 1], 1, "no value is both above 2 and below 1"),
        (["noise", "--nan", "--part", "imag"], 1, "no imaginary part"),
        (["noise", "--nan", "--step", 0], 1, "has no steps"),
        (["nosie", "--nan"], 1, 'the nearest name is "noise"'),
        (["word", "--nan"], 1, "text"),
    ],
)
def test_bad_query_names_its_cause(foreign, arguments, status, named):
    done = run("slabio", "find", foreign, *arguments, "--json", status=status)
    assert named in done.stderr
    assert done.stdout == ""
