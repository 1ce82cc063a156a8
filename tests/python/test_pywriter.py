"""The Python package: writing."""

import textwrap

import h5py
import netCDF4
import numpy as np
import pytest
import xarray

import slabio
from programs import BUILD, KILLED, every_format
from scripts import run_script

KERNEL = """
schema = slabio.Schema()
n = schema.dimension("n", 60)
kernel = schema.variable("kernel", "complex64", (n, n))
values = (np.arange(3600) * (1 - 1j)).reshape(60, 60)
boxes = [np.s_[row : row + 6, :] for row in range(6 * rank, 60, 6 * comm.size)]
"""


def script(*parts):
    return "".join(map(textwrap.dedent, parts))


@every_format
def test_a_killed_run_resumes_on_other_ranks(tmp_path, extension):
    text = script(
        KERNEL,
        f"""
        with slabio.Writer(comm, "k.{extension}", schema, mode="resume") as writer:
            lacking = writer.plan(kernel, boxes)
            assert all(any(box is mine for mine in boxes) for box in lacking)
            for box in lacking[: 2 if writer.found == "new_file" else None]:
                writer.put(kernel, box, values[box])
            if writer.found == "new_file":
                writer.checkpoint()
                os.kill(os.getpid(), 9)
            assert comm.allreduce(len(lacking)) == 6
        assert writer.close() == slabio.CloseReport(True, 0, [])
        """,
    )
    run_script(tmp_path, text, ranks=2, status=KILLED)
    run_script(tmp_path, text, ranks=3)
    assert (
        slabio.open(tmp_path / f"k.{extension}")["kernel"][...] == np.arange(3600).reshape(60, 60) * (1 - 1j)
    ).all()


def test_any_array_and_any_key_store_what_numpy_would(tmp_path):
    run_script(
        tmp_path,
        """
        class Exported:  # as the tensors of other libraries are
            def __init__(self, array): self.array = array
            def __dlpack__(self, **options): return self.array.__dlpack__(**options)
            def __dlpack_device__(self): return self.array.__dlpack_device__()

        schema = slabio.Schema()
        v = schema.variable("v", "f8", [schema.dimension("y", 6), schema.dimension("x", 8)])
        big = np.arange(400.0).reshape(20, 20)
        structs = np.zeros((6, 8), [("tag", "u1"), ("mass", "f8")])
        structs["mass"] = big[:6, :8]
        frozen = big[:6, :8].copy()
        frozen.flags.writeable = False
        model = np.zeros((6, 8))
        with slabio.Writer(None, "v.nc", schema) as writer:
            for key, values in [
                (..., 0), (..., big[2:8, 3:11]), (..., big[:8, :6].T), (..., big[11::-2, ::-1][:, :8]),
                (..., structs["mass"]), (..., frozen), (np.s_[::-2, 1::3], big[:3, :3]), (-1, big[3, :8]),
                (np.s_[:, 2], range(6)), (np.s_[1:3], big[9, :8]), (np.s_[None, 2:4, -2:], [[1, 2], [3, 4]]),
                (np.s_[:2, :2], big[:2, :2].astype(">i2")), (np.s_[:2, :2], np.float16([[0.5, 1]])),
                (np.s_[4:, 6:], Exported(big[5:7, 1:5:2])), (np.s_[3:3], np.zeros((0, 8))), ((0, 0), True),
            ]:
                writer.put(v, key, values)
                model[key] = getattr(values, "array", values)
                assert (writer.get(v) == model).all(), key
                assert (writer.get(v, key) == model[key]).all(), key
            writer.put(v, np.s_[:2, :3], np.arange(6))
            assert writer.get(v, np.s_[:2, :3]).tolist() == [[0, 1, 2], [3, 4, 5]]
            for key, values, words in [
                (np.s_[:2, :3], np.ones((3, 2)), r"shape .3, 2., and the cells that are selected .2, 3."),
                (np.s_[5:9], np.ones((4, 8)), "shape"), (0, ["a"] * 8, "no type"), (0, 1j, "complex128"),
            ]:
                with pytest.raises(slabio.InvalidArgumentError, match=words):
                    writer.put(v, key, values)
        """,
    )


def test_a_strided_array_is_not_copied_first(tmp_path):
    run_script(
        tmp_path,
        """
        import tracemalloc
        schema = slabio.Schema()
        n = schema.dimension("n", 1000)
        schema.variable("v", "f4", (n, n))
        values = np.ones((2000, 1000))[::-2].T
        with slabio.Writer(None, "v.nc", schema) as writer:
            tracemalloc.start()
            writer.put("v", values)
            writer.put_all([("v", np.s_[:, ::2], values[:, ::2])])
            assert tracemalloc.get_traced_memory()[1] < 100_000
        assert slabio.open("v.nc")["v"][...].sum() == 1e6
        """,
    )


