"""A file or a group as a table, for a terminal and for a notebook."""

import html
from collections.abc import Mapping

import numpy as np

from ._native import printable
from ._results import Range
from ._variable import StringVariable, Variable, percent

HEADINGS = ("variable", "type", "dimensions", "shape", "written", "range")
MOST_ROWS = 200

Members = Mapping[str, Variable | StringVariable]


def range_in_words(variable: Variable) -> str:
    stats = variable.stats()
    if stats.count is None:
        return ""
    digits = np.empty(0, variable.dtype).real.dtype.type

    def ends(part: Range) -> str:
        return f"{digits(part.min)!s} to {digits(part.max)!s}" if part.count else "no values"

    words = f"real {ends(stats.real)}, imaginary {ends(stats.imag)}" if stats.imag else ends(stats.real)
    return f"{words}, {stats.nan_count} NaN" if stats.nan_count else words


def row_of(name: str, variable: Variable | StringVariable) -> list[str]:
    form = [", ".join(variable.dimensions), " × ".join(map(str, variable.shape))]
    if isinstance(variable, StringVariable):
        return [name, "str", *form, "", ""]
    return [name, str(variable.dtype), *form, percent(variable.written_fraction), range_in_words(variable)]


def parts_of(title: str, members: Members, notes: list[str]) -> tuple[str, list[list[str]], list[str]]:
    """The title, the rows and the notes, all fit to be printed."""
    names = list(members)
    rows = [[printable(cell) for cell in row_of(name, members[name])] for name in names[:MOST_ROWS]]
    more = [f"and {len(names) - MOST_ROWS} more variables"] if len(names) > MOST_ROWS else []
    return printable(title), rows, [printable(note) for note in [*more, *notes]]


def text_table(title: str, members: Members, notes: list[str]) -> str:
    title, rows, notes = parts_of(title, members, notes)
    table = [list(HEADINGS), *rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
    return "\n".join([title, *(f"    {line}" for line in [*lines, *notes])])


def html_table(title: str, members: Members, notes: list[str]) -> str:
    title, rows, notes = parts_of(title, members, notes)

    def line(tag: str, cells: list[str]) -> str:
        return "".join(f'<{tag} style="text-align:left">{html.escape(cell)}</{tag}>' for cell in cells)

    body = "".join(f"<tr>{line('td', row)}</tr>" for row in rows)
    head = f"<caption>{html.escape(title)}</caption><thead><tr>{line('th', list(HEADINGS))}</tr></thead>"
    return f"<div><table>{head}<tbody>{body}</tbody></table>{line('p', notes)}</div>"
