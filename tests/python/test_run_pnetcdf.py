"""`slabio run`, on programs of PnetCDF. Stock PnetCDF is the judge."""

import os
import re
import shutil
from pathlib import Path

import netCDF4
import numpy as np
import pytest

from programs import BUILD, CACHE, KILLED, MPIFORT, SOURCE, info, run
from unchanged import NC_EIO, SEEDS, dump, launch, ways_in

FILL = netCDF4.default_fillvals["i4"]
# So that what a library leaves uninitialised is never 0 by luck.
DIRTY_HEAP = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0:glibc.malloc.perturb=165"}
LIBRARY = Path(CACHE["PnetCDF_LIBRARY"])


def play(folder, scene, options=(), **more):
    return launch(folder, "pnetcdf_scenes", scene, "data.nc", options=options, **more)


def functions_of(library):
    return set(re.findall(r" T (ncmpi_\w*(?:put|get)_var\w*)", run("nm", "-D", library).stdout))


def test_no_put_or_get_passes_slabio_by():
    stocks = functions_of(LIBRARY)
    assert len(stocks) >= 806
    assert stocks <= functions_of(BUILD / "lib/libslabio_run.so")


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_random_programs_get_stocks_statuses_values_and_files(tmp_path, ranks):
    seeds = range(SEEDS * ranks, SEEDS * ranks + (SEEDS if ranks < 3 else SEEDS // 9))
    arguments = ["pnetcdf_calls", seeds[0], seeds[-1]]
    launch(tmp_path / "stock", *arguments, ranks=ranks, seconds=3 * SEEDS)
    done = launch(tmp_path / "slabio", *arguments, options=["--report"], ranks=ranks, seconds=3 * SEEDS)
    names = sorted(os.listdir(tmp_path / "stock"))
    assert sorted(os.listdir(tmp_path / "slabio")) == names
    for name in names:
        read = dump if name.endswith(".nc") else lambda path: path.read_text("latin-1")
        assert read(tmp_path / "slabio" / name) == read(tmp_path / "stock" / name) is not None, name
    ways = re.findall(r"^slabio: (\d+)\.nc: (.*); \S+ s in its calls$", done.stderr, re.MULTILINE)
    assert len(ways) == len(done.stderr.splitlines())
    assert {way for seed, way in ways if int(seed) % 3 != 2} == {
        "slabio",
        "stock PnetCDF, since it is opened read-only",
    }
    assert ranks == 3 or any(way.startswith("slabio, and then stock") for _, way in ways)


@pytest.mark.parametrize(
    ("scene", "found"),
    [
        ("holes", "hole 0, hole in a record 0, hole 0, value 5"),
        ("filled_holes", f"hole {FILL}, hole in a record 0, hole {FILL}, value 5"),
        ("independent_records", "records 11, own 1101, records 12, last 12"),
        ("overlapping_lists", "values 1188"),
        ("different_variables", "values 43"),
        ("offsets", "value 1"),
        ("second_handle", "value 2"),
    ],
)
def test_a_scene_goes_through_slabio(tmp_path, scene, found):
    done = play(tmp_path, scene, ["--report"])
    assert done.stdout.splitlines() == [*found.split(", "), "close 0"]
    assert ways_in(done)[0] == "slabio"
    assert os.listdir(tmp_path) == ["data.nc"]
    run("slabio", "verify", tmp_path / "data.nc", status=(0, 1))
    with netCDF4.Dataset(tmp_path / "data.nc") as file:
        assert scene != "filled_holes" or file["fixed"][:].count() == 6


def test_requests_and_the_ncid_outlast_a_hand_over(tmp_path):
    done = play(tmp_path, "requests_across_a_hand_over", ["--report"])
    assert done.stdout == "values 7072\nclose 0\n"
    assert ways_in(done)[1].startswith("slabio, and then stock PnetCDF")
    assert os.listdir(tmp_path) == ["data.nc"]


def test_variables_are_counted_before_and_after_a_hand_over(tmp_path):
    done = play(tmp_path, "counts_of_variables", env=DIRTY_HEAP)
    assert done.stdout == "with records 1\nfixed 1\nwith records 1\nfixed 2\nclose 0\n"


def test_a_request_that_is_pending_at_close_is_stocks_error(tmp_path):
    assert play(tmp_path, "pending_at_close").stdout == "close -236\n"


def test_a_get_that_only_a_barrier_orders_is_an_error_unless_strict(tmp_path):
    done = play(tmp_path, "get_after_barrier")
    assert done.stdout.endswith(f"end {NC_EIO}\nclose {NC_EIO}\n")
    assert re.fullmatch(r'slabio: data.nc: .*\[4:5\] of "fixed".*rank 1.*--strict`\n', done.stderr)
    assert play(tmp_path, "get_after_barrier", ["--strict"]).stdout == "value 5\nend 0\nclose 0\n"


def test_so_is_an_overwrite(tmp_path):
    done = play(tmp_path, "overwrite_after_barrier")
    assert done.stdout == f"close {NC_EIO}\n"
    assert re.search(r'both put \[0:1, 4:5\] of "series".*--strict', done.stderr)


@pytest.mark.parametrize("options", [[], ["--strict"], None])
def test_a_killed_run_leaves_each_record_that_was_synced(tmp_path, options):
    play(tmp_path, "killed", status=KILLED)
    with netCDF4.Dataset(tmp_path / "data.nc") as file:
        assert np.array_equal(file["series"][:2], np.repeat([[1, 2], [11, 12]], 1 << 19, axis=1))
        assert file["series"][2, :9].tolist() == 9 * [33]
        assert file["fixed"][:].count() == 0
    assert play(tmp_path, "go_on", options).stdout == f"records 4\nvalue 33\nhole {FILL}\nclose 0\n"


def test_slabios_own_calls_of_pnetcdf_are_left_alone(tmp_path):
    play(tmp_path, "holes")
    done = launch(tmp_path, "slabio", "copy", "data.nc", "copy.cdf5", options=["--report"], ranks=None)
    assert ways_in(done) == []
    assert info(tmp_path / "copy.cdf5")["format"] == "cdf5"


def assert_same_as_stock(folder, command, output, file, ways):
    done = launch(folder / "slabio", *command, options=["--report"])
    assert ways_in(done) == ways
    assert done.stdout == launch(folder / "stock", *command).stdout == output
    assert dump(folder / "slabio" / file) == dump(folder / "stock" / file) is not None


@pytest.mark.skipif(
    not (MPIFORT and "CONDA_PREFIX" in os.environ and (LIBRARY.parents[1] / "include/pnetcdf.mod").exists()),
    reason="no Fortran module of PnetCDF",
)
def test_a_fortran_program(tmp_path):
    flags = [f"-I{LIBRARY.parents[1]}/include", LIBRARY, f"-Wl,-rpath,{LIBRARY.parent}"]
    run(MPIFORT, SOURCE / "tests/netcdf/pnetcdf_model.f90", *flags, "-o", tmp_path / "model")
    assert_same_as_stock(tmp_path, [tmp_path / "model"], "5100.0\n", "model.nc", ["slabio"])


@pytest.mark.skipif(not (BUILD / "bin/pio_model").exists(), reason="no ParallelIO")
@pytest.mark.parametrize("arguments", ["box 1 0", "subset 2 0", "box 2 40", "subset 1 40"])
def test_a_program_of_parallelio(tmp_path, arguments):
    assert_same_as_stock(tmp_path, ["pio_model", *arguments.split()], "1001\n", "model.nc", 2 * ["slabio"])


MELT = """
lattice fcc 0.8442
region box block 0 6 0 6 0 6
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 3.0 87287
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0 2.5
fix 1 all nve
dump 1 all netcdf/mpiio 10 melt.nc id type x y z vx vy vz
dump_modify 1 thermo yes
run 30
undump 1
dump 2 all netcdf/mpiio 10 melt.nc id type x y z vx vy vz
dump_modify 2 append yes at -1 thermo yes
run 20
"""


@pytest.mark.skipif(not shutil.which("lmp"), reason="no LAMMPS; `.ci/stacks lammps` has it")
def test_lammps(tmp_path):
    (tmp_path / "in.melt").write_text(MELT)
    command = ["lmp", "-in", tmp_path / "in.melt", "-screen", "none", "-log", "none"]
    done = launch(tmp_path / "slabio", *command, options=["--report"])
    launch(tmp_path / "stock", *command)
    assert set(ways_in(done)) == {"slabio"}
    assert dump(tmp_path / "slabio/melt.nc") == dump(tmp_path / "stock/melt.nc") is not None
    with netCDF4.Dataset(tmp_path / "slabio/melt.nc") as file:
        assert file["coordinates"].shape == (5, 864, 3)
