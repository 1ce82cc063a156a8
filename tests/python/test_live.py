"""Other programs look at the file of a job that is running."""

import json
import subprocess

import numpy as np
import pytest
import xarray

from programs import KILLED, command_for, every_format, run


@pytest.mark.parametrize(
    ("extension", "settings"),
    [
        ("nc", {"SLABIO_SYNC_BACKGROUND": "true"}),
        ("h5", {}),
        ("cdf5", {}),
        ("nc", {"SLABIO_COMPRESSION_CODEC": "deflate"}),
    ],
)
def test_the_command_never_fails_and_is_always_right(tmp_path, monkeypatch, extension, settings):
    path = tmp_path / f"data.{extension}"
    for key, value in settings.items():
        monkeypatch.setenv(key, value)
    command = command_for("scenario", ["tick", path], ranks=2)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stdin=subprocess.DEVNULL, text=True) as job:
        try:
            assert job.stdout.readline() == "ticking\n"
            seen = []
            for _ in range(20):
                done = run("slabio", "info", path, "--json")
                found = json.loads(done.stdout)
                stats = found["variables"]["series"]["stats"]
                reached = found["dimensions"]["time"]  # Later steps may be partly saved.
                assert 64 * found["steps"] <= stats["count"] <= 64 * reached
                assert found["steps"] <= stats["max"] <= reached
                assert done.stderr == ""
                seen.append(found["steps"])
            run("slabio", "copy", path, tmp_path / "copy.nc")
        finally:
            path.with_name(f"{path.name}-stop").touch()
    assert job.returncode == 0
    assert seen == sorted(seen)
    assert seen[0] < seen[-1]
    with xarray.open_dataset(tmp_path / "copy.nc") as copy:
        steps = copy.sizes["time"]
        assert steps >= seen[-1]
        assert np.array_equal(copy["series"], np.repeat(np.arange(1.0, steps + 1), 64).reshape(-1, 64))


@every_format
@pytest.mark.parametrize("background", ["auto", "true"])
def test_xarray_sees_no_step_that_was_not_checkpointed(tmp_path, extension, background):
    path = tmp_path / f"data.{extension}"
    run("scenario", "steps", path, 3, ranks=2, status=KILLED, env={"SLABIO_SYNC_BACKGROUND": background})
    with xarray.open_dataset(path, engine="netcdf4") as dataset:
        first_cells = dataset["field"][:, 0, 0].values.tolist()
    assert first_cells == [1, 101, 201][: 3 if background == "auto" else len(first_cells)]
