"""One boot of test_power.py: checks what the last loss of power left, and writes until the next.

It keeps a file of each format going on each disk, and notes on the host what each checkpoint has covered.
"""

import json
import random
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from mpi4py import MPI

import slabio
from guest import HOST_FOLDER
from power_values import BLOCKS, FIELD, MATRIX, SIDE, STEPS, field_at

COMM = MPI.COMM_WORLD
PROMISES = HOST_FOLDER / "promises"
WAYS: list[dict[str, object]] = [
    {},
    {"sync.background": True},
    {"write.transport": "posix"},
    {"write.route": "collective"},
    {"compression.codec": "deflate"},
]

schema = slabio.Schema()
schema.variable("matrix", "f4", (schema.dimension("n", SIDE),) * 2)
cells = schema.dimension("cell", FIELD)
schema.variable("field", "f4", (schema.unlimited_dimension("time"), cells))
schema.variable("state", "i4", cells)


def promise(path: Path, **what: int) -> None:
    if COMM.rank == 0:
        with PROMISES.open("a") as file:
            file.write(json.dumps({"path": str(path), **what}) + "\n")


def check(path: Path, promises: list[dict[str, int]]) -> str:
    """Gives the file's state."""
    assert path.exists(), f"{path} is lost"
    with slabio.open(path) as file:
        matrix, field, state = (file[name][...] for name in ("matrix", "field", "state"))
        assert np.ma.allequal(matrix, MATRIX), f"{path} has wrong values"
        for step, values in enumerate(field):
            assert np.ma.allequal(values, field_at(step)), f"{path} has wrong values in step {step}"
        assert np.ma.allequal(state % FIELD, np.arange(FIELD)), f"{path} has a wrong state"
        for each in promises:
            if "step" in each:
                assert not np.ma.is_masked(matrix[BLOCKS[each["step"]]]), f"{each} is lost"
                assert each["step"] < len(field), f"{each} is lost"
                assert not np.ma.is_masked(field[each["step"]]), f"{each} is lost"
                assert np.ma.allequal(state // FIELD >= each["step"], True), f"the state of {each} is lost"
            elif "closed" in each:
                assert file.state == "complete", f"{each} is lost"
        flaws = [flaw for flaw in file.verify().flaws if flaw.kind != "missing"]
        assert not flaws, f"{path} has wrong values: {flaws}"
        return str(file.state)


def check_all() -> dict[str, int]:
    """Hands the closed files to the host. Gives the number of the file to go on with, by its series."""
    promised: dict[Path, list[dict[str, int]]] = {}
    for line in PROMISES.read_text().splitlines():
        each = json.loads(line)
        promised.setdefault(Path(each.pop("path")), []).append(each)
    numbers = {}
    for path, promises in promised.items():
        is_closed = {"closed": 1} in promises
        # A new file's name is durable soon after it is opened, and before anything is saved.
        is_too_new = not path.exists() and all("opened" in each for each in promises)
        if {"handed_over": 1} not in promises and not is_too_new:
            state = check(path, promises)
            print(f"checked {state} {len(promises)}", flush=True)
            if is_closed:
                shutil.copyfile(path, HOST_FOLDER / f"finished-{path.parent.name}-{path.name}")
                promise(path, handed_over=1)
                path.unlink()
        numbers[f"{path.parent}/*{path.suffix}"] = int(path.stem) + is_closed
    return numbers


def write(path: Path) -> Iterator[None]:
    """Writes what the file lacks, and pauses between the calls."""
    way = WAYS[int(path.stem) % (len(WAYS) - (path.suffix == ".cdf5"))]
    with slabio.Writer(COMM, path, schema, "resume", settings=way | {"write.buffer": "4 MiB"}) as writer:
        promise(path, opened=1)
        # A step is begun only after a checkpoint of the one before, so only the last can lack anything.
        for step in range(max(writer.steps - 1, 0), STEPS):
            if step == writer.steps:
                writer.next_step()
            own = np.arange(COMM.rank, FIELD, COMM.size)
            if COMM.bcast(bool(writer.missing("field", np.s_[step, :]))):
                writer.put_all([("field", slabio.IndexMap(own), field_at(step)[own])], step=step)
            writer.put_all([("state", slabio.IndexMap(own), (step * FIELD + own).astype("i4"))])
            for box in writer.plan("matrix", [BLOCKS[step]] if step % COMM.size == COMM.rank else []):
                writer.put("matrix", box, MATRIX[box])
            yield
            writer.checkpoint()
            promise(path, step=step)
            yield
    promise(path, closed=1)


def series(pattern: str, first: int, is_last_boot: bool) -> Iterator[None]:
    for number in range(first, first + 1 if is_last_boot else sys.maxsize):
        yield from write(Path(pattern.replace("*", str(number))))


def main(seed: int, is_last_boot: bool) -> None:
    numbers = COMM.bcast(check_all() if COMM.rank == 0 else None)
    patterns = [f"/run/{disk}/*.{format}" for disk in ("ext4", "xfs") for format in ("nc", "h5", "cdf5")]
    running = [series(pattern, numbers.get(pattern, 0), is_last_boot) for pattern in patterns]
    dice = random.Random(seed)
    while running:
        if COMM.rank == 0:
            print("writing", flush=True)
        if next(each := dice.choice(running), "done") == "done":
            running.remove(each)
    if COMM.rank == 0:
        check_all()


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:] == ["finish"])
