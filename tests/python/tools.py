"""The field's own programs, which have an environment of their own where there is conda."""

import os
import shutil
from pathlib import Path

import pytest

from programs import CACHE

if "TEST_TOOLS" in os.environ:
    os.environ["PATH"] = f"{os.environ['TEST_TOOLS']}:{os.environ['PATH']}"


def needs(*tools):
    """A mark that skips a test which lacks them, unless all tests are asked for."""
    lacking = [tool for tool in tools if not shutil.which(tool)]
    return pytest.mark.skipif(
        bool(lacking) and CACHE["SLABIO_ALL_TESTS"] != "ON", reason=f"there is no {lacking}"
    )


def plugins_beside(tool):
    """The environment in which a conda package's program finds NetCDF's filter plugins."""
    folder = Path(shutil.which(tool)).parents[1] / "hdf5" / "lib" / "plugin"
    if "TEST_TOOLS" not in os.environ:
        pytest.skip("only conda-forge's NetCDF comes with its plugins")
    return {"HDF5_PLUGIN_PATH": str(folder)}