@pytest.mark.parametrize("extension", ["nc", "h5"])
def test_all_that_grows(tmp_path, extension):
    run_script(
        tmp_path,
        f"""
        schema = slabio.Schema()
        time, cell = schema.unlimited_dimension("time"), schema.dimension("cell", 6)
        particle = schema.growing_dimension("particle")
        heat = schema.variable("heat", "i2", (time, cell), attrs={{"scale_factor": 0.5}}, fill_value=-1)
        clock, mass = schema.variable("clock", "f8", time), schema.variable("mass", "f4", particle)
        cells = slabio.IndexMap([4 + rank, -1, rank, 2 + rank])
        settings = {{"sync": {{"checkpoints": 3}}, "variables": {{"h*": {{"compression.codec": "deflate"}}}}}}
        with slabio.Writer(comm, "g.{extension}", schema, settings=settings) as writer:
            for step in (0, 1, 2, 2):
                if step < writer.steps:
                    writer.rewind_to_step(step)
                assert writer.next_step() == step
                values = np.ma.array([4 + rank, 9, rank, 2 + rank], float, mask=[0, 0, step == 1, 0]) + step
                writer.put_all([(heat, cells, values), *([(clock, step / 4)] if rank == 0 else [])])
                writer.put_strings("stamp", time, [f"day {{step}}"] if rank == 0 else (), first=step)
            first = writer.append(particle, 1 + rank)
            writer.put(mass, slice(first, first + 1 + rank), rank)
            late = schema.variable("late/flags", bool, cell)
            labels = schema.variable("labels", "S3", cell)
            writer.define(schema)
            assert writer.missing(late) == [np.s_[0:6,]]
            writer.put(late, slice(rank, None, 2), rank == 1)
            writer.put(labels, slice(3 * rank, 3 * rank + 3), ["a", "bé", ""])
            writer.attribute(mass, "units", "kg")
            writer.attribute("history", ["one", "two"])
            assert (writer.length(particle), writer.chunks(heat)) == (3, (341, 6))
        """,
        ranks=2,
    )
    path = tmp_path / f"g.{extension}"
    file = slabio.open(path)
    assert file.verify()
    assert (file["heat"].compression, file["mass"].compression) == ("shuffle, deflate", "")
    assert file["labels"].strings().tolist() == ["a", "bé", ""] * 2
    with netCDF4.Dataset(path) as data:
        assert data["heat"][:].tolist() == [[*range(6)], [None, None, 3, 4, 5, 6], [*range(2, 8)]]
        assert (data["clock"][:].tolist(), data["stamp"][:].tolist()) == (
            [0, 0.25, 0.5],
            ["day 0", "day 1", "day 2"],
        )
        assert (data["mass"][:].tolist(), data["mass"].units, data.history) == (
            [0, 1, 1],
            "kg",
            ["one", "two"],
        )
    if extension == "h5":
        with h5py.File(path) as data:
            flags = data["late/flags"][:]
    else:
        flags = xarray.load_dataset(path, group="late")["flags"].values
    assert (flags.dtype, flags.tolist()) == (bool, [False, True] * 3)


def test_a_bad_argument_on_one_rank_raises_on_all_and_changes_nothing(tmp_path):
    text = script(
        KERNEL,
        """
        def bad(good, wrong): return wrong if rank == 1 else good
        for arguments, options, words in [
            ((bad(schema, None),), {}, "is a Schema"),
            ((schema, bad("create", "w")), {}, "mode is 'w'"),
            ((schema,), {"settings": bad({}, {"sync.mod": "off"})}, "sync.mode"),
            ((schema,), {"fingerprint": bad("", 3)}, "TypeError"),
        ]:
            with pytest.raises(slabio.Error, match=f"rank 1: (?s:.*){words}"):
                slabio.Writer(comm, "k.nc", *arguments, **options)
        schema.unlimited_dimension("t")
        with slabio.Writer(comm, "k.nc", schema) as writer:
            for call in [
                lambda: writer.plan(kernel, bad(boxes, [np.s_[::2]])),
                lambda: writer.plan(bad(kernel, "kernal"), boxes),
                lambda: writer.plan(kernel, (1 // bad(1, 0) for _ in range(1))),
                lambda: writer.put_all([(kernel, boxes[0], bad(1, np.ones(5)))]),
                lambda: writer.put_strings("names", (), bad("a", 3)),
                lambda: writer.attribute("a", bad(1, np.eye(2))),
                lambda: writer.define(bad(schema, None)),
                lambda: writer.append("t", bad(1, -1)),
                lambda: writer.rewind_to_step(bad(0, "0")),
            ]:
                with pytest.raises(slabio.Error, match="^k.nc: rank 1: "):
                    call()
            assert (writer.missing(kernel), writer.steps) == ([np.s_[0:60, 0:60]], 0)
            writer.put_all((kernel, box, values[box]) for box in boxes)
        """,
    )
    run_script(tmp_path, text, ranks=2)
    assert (slabio.open(tmp_path / "k.nc").state, list(slabio.open(tmp_path / "k.nc"))) == (
        "complete",
        ["kernel"],
    )


