"""How steps end, and what a restart finds."""

import os
import subprocess
import sys
import time

import netCDF4
import numpy as np
import pytest

import slabio
from programs import KILLED, command_for, every_format, preloading, run
from scripts import PRELUDE, WITH_MPI, run_script

SCHEMA = """
schema = slabio.Schema()
time, x = schema.unlimited_dimension("time"), schema.dimension("x", 8)
clock, heat = schema.variable("time", "f8", time), schema.variable("heat", "f4", (time, x), masked=MASKED)
"""
DIE = "\nos.kill(os.getpid(), 9)\n"


def schema_of(masked=False):
    names = {"slabio": slabio, "MASKED": masked}
    exec(SCHEMA, names)
    return names["schema"]


def killed_after(folder, text, masked=False, ranks=None):
    run_script(folder, SCHEMA.replace("MASKED", str(masked)) + text + DIE, ranks=ranks, status=KILLED)


def put_steps(writer, count, value=None):
    for _ in range(count):
        step = writer.next_step()
        writer.put("time", step)
        writer.put("heat", np.full(8, step if value is None else value, "f4"))


@every_format
def test_end_step_fills_holes_and_counts_with_no_further_call(tmp_path, extension):
    text = f"""
writer = slabio.Writer(comm, "f.{extension}", schema)
writer.next_step()
writer.put(heat, np.s_[rank : rank + 1], np.ones(1))
writer.end_step()
import time as clock; clock.sleep(1)"""
    killed_after(tmp_path, text, masked=True, ranks=2)
    with netCDF4.Dataset(tmp_path / f"f.{extension}") as stock:
        assert stock["heat"][:].tolist() == [[1, 1] + [None] * 6]
    with slabio.Writer(None, tmp_path / f"f.{extension}", schema_of(True), "resume") as writer:
        assert (writer.steps, writer.is_written("heat"), writer.found) == (1, True, "partial")


@pytest.mark.parametrize(("puts", "steps"), [(1, 3), (2, 2)])
def test_a_whole_step_counts_unless_the_run_puts_steps_twice(tmp_path, puts, steps):
    text = f"""
writer = slabio.Writer(None, "f.nc", schema)
for step in range(3):
    writer.next_step()
    for again in range({puts} if step < 2 else 1):
        writer.put(heat, np.full(8, again))
    writer.put(clock, step)
import time; time.sleep(0.5)"""
    killed_after(tmp_path, text)
    killed_after(tmp_path, "writer = slabio.Writer(None, 'f.nc', schema, 'resume')")
    assert slabio.open(tmp_path / "f.nc").steps == steps


@every_format
@pytest.mark.parametrize("codec", ["none", "deflate"])
def test_an_exception_ends_no_step_and_its_cells_stay(tmp_path, extension, codec):
    path = tmp_path / f"f.{extension}"
    settings = {"compression.codec": "none" if extension == "cdf5" else codec}

    def fail_in(work):
        with slabio.Writer(None, path, schema_of(), "resume", settings=settings) as writer:
            work(writer)
            raise RuntimeError

    def begin_third_step(writer):
        put_steps(writer, 2)
        writer.next_step()
        writer.put("heat", np.s_[:3], np.full(3, 7))

    for work in (begin_third_step, lambda _: None):
        with pytest.raises(RuntimeError):
            fail_in(work)
        assert (slabio.open(path).state, slabio.open(path).steps) == ("partial", 2)
    with slabio.Writer(None, path, schema_of(), "resume") as writer:
        assert (writer.steps, writer.next_step()) == (2, 2)
        assert writer.plan("heat", [np.s_[:3], np.s_[3:]]) == [np.s_[3:]]
        writer.put("heat", np.s_[3:], np.full(5, 8))
        writer.put("time", 2)
    assert slabio.open(path).state == "complete"
    assert netCDF4.Dataset(path)["heat"][2].tolist() == [7] * 3 + [8] * 5


def test_a_file_is_complete_only_if_its_program_closed_it(tmp_path):
    def fail_between_steps():
        with slabio.Writer(None, tmp_path / "f.nc", schema_of()) as writer:
            put_steps(writer, 2)
            raise RuntimeError

    with pytest.raises(RuntimeError):
        fail_between_steps()
    for found in ("partial", "complete"):
        with slabio.Writer(None, tmp_path / "f.nc", schema_of(), "resume") as writer:
            assert (writer.found, writer.steps) == (found, 2)


