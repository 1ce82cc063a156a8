"""The field's own programs, which have an environment of their own where there is conda."""

import os
import shutil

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
