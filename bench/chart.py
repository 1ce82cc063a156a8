"""Draws the results of `slabio-bench --json` as the chart of docs/performance.md.

usage: python bench/chart.py RESULTS.json... > chart.svg
"""

import json
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Reports = dict[str, Any]

SLABIO, ADIOS2, STOCK = "#0b6bcb", "#d9730d", "#6b7280"
# A heading and its workload, and for each row a label, the contender and a colour.
GROUPS = [
    (
        f"matrix, {blocks} blocks",
        "matrix",
        [
            ("slabio, NetCDF-4", f"slabio-netcdf4-{blocks}", SLABIO),
            ("ADIOS2 BP5, tuned", f"adios2-tuned-{blocks}", ADIOS2),
            ("HDF5, tuned", f"hdf5-tuned-{blocks}", STOCK),
        ],
    )
    for blocks in ("regular", "irregular")
] + [
    (
        "interleaved",
        "interleaved",
        [
            ("slabio, NetCDF-4", "slabio-netcdf4-gap", SLABIO),
            ("ADIOS2 BP5, tuned", "adios2-tuned-gap", ADIOS2),
            ("HDF5, tuned", "hdf5-tuned-gap", STOCK),
            ("MPI-IO, tuned", "mpi-write-all-tuned-gap", STOCK),
        ],
    ),
    (
        "climate",
        "climate",
        [
            ("slabio, NetCDF-4", "slabio-netcdf4", SLABIO),
            ("slabio, CDF-5", "slabio-cdf5", SLABIO),
            ("ADIOS2, tuned, unsorted", "adios2-tuned", ADIOS2),
            ("ParallelIO, box", "pio-box", STOCK),
        ],
    ),
]
RAW_WRITERS = ["raw", "raw-tuned", "raw-direct"]
PANELS = [("On the disk", "", 190), ("On tmpfs", "-tmpfs", 510)]
WIDTH, PANEL_WIDTH, TOP, LINE = 830, 270, 52, 18
TICKS = [0.5, 1, 2, 5, 10, 20, 50]
HEIGHT = TOP + LINE * sum(len(rows) + 1 for _, _, rows in GROUPS) + 48


def place_of(ratio: float, left: float) -> float:
    share = math.log(ratio / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])
    return round(left + PANEL_WIDTH * min(max(share, 0), 1), 1)


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}" {style}>{words}</text>'


def line(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
    return f'<path d="M{x1:g} {y1:g}L{x2:g} {y2:g}" stroke="{colour}"/>'


def axis(title: str, left: float) -> Iterator[str]:
    bottom = HEIGHT - 44
    yield text(left, TOP - 22, title, 'font-weight="bold" font-size="14"')
    for tick in TICKS:
        x = place_of(tick, left)
        yield line(x, TOP - 12, x, bottom, "#111" if tick == 1 else "#e5e7eb")
        yield text(x, bottom + 14, f"{tick:g}", 'text-anchor="middle"')


def mark(results: Reports, contender: str, colour: str, left: float, y: float) -> Iterator[str]:
    """The median, on a line from the fastest run to the slowest."""
    raw = min(results[name]["median_seconds"] for name in RAW_WRITERS if name in results)
    result = results[contender]
    ratio = result["median_seconds"] / raw
    fastest, slowest = (place_of(result["seconds"][end] / raw, left) for end in (0, -1))
    yield line(fastest, y, slowest, y, colour)
    yield f'<circle cx="{place_of(ratio, left):g}" cy="{y:g}" r="4" fill="{colour}"/>'
    yield text(slowest + 8, y + 4, f"{ratio:.2f}" if ratio < 10 else f"{ratio:.0f}", f'fill="{colour}"')


def chart(reports: Reports) -> Iterator[str]:
    yield f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}"'
    yield '     font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="#fff"/>'
    for title, _, left in PANELS:
        yield from axis(title, left)
    y = TOP
    for heading, workload, rows in GROUPS:
        yield text(8, y + 4, heading, 'font-weight="bold"')
        for label, contender, colour in rows:
            y += LINE
            yield text(18, y + 4, label, f'fill="{colour}"')
            for _, suffix, left in PANELS:
                results = reports.get(workload + suffix, {}).get("contenders", {})
                if contender in results and set(RAW_WRITERS) & set(results):
                    yield from mark(results, contender, colour, left, y)
        y += LINE
    yield text(
        485,
        HEIGHT - 8,
        "time, as a multiple of the fastest raw write's; left is faster",
        'text-anchor="middle"',
    )
    yield "</svg>"


def main(paths: list[str]) -> None:
    reports: Reports = {}
    for path in paths:
        try:
            reports.update(json.loads(Path(path).read_text()))
        except (OSError, TypeError, ValueError) as error:
            sys.exit(f"{path}: cannot read it as the output of slabio-bench --json: {error}")
    if not any(workload + suffix in reports for _, workload, _ in GROUPS for _, suffix, _ in PANELS):
        sys.exit(f"there are no results of matrix, interleaved or climate\n\n{__doc__}")
    print("\n".join(chart(reports)))


if __name__ == "__main__":
    main(sys.argv[1:])