@pytest.mark.parametrize("name", ["f.nc", "z.nc", "f.h5", "z.h5", "f.cdf5"])
def test_a_rewind_shortens_the_file_at_once(tmp_path, name):
    path, has_strings = tmp_path / name, not name.endswith("cdf5")
    settings = {"compression.codec": "deflate" if name.startswith("z") else "none"}
    with slabio.Writer(None, path, schema_of(), settings=settings) as writer:
        put_steps(writer, 10, 100)
        if has_strings:
            writer.put_strings("stage", "time", [f"old {n}" for n in range(10)])
    size = path.stat().st_size
    killed_after(
        tmp_path, f"writer = slabio.Writer(None, '{name}', schema, 'resume'); writer.rewind_to_step(4)"
    )
    with netCDF4.Dataset(path) as stock:
        assert stock["heat"][:].tolist() == [[100] * 8] * 4
        assert not has_strings or stock["stage"][:].tolist() == [f"old {n}" for n in range(4)]
    assert (slabio.open(path).steps, slabio.open(path).damage) == (4, [])
    with slabio.Writer(None, path, schema_of(), "resume") as writer:
        writer.next_step()
        put_steps(writer, 1, 1)
    with netCDF4.Dataset(path) as stock:
        assert stock["heat"][:, 0].tolist() == [100] * 4 + [None, 1]
        assert stock["time"][:].tolist() == [0, 1, 2, 3, None, 5]
        assert not has_strings or "old 4" not in stock["stage"][:].tolist()
    assert path.stat().st_size < 2 * size
    assert not [flaw for flaw in slabio.verify(path).flaws if flaw.kind != "missing"]


def test_rewound_steps_leave_their_room_to_later_ones(tmp_path):
    schema = slabio.Schema()
    field = schema.variable("u", "f8", (schema.unlimited_dimension("t"), schema.dimension("x", 100_000)))
    with slabio.Writer(None, tmp_path / "f.nc", schema) as writer:
        for attempt in range(6):
            writer.rewind_to_step(0)
            for _ in range(3):
                writer.next_step()
                writer.put(field, np.full(100_000, attempt, "f8"))
    assert (tmp_path / "f.nc").stat().st_size < 4 * 800_000
    assert np.array_equal(netCDF4.Dataset(tmp_path / "f.nc")["u"][:], np.full((3, 100_000), 5))


@every_format
def test_create_keeps_the_unfinished_file_with_most_cells(tmp_path, extension):
    path, aside = tmp_path / f"f.{extension}", tmp_path / f"f.{extension}.unfinished"
    for steps, kept in ((2, None), (5, 2), (1, 5), (1, 5)):
        text = f"""
writer = slabio.Writer(None, "{path}", schema)
for step in range({steps}):
    writer.next_step(); writer.put(heat, np.full(8, {steps}))
writer.checkpoint()"""
        said = run_script(tmp_path, SCHEMA.replace("MASKED", "False") + text + DIE, status=KILLED).stderr
        assert (aside.name in said, aside.exists()) == (bool(kept), bool(kept))
        assert not kept or slabio.open(aside)["heat"][...].tolist() == [[kept] * 8] * kept
    with slabio.Writer(None, path, schema_of(), "resume"):
        assert aside.exists()
    assert sorted(os.listdir(tmp_path)) == [path.name, "script.py"]


def test_a_kill_while_the_file_is_moved_aside_loses_nothing(tmp_path):
    begin = "writer = slabio.Writer(None, 'f.nc', schema)"
    for call in range(1, 100):
        folder = tmp_path / str(call)
        folder.mkdir()
        killed_after(
            folder, f"{begin}; writer.next_step(); writer.put(heat, np.ones(8)); writer.checkpoint()"
        )
        killer = preloading("kill_at_write", KILL_IN_FILE="*", KILL_AT_WRITE=call)
        killer["KILL_IN_FILE"] = f"{folder}/f.nc"
        script = SCHEMA.replace("MASKED", "False") + begin + "\nprint('opened', flush=True)" + DIE
        has_opened = run_script(folder, script, env=killer, status=KILLED).stdout
        killed_after(folder, begin)
        assert slabio.open(folder / "f.nc.unfinished")["heat"][...].tolist() == [[1] * 8]
        if has_opened:
            break
    assert call > 1


