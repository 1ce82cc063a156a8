"""Runs a test's own Python text in other processes."""

import sys
import textwrap

from programs import run

PRELUDE = """\
import gc, os, sys
import numpy as np, pytest, slabio
"""
WITH_MPI = """\
from mpi4py import MPI
comm, rank = MPI.COMM_WORLD, MPI.COMM_WORLD.rank
"""


def run_script(folder, text, *, ranks=None, **options):
    (folder / "script.py").write_text(PRELUDE + (WITH_MPI if ranks else "") + textwrap.dedent(text))
    return run(sys.executable, "script.py", ranks=ranks, cwd=folder, **{"seconds": 60, **options})
