"""The benchmark runs and checks every contender. Its times are not tested."""

import json
import os
import re
import signal
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from programs import BUILD, HAS_PACKAGE, MPIEXEC, MPIFORT, SOURCE, interrupt, preloading, run


def test_every_contender_writes_a_correct_file_and_nothing_is_left(tmp_path):
    arguments = ["matrix", "--json", "--size", 700, "--repeats", 1, "--directory", tmp_path]
    report = json.loads(run("slabio-bench", *arguments, ranks=2).stdout)["matrix"]
    times = {name: result["median_seconds"] for name, result in report["contenders"].items()}
    assert {"raw", "slabio-cdf5-irregular", "yambo-irregular", "pnetcdf-iput-regular"} <= set(times)
    assert len(report["ratios"]) >= 6
    for ratio in report["ratios"]:
        assert ratio["ratio"] == times[ratio["of"]] / times[ratio["to"]]
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize(
    ("case", "size", "peer"),
    [
        ("interleaved", ["--rows", 40], "mpi-write-all-gap"),
        ("climate", ["--steps", 1], "pnetcdf-varn"),
        ("read", ["--size", 700], "nc-get-vara"),
    ],
)
def test_other_workloads_run_beside_their_peers(tmp_path, case, size, peer):
    arguments = [case, "--json", *size, "--repeats", 1, "--directory", tmp_path]
    report = json.loads(run("slabio-bench", *arguments, ranks=2).stdout)[case]
    assert {"raw", peer} <= set(report["contenders"])
    assert peer in {ratio["of"] for ratio in report["ratios"]}
    assert os.listdir(tmp_path) == []


def test_compression_runs_beside_netcdf_and_reports_sizes(tmp_path):
    arguments = ["compress", "--json", "--planes", 2, "--size", 700, "--repeats", 1, "--directory", tmp_path]
    reports = json.loads(run("slabio-bench", *arguments, ranks=2).stdout)
    sizes = {name: figures["MB"] for name, figures in reports["compress"]["figures"].items()}
    assert sizes["slabio-deflate-12-bits"] < sizes["slabio-deflate"] < sizes["raw"]
    assert {"netcdf4-deflate", "read-netcdf4-deflate"} <= {
        each["of"] for each in reports["compress"]["ratios"]
    }
    assert len(reports["compress-matrix"]["ratios"]) == 2
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize(("case", "against"), [("checkpoints", "slabio-regular-off"), ("resume", "write")])
def test_restart_workloads_run_against_their_baselines(tmp_path, case, against):
    arguments = [case, "--json", "--size", 600, "--repeats", 1, "--directory", tmp_path]
    report = json.loads(run("slabio-bench", *arguments, ranks=2).stdout)[case]
    assert against in {ratio["to"] for ratio in report["ratios"]}
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize(
    ("case", "size", "pair"),
    [
        ("loop", ["--planes", 3], ("slabio-background", "limit")),
        ("uneven", ["--size", 600, "--pace", 1], ("slabio", "slabio-independent")),
    ],
)
def test_workloads_that_compute_run_beside_their_limits(tmp_path, case, size, pair):
    arguments = [case, "--json", *size, "--repeats", 1, "--directory", tmp_path]
    report = json.loads(run("slabio-bench", *arguments, ranks=2).stdout)[case]
    assert pair in {(ratio["of"], ratio["to"]) for ratio in report["ratios"]}
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize(
    ("case", "size", "pair"),
    [
        ("series", ["--length", 20], ("slabio", "netcdf4")),
        ("small", ["--count", 5], ("slabio-variables-cdf5", "netcdf-variables-cdf5")),
    ],
)
def test_small_things_run_beside_stock_netcdf(tmp_path, case, size, pair):
    arguments = [case, "--json", *size, "--repeats", 1, "--directory", tmp_path, "--tmpfs", tmp_path]
    report = json.loads(run("slabio-bench", *arguments, ranks=2).stdout)[case]
    assert pair in {(ratio["of"], ratio["to"]) for ratio in report["ratios"]}
    assert os.listdir(tmp_path) == []


