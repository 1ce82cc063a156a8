"""A resume goes on from just what was saved, whatever has happened to the file since."""

import os
import shutil
import sys

import h5py
import netCDF4
import numpy as np
import pytest

import slabio
from programs import KILLED, every_format, info, run
from scripts import run_script

hdf5_formats = pytest.mark.parametrize("extension", ["nc", "h5"])
DEFLATE = {"compression.codec": "deflate"}


def journal(path):
    return path.with_name(path.name + ".slabio-journal")


def as_if_killed(path, name="killed"):
    """A copy of a running job's file and journal."""
    copy = path.with_stem(name)
    shutil.copy(path, copy)
    shutil.copy(journal(path), journal(copy))
    return copy


def line_schema(cells=8, **options):
    schema = slabio.Schema()
    schema.variable("v", "f8", schema.dimension("n", cells), **options)
    return schema


def steps_schema(cells):
    schema = slabio.Schema()
    schema.variable("v", "f8", (schema.unlimited_dimension("t"), schema.dimension("n", cells)))
    return schema


def finish_steps(path, cells, settings=None):
    """Gives the step that it went on from."""
    with slabio.Writer(None, path, steps_schema(cells), "resume", settings=settings or {}) as writer:
        first = writer.steps
        while writer.steps < 6:
            writer.put("v", 1.0 + writer.next_step())
    assert info(path)["state"] == "complete"
    assert slabio.verify(path).sound
    with netCDF4.Dataset(path) as file:
        assert (file["v"][:] == np.arange(1, 7)[:, None]).all()
    return first


def spoil(path, value):
    data = bytearray(path.read_bytes())
    at = data.index(np.array(value, ">f8" if path.suffix == ".cdf5" else "<f8").tobytes())
    data[at : at + 8] = bytes(8)
    path.write_bytes(data)


@every_format
@pytest.mark.parametrize("ending", ["killed", "closed"])
def test_a_block_that_lost_its_values_is_done_again(tmp_path, extension, ending):
    path = tmp_path / f"f.{extension}"
    with slabio.Writer(None, path, line_schema()) as writer:
        for first in (0, 2, 4):
            writer.put("v", np.s_[first : first + 2], first + np.array([0.5, 1.5]))
        writer.checkpoint()
        killed = as_if_killed(path)
    path = killed if ending == "killed" else path
    spoil(path, 3.5)
    text = f"""
        schema = slabio.Schema()
        schema.variable("v", "f8", schema.dimension("n", 8))
        with slabio.Writer(comm, "{path.name}", schema, "resume") as writer:
            assert writer.missing("v") == [(slice(2, 4),), (slice(6, 8),)]
            if not os.path.exists("again"):
                comm.barrier()
                open("again", "w").close()
                os.kill(os.getpid(), 9)
            boxes = [np.s_[first : first + 2] for first in range(2 * rank, 8, 2 * comm.size)]
            for box in writer.plan("v", boxes):
                writer.put("v", box, np.arange(0.5, 8)[box])
        """
    assert 'box [2:4] of variable "v"' in run_script(tmp_path, text, ranks=2, status=KILLED).stderr
    assert slabio.open(path)["v"][...].count() == 4
    assert run_script(tmp_path, text, ranks=3).stderr == ""
    assert slabio.open(path)["v"][...].tolist() == np.arange(0.5, 8).tolist()


@pytest.mark.parametrize(
    ("extension", "cells", "settings"),
    [("nc", 3000, {}), ("h5", 3, {}), ("cdf5", 3000, {}), ("cdf5", 3, {}), ("nc", 3000, DEFLATE)],
)
def test_a_backup_whose_journal_is_later_goes_on_from_its_own_steps(tmp_path, extension, cells, settings):
    path, backup = tmp_path / f"f.{extension}", tmp_path / f"backup.{extension}"
    with slabio.Writer(None, path, steps_schema(cells), settings=settings) as writer:
        for step in range(5):
            writer.next_step()
            writer.put("v", 1.0 + step)
            writer.checkpoint()
            if step == 1:
                shutil.copy(path, backup)
        writer.next_step()
        shutil.copy(journal(path), journal(backup))
    assert finish_steps(backup, cells, settings) in (
        (2, 5) if cells == 3 else (2,)
    )  # The journal may have all.


TOOLS = {
    "opens": lambda path: netCDF4.Dataset(path, "a").close(),
    "opens with h5py": lambda path: h5py.File(path, "r+").close(),
}


@hdf5_formats
@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("settings", [{}, DEFLATE])
def test_a_killed_file_resumes_after_a_tool_has_had_it(tmp_path, extension, tool, settings):
    path = tmp_path / f"f.{extension}"
    with slabio.Writer(None, path, steps_schema(3000), settings=settings) as writer:
        for step in range(3):
            writer.next_step()
            writer.put("v", 1.0 + step)
        writer.next_step()
        killed = as_if_killed(path)
    TOOLS[tool](killed)
    assert slabio.open(killed)["v"][:3, 0].tolist() == [1, 2, 3]
    assert finish_steps(killed, 3000, settings) == 3


