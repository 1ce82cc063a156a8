"""Runs programs that know nothing of slabio, with and without `slabio run`."""

import os
import re

from programs import BUILD, run

NC_EIO = -68
SEEDS = 45 * (1 + 20 * int(os.environ.get("TEST_EFFORT", "0")))


def launch(folder, program, *arguments, options=None, ranks=2, **more):
    """Under `slabio run`, unless there are no `options`."""
    folder.mkdir(exist_ok=True)
    built = BUILD / "bin" / program
    command = [built if built.exists() else program, *arguments]
    if options is not None:
        command = ["slabio", "run", *options, *command]
    return run(*command, ranks=ranks, cwd=folder, **more)


def dump(path):
    """But for the label, and what tells of the libraries. A group's attributes are in any order."""
    is_classic = path.read_bytes().startswith(b"CDF")  # for which the parallel ncdump has no -s
    done = run("ncdump", *([] if is_classic else ["-s"]), path, status=(0, 1))
    if done.returncode != 0:
        return None
    text = done.stdout
    lines = [line for line in text.splitlines() if not re.search(":_(slabio|NCProperties|Superblock)", line)]
    # The label may be a file's only attribute.
    lines = [line for line in lines if line and "global attributes" not in line]
    is_attribute = re.compile(r"\s*(string )?\w*:\w+ = ").match
    return [line for line in lines if not is_attribute(line)], sorted(filter(is_attribute, lines))


def ways_in(done):
    """That the files of a run with --report went."""
    return re.findall(r"^slabio: \S+: (.*); \S+ s in its calls$", done.stderr, re.MULTILINE)
