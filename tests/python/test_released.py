"""Files of every released format version open whole. They are never regenerated.

Those in data/version1 come from `scenario write`: complete.* with blocks of 8, and killed.* with blocks of 4
on two ranks, killed at 38%.
"""

import shutil

import pytest

from arrays import SCENARIO_MATRIX, same_bits, stored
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