@pytest.mark.parametrize("late", [False, True])
def test_an_exception_on_one_rank_does_not_hang_the_others(tmp_path, late):
    text = script(
        KERNEL,
        f"""
        with pytest.raises(ZeroDivisionError if rank == 1 else slabio.Error) as caught:
            with slabio.Writer(comm, "k.nc", schema, unwind_wait={0.2 if late else 30}) as writer:
                writer.put(kernel, boxes[0], values[boxes[0]])
                1 / (rank - 1)
                if {late}:
                    comm.recv(source=1)
                writer.checkpoint()
        if rank == 1 and {late}:
            comm.send(None, 0)
        assert rank == 1 or caught.value.code == slabio.ErrorCode.rank_left
        """,
    )
    run_script(tmp_path, text, ranks=2)
    assert slabio.open(tmp_path / "k.nc")["kernel"].missing() == [np.s_[12:60, 0:60]]


def test_an_uncaught_exception_outside_a_with_block_ends_all_ranks(tmp_path):
    text = script(
        KERNEL,
        """
        writer = slabio.Writer(comm, "k.nc", schema)
        writer.put(kernel, boxes[0], values[boxes[0]])
        1 / (rank - 1)
        writer.checkpoint()
        """,
    )
    assert "destroyed the writer of rank 1" in run_script(tmp_path, text, ranks=2, status=None).stderr
    assert slabio.open(tmp_path / "k.nc")["kernel"].missing() == [np.s_[12:60, 0:60]]


def test_garbage_collection_starts_no_collective_call(tmp_path):
    text = script(
        KERNEL,
        """
        def suspended():
            with slabio.Writer(comm, "generator.nc", schema) as writer:
                yield
        writer, generator = slabio.Writer(comm, "k.nc", schema), suspended()
        next(generator)
        writer.put_all((kernel, box, values[box]) for box in boxes)
        if rank == 0:
            with pytest.warns(ResourceWarning, match="was not closed"):
                del writer, generator
                gc.collect()
        comm.Barrier()
        assert slabio.open("k.nc").state == slabio.open("generator.nc").state == "open"
        alone = slabio.Writer(None, f"alone{rank}.nc", schema)
        del alone
        assert slabio.open(f"alone{rank}.nc").state == "partial"
        comm.Barrier()
        """,
    )
    assert run_script(tmp_path, text, ranks=2).stderr == ""
    assert slabio.verify(tmp_path / "k.nc")


def test_a_forked_child_leaves_its_parents_writer_alone(tmp_path):
    run_script(
        tmp_path,
        """
        schema = slabio.Schema()
        schema.variable("v", "i4")
        writer = slabio.Writer(None, "v.nc", schema)
        if os.fork() == 0:
            del writer
            gc.collect()
            os._exit(0)
        os.wait()
        assert slabio.open("v.nc").state == "open"
        writer.put("v", 7)
        """,
    )
    assert slabio.open(tmp_path / "v.nc")["v"][()] == 7


def test_threads_write_files_of_their_own(tmp_path):
    run_script(
        tmp_path,
        """
        from concurrent.futures import ThreadPoolExecutor
        def work(number):
            schema, path = slabio.Schema(), f"{number}.{['nc', 'h5', 'cdf5'][number % 3]}"
            schema.variable("v", "i4", schema.unlimited_dimension("t"))
            with slabio.Writer(None, path, schema) as writer:
                for _ in range(5):
                    writer.put("v", number + writer.next_step())
            return slabio.open(path)["v"][:].tolist()
        assert list(ThreadPoolExecutor(4).map(work, range(24))) == [[*range(n, n + 5)] for n in range(24)]
        """,
    )