def test_a_workload_runs_on_the_disk_and_on_tmpfs(tmp_path):
    places = [tmp_path / name for name in ("disk", "memory")]
    for place in places:
        place.mkdir()
        os.utime(place, (0, 0))
    arguments = ["--on", "both", "--directory", places[0], "--tmpfs", places[1], "--only", "@(raw|*4-gap)"]
    output = run("slabio-bench", "interleaved", "--rows", 40, "--repeats", 1, *arguments, ranks=2).stdout
    assert re.findall(r"^([\w-]+): ", output, re.MULTILINE) == ["interleaved", "interleaved-tmpfs"]
    assert re.search("median s +spread s +/ raw +peak extra MiB", output)
    assert all(place.stat().st_mtime > 0 and os.listdir(place) == [] for place in places)


def test_the_chart_shows_each_contenders_ratio_to_raw(tmp_path):
    def result(*seconds):
        return {"median_seconds": seconds[1], "seconds": seconds}

    results = {"raw-tuned": result(1, 2, 3), "slabio-cdf5": result(2, 3, 4), "pio-box": result(40, 50, 60)}
    path = tmp_path / "results.json"
    path.write_text(json.dumps({"climate-tmpfs": {"contenders": results}}))
    command = [sys.executable, SOURCE / "bench" / "chart.py", path]
    chart = ElementTree.fromstring(subprocess.check_output(command, timeout=60))
    assert {"1.50", "25"} <= {each.text for each in chart}
    faster, slower = (float(each.get("cx")) for each in chart.findall("{*}circle"))
    assert faster < slower


def test_yambos_experiment_tries_five_edges_at_each_size(tmp_path):
    arguments = ["chunks", "--json", "--largest", 1024, "--repeats", 1, "--directory", tmp_path]
    reports = json.loads(run("slabio-bench", *arguments, ranks=2).stdout)
    assert list(reports) == ["chunks-256", "chunks-1024"]
    # 4 × 4 bands on 4 × 4 × 4 k-points
    edges = ["contiguous", "512", "bands_sqrt_k=128", "bands_max_k=64", "matrix_over_k=256"]
    results = reports["chunks-1024"]["contenders"]
    assert set(results) == {"raw"} | {f"{who}-{edge}" for who in ("yambo", "slabio") for edge in edges}
    if os.path.exists("/proc/self/io"):
        calls = {name: result["write_calls"] for name, result in results.items()}
        # Yambo's recipe writes each row of each block by itself.
        assert calls["raw"] < calls["slabio-512"] < 5000 < calls["yambo-contiguous"]
    assert os.listdir(tmp_path) == []


ENDLESS = [BUILD / "bin" / "slabio-bench", "matrix", "--size", "3000", "--repeats", "1000", "--only", "raw"]


def test_an_interruption_ends_it_and_leaves_nothing(tmp_path):
    assert interrupt(ENDLESS, tmp_path, signal.SIGINT).returncode == -signal.SIGINT
    assert os.listdir(tmp_path) == []


def test_so_does_one_of_its_launcher_whose_status_is_its_own(tmp_path):
    assert "raw" not in interrupt([MPIEXEC, "-n", "2", *ENDLESS], tmp_path, signal.SIGTERM).stdout
    assert os.listdir(tmp_path) == []


def test_wrong_values_end_it_and_leave_nothing(tmp_path):
    arguments = ["interleaved", "--rows", 40, "--only", "raw", "--directory", tmp_path]
    env = preloading("spoil_writes", SPOIL_BYTES=40 * 256 * 16)
    for ranks in (None, 2):
        done = run("slabio-bench", *arguments, ranks=ranks, env=env, status=None)
        assert "raw has wrong values" in done.stderr
        assert os.listdir(tmp_path) == []


def test_unknown_case_is_a_wrong_call():
    assert "matrix" in run("slabio-bench", "nonsense", status=2).stderr