@hdf5_formats
def test_saved_cells_that_a_tool_has_cut_off_are_missing(tmp_path, extension):
    text = f"""
        schema = slabio.Schema()
        schema.variable("v", "f8", (schema.unlimited_dimension("t"), schema.dimension("n", 3000)))
        writer = slabio.Writer(None, "f.{extension}", schema, settings={{"sync.background": False}})
        for step in range(3):
            writer.next_step()
            writer.put("v", writer.plan("v", [np.s_[:]])[0], 1.0 + step)
        os.kill(os.getpid(), 9)
        """
    run_script(tmp_path, text, status=KILLED)
    path = tmp_path / f"f.{extension}"
    assert slabio.open(path)["v"][:, 0].tolist() == [1, 2, 3]
    with netCDF4.Dataset(path, "a") as file:
        kept = len(file["v"])
    assert slabio.open(path)["v"][:, 0].tolist() == [1, 2, 3][:kept]
    assert finish_steps(path, 3000) == kept


@hdf5_formats
@pytest.mark.parametrize("selection", ["map", "strides"])
def test_a_sparse_overwrite_into_a_new_row_leaves_the_rows_between(tmp_path, extension, selection):
    schema = slabio.Schema()
    schema.variable("v", "f8", schema.growing_dimension("p"))
    path = tmp_path / f"f.{extension}"
    with slabio.Writer(None, path, schema) as writer:
        writer.append("p", 1000)
        writer.put("v", 1.0)
        writer.checkpoint()
        writer.append("p", 1)
        writer.put_all(
            [("v", slabio.IndexMap([0, 1000]) if selection == "map" else np.s_[::1000], [2.0, 2.0])]
        )
        writer.get("v", 0)  # waits for the write
        killed = as_if_killed(path)
    assert slabio.open(killed)["v"][1:].tolist() == [1] * 999


@hdf5_formats
@pytest.mark.parametrize("added", [0, 1, 9])
def test_rows_that_no_checkpoint_covered_are_gone(tmp_path, extension, added):
    schema = line_schema(100)
    schema.variable("mass", "f8", schema.growing_dimension("p"))
    path = tmp_path / f"f.{extension}"
    with slabio.Writer(None, path, schema, settings=DEFLATE) as writer:
        writer.append("p", 3)
        writer.put_all([("mass", ..., np.ones(3)), ("v", np.s_[:50], np.ones(50))])
        writer.checkpoint()
        writer.append("p", 5)
        writer.put_all([("v", np.s_[50:], np.ones(50))])
        killed = as_if_killed(path)
    with netCDF4.Dataset(killed) as file:
        assert len(file["mass"]) == 3
    with slabio.Writer(None, killed, schema, "resume") as writer:
        assert writer.append("p", added) == 3
        writer.put_all([("mass", np.s_[3:], np.full(added, 2.0)), ("v", ..., np.ones(100))])
    assert info(killed)["state"] == "complete"
    with netCDF4.Dataset(killed) as file:
        assert file["mass"][:].tolist() == [1] * 3 + [2] * added
        assert len(file.dimensions["p"]) == 3 + added


@hdf5_formats
def test_steps_that_no_checkpoint_covered_are_gone(tmp_path, extension):
    schema = line_schema(100)
    time = schema.unlimited_dimension("t")
    schema.variable("time", "f8", time)
    path = tmp_path / f"f.{extension}"
    with slabio.Writer(None, path, schema, settings=DEFLATE) as writer:
        writer.next_step()
        writer.put_all([("time", ..., 1.0), ("v", np.s_[:50], np.ones(50))])
        writer.put_strings("label", time, ["a"])
        writer.append("t", 5)
        writer.put_strings("label", time, list("abcdef"))
        writer.put_all([("v", np.s_[50:], np.ones(50))])
        killed = as_if_killed(path)
    with slabio.Writer(None, killed, schema, "resume") as writer:
        assert writer.next_step() == 1
        writer.put_all([("time", ..., 2.0), ("v", ..., np.ones(100))])
    assert info(killed)["state"] == "complete"
    with netCDF4.Dataset(killed) as file:
        assert (file["time"][:].tolist(), file["label"][:].tolist()) == ([1, 2], ["a", ""])


@every_format
@pytest.mark.parametrize("late", ["variable", "mask"])
@pytest.mark.parametrize("ending", ["killed", "closed"])
def test_a_late_mask_holds_after_a_resume(tmp_path, extension, late, ending):
    def schema_with(**options):
        schema = slabio.Schema()
        dimensions = (schema.unlimited_dimension("t"), schema.dimension("n", 4))
        schema.variable("time", "f8", dimensions[0])
        if options or late == "mask":
            schema.variable("salt", "f4", dimensions, fill_value=-9.0, **options)
        return schema

    def add_step(writer):
        writer.put("time", float(writer.next_step()))
        writer.put("salt", np.s_[:2], 1.0)

    path = tmp_path / f"f.{extension}"
    with slabio.Writer(None, path, schema_with()) as writer:
        writer.define(schema_with(masked=True))
        writer.checkpoint()
        killed = as_if_killed(path)
    path = killed if ending == "killed" else path
    for mode in ("resume", "append"):
        with slabio.Writer(None, path, schema_with(), mode) as writer:
            add_step(writer)
        assert info(path)["state"] == "complete"
    assert slabio.open(path)["salt"][...].tolist() == [[1, 1, None, None]] * 2