def test_a_users_own_file_of_that_name_is_neither_replaced_nor_removed(tmp_path):
    (tmp_path / "f.nc.unfinished").write_text("notes")
    killed_after(
        tmp_path, "w = slabio.Writer(None, 'f.nc', schema); w.next_step(); w.put(clock, 1); w.checkpoint()"
    )
    with pytest.raises(slabio.Error, match=r"f\.nc\.unfinished is in the way"):
        slabio.Writer(None, tmp_path / "f.nc", schema_of())
    slabio.Writer(None, tmp_path / "f.nc", schema_of(), "resume").close()
    assert (tmp_path / "f.nc.unfinished").read_text() == "notes"
    assert slabio.open(tmp_path / "f.nc")["time"][...].tolist() == [1]


@every_format
def test_a_resume_adds_variables_and_takes_a_new_history(tmp_path, extension):
    path = tmp_path / f"f.{extension}"

    def schema_with(**attributes):
        schema = schema_of()
        for name, value in attributes.items():
            schema.attribute(name, value)
        return schema

    with slabio.Writer(None, path, schema_with(history="first", date_created="May", source="a")) as writer:
        put_steps(writer, 2)
    before = path.read_bytes()
    with pytest.raises(slabio.Error, match=r'attribute "source".* "a" in the file, but "b"'):
        slabio.Writer(None, path, schema_with(history="second", source="b"), "resume")
    longer = schema_with(source="a")
    longer.dimension("unused", 3)
    with pytest.raises(slabio.Error, match='dimension "unused"'):
        slabio.Writer(None, path, longer, "resume")
    assert path.read_bytes() == before

    schema = schema_with(history="second", date_created="June", date_modified="June", source="a")
    salt = schema.variable("salt", "i2", ("time", schema.dimension("depth", 3)), masked=True)
    with slabio.Writer(None, path, schema, "resume") as writer:
        put_steps(writer, 1)
        writer.put(salt, [1, 2, 3])
    with netCDF4.Dataset(path) as stock:
        assert (stock.history, stock.date_created, stock.date_modified) == ("second", "May", "June")
        assert stock["salt"][:].tolist() == [[None] * 3] * 2 + [[1, 2, 3]]
        assert stock["heat"][:, 0].tolist() == [0, 1, 2]
    with slabio.Writer(None, path, schema_with(source="a"), "resume") as writer:
        assert (writer.found, writer.variable("salt").shape) == ("complete", (3, 3))


@pytest.mark.parametrize(
    ("name", "ranks", "output"),
    [
        ("f.nc", 2, "writer.put(heat, mine, np.full(4, step)); writer.end_step()"),
        ("z.h5", 2, "writer.put(heat, mine, np.full(4, step)); writer.end_step()"),
        ("f.cdf5", 2, "writer.put_all([(heat, mine, np.full(4, step))])"),
        ("f.nc", 1, "writer.put(heat, np.full(8, step))"),
    ],
)
def test_a_watcher_sees_each_step_while_the_model_computes(tmp_path, name, ranks, output):
    text = f"""
import time as pace
mine = np.s_[4 * rank : 4 * rank + 4]
codec = "deflate" if "{name}".startswith("z") else "none"
with slabio.Writer(comm, "{name}", schema, settings={{"compression.codec": codec}}) as writer:
    for step in range(3):
        writer.next_step()
        writer.put(clock, step)
        {output}
        if rank == 0: print("ended", flush=True)
        while not os.path.exists(f"seen{{step}}"): pace.sleep(0.01)
"""
    (tmp_path / "model.py").write_text(PRELUDE + WITH_MPI + SCHEMA.replace("MASKED", "False") + text)

    def by_stock():
        with netCDF4.Dataset(tmp_path / name) as stock:
            return stock["heat"][:].tolist()

    command = command_for(sys.executable, ["model.py"], ranks, seconds=60)
    with subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.PIPE, stdin=subprocess.DEVNULL, text=True
    ) as job:
        for step in range(3):
            assert job.stdout.readline() == "ended\n"
            deadline, wanted = time.monotonic() + 2, [[n] * 8 for n in range(step + 1)]
            for look in (lambda: slabio.open(tmp_path / name)["heat"][...].tolist(), by_stock):
                while look() != wanted:
                    assert time.monotonic() < deadline
                    time.sleep(0.05)
            (tmp_path / f"seen{step}").touch()
    assert job.returncode == 0


