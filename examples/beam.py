"""A laser pulse and some electrons in openPMD, with a file for each iteration.

mpiexec -n 3 python beam.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np
from mpi4py import MPI

import slabio

CELLS, SPEED_OF_LIGHT, ELECTRON_MASS = 64, 299792458.0, 9.1093837e-31


def record(length: int = 0, mass: int = 0, time: int = 0, current: int = 0) -> dict[str, object]:
    return {"unitDimension": np.array([length, mass, time, current, 0, 0, 0], "f8"), "timeOffset": 0.0}


def write_iteration(comm: MPI.Comm, folder: Path, iteration: int) -> None:
    mine = slice(CELLS * comm.rank // comm.size, CELLS * (comm.rank + 1) // comm.size)
    z = np.arange(CELLS, dtype="f8")[mine]
    series = {"openPMD": "1.1.0", "openPMDextension": np.uint32(0), "basePath": "/data/%T/"}
    paths = {"meshesPath": "meshes/", "particlesPath": "particles/"}
    schema = slabio.Schema(
        series | paths | {"iterationEncoding": "fileBased", "iterationFormat": "beam_%T.h5"}
    )
    group = schema.group(f"data/{iteration}", {"time": 0.5 * iteration, "dt": 0.5, "timeUnitSI": 1.0}).name

    grid = {"gridSpacing": [1.0], "gridGlobalOffset": [0.0], "gridUnitSI": 1.0}
    form = {"geometry": "cartesian", "dataOrder": "C", "axisLabels": np.array([b"z"])}  # of a fixed length
    schema.group(f"{group}/meshes/E", record(1, 1, -3, -1) | grid | form)
    cell = schema.dimension(f"{group}/meshes/cell", CELLS)
    field = schema.variable(f"{group}/meshes/E/x", "f4", cell, attrs={"unitSI": 1.0, "position": [0.0]})

    species = f"{group}/particles/electrons"
    particle = schema.growing_dimension(f"{species}/particle")
    units = {"position": record(1), "positionOffset": record(1), "momentum": record(1, 1, -1)}
    values = {
        "position": z + iteration,
        "positionOffset": 0 * z,
        "momentum": z * ELECTRON_MASS * SPEED_OF_LIGHT,
    }
    for name, attributes in units.items():
        schema.group(f"{species}/{name}", attributes)
        schema.variable(f"{species}/{name}/z", "f8", particle, attrs={"unitSI": 1.0})

    settings = {"file.dimension_scales": False}
    with slabio.Writer(comm, folder / f"beam_{iteration}.h5", schema, settings=settings) as writer:
        writer.put(field, mine, np.exp(-((z - 8 * iteration) ** 2) / 16))
        first = writer.append(particle, len(z))
        for name, own in values.items():
            writer.put(f"{species}/{name}/z", slice(first, first + len(z)), own)


if __name__ == "__main__":
    for number in range(1, 4):
        write_iteration(MPI.COMM_WORLD, Path(sys.argv[1]), number)
