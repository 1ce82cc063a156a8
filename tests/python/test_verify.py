"""`slabio verify`, and all commands on damaged files."""

import json
import os
import random
import shutil
import subprocess
from pathlib import Path

import h5py
import netCDF4
import pytest

from arrays import SCENARIO_MATRIX, same_bits, stored
from programs import KILLED, SOURCE, command_for, every_format, info, run


def journal_of(path):
    return Path(f"{path}.slabio-journal")


@every_format
def test_sound_file_passes_and_a_changed_cell_is_named(tmp_path, extension):
    path = tmp_path / f"data.{extension}"
    run("scenario", "write", path, 8, 100, ranks=2)
    done = run("slabio", "verify", path, "--progress", ranks=3)
    assert done.stdout == f"{path}: ok: complete, and 1600 cells have their checksums\n"
    assert "100%" in done.stderr
    cell = SCENARIO_MATRIX[17, 30:32].astype(">f8" if extension == "cdf5" else "<f8").tobytes()
    path.write_bytes(path.read_bytes().replace(cell, bytes(len(cell))))
    done = run("slabio", "verify", path, ranks=2, status=1)
    assert done.stdout.startswith('corrupt: "matrix" [16:24, 24:32]: the checksum differs\n')
    assert f"slabio: {path}: 1 bad region\n" in done.stderr


@every_format
def test_killed_runs_missing_regions_are_named_and_without_its_journal_nothing_is_known(tmp_path, extension):
    path = tmp_path / f"data.{extension}"
    run("scenario", "write", path, 4, 35, status=KILLED)
    found = json.loads(run("slabio", "verify", path, "--json", status=1).stdout)
    assert (found["sound"], found["state"], found["checked_cells"]) == (False, "open", 35 * 16)
    assert [(flaw["kind"], flaw["start"], flaw["count"]) for flaw in found["flaws"]] == [
        ("missing", [12, 20], [4, 20]),
        ("missing", [16, 0], [24, 40]),
    ]
    assert 'missing: "matrix" [16:40, 0:40]\n' in run("slabio", "verify", path, status=1).stdout
    assert "input's journal" in run("slabio", "copy", path, journal_of(path), status=1).stderr
    journal_of(path).unlink()
    assert "is gone" in run("slabio", "verify", path, status=1).stderr
    assert (info(path)["state"], info(path)["variables"]["matrix"]["written_fraction"]) == ("open", 0)


def test_damaged_compressed_chunk_is_unreadable_and_the_others_pass(tmp_path):
    path = tmp_path / "data.h5"
    env = {"SLABIO_COMPRESSION_CODEC": "deflate", "SLABIO_CHUNKING_SIZE": "20"}
    run("scenario", "write", path, 20, 100, env=env)
    with h5py.File(path) as file:
        offset = file["matrix"].id.get_chunk_info_by_coord((20, 0)).byte_offset
    with path.open("r+b") as file:
        file.seek(offset + 20)
        file.write(b"damage")
    found = json.loads(run("slabio", "verify", path, "--json", status=1).stdout)
    assert [(flaw["kind"], flaw["start"]) for flaw in found["flaws"]] == [("unreadable", [20, 0])]
    assert found["checked_cells"] == 1200


def test_another_programs_file_cannot_be_verified_but_its_copy_can(tmp_path):
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as file:
        file.createVariable("answer", "i4")[...] = 42
    assert "slabio did not write" in run("slabio", "verify", tmp_path / "in.nc", status=1).stderr
    run("slabio", "copy", tmp_path / "in.nc", tmp_path / "out.nc")
    run("slabio", "verify", tmp_path / "out.nc")
    assert "FILE is required" in run("slabio", "verify", status=2).stderr


def test_copy_keeps_the_fingerprint(tmp_path):
    run("survivor", tmp_path / "in.h5", tmp_path / "promises", 1, 2)
    run("slabio", "copy", tmp_path / "in.h5", tmp_path / "out.cdf5")
    assert info(tmp_path / "out.cdf5")["fingerprint"] == "campaign"


@every_format
def test_torn_frame_is_dropped_and_said_so_and_the_resume_finishes(tmp_path, extension):
    path = tmp_path / f"data.{extension}"
    run("scenario", "write", path, 4, 35, status=KILLED)
    os.truncate(journal_of(path), journal_of(path).stat().st_size - 20)
    assert "torn or damaged" in info(path)["damage"][0]
    done = run("scenario", "write", path, 4, 100)
    assert (done.stdout, "count as missing" in done.stderr) == ("blocks 70\n", True)
    assert same_bits(stored(path, "matrix"), SCENARIO_MATRIX)


@pytest.mark.parametrize("extension", ["nc", "h5"])
def test_file_that_another_program_rewrote_is_not_written_unsafely(tmp_path, extension):
    run("scenario", "steps", tmp_path / "in.nc", 99)
    path = tmp_path / f"out.{extension}"
    run("nccopy", tmp_path / "in.nc", path)
    before = path.read_bytes()
    assert "`slabio copy`" in run("scenario", "steps", path, 99, status=None).stderr
    assert path.read_bytes() == before


def damaged(dice, content):
    """Where the file has something: most of it is zeros."""
    at = dice.choice([i for i, byte in enumerate(content) if byte])
    junk = dice.choice(
        [b"\xff" * 8, b"\x7f", bytes([content[at] ^ 1 << dice.randrange(8)]), dice.randbytes(40)]
    )
    return content[:at] if dice.random() < 0.2 else content[:at] + junk + content[at + len(junk) :]


@every_format
def test_damaged_file_or_journal_never_crashes_hangs_or_passes_with_wrong_values(tmp_path, extension):
    # The stored files are the same in every run, and so is their damage.
    dice = random.Random(4)
    passed = 0
    for name in ("complete", "killed"):
        sound = sorted((SOURCE / "tests" / "data" / "version3").glob(f"{name}.{extension}*"))
        path = tmp_path / sound[0].name
        for _ in range(8 * int(os.environ.get("TEST_EFFORT", "1"))):
            victim = Path(dice.choice([shutil.copy(file, tmp_path) for file in sound]))
            victim.write_bytes(damaged(dice, victim.read_bytes()))
            verify = command_for("slabio", ["verify", path, "--json"], seconds=20)
            command = ["prlimit", f"--data={2**30}", *verify]
            done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
            if done.returncode != 0:
                assert (done.returncode, f"slabio: {path}: " in done.stderr) == (1, True), done.stderr
            if done.stdout and all(flaw["variable"] != "matrix" for flaw in json.loads(done.stdout)["flaws"]):
                assert stored(path, "matrix").ravel().tolist() == list(range(1, 36 * 36 + 1))
                passed += 1
    assert passed > 0, "no values were compared"


@pytest.mark.parametrize(
    ("extension", "mark", "distance", "junk"),
    [
        ("nc", b"GCOL", 16, bytes(2)),  # HDF5 loops for ever
        ("h5", b"GCOL", 32, bytes(200)),
        ("cdf5", b"units", 12, b"\x7f"),  # PnetCDF crashes
        ("cdf5", b"units", 16, b"\x7f"),  # PnetCDF takes 2 GiB
    ],
)
def test_damage_that_the_libraries_do_not_survive_is_an_error(tmp_path, extension, mark, distance, junk):
    path = tmp_path / f"data.{extension}"
    run("scenario", "write", path, 8, 100)
    with path.open("r+b") as file:
        file.seek(path.read_bytes().index(mark) + distance)
        file.write(junk)
    assert "is damaged" in run("slabio", "info", path, status=1).stderr