def test_device_arrays(tmp_path):
    """With the tests' GPU, whose memory the host cannot read."""
    run_script(
        tmp_path,
        """
        import ctypes
        gpu = ctypes.CDLL(slabio._native.__file__)
        gpu.test_gpu_upload.restype = gpu.test_gpu_last_stream.restype = ctypes.c_void_p
        host = np.arange(48, dtype="f4").reshape(6, 8)
        address = gpu.test_gpu_upload(host.tobytes(), ctypes.c_size_t(host.nbytes))

        class Interface:
            def __init__(self, **keys):
                self.__cuda_array_interface__ = {"typestr": "<f4", "data": (address, False), **keys}

        class Tensor:
            def __dlpack_device__(self): return 2, 0
            def __dlpack__(self, stream):
                assert stream == 1
                capsule = host[::2, 1::2].__dlpack__()
                pointer_of = ctypes.pythonapi.PyCapsule_GetPointer
                pointer_of.restype = ctypes.c_void_p
                tensor = pointer_of(ctypes.py_object(capsule), b"dltensor")
                ctypes.c_void_p.from_address(tensor).value = address + 4
                ctypes.c_int32.from_address(tensor + 8).value = 2
                return capsule

        schema = slabio.Schema()
        schema.variable("v", "f4", [schema.dimension("y", 8), schema.dimension("x", 8)])
        with slabio.Writer(None, "v.nc", schema) as writer:
            for key, values, wanted, stream in [
                (np.s_[:6], Interface(shape=(6, 8)), host, None),
                (np.s_[:, :6], Interface(shape=(8, 6), strides=(4, 32), stream=2), host.T, 2),
                (np.s_[5:, 4:], Tensor(), host[::2, 1::2], None),
            ]:
                scanned = gpu.test_gpu_scanned_bytes()
                writer.put("v", key, values)
                assert (writer.get("v", key) == wanted).all()
                assert gpu.test_gpu_scanned_bytes() - scanned == wanted.nbytes
                assert gpu.test_gpu_last_stream() == stream
            with pytest.raises(ValueError, match="is host memory"):
                writer.put("v", np.s_[:6], Interface(shape=(6, 8), data=(host.ctypes.data, False)))
        """,
        env={"PYTHONPATH": str(BUILD / "tests" / "python")},
    )


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        (("v", str), {}, "put_strings"),
        (("v", "f2"), {}, "no type float16"),
        (("v", "f4", "y"), {}, 'no dimension "y"'),
        (("v", "f4", "x"), {"chunks": -1}, "not negative"),
        (("v", "f4", "x"), {"chunks": "big"}, "no chunk rule"),
        (("v", "f4", ("x", "x")), {"triangle": "left"}, "no triangle"),
        (("v", "u1"), {"fill_value": 256}, "does not fit"),
    ],
)
def test_a_schema_names_what_is_wrong(arguments, options, words):
    schema = slabio.Schema()
    schema.dimension("x", 2)
    with pytest.raises(slabio.Error, match=words):
        schema.variable(*arguments, **options)


def test_spans_reductions_and_the_files_schema(tmp_path):
    text = """
    schema = slabio.Schema({"labels": np.array([b"x", b"yz"])})
    n = schema.dimension("n", 4)
    for name in ("spanned", "summed", "joined"):
        schema.variable(name, "i4", (n, n), attrs={"units": "m"})
    with slabio.Writer(comm, "f.h5", schema) as writer:
        assert writer.variable("summed") == writer.schema.variables["summed"]
        assert (writer.variable("summed").shape, writer.variable("summed").attrs) == ((4, 4), {"units": "m"})
        assert writer.schema.dimensions == {"n": 4}
        with pytest.raises(KeyError):
            writer.variable("absent")
        mine = np.s_[2 * rank : 2 * rank + 2]
        span = writer.span("spanned", mine)
        span.values[...] = [[rank], [5]]
        assert not writer.is_written("spanned", mine)
        writer.put(span)
        assert writer.is_written("spanned", mine)
        with pytest.raises(slabio.Error, match="put already"):
            writer.put(span)
        with pytest.raises(ValueError, match="op is"):
            writer.put_reduced("summed", ..., np.ones((4, 4), "i4"), "sum" if rank else "mean")
        writer.put_reduced("summed", ..., np.full((4, 4), rank + 1, "i4"))
        writer.put_reduced("joined", ..., np.full((4, 4), rank + 1, "i4"), lambda a, b: 10 * a + b, comm)
    """
    run_script(tmp_path, text, ranks=2)
    with h5py.File(tmp_path / "f.h5") as file:
        assert file["spanned"][:, 3].tolist() == [0, 5, 1, 5]
        assert (set(file["summed"][:].flat), set(file["joined"][:].flat)) == ({3}, {12})
        assert (file.attrs["labels"].dtype, file.attrs["labels"].tolist()) == ("S2", [b"x", b"yz"])
