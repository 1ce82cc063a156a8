"""examples/pic.cpp and beam.py, as openPMD's own tools see it."""

import json
import shutil
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

from programs import HAS_PACKAGE, KILLED, SOURCE, info, preloading, run
from tools import needs

pytestmark = needs("openPMD_check_h5")

READ = """
import json, sys
import openpmd_api, openpmd_viewer

series = openpmd_api.Series(sys.argv[1], openpmd_api.Access.read_only)
last = series.iterations[max(series.iterations)]
ids = last.particles["electrons"]["id"].load_chunk()
z = last.particles["electrons"]["position"]["z"].load_chunk()
series.flush()
viewer = openpmd_viewer.OpenPMDTimeSeries(sys.argv[1], backend="openpmd-api")
field, _ = viewer.get_field("E", "z", iteration=viewer.iterations[-1])
seen_ids, seen_z = viewer.get_particle(["id", "z"], "electrons", iteration=viewer.iterations[-1])
print(json.dumps({"api": sorted(zip(ids.tolist(), z.tolist())), "field": field.tolist(),
                  "times": viewer.t.tolist(),
                  "viewer": sorted(zip(seen_ids.tolist(), seen_z.tolist()))}))
"""
VIEW = """
import json, sys
import openpmd_viewer

viewer = openpmd_viewer.OpenPMDTimeSeries(sys.argv[1], backend=sys.argv[2])
field, _ = viewer.get_field("E", "x", iteration=2)
[z] = viewer.get_particle(["z"], "electrons", iteration=3)
print(json.dumps([viewer.t.tolist(), field.tolist(), z.tolist()]))
"""


def field_of(z):
    field = np.cumsum(-np.bincount(z.astype(int), minlength=64))
    return field - field.mean()


def particles_by_numpy(iterations):
    ids, z, momentum = np.zeros((3, 0))
    for iteration in range(1, iterations + 1):
        momentum = momentum + -1e-3 * field_of(z)[z.astype(int)] * 0.5
        z = z + momentum * 0.5
        new = np.arange(iteration % 4 * 25)
        stayed = np.array([ids, z, momentum])[:, (z >= 0) & (z < 64)]
        ids, z, momentum = np.hstack([stayed, [1000 * iteration + new, 0.5 + 0 * new, 10 + 0.25 * new]])
    return ids, z


def check_with_tools(path, iterations):
    checker = shutil.which("openPMD_check_h5")
    assert "Result: 0 Errors" in run(checker, "-i", path).stdout
    seen = json.loads(run(Path(checker).parent / "python", "-c", READ, path).stdout.splitlines()[-1])
    ids, z = particles_by_numpy(iterations)
    assert seen["times"] == [0.5 * each for each in range(1, iterations + 1)]
    for tool in ("api", "viewer"):
        np.testing.assert_allclose(seen[tool], np.transpose([ids, z]), rtol=1e-12)
    np.testing.assert_allclose(seen["field"], field_of(z), rtol=1e-6)


def test_one_file_grows_through_a_restart_on_other_ranks(tmp_path):
    path = tmp_path / "beam.h5"
    run("pic", path, 5, ranks=3)
    assert run("pic", path, 12, ranks=2).stdout == f"{path} had 5 iterations, and has 12\n"
    assert info(path)["state"] == "complete"
    check_with_tools(path, 12)
    with h5py.File(path) as file:
        assert list(file) == ["data"]
        assert set(file["data/3/particles/electrons"]) == {"id", "position", "momentum", "positionOffset"}
        labels = file["data/3/meshes/E"].attrs["axisLabels"]
        assert (labels.dtype, labels.shape) == ("S1", (1,))
    run("slabio", "copy", path, tmp_path / "copy.h5")
    run("pic", tmp_path / "copy.h5", 13)
    assert info(tmp_path / "copy.h5")["state"] == "complete"


@pytest.mark.parametrize("write", [40, 47])
def test_killed_run_has_whole_iterations_and_goes_on(tmp_path, write):
    path = tmp_path / "beam.h5"
    killer = preloading("kill_at_write", KILL_IN_FILE="*.slabio-journal", KILL_AT_WRITE=write)
    run("pic", path, 100, env=killer, status=KILLED)
    assert {each["written_fraction"] for each in info(path)["variables"].values()} == {1}
    run("pic", path, 9, ranks=2)
    check_with_tools(path, 9)


@pytest.mark.skipif(not HAS_PACKAGE, reason="there is no Python package")
def test_the_viewer_reads_a_series_from_python_with_both_back_ends(tmp_path):
    run(sys.executable, SOURCE / "examples" / "beam.py", tmp_path, ranks=3)
    checker = Path(shutil.which("openPMD_check_h5"))
    assert "Result: 0 Errors" in run(checker, "-i", tmp_path / "beam_2.h5").stdout
    for back_end in ("h5py", "openpmd-api"):
        seen = run(checker.parent / "python", "-c", VIEW, tmp_path, back_end).stdout
        times, field, z = json.loads(seen.splitlines()[-1])
        assert (times, z) == ([0.5, 1, 1.5], list(range(3, 67)))
        np.testing.assert_allclose(field, np.exp(-((np.arange(64) - 16) ** 2) / 16), atol=1e-7)
