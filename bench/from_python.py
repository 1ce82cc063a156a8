"""Times the Python package. docs/performance.md has the method.

mpiexec -n 2 python bench/from_python.py matrix    the matrix from Python, and from C++
python bench/from_python.py xarray                 a whole variable through the engines slabio and netcdf4
"""

import argparse
import ctypes
import itertools
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import slabio

Contenders = dict[str, Callable[[], float]]
GROUPS = {"regular": [96], "irregular": [24, 168, 72, 120, 48, 144]}


def race(contenders: Contenders, repeats: int) -> dict[str, float]:
    """Back and forth, after a run of each that does not count. Gives the medians."""
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for repeat in range(repeats + 1):
        for name in list(contenders)[:: -1 if repeat % 2 else 1]:
            seconds[name].append(contenders[name]())
    return {name: statistics.median(runs[1:]) for name, runs in seconds.items()}


class Kernel:
    """One rank's blocks of the matrix that `slabio-bench matrix` writes."""

    def __init__(self, comm: Any, side: int, groups: list[int]) -> None:
        self.comm, self.side, self.hint = comm, side, groups[0] if len(groups) == 1 else 0
        edges = [
            0,
            *itertools.takewhile(lambda edge: edge < side, itertools.accumulate(itertools.cycle(groups))),
            side,
        ]
        bands = [slice(*pair) for pair in itertools.pairwise(edges)]
        boxes = [(rows, columns) for i, rows in enumerate(bands) for columns in bands[: i + 1]]
        self.boxes = [box for k, box in enumerate(boxes) if k % (2 * comm.size + 1) % comm.size == comm.rank]
        self.places = np.array(
            [[a.start, b.start, a.stop - a.start, b.stop - b.start] for a, b in self.boxes], np.uint64
        ).reshape(-1, 4)
        sizes = (self.places[:, 2] * self.places[:, 3]).astype(int)
        self.values = np.empty(sizes.sum(), np.complex64)
        self.blocks = [
            self.values[end - size : end].reshape(place[2:])
            for end, size, place in zip(sizes.cumsum(), sizes, self.places, strict=True)
        ]
        for box, block in zip(self.boxes, self.blocks, strict=True):
            rows, columns = np.ogrid[box]
            block[...] = rows + 0.5 - 1j * (columns + 0.25)

    def write_in_python(self, path: Path) -> None:
        schema = slabio.Schema()
        n = schema.dimension("n", self.side)
        kernel = schema.variable(
            "kernel", "complex64", (n, n), triangle="lower", block=[self.hint] * 2 if self.hint else ()
        )
        with slabio.Writer(self.comm, path, schema) as writer:
            for box, block in zip(writer.plan(kernel, self.boxes), self.blocks, strict=True):
                writer.put(kernel, box, block)

    def write_in_cpp(self, path: Path) -> None:
        library = ctypes.CDLL(str(Path(slabio.__file__).parents[2] / "bench" / "libkernel_for_python.so"))
        numbers = map(ctypes.c_size_t, (self.side, self.hint, len(self.boxes)))
        library.write_kernel_in_cpp(bytes(path), *numbers, self.places.ctypes, self.values.ctypes)

    def seconds_to(self, write: Callable[[Path], None], path: Path) -> float:
        self.comm.Barrier()
        start = time.perf_counter()
        write(path)
        seconds = max(self.comm.allgather(time.perf_counter() - start))
        with slabio.open(path) as file:
            for box, block in zip(self.boxes, self.blocks, strict=True):
                np.testing.assert_equal(
                    np.array_equal(file["kernel"][box].filled(), block), True, f"{box} is wrong"
                )
        self.comm.Barrier()
        if self.comm.rank == 0:
            path.unlink()
        return float(seconds)


def matrix(options: argparse.Namespace, folder: Path) -> dict[str, Any]:
    from mpi4py import MPI

    path = MPI.COMM_WORLD.bcast(folder) / "kernel.nc"
    figures = {}
    for name, groups in GROUPS.items():
        kernel = Kernel(MPI.COMM_WORLD, options.size, groups)
        writers = {"python": kernel.write_in_python, "cpp": kernel.write_in_cpp}
        seconds = race(
            {key: partial(kernel.seconds_to, write, path) for key, write in writers.items()}, options.repeats
        )
        figures[name] = {**seconds, "ratio": seconds["python"] / seconds["cpp"]}
    return figures if MPI.COMM_WORLD.rank == 0 else {}


def field_of(planes: int) -> NDArray[np.float32]:
    """Smooth waves near 280, and noise of 0.01."""
    step, z, y, x = np.ogrid[:4, :planes, :256, :256]
    waves = 280 + 10 * np.sin(x / 20 + step) * np.cos(y / 30) + 5 * np.sin(z / 15)
    return np.asarray(waves + np.random.default_rng(1).normal(0, 0.01, waves.shape), np.float32)


def reading(options: argparse.Namespace, folder: Path) -> dict[str, Any]:
    import dask
    import xarray

    field = field_of(options.planes)

    def seconds_to_read(path: Path, engine: str, chunks: dict[str, int] | None) -> float:
        start = time.perf_counter()
        with (
            dask.config.set(scheduler="threads", num_workers=2),
            xarray.open_dataset(path, engine=engine, chunks=chunks) as data,
        ):
            values = data["field"].values
        seconds = time.perf_counter() - start
        np.testing.assert_equal(np.array_equal(values, field), True, f"{engine} has read wrong values")
        return seconds

    figures = {}
    for name, file, codec, chunks in [
        ("netcdf4", "plain.nc", "none", None),
        ("cdf5", "plain.cdf5", "none", None),
        ("deflate", "deflated.nc", "deflate", None),
        ("deflate-two-dask-threads", "deflated.nc", "deflate", dict[str, int]()),
    ]:
        schema = slabio.Schema()
        axes = [schema.dimension(axis, length) for axis, length in zip("tzyx", field.shape, strict=True)]
        schema.variable("field", "f4", axes, chunks="auto" if codec == "none" else (1, 64, 64, 64))
        with slabio.Writer(None, folder / file, schema, settings={"compression.codec": codec}) as writer:
            writer.put("field", field)
        engines: Contenders = {
            each: partial(seconds_to_read, folder / file, each, chunks) for each in ("slabio", "netcdf4")
        }
        seconds = race(engines, options.repeats)
        figures[name] = {**seconds, "ratio": seconds["slabio"] / seconds["netcdf4"]}
    return figures


def main() -> None:
    cases = {"matrix": matrix, "xarray": reading}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("case", choices=cases)
    parser.add_argument("--directory", default=".", help="where to write")
    parser.add_argument("--size", type=int, default=12288, help="the matrix's side")
    parser.add_argument(
        "--planes", type=int, default=128, help="of 256 × 256 floats, in each of the field's four steps"
    )
    parser.add_argument("--repeats", type=int, default=9)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="slabio-bench-", dir=options.directory) as folder:
        if figures := cases[options.case](options, Path(folder)):
            print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
