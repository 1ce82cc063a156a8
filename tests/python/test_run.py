"""`slabio run`, on programs that know nothing of slabio. Stock NetCDF is the judge."""

import os
import re

import netCDF4
import pytest

from programs import BUILD, CACHE, KILLED, MPIFORT, SOURCE, info, run
from unchanged import NC_EIO, SEEDS, dump, launch, ways_in

FILL = netCDF4.default_fillvals["i4"]
NC_EHDFERR = -101


def play(folder, scene, options=(), **more):
    return launch(folder, "netcdf_scenes", scene, "data.nc", options=options, **more)


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_random_programs_get_stocks_statuses_values_and_files(tmp_path, ranks):
    seeds = range(SEEDS * ranks, SEEDS * ranks + (SEEDS if ranks == 2 else SEEDS // 5))
    arguments = ["netcdf_calls", seeds[0], seeds[-1]]
    launch(tmp_path / "stock", *arguments, ranks=ranks, seconds=3 * SEEDS)
    report = launch(
        tmp_path / "slabio", *arguments, options=["--report"], ranks=ranks, seconds=3 * SEEDS
    ).stderr
    assert sorted(os.listdir(tmp_path / "slabio")) == sorted(os.listdir(tmp_path / "stock"))
    refused = []
    for seed in seeds:
        found, wanted = (
            [(tmp_path / way / f"{seed}.{rank}").read_text("latin-1").splitlines() for rank in range(ranks)]
            for way in ("slabio", "stock")
        )
        # Where stock fails inside HDF5, slabio may succeed.
        failures = [
            number for log in wanted for number, line in enumerate(log) if line.endswith(f": {NC_EHDFERR}")
        ]
        end = min(failures, default=None)
        assert [log[:end] for log in found] == [log[:end] for log in wanted], seed
        stocks = None if failures else dump(tmp_path / "stock" / f"{seed}.nc")
        if stocks is None:  # Nor can it read all that it writes.
            refused.append(seed)
        else:
            assert dump(tmp_path / "slabio" / f"{seed}.nc") == stocks, seed
    assert len(refused) < len(seeds) / 4
    ways = re.findall(r"^slabio: (\d+)\.nc: (.*); \S+ s in its calls$", report, re.MULTILINE)
    assert len(ways) == len(report.splitlines())
    assert {way for seed, way in ways if int(seed) % 3 != 2} == {"slabio"}
    assert ranks != 2 or any(way.startswith("slabio, and then stock") for _, way in ways)


@pytest.mark.parametrize(
    "scene", ["get_before_barrier", "shared_edges", "attributes", "refusals", "children"]
)
def test_a_scene_plays_as_on_stock(tmp_path, scene):
    done = play(tmp_path / "slabio", scene)
    assert done.stdout == play(tmp_path / "stock", scene, None).stdout
    assert done.stdout.endswith("close 0\n")
    assert "slabio" not in done.stderr
    assert info(tmp_path / "slabio" / "data.nc")["state"] == "partial"


def test_a_classic_file_goes_through_slabio_by_way_of_pnetcdf(tmp_path):
    stocks = play(tmp_path / "stock", "classic", None, status=(0, 3))
    if "not built" in stocks.stdout or "not turned on" in stocks.stdout:
        pytest.skip("this NetCDF-C has no PnetCDF")
    done = play(tmp_path / "slabio", "classic", ["--report"])
    assert done.stdout == stocks.stdout == "attributes 0\nrecords 4\nvalue 2\nhole -32767\nclose 0\n"
    assert ways_in(done) == ["slabio", "slabio"]
    assert dump(tmp_path / "slabio/data.nc") == dump(tmp_path / "stock/data.nc") is not None


def test_late_coordinates_leave_the_variables_readable_that_stock_would_lose(tmp_path):
    assert play(tmp_path, "late_coordinates").stdout == "value 4\nclose 0\n"
    with netCDF4.Dataset(tmp_path / "data.nc") as file:
        assert file["field"][0, :3].tolist() == [4, 4, None]
        assert file["group/inner"][:].count() == 0
    assert dump(tmp_path / "data.nc") is not None


def test_stock_adds_steps_to_a_compressed_variable_after_a_hand_over(tmp_path):
    done = play(tmp_path, "compressed_steps", ["--report"], seconds=30)
    assert done.stdout == "value 1234\nclose 0\n"
    assert ways_in(done)[0].startswith("slabio, and then stock")


def test_a_get_that_only_a_barrier_orders_is_an_error_unless_strict(tmp_path):
    done = play(tmp_path, "get_after_barrier")
    assert done.stdout.endswith(f"sync {NC_EIO}\nclose {NC_EIO}\n")
    assert re.fullmatch(r'slabio: data.nc: .*\[1:2, 1:2\] of "field".*rank 1.*--strict`\n', done.stderr)
    assert play(tmp_path, "get_after_barrier", ["--strict"]).stdout == "value 5\nsync 0\nclose 0\n"


def test_so_is_an_overwrite(tmp_path):
    done = play(tmp_path, "overwrite_after_barrier")
    assert done.stdout == f"close {NC_EIO}\n"
    assert re.search(r'both put \[0:2, 0:2\] of "field".*--strict', done.stderr)


def test_strict_goes_on_with_a_file_that_lacks_chunks(tmp_path):
    play(tmp_path, "shared_edges")
    assert play(tmp_path, "go_on", ["--strict"]).stdout == "value 912\nclose 0\n"


def test_ranks_in_different_calls_get_an_error_where_stock_hangs(tmp_path):
    done = play(tmp_path, "different_calls")
    assert done.stdout == f"put {NC_EIO}\nclose {NC_EIO}\n"
    assert "makes a collective put while another closes the file" in done.stderr
    with netCDF4.Dataset(tmp_path / "data.nc") as file:
        assert file["field"][:2, :2].tolist() == [[4, 4], [None, None]]


def test_one_ranks_bad_argument_keeps_no_other_waiting(tmp_path):
    assert play(tmp_path, "one_bad_argument").stdout == "put -40\nclose 0\n"


def test_a_sync_that_no_other_rank_joins_saves_this_ranks_puts(tmp_path):
    play(tmp_path, "lone_sync", status=KILLED, env={"SLABIO_SYNC_MAX_INTERVAL": "600"})
    assert play(tmp_path, "reopen").stdout == f"sum {16 * 9}\nhole {FILL}\nclose 0\n"


def test_definitions_that_differ_between_ranks_are_left_to_stock(tmp_path):
    done = play(tmp_path, "own_attributes", ["--report"])
    assert done.stdout == "value 4\nclose 0\n"
    assert re.match(r'slabio: data.nc: slabio, and then stock NetCDF, since .*"rank"', done.stderr)


def test_the_report_names_serial_and_read_only_files(tmp_path):
    ways = ways_in(play(tmp_path, "attributes", ["--report"]))
    assert sorted(ways) == ["slabio", *2 * ["stock NetCDF, since it is opened serially"]]


def test_a_program_can_link_the_library_instead(tmp_path):
    launch(tmp_path, "netcdf_scenes_linked", "shared_edges", "data.nc")
    assert info(tmp_path / "data.nc")["state"] == "partial"


def test_the_example_is_complete_and_has_statistics(tmp_path):
    launch(tmp_path, "plain_netcdf", options=[])
    assert info(tmp_path / "field.nc")["state"] == "complete"
    run("slabio", "verify", tmp_path / "field.nc")


@pytest.mark.skipif(
    not (MPIFORT and os.path.exists(os.environ.get("CONDA_PREFIX", "") + "/include/netcdf.mod")),
    reason="no parallel netcdf-fortran",
)
def test_a_fortran_program(tmp_path):
    prefix = os.environ["CONDA_PREFIX"]
    flags = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lnetcdff"]
    run(MPIFORT, SOURCE / "tests/netcdf/model.f90", *flags, "-o", tmp_path / "model")
    done = launch(tmp_path / "slabio", tmp_path / "model", options=["--report"])
    assert ways_in(done) == ["slabio", "slabio"]
    assert done.stdout == launch(tmp_path / "stock", tmp_path / "model").stdout == "9912.0\n"
    assert dump(tmp_path / "slabio/model.nc") == dump(tmp_path / "stock/model.nc") is not None


NETCDF4_PYTHON = """
import numpy as np
from mpi4py import MPI
from netCDF4 import Dataset
rank = MPI.COMM_WORLD.rank
with Dataset("data.nc", "w", parallel=True) as file:
    file.title = "a test"
    file.createDimension("time", None); file.createDimension("x", 8)
    depth = file.createVariable("depth", "f8", "x", fill_value=-1)
    depth[4 * rank : 4 * rank + 3] = rank + 0.5
    heat = file.createGroup("sea").createVariable("heat", "i2", ("time", "x"), zlib=True)
    heat.scale_factor = 0.25
    heat.set_collective(True)
    for step in range(3):
        heat[step, rank::2] = np.arange(4) + step
with Dataset("data.nc", "a", parallel=True) as file:
    heat = file["sea/heat"]
    heat.set_collective(True)
    heat[3, 4 * rank : 4 * rank + 4] = 9
    found = heat[:].sum(), file["depth"][:].count(), file.ncattrs()
if rank == 0: print(*found)
"""


@pytest.mark.skipif("TEST_NETCDF4_MPI" not in os.environ, reason="no MPI build of netcdf4-python")
def test_netcdf4_python(tmp_path):
    prefix = os.environ["TEST_NETCDF4_MPI"]
    job = [f"{prefix}/bin/mpiexec", "-n", 2]
    script = [f"{prefix}/bin/python", "-c", NETCDF4_PYTHON]
    done = launch(tmp_path / "slabio", *job, BUILD / "bin/slabio", "run", "--report", *script, ranks=None)
    assert ways_in(done) == ["slabio", "slabio"]
    assert (
        done.stdout == launch(tmp_path / "stock", *job, *script, ranks=None).stdout == "132.0 6 ['title']\n"
    )
    assert dump(tmp_path / "slabio/data.nc") == dump(tmp_path / "stock/data.nc") is not None


def compile_c(folder, name, text, *flags):
    (folder / "source.c").write_text(text)
    run(CACHE["CMAKE_C_COMPILER"], "source.c", *flags, "-o", name, cwd=folder)
    return folder / name


def test_a_program_on_other_libraries_is_left_to_them(tmp_path):
    call = "int nc_create_par(const char* path, int mode, long comm, long info, int* ncid)"
    library = compile_c(
        tmp_path,
        "libother.so",
        f"void PMPI_Init(void) {{}} {call} {{ return comm + info; }}",
        "-shared",
        "-fPIC",
    )
    text = (
        f'{call}; int main(void) {{ nc_create_par("a", 0, 0, 0, 0); return nc_create_par("a", 0, 3, 4, 0); }}'
    )
    done = run("slabio", "run", compile_c(tmp_path, "program", text, library), status=7)
    assert re.fullmatch(
        r"slabio: all files go to stock NetCDF: .*libmpi.*libother.so; build slabio on .*\n", done.stderr
    )


@pytest.mark.parametrize(
    ("text", "flag"), [("", "-static"), ('const char message[] = "NetCDF: Not a valid ID";', "-pie")]
)
def test_a_static_program_runs_and_is_told_so(tmp_path, text, flag):
    program = compile_c(tmp_path, "program", text + "int main(void) { return 0; }", flag, "-fPIE")
    assert len(re.findall("linked statically", run("slabio", "run", program, ranks=2).stderr)) == 1


def test_other_programs_run_as_ever():
    done = run(
        "slabio",
        "run",
        "--report",
        "sh",
        "-c",
        'echo "$@"; exit 4',
        "sh",
        "--help",
        "--",
        "info",
        "",
        status=4,
    )
    assert (done.stdout, done.stderr) == ("--help -- info \n", "")
    assert "cannot run nothing-of-the-kind" in run("slabio", "run", "nothing-of-the-kind", status=127).stderr
    run("slabio", "run", status=2)