@pytest.mark.parametrize("extension", ["nc", "cdf5"])
def test_a_file_for_each_output_blocks_for_three_syncs(tmp_path, extension):
    text = f"""
import time as pace
last, blocked = None, []
for output in range(2):
    comm.Barrier(); start = pace.monotonic()
    if last: last.close()
    last = slabio.Writer(comm, f"out{{output}}.{extension}", schema)
    last.next_step()
    last.put(clock, output)
    last.put(heat, np.s_[4 * rank : 4 * rank + 4], np.ones(4))
    last.end_step()
    blocked.append(pace.monotonic() - start)
    pace.sleep(1.5 * (output == 0))
last.close()
if rank == 0: print(blocked[1])
"""
    done = run_script(
        tmp_path, SCHEMA.replace("MASKED", "False") + text, ranks=2, env=preloading("slow_syncs")
    )
    assert float(done.stdout) // 0.2 == 3
    assert slabio.open(tmp_path / f"out0.{extension}").state == "complete"


@every_format
def test_a_restart_under_another_decomposition_with_land_left_out(tmp_path, extension):
    """Blocks of 4 × 4 cells, of which some are all land; read back by columns, into floats with halos."""
    text = f"""
schema = slabio.Schema()
ice = schema.variable("ice", "f8", (schema.dimension("y", 12), schema.dimension("x", 16)), fill_value=-1.0)
cells = np.arange(12 * 16).reshape(12, 16)
blocks = [cells[j : j + 4, i : i + 4] for j in range(0, 12, 4) for i in range(0, 16, 4) if (i + j) % 12]
mine = np.concatenate([block.ravel() for block in blocks[rank :: comm.size]])
with slabio.Writer(comm, "r.{extension}", schema) as writer:
    writer.put(ice, slabio.IndexMap(mine), np.append(mine + 0.5, [1e300] * 7))
"""
    run_script(tmp_path, text, ranks=3)
    cells = np.arange(12 * 16).reshape(12, 16)
    is_sea = (cells % 16 // 4 + cells // 64) % 3 != 0
    wanted = np.where(is_sea, cells + 0.5, -1)
    ice = slabio.open(tmp_path / f"r.{extension}")["ice"]
    columns = slabio.IndexMap(np.pad(cells[:, 5:11], 1, constant_values=-1))
    buffer = np.full((2, 14, 8), 9, "f4")  # room for two blocks
    with pytest.raises(slabio.Error, match="was not written"):
        ice.get(columns, buffer)
    ice.get(columns, buffer, missing="fill")
    assert np.array_equal(buffer, [np.pad(wanted[:, 5:11], 1, constant_values=9), np.full((14, 8), 9)])
    assert np.array_equal(ice.get(..., np.empty((12, 16)), missing="fill"), wanted)
    with pytest.raises(ValueError, match="out of the range of int8"):
        ice.get(..., np.empty((12, 16), "i1"), missing="fill")
    with slabio.Writer(None, tmp_path / f"r.{extension}", slabio.Schema(), "append") as writer:
        assert np.array_equal(writer.get("ice", ..., np.empty((12, 16), "f4"), missing="fill"), wanted)


def test_cells_that_are_lost_never_pass_for_the_fill_value(tmp_path):
    killed_after(
        tmp_path, "w = slabio.Writer(None, 'f.nc', schema); w.next_step(); w.put(clock, 1); w.checkpoint()"
    )
    (tmp_path / "f.nc.slabio-journal").unlink()
    with pytest.raises(slabio.Error, match="journal"):
        slabio.open(tmp_path / "f.nc")["time"].get(..., np.empty(1), missing="fill")


def test_each_variable_has_its_own_compression_and_fill(tmp_path):
    schema = slabio.Schema()
    x = schema.dimension("x", 1000)
    schema.variable("plain", "f4", x, compression="none", fill="none")
    schema.variable("usual", "f4", x)
    schema.variable("overruled", "f4", x, compression="none")
    settings = {"compression.codec": "deflate", "variables": {"over*": {"compression.codec": "deflate"}}}
    with slabio.Writer(None, tmp_path / "f.nc", schema, settings=settings) as writer:
        schema.variable("late", "f4", x, level=6, shuffle=False, significant_bits=3, chunks=100)
        writer.define(schema)
        for name in schema.variables:
            writer.put(name, np.s_[:1], [1.01])
    with netCDF4.Dataset(tmp_path / "f.nc") as stock:
        levels = {name: stock[name].filters()["complevel"] for name in schema.variables}
        assert levels == {"plain": 0, "usual": 1, "overruled": 1, "late": 6}
        assert (stock["late"].filters()["shuffle"], stock["late"].chunking(), stock["late"][0]) == (
            False,
            [100],
            1,
        )
        assert (stock["plain"][:][1], stock["usual"][:][1] is np.ma.masked) == (0, True)
    assert run("slabio", "verify", tmp_path / "f.nc", status=1).stdout.count("corrupt") == 0