@pytest.mark.parametrize("ending", ["del writer", "sys.exit(0)", "raise KeyError"])
def test_a_writer_that_was_not_closed_leaves_its_masked_cells_missing(tmp_path, ending):
    text = f"""
        schema = slabio.Schema()
        schema.variable("v", "f8", schema.dimension("n", 8), masked=True)
        writer = slabio.Writer(None, "f.nc", schema)
        writer.put("v", np.s_[:4], 1.0)
        {ending}
        """
    assert "not every rank called close()" in run_script(tmp_path, text, status=(0, 1)).stderr
    assert slabio.open(tmp_path / "f.nc")["v"].missing() == [(slice(4, 8),)]


def test_statistics_of_a_large_cdf5_file_count_while_it_is_untouched_or_verified(tmp_path):
    path, cells = tmp_path / "f.cdf5", 2**18
    with slabio.Writer(None, path, line_schema(cells)) as writer:
        writer.put("v", np.s_[: cells // 2], 1.0)
        writer.put("v", np.s_[cells // 2 :], 2.0)

    def stats(of):
        return slabio.open(of)["v"].stats()

    assert stats(shutil.copy2(path, tmp_path / "kept.cdf5")).quality == "exact"
    copy = shutil.copy(path, tmp_path / "copy.cdf5")
    assert (stats(copy).quality, "verify" in stats(copy).reason) == ("absent", True)
    assert slabio.verify(copy).sound
    assert (stats(copy).quality, stats(copy).max) == ("exact", 2)
    os.utime(copy)
    slabio.Writer(None, copy, line_schema(cells), "resume").close()
    assert stats(copy).quality == "exact"

    with netCDF4.Dataset(path, "a") as file:
        file["v"][5000] = 7

    def finds_the_change():
        return stats(path).quality != "exact" and len(slabio.open(path)["v"].find(above=3.0)) == 1

    assert finds_the_change()
    assert not slabio.verify(path).sound
    assert finds_the_change()
    slabio.Writer(None, path, slabio.Schema(), "append").close()
    assert finds_the_change()


@every_format
def test_copy_rescues_a_file_without_its_journal(tmp_path, extension):
    schema = line_schema(fill_value=-9.0)
    path = tmp_path / f"f.{extension}"
    with slabio.Writer(None, path, schema, settings={"file.fill": "first"}) as writer:
        writer.put("v", np.s_[:5], np.arange(5.0))
        writer.checkpoint()
        killed = shutil.copy(path, tmp_path / f"killed.{extension}")
    with pytest.raises(slabio.Error, match="`slabio copy` rescues"):
        slabio.Writer(None, killed, schema, "resume")
    said = run("slabio", "copy", killed, path, ranks=2).stderr
    assert "is gone" in said
    assert "zeros that nobody wrote" in said
    with slabio.Writer(None, path, schema, "resume") as writer:
        assert writer.missing("v") == [(slice(5, 8),)]
        assert writer.get("v", np.s_[:5]).tolist() == [0, 1, 2, 3, 4]


@every_format
def test_a_file_may_be_larger_than_the_address_space(tmp_path, extension):
    text = f"""
        import resource
        resource.setrlimit(resource.RLIMIT_AS, (8 << 30, 8 << 30))
        schema = slabio.Schema()
        n = schema.dimension("n", 50000)
        schema.variable("v", "f8", (n, n), fill="none")
        for row in (0, 49999):
            with slabio.Writer(None, "f.{extension}", schema, "resume") as writer:
                writer.put("v", np.s_[row, :4], 1.0 + row)
        assert slabio.open("f.{extension}")["v"][::49999, 0].tolist() == [1, 50000]
        """
    run_script(tmp_path, text)
    assert (tmp_path / f"f.{extension}").stat().st_size > 16 << 30


def test_a_file_on_a_full_tmpfs_opens(tmp_path):
    """Its holes take no room, unless they are mapped."""
    script = tmp_path / "script.py"
    script.write_text(
        """if True:
        import contextlib, slabio
        schema = slabio.Schema()
        schema.variable("v", "f8", schema.dimension("n", 10**6))
        with slabio.Writer(None, "full/f.nc", schema, settings={"file.fill": "none"}) as writer:
            writer.put("v", slice(4), 1.0)
        with contextlib.suppress(OSError), open("full/filler", "wb", 0) as filler:
            while filler.write(bytes(4096)):
                pass
        print(slabio.open("full/f.nc")["v"][:4].tolist())
        """
    )
    (tmp_path / "full").mkdir()
    if run("unshare", "-rm", "true", status=(0, 1)).returncode != 0:
        pytest.skip("this user cannot mount a tmpfs")
    line = f"mount -t tmpfs -o size=1m none full && {sys.executable} script.py"
    assert run("unshare", "-rm", "sh", "-c", line, cwd=tmp_path).stdout == "[1.0, 1.0, 1.0, 1.0]\n"
