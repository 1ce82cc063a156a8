"""What a CUDA build does, with a GPU or without."""

import os
import shutil

import numpy as np
import pytest

from arrays import stored
from programs import BUILD, CMAKE, SOURCE, info, run

NVCC = os.environ["TEST_NVCC"]


def why_no_gpu():
    done = run("sh", "-c", f"'{BUILD}/bin/device_test' || true")
    return done.stdout.strip() if done.stdout.startswith("skipped") else ""


def test_the_example_writes_from_the_gpu(tmp_path):
    if reason := why_no_gpu():
        pytest.skip(reason)
    run("gpu_field", tmp_path / "field.nc", 2, ranks=2, env={"SLABIO_STATS_LEVEL": "gpu_only"})
    step, y, x = np.ogrid[:2, :1200, :1000]
    assert (stored(tmp_path / "field.nc", "height") == 1000 * step + y - x).all()
    stats = info(tmp_path / "field.nc")["variables"]["height"]["stats"]
    assert (stats["min"], stats["max"], stats["nan_count"], stats["quality"]) == (-999, 2199, 0, "exact")


def test_stats_builds_alone_and_runs_without_a_gpu(tmp_path):
    shutil.copytree(SOURCE / "stats", tmp_path / "alone")
    quickly = ["-DCMAKE_BUILD_TYPE=None", "-DCMAKE_CUDA_ARCHITECTURES=80-virtual"]
    run(CMAKE, "-S", "alone", "-B", "build", f"-DCMAKE_CUDA_COMPILER={NVCC}", *quickly, cwd=tmp_path)
    run(CMAKE, "--build", "build", "--parallel", 2, cwd=tmp_path)
    hidden = {"CUDA_VISIBLE_DEVICES": "-1"}
    assert "skipped: CUDA" in run(tmp_path / "build" / "device_test", status=77, env=hidden).stdout
    assert "skipped: CUDA" in run(tmp_path / "build" / "stats_bench", env=hidden).stdout
