"""The Python package: reading. Nothing here starts MPI in this process."""

import ctypes
import multiprocessing
import operator
import pickle
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import h5py
import netCDF4
import numpy as np
import pytest

import slabio
from arrays import SCENARIO_MATRIX
from programs import KILLED, SOURCE, every_format, run
from scripts import run_script
from test_faithful_copy import strings, strings_and_user_types, types_that_no_schema_has

CUBE = np.arange(5 * 6 * 7, dtype="f4").reshape(5, 6, 7)
RNG = np.random.default_rng(1)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The cube with holes, in each format."""
    folder = tmp_path_factory.mktemp("cubes")
    run_script(
        folder,
        """
        cube = np.arange(5 * 6 * 7, dtype="f4").reshape(5, 6, 7)
        for name in ("cube.nc", "cube.h5", "cube.cdf5", "deflated.nc"):
            schema = slabio.Schema({"title": "<b>a cube</b>"})
            axes = schema.unlimited_dimension("t"), schema.dimension("y", 6), schema.dimension("x", 7)
            schema.variable("cube", "f4", axes, chunks=(4, 3), attrs={"units": "K", "levels": [1, 2]})
            schema.variable("z", "c8", "x")
            settings = {"compression.codec": "deflate"} if name == "deflated.nc" else {}
            with slabio.Writer(None, name, schema, settings=settings, fingerprint="cubes") as writer:
                writer.put("z", np.arange(7) - 2j)
                for step in range(5):
                    writer.next_step()
                    rows = slice(0, 4 if step == 3 else 6)
                    writer.put("cube", rows, cube[step, rows])
        """,
    )
    return folder


def cube_with_holes():
    cube = np.ma.array(CUBE, copy=True)
    cube[3, 4:] = np.ma.masked
    return cube


def drawn_key(shape):
    def entry(length):
        bound = [None, *range(-length - 2, length + 3)]
        if RNG.random() < 0.25:
            return int(RNG.integers(-length, length))
        return slice(RNG.choice(bound), RNG.choice(bound), RNG.choice([None, 1, 2, 3, -1, -2, -4]))

    key = [entry(length) for length in shape]
    first = RNG.integers(4)
    key[first : first + RNG.integers(3)] = [...]
    key.insert(RNG.integers(len(key) + 1), None) if RNG.random() < 0.2 else None
    return tuple(key)


@pytest.mark.parametrize("name", ["cube.nc", "cube.h5", "cube.cdf5", "deflated.nc"])
def test_keys_select_as_in_numpy(folder, name):
    cube = cube_with_holes()
    with slabio.open(folder / name) as file:
        for key in [..., (), -1, np.int8(2), *(drawn_key(cube.shape) for _ in range(1500))]:
            got, wanted = np.ma.array(file["cube"][key]), np.ma.array(cube[key])
            assert (got.shape, got.tolist()) == (wanted.shape, wanted.tolist()), key
        assert (file["cube"][3, 5, 0], file["cube"][1, -1, -1]) == (np.ma.masked, CUBE[1, -1, -1])


@pytest.mark.parametrize("key", [5, -6, 2**70, (0, 0, 0, 0), (..., ...), [0, 1], True, 1.0, "t"])
def test_a_bad_key_is_an_index_error(folder, key):
    with pytest.raises(IndexError, match='variable "cube"') as caught:
        slabio.open(folder / "cube.nc")["cube"][key]
    assert caught.value.code == slabio.ErrorCode.invalid_argument


@every_format
def test_description_statistics_and_queries(folder, extension):
    file = slabio.open(folder / f"cube.{extension}")
    cube = file["cube"]
    assert (file.state, file.steps, file.fingerprint, list(file)) == ("partial", 5, "cubes", ["cube", "z"])
    assert (cube.dimensions, cube.shape, cube.dtype, cube.attrs["units"]) == (
        ("t", "y", "x"),
        (5, 6, 7),
        "f4",
        "K",
    )
    assert cube.chunks == (None if extension == "cdf5" else (1, 4, 3))
    assert (cube.stats().min, cube.stats().max, cube.stats().count) == (0, 209, cube[...].count())
    assert (cube.stats(-2).max, [block.stats.max for block in cube.block_stats(3)]) == (153, [153])
    assert cube.missing() == [np.s_[3:4, 4:6, 0:7]]
    assert (cube.written(np.s_[3]), cube.missing(np.s_[:3])) == ([np.s_[3:4, 0:4, 0:7]], [])
    found = cube.find(above=151.5, limit=3)
    assert (list(found), found.has_more) == ([((3, 3, 5), 152), ((3, 3, 6), 153), ((4, 0, 0), 168)], True)
    assert (len(cube.find(above=300)), cube.find(above=300).blocks_read) == (0, 0)
    assert (file["z"].stats().max, file["z"].find(above=5.5).values.tolist()) == (6 - 2j, [6 - 2j])
    assert file.verify().flaws == [slabio.Flaw("missing", "cube", np.s_[3:4, 4:6, 0:7], 14, "")]


def test_errors_have_the_sentence_and_the_code(folder, tmp_path):
    file = slabio.open(folder / "cube.nc")
    (tmp_path / "text").write_text("no NetCDF")
    for kind, code, words, call in [
        (FileNotFoundError, "not_found", "no such file", lambda: slabio.open(tmp_path / "absent")),
        (slabio.Error, "bad_file", "not a NetCDF or HDF5", lambda: slabio.open(tmp_path / "text")),
        (KeyError, "not_found", 'the nearest name is "cube"', lambda: file["cub"]),
        (slabio.Error, "missing_data", "was not written", lambda: np.asarray(file["cube"])),
        (ValueError, "invalid_argument", "no step -6", lambda: file["cube"].stats(-6)),
        (slabio.Error, "usage", "is closed", lambda: (file.close(), file["cube"])),
    ]:
        with pytest.raises(kind, match=words) as caught:
            call()
        again = pickle.loads(pickle.dumps(caught.value))
        assert (type(again), again.code.name, str(again)) == (caught.type, code, str(caught.value))


def test_fill_values_are_masked_as_netcdf4_python_does(tmp_path):
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as file:
        file.createDimension("x", 4)
        for name, kind, fill, attributes in [
            ("default", "f4", None, {}),
            ("own", "i2", -1, {"missing_value": np.int16(2)}),
            ("nan", "f8", np.nan, {"valid_max": 2.0}),
            ("unsigned", "i1", -1, {"_Unsigned": "true"}),
        ]:
            file.createVariable(name, kind, "x", fill_value=fill)[:3] = [-100, 2, 3]
            file[name].setncatts(attributes)
    with netCDF4.Dataset(tmp_path / "in.nc") as theirs, slabio.open(tmp_path / "in.nc") as ours:
        for name, variable in theirs.variables.items():
            assert (ours[name][:].tolist(), ours[name].dtype) == (variable[:].tolist(), variable[:].dtype)


def test_strings_booleans_and_groups_of_other_programs(tmp_path):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        strings(file.create_group("g"))
        types_that_no_schema_has(file)
        file[b"caf\xe9"] = np.bytes_(b"caf\xe9")
        padded = h5py.h5t.FORTRAN_S1.copy()
        padded.set_size(4)
        h5py.h5d.create(file.id, b"padded", padded, h5py.h5s.create_simple((1,)))
        file["padded"].id.write(h5py.h5s.ALL, h5py.h5s.ALL, np.array([b"ab  "]), padded)
    file = slabio.open(tmp_path / "in.h5")
    group = file["g"]
    assert (group["title"][()], group["note"][()], file["/g/names"][::-1].tolist()) == (
        "run 1",
        "of varying length",
        ["bé", "", "a"],
    )
    assert (group["grid"][1].tolist(), file["padded"][0], file["caf\udce9"][()]) == (
        ["", "def"],
        "ab",
        "caf�",
    )
    assert (file["mask"][:].tolist(), file["mask"].dtype, file["colour"][:].tolist()) == (
        [True, False],
        bool,
        [2, 1],
    )
    assert (file.groups, sorted(group), "g/v" in file, "v" in file) == (
        ["g"],
        ["grid", "names", "note", "title", "v"],
        True,
        False,
    )
    with pytest.raises(slabio.Error, match=r"compound \{id, label, at\}"):
        file["table"]
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as file:
        strings_and_user_types(file)
    assert slabio.open(tmp_path / "in.nc")["log"][:].tolist() == ["", "second", ""]


@every_format
def test_a_killed_jobs_file(tmp_path, extension):
    run("scenario", "write", f"m.{extension}", 4, 50, ranks=2, status=KILLED, cwd=tmp_path)
    file = slabio.open(tmp_path / f"m.{extension}")
    values = file["matrix"][...]
    assert file.state == "open"
    assert 0 < values.count() / values.size == file["matrix"].written_fraction < 1
    assert (values == SCENARIO_MATRIX).all()


@pytest.mark.parametrize("path", sorted((SOURCE / "tests" / "data").glob("version*/complete.*")), ids=str)
def test_files_of_every_release(path):
    assert slabio.verify(path).sound
    assert [np.ma.count(variable[...]) > 0 for variable in slabio.open(path).values()].count(False) == 0


def test_refresh_follows_a_running_job(tmp_path):
    run_script(
        tmp_path,
        """
        schema = slabio.Schema()
        series = schema.variable("series", "i4", schema.unlimited_dimension("t"))
        with slabio.Writer(None, "live.nc", schema) as writer:
            file = slabio.open("live.nc")
            variable = file["series"]
            for step in range(3):
                writer.put(series, 10 * writer.next_step())
                writer.checkpoint()
                assert len(variable) == step
                file.refresh()
                assert (variable[-1], file.state) == (10 * step, "open")
        """,
    )


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "large.h5"
    values = np.random.default_rng(2).integers(0, 999, (16, 500, 500)).astype(">i4")
    with h5py.File(path, "w") as file:
        file.create_dataset(
            "v", data=values, chunks=(3, 128, 200), compression="gzip", compression_opts=1, shuffle=True
        )
    return path, values


def test_threads_share_a_file_and_open_others(large, folder):
    path, values = large
    shared = slabio.open(path)["v"]

    def work(number):
        name = ["cube.nc", "cube.h5", "cube.cdf5", "deflated.nc"][number % 4]
        key = np.s_[number % 16, number : 300 + number, :: 1 + number % 2]
        return (shared[key] == values[key]).all() and slabio.open(folder / name)["cube"][
            ...
        ].sum() == cube_with_holes().sum()

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(work, range(120)))


@pytest.mark.parametrize("dtype", ["<i4", ">f8", "<c8"])
@pytest.mark.parametrize("chunks", [None, (3, 128, 200), (9, 500, 400), (1, 500, 400)], ids=str)
def test_large_boxes_of_uncompressed_data(tmp_path, chunks, dtype):
    values = np.arange(9 * 500 * 400).reshape(9, 500, 400).astype(dtype)
    with h5py.File(tmp_path / "plain.h5", "w", userblock_size=1024) as file:
        file.create_dataset("v", data=values, chunks=chunks)
    variable = slabio.open(tmp_path / "plain.h5")["v"]
    for key in [..., np.s_[2:7], np.s_[1:, 3:499, 5:], np.s_[:, :, 150:250], np.s_[:, 100:300]]:
        np.testing.assert_array_equal(variable[key], values[key])


def test_a_read_lets_other_threads_run(large):
    variable, ticks, done = slabio.open(large[0])["v"], [], threading.Event()
    interval = sys.getswitchinterval()

    def tick():
        while not done.is_set():
            ticks.append(1)
            time.sleep(0.0001)

    target = np.empty(variable.shape, "i4")
    read, native = variable._file._reader.read, slabio._values.native_array(target)
    thread = threading.Thread(target=tick)
    sys.setswitchinterval(1000)  # so that only a call which lets go of the GIL gives it up
    try:
        thread.start()
        before = len(ticks)
        read("v", ..., native, False)
        during = len(ticks) - before
    finally:
        done.set()
        sys.setswitchinterval(interval)
        thread.join()
    assert during > 0
    assert (target == large[1]).all()


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_worker_processes(large, method):
    variable = slabio.open(large[0])["v"]
    assert (variable[...] == large[1]).all()
    with multiprocessing.get_context(method).Pool(2) as pool:
        parts = pool.starmap_async(operator.getitem, [(variable, np.s_[:8]), (variable, np.s_[8:])]).get(60)
    assert (np.concatenate(parts) == large[1]).all()


def test_reading_starts_no_mpi(folder):
    for name in ("cube.nc", "cube.h5", "cube.cdf5"):
        file = slabio.open(folder / name)
        assert file["cube"].find(below=1).values.tolist() == [0]
        assert not file.verify()
    started = ctypes.c_int(-1)
    ctypes.CDLL(slabio._native.__file__).MPI_Initialized(ctypes.byref(started))
    assert (started.value, "mpi4py" in sys.modules) == (0, False)


def test_a_notebook_shows_a_table_and_a_map(folder, tmp_path):
    file = slabio.open(folder / "cube.nc")
    rows = [[cell.text for cell in row] for row in ElementTree.fromstring(file._repr_html_()).iter("tr")]
    assert rows[1] == ["cube", "float32", "t, y, x", "5 × 6 × 7", "93.3%", "0.0 to 209.0"]
    assert file["cube"]._repr_svg_() == run("slabio", "map", folder / "cube.nc", "cube", "-o", "-").stdout
    name = b"<img src=x>\x1b&\xff"
    with h5py.File(tmp_path / "odd.h5", "w") as odd:
        odd[name] = [1]
    file = slabio.open(tmp_path / "odd.h5")
    shown = "<img src=x>\\x1b&\\xff"
    assert next(ElementTree.fromstring(file._repr_html_()).iter("td")).text == shown
    (variable,) = file.values()
    assert shown in "".join(ElementTree.fromstring(variable._repr_svg_()).itertext())
    assert shown in repr(file)
    assert shown in repr(variable)


def test_all_that_is_public_has_a_docstring():
    things = [getattr(slabio, name) for name in slabio.__all__]
    members = [
        getattr(kind, name)
        for kind in things
        if isinstance(kind, type)
        for name, member in vars(kind).items()
        if not name.startswith("_") and (callable(member) or isinstance(member, property))
    ]
    assert len(members) > 50
    assert [each for each in [*things, *members] if not each.__doc__] == []
