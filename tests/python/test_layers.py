"""Holds every #include to the table of folders in docs/architecture.md."""

import re
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

from programs import SOURCE

TABLE = re.findall(r"^\| (`[^|]*) \|", (SOURCE / "docs" / "architecture.md").read_text(), re.MULTILINE)
# From the top down, and in a row from left to right. Any of them may use the public headers.
FOLDERS = [name for row in TABLE for name in re.findall(r"`(lib/\w+|chunking|stats)`", row)]
FORMAT_HEADER = re.compile(r"(hdf5|H5|netcdf|pnetcdf)\w*\.h")


def includes_under(folder):
    for path in sorted((SOURCE / folder).rglob("*")):
        if path.suffix in (".c", ".cpp", ".cu", ".h", ".hpp"):
            for name in re.findall(r'^\s*#\s*include [<"](.+?)[>"]', path.read_text(), re.MULTILINE):
                yield path.relative_to(SOURCE), name


def header_of(path, name):
    """The project's file which `path` includes as `name`, if it is one."""
    headers = ((SOURCE / base / name).resolve() for base in (path.parent, "lib", "."))
    return next(filter(Path.is_file, headers), None)


def folder_of(path, name):
    """The folder of the table that has that file, if any has."""
    header = header_of(path, name)
    return header and next((each for each in FOLDERS if header.is_relative_to(SOURCE / each)), None)


def test_the_table_names_every_folder_once():
    present = [f"lib/{path.name}" for path in (SOURCE / "lib").iterdir() if path.is_dir()]
    assert sorted(FOLDERS) == sorted([*present, "chunking", "stats"])


def test_a_folder_includes_only_those_after_it():
    upward = [
        f"{path} includes {name}"
        for place, folder in enumerate(FOLDERS)
        for path, name in includes_under(folder)
        if folder_of(path, name) in FOLDERS[:place]
    ]
    assert upward == []


def test_public_headers_and_examples_include_no_insides():
    found = [*includes_under("include"), *includes_under("examples")]
    assert [each for each in found if folder_of(*each)] == []


def test_only_the_back_ends_include_a_format_library():
    found = [each for folder in ["include", *FOLDERS] for each in includes_under(folder)]
    folders = {path.parts[1] for path, name in found if FORMAT_HEADER.fullmatch(name)}
    assert folders == {"formats", "interpose"}


def test_slabio_run_includes_only_the_public_headers():
    assert {folder_of(*each) for each in includes_under("lib/interpose")} == {None, "lib/interpose"}


def test_the_folders_below_comm_include_no_mpi():
    first = FOLDERS.index("lib/comm") + 1
    below = FOLDERS[first:]
    assert [path for folder in below for path, name in includes_under(folder) if name == "mpi.h"] == []


def test_no_files_depend_on_one_another_in_a_circle():
    """A header and the source file of its name count as one."""
    uses = defaultdict(set)
    for path, name in (each for folder in FOLDERS for each in includes_under(folder)):
        if header := header_of(path, name):
            uses[SOURCE / path.with_suffix("")].add(header.with_suffix(""))
    for path in (SOURCE / "python" / "slabio").glob("*.py"):
        names = re.findall(r"^\s*from \.(\w+) import", path.read_text(), re.MULTILINE)
        uses[path.with_suffix("")] = {path.with_name(name) for name in names}
    order = TopologicalSorter({module: used - {module} for module, used in uses.items()}).static_order()
    assert len(list(order)) > 200