def test_statistics_run_beside_their_limits(tmp_path):
    arguments = [
        "stats",
        "--json",
        "--size",
        700,
        "--repeats",
        1,
        "--directory",
        tmp_path,
        "--tmpfs",
        tmp_path,
    ]
    reports = json.loads(run("slabio-bench", *arguments, ranks=2).stdout)
    pairs = {(ratio["of"], ratio["to"]) for report in reports.values() for ratio in report["ratios"]}
    assert {(f"read-{name}", f"slabio-{name}") for name in ("int8", "uint64", "complex128")} <= pairs
    assert {("matrix-regular", "matrix-regular-off"), ("get-and-loop", "open-and-find")} <= pairs
    assert "stats-gpu" in reports
    assert os.listdir(tmp_path) == []


@pytest.mark.skipif(not MPIFORT, reason="built without Fortran")
def test_fortran_runs_beside_cpp(tmp_path):
    arguments = ["fortran", "--json", "--size", 700, "--repeats", 1, "--tmpfs", tmp_path]
    report = json.loads(run("slabio-bench", *arguments, ranks=2).stdout)["fortran"]
    assert ("fortran-irregular", "cpp-irregular") in {
        (ratio["of"], ratio["to"]) for ratio in report["ratios"]
    }
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize(
    ("case", "size", "pair"),
    [
        ("reduce", ["--rows", 300], ("mpi-datatype", "slabio")),
        ("neighbours", ["--epochs", 3], ("slabio-8KiB", "mpi-pscw-8KiB")),
    ],
)
def test_combining_runs_beside_plain_mpi(tmp_path, case, size, pair):
    arguments = [case, "--json", *size, "--repeats", 1, "--directory", tmp_path]
    report = json.loads(run("slabio-bench", *arguments, ranks=2).stdout)[case]
    assert pair in {(ratio["of"], ratio["to"]) for ratio in report["ratios"]}
    assert os.listdir(tmp_path) == []


def test_a_simulated_ranks_memory_does_not_follow_the_number_of_ranks():
    arguments = ["scale", "--json", "--kernel", 40000, "--ranks", "256,8192"]
    report = json.loads(run("slabio-bench", *arguments).stdout)["scale"]
    few, many = (report["figures"][f"simulated-share-{ranks}"] for ranks in (256, 8192))
    assert "SIMULATED" in report["description"]
    assert 0 < many["heap KiB"] < few["heap KiB"] * 5 / 2
    assert 0 < many["partners"] < few["partners"] * 3


def test_simulated_requests_follow_the_nodes_and_not_the_ranks():
    arguments = ["scale", "--json", "--kernel", 40000, "--ranks", "1024", "--only", "*-all-*"]
    figures = json.loads(run("slabio-bench", *arguments).stdout)["scale"]["figures"]["simulated-all-1024"]
    committers = 4 * 1024 // 128
    assert figures["opens"] == 2 * committers
    assert committers < figures["syncs"] <= 2 * committers
    assert committers < figures["journal writes"] <= 5 * committers
    assert 0 < figures["rank 0 at close MiB"] < 8  # The spool's 4 MiB, and the boxes.


@pytest.mark.skipif(not HAS_PACKAGE, reason="there is no Python package")
@pytest.mark.parametrize(("case", "ranks", "count"), [("matrix", 2, 2), ("xarray", None, 4)])
def test_python(tmp_path, case, ranks, count):
    small = ["--size", 500, "--planes", 2, "--repeats", 1]
    done = run(sys.executable, SOURCE / "bench" / "from_python.py", case, *small, ranks=ranks, cwd=tmp_path)
    assert [figures["ratio"] > 0 for figures in json.loads(done.stdout).values()] == [True] * count
    assert list(tmp_path.iterdir()) == []


def test_shapes_run_beside_raw_and_netcdf(tmp_path):
    arguments = ["shapes", "--json", "--size", 200, "--repeats", 1, "--only", "@(raw|netcdf4|slabio)"]
    reports = json.loads(run("slabio-bench", *arguments, "--directory", tmp_path, ranks=2).stdout)
    assert len(reports) >= 10
    assert all(set(report["contenders"]) == {"raw", "netcdf4", "slabio"} for report in reports.values())
    assert os.listdir(tmp_path) == []
