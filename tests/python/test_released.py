"""Files of every released format version open whole. They are never regenerated.

Those in data/version1 come from `scenario write`: complete.* with blocks of 8, and killed.* with blocks of 4
on two ranks, killed at 38%. In data/version2, killed.* and rewound.* come from `scenario steps` on two ranks,
killed in step 3 or rewound to step 2, and deflated.* are like version 1's killed.*, on one rank and with
deflate. Those in data/version3 come from `survivor`: complete.*; killed.*, in step 3; and pending.*, closed
after two steps and then killed inside the patch that a resume begins with. Those in data/version4
come from `scenario`: complete.* as in version 1, and killed.* as in version 2. There growing.h5 is a
killed run of `pic`, and appended.nc and adopted.nc are a killed and a whole one of `appender`, on a file of
stock NetCDF's. many_blocks.h5 has the numbers from 1 to 1920, rounded to 4 bits, each a block but the last,
which is missing; its index has a summary. data/version5 has complete.* and killed.* like version 4's, and
logged.*: a run of `scenario write` with blocks of 4 that was killed at 38%, with values in its journal's log.
"""

import json
import shutil

import pytest

from arrays import SCENARIO_FIELD, SCENARIO_MATRIX, same_bits, stored
from programs import SOURCE, every_format, info, run


@pytest.fixture
def released(tmp_path):
    return shutil.copytree(SOURCE / "tests" / "data" / "version1", tmp_path / "files")


@every_format
def test_complete_file_keeps_its_values_and_statistics(released, extension):
    path = released / f"complete.{extension}"
    stats = info(path)["variables"]["matrix"]["stats"]
    assert [stats[key] for key in ("min", "max", "count", "quality")] == [1, 1600, 1600, "exact"]
    assert run("scenario", "write", path, 4, 100).stdout == "blocks 0\n"
    assert same_bits(stored(path, "matrix"), SCENARIO_MATRIX)


@every_format
def test_killed_run_resumes_from_its_journal(released, extension):
    path = released / f"killed.{extension}"
    assert run("scenario", "write", path, 4, 100).stdout == "blocks 65\n"
    assert same_bits(stored(path, "matrix"), SCENARIO_MATRIX)


@every_format
def test_steps_and_maps_open_and_resume(tmp_path, extension):
    files = shutil.copytree(SOURCE / "tests" / "data" / "version2", tmp_path / "files")
    written = SCENARIO_FIELD < 1000
    for name, steps in (("rewound", 2), ("killed", 3)):
        path = files / f"{name}.{extension}"
        stats = info(path)["variables"]["field"]["stats"]
        assert [stats[key] for key in ("max", "count", "quality")] == [100 * steps - 41, 50 * steps, "exact"]
        assert run("scenario", "steps", path, 99).stdout == f"steps {steps}\n"
        assert same_bits(stored(path, "field")[written], SCENARIO_FIELD[written])


@pytest.mark.parametrize("extension", ["nc", "h5"])
def test_killed_run_that_replaced_compressed_chunks_resumes(tmp_path, extension):
    files = shutil.copytree(SOURCE / "tests" / "data" / "version2", tmp_path / "files")
    assert run("scenario", "write", files / f"deflated.{extension}", 4, 100).stdout == "blocks 65\n"
    assert same_bits(stored(files / f"deflated.{extension}", "matrix"), SCENARIO_MATRIX)


@every_format
@pytest.mark.parametrize(
    ("name", "state", "steps"), [("complete", "complete", 5), ("killed", "open", 3), ("pending", "open", 2)]
)
def test_fingerprint_and_pending_patch_open_verify_and_resume(tmp_path, extension, name, state, steps):
    path = shutil.copytree(SOURCE / "tests" / "data" / "version3", tmp_path / "files") / f"{name}.{extension}"
    before = path.read_bytes()
    assert [info(path)[key] for key in ("state", "steps", "fingerprint")] == [state, steps, "campaign"]
    found = json.loads(run("slabio", "verify", path, "--json", status=int(name == "killed")).stdout)
    assert found["checked_cells"] == 36 * 36 + 144 * steps + 12
    assert path.read_bytes() == before
    run("survivor", path, tmp_path / "promises", 1)
    assert stored(path, "field").ravel().tolist() == list(range(1, 721))


@every_format
@pytest.mark.parametrize("version", [4, 5])
def test_plain_files_open_verify_and_resume(tmp_path, extension, version):
    files = shutil.copytree(SOURCE / "tests" / "data" / f"version{version}", tmp_path / "files")
    assert (
        "1600 cells have their checksums" in run("slabio", "verify", files / f"complete.{extension}").stdout
    )
    assert info(files / f"complete.{extension}")["variables"]["matrix"]["stats"]["max"] == 1600
    assert run("scenario", "write", files / f"complete.{extension}", 4, 100).stdout == "blocks 0\n"
    assert run("scenario", "steps", files / f"killed.{extension}", 99).stdout == "steps 3\n"
    written = SCENARIO_FIELD < 1000
    assert same_bits(stored(files / f"killed.{extension}", "field")[written], SCENARIO_FIELD[written])


def test_late_definitions_and_rows_open_verify_and_resume(tmp_path):
    path = shutil.copytree(SOURCE / "tests" / "data" / "version4", tmp_path / "files") / "growing.h5"
    assert "428 cells have their checksums" in run("slabio", "verify", path).stdout
    assert run("pic", path, 4).stdout == f"{path} had 2 iterations, and has 4\n"
    assert info(path)["state"] == "complete"


@pytest.mark.parametrize(("name", "fraction"), [("appended.nc", 5 / 6), ("adopted.nc", 1)])
def test_another_programs_file_that_was_appended_to_opens_and_goes_on(tmp_path, name, fraction):
    path = shutil.copytree(SOURCE / "tests" / "data" / "version4", tmp_path / "files") / name
    assert info(path)["variables"]["t"]["written_fraction"] == pytest.approx(fraction)
    run("appender", path, 8)
    assert stored(path, "t").ravel().tolist() == list(range(8 * 24))
    assert stored(path, "rain").tolist() == [1, 2, 3, 4, 5, 6]


def test_version_4_with_a_summary_and_rounded_values():
    path = SOURCE / "tests" / "data" / "version4" / "many_blocks.h5"
    found = info(path)["variables"]["v"]
    assert (found["written_fraction"], found["stats"]["max"]) == (1919 / 1920, 1920)
    assert (
        len(json.loads(run("slabio", "find", path, "v", "--above", 1919, "--json").stdout)["matches"]) == 32
    )
    assert "missing" in run("slabio", "verify", path, status=1).stdout


@every_format
def test_values_that_a_killed_run_has_only_logged_are_kept(tmp_path, extension):
    path = shutil.copytree(SOURCE / "tests" / "data" / "version5", tmp_path / "files") / f"logged.{extension}"
    saved = round(100 * info(path)["variables"]["matrix"]["written_fraction"])
    assert saved == (49 if extension == "nc" else 61)
    assert run("scenario", "write", path, 4, 100).stdout == f"blocks {100 - saved}\n"
    assert same_bits(stored(path, "matrix"), SCENARIO_MATRIX)
