"""examples/ocean.f90, as xarray, cdo and NCO see it. TEST_KILLS sets how often it is killed."""

import os
import random

import numpy as np
import xarray

from programs import KILLED, every_format, info, preloading, run
from tools import needs

pytestmark = needs("cdo", "ncwa")

LAT = np.radians(np.arange(-87.5, 90, 5))[:, None]
SEA = (abs(LAT) < np.radians(80)) & (np.sin(2 * np.radians(np.arange(2.5, 360, 5))) * np.cos(LAT) < 0.6)


def sst_by_numpy(days):
    sst, history = np.full(SEA.shape, 10.0), []
    for _ in range(days):
        sides = [(shift, axis) for shift in (-1, 1) for axis in (0, 1)]
        inflow = sum(np.roll(SEA, *side) * (np.roll(sst, *side) - sst) for side in sides)
        sst = sst + SEA * (0.1 * inflow + 0.05 * (30 * np.cos(LAT) - 2 - sst))
        history.append(np.where(SEA, sst, np.nan))
    return np.array(history)


def check_means(path):
    """Returns the number of days."""
    with xarray.open_dataset(path, engine="netcdf4") as data:
        expected = sst_by_numpy(data.sizes["time"])
        np.testing.assert_allclose(data.sst, expected, atol=0.0011)
        assert (data.sea.values == SEA).all()
        assert data.time.values[0] == np.datetime64("2000-01-02")
    weights = SEA * np.cos(LAT)
    means = run("cdo", "-s", "outputf,%.6f", "-fldmean", "-selname,sst", path).stdout.split()
    np.testing.assert_allclose(
        np.array(means, float), np.nansum(expected * weights, axis=(1, 2)) / weights.sum(), atol=0.003
    )
    return len(expected)


@every_format
def test_means_are_right_after_a_restart_on_other_ranks(tmp_path, extension):
    path = tmp_path / f"sst.{extension}"
    run("ocean", path, 5, ranks=3)
    run("ocean", path, 12, ranks=2)
    assert check_means(path) == 12
    assert info(path)["state"] == "complete"
    assert "ocean ran up to day 12" in run("ncdump", "-h", path).stdout


@every_format
def test_killed_run_shows_only_whole_days(tmp_path, extension):
    path = tmp_path / f"sst.{extension}"
    killer = preloading("kill_at_write", KILL_IN_FILE="*.slabio-journal", KILL_AT_WRITE=80)
    run("ocean", path, 1000, env=killer, status=KILLED)
    assert info(path)["state"] == "open"
    assert 1 <= check_means(path) < 30
    run("ocean", path, 30, ranks=2)
    assert check_means(path) == 30
    assert info(path)["state"] == "complete"


def means_by_tools(path):
    run("ncwa", "-O", "-a", "time", "-v", "sst", path, path.with_name("mean.nc"))
    with xarray.open_dataset(path.with_name("mean.nc")) as by_nco, xarray.open_dataset(path) as data:
        by_cdo = run("cdo", "-s", "outputf,%.9f", "-timmean", "-selname,sst", path).stdout
        return [
            by_cdo,
            by_nco.sst.values.tobytes(),
            data.sst.mean("time").values.tobytes(),
            data.time.values.tolist(),
        ]


def test_the_history_has_each_day_once_however_often_the_model_is_killed(tmp_path):
    dice, kills = random.Random(30), 0
    run("ocean", tmp_path / "unbroken.nc", 42, ranks=2)
    unbroken = means_by_tools(tmp_path / "unbroken.nc")
    while kills < int(os.environ.get("TEST_KILLS", "10")):
        path = tmp_path / f"after{kills}" / "sst.nc"
        path.parent.mkdir(exist_ok=True)
        for _ in range(10):
            ranks = dice.randint(1, 3)
            moment = {
                "KILL_RANK": dice.choice([0, dice.randrange(ranks)]),
                "KILL_AT_WRITE": dice.randint(1, 250),
            }
            killer = preloading("kill_at_write", KILL_IN_FILE=f"{path}*", **moment)
            kills += run("ocean", path, 42, ranks=ranks, env=killer, status=(*KILLED, 0)).returncode != 0
        run("ocean", path, 42, ranks=dice.randint(1, 3))
        assert means_by_tools(path) == unbroken
        assert info(path)["state"] == "complete"
