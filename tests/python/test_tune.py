import json
import signal
import tomllib

import netCDF4
import pytest

from programs import BUILD, MPIEXEC, interrupt, preloading, run

SMALL = ["--shape", "300,300", "--type", "float32"]  # contiguous by default: 360000 bytes in one write
OLD = "[sync]\ncheckpoints = 7\n"


@pytest.fixture
def folder(tmp_path):
    """Has an old settings file, and must have nothing else in the end."""
    path = tmp_path / "scratch"
    path.mkdir()
    (path / "slabio.toml").write_text(OLD)
    yield path
    assert [each.name for each in path.iterdir()] == ["slabio.toml"]


def tune(folder, *arguments, **options):
    return run("slabio", "tune", ".", *arguments, cwd=folder, **options)


def candidates(report, key):
    return {each["value"]: each for each in report["settings"][key]["candidates"]}


def test_comparison_and_commented_settings_under_mpiexec(folder):
    rules = ["--bands", "3,3", "--k-grid", "4,4,4"]
    done = tune(folder, *SMALL, *rules, "--seconds", 3, "-o", "slabio.toml", ranks=2)
    text = (folder / "slabio.toml").read_text()
    for words in ["[72, 72] (bands_sqrt_k)", "write.aggregators: ", "16 MiB", "striping_unit: ", "2 ranks"]:
        assert words in done.stdout
        assert words in text
    in_force = tomllib.loads(run("slabio", "config", folder / "slabio.toml").stdout.replace("# ", ""))
    assert in_force["chunking"] == tomllib.loads(text)["chunking"]
    assert in_force["sync"]["checkpoints"] == 20
    bars = [line for line in done.stderr.splitlines() if line.startswith("tuning [")]
    assert 2 <= len(bars) <= 11
    assert bars[-1].endswith("#] 100%")


@pytest.mark.parametrize("seconds", [1e-6, 1])
def test_huge_shape_is_sampled_and_what_was_not_tried_is_named(folder, seconds):
    huge = ["--shape", "147456,147456", "--type", "complex64", "--format", "hdf5"]
    report = json.loads(tune(folder, *huge, "--seconds", seconds, "--json", seconds=30).stdout)
    assert report["format"] == "hdf5"
    assert report["sample_bytes"] <= 256 << 20
    assert "sample is too small" in candidates(report, "chunking.size")["contiguous"]["remark"]
    if seconds < 1:
        assert candidates(report, "write.buffer")["16 MiB"]["remark"] == "not tried: no time"
        tuned, defaults = run("slabio", "config", folder / "slabio.toml"), run("slabio", "config")
        assert tuned.stdout.replace("# ", "") == defaults.stdout.replace("# ", "")


@pytest.mark.parametrize("kind", ["NETCDF4", "NETCDF3_64BIT_DATA"])
def test_like_takes_a_files_arrays_and_never_changes_it(folder, tmp_path, kind):
    like = tmp_path / "history.nc"
    with netCDF4.Dataset(like, "w", format=kind) as file:
        for name, length in {"time": None, "y": 40, "x": 50}.items():
            file.createDimension(name, length)
        file.createVariable("scalar", "f8")
        file.createVariable("x", "i2", ["x"])
        file.createVariable("field", "f4", ["time", "y", "x"])[:3] = 1
    before = like.read_bytes()
    (tmp_path / "link").symlink_to(like)
    assert "--like" in tune(folder, "--like", like, "-o", tmp_path / "link", status=1).stderr
    done = tune(folder, "--like", like, "--block", "10,50", "--seconds", 1, "--json", ranks=2)
    assert "slabio:" not in done.stderr
    report = json.loads(done.stdout)
    assert {name: each["shape"] for name, each in report["arrays"].items()} == {
        "field": [3, 40, 50],
        "x": [50],
    }
    assert report["arrays"]["field"]["block"] == [1, 10, 50]
    assert report["format"] == ("netcdf4" if kind == "NETCDF4" else "cdf5")
    assert like.read_bytes() == before


def test_transports_and_routes_are_timed_and_compression_is_only_shown(folder, tmp_path):
    with netCDF4.Dataset(tmp_path / "like.nc", "w") as file:
        file.createDimension("n", 300)
        file.createVariable("field", "f4", ["n", "n"])[:] = [
            [(i * j) ** 0.5 for i in range(300)] for j in range(300)
        ]
    options = ["--like", tmp_path / "like.nc", "--codec", "deflate", "--significant-bits", 16]
    report = json.loads(tune(folder, *options, "--seconds", 30, "--json", ranks=2).stdout)
    assert candidates(report, "write.transport")["mpiio"]["seconds"]
    assert candidates(report, "write.route")["collective"]["seconds"]
    bits = candidates(report, "compression.significant_bits")
    assert 0 < bits["8"]["file_bytes"] < report["base_file_bytes"] < bits["0"]["file_bytes"]
    assert candidates(report, "compression.codec")["none"]["file_bytes"] > 300 * 300 * 4
    chosen = tomllib.loads((folder / "slabio.toml").read_text())["compression"]
    assert (chosen["codec"], chosen["significant_bits"]) == ("deflate", 16)


@pytest.mark.parametrize(("fault", "words"), [({}, "wrong values"), ({"SPOIL_FAILS": 1}, "No space left")])
def test_a_spoilt_candidate_is_dropped_and_the_environment_is_only_the_base(folder, fault, words):
    # Only a trial that really has chunks of 256 × 256 makes a write of that size.
    env = preloading("spoil_writes", SPOIL_BYTES=256 * 256 * 4, **fault)
    env |= {"SLABIO_CHUNKING_SIZE": "100", "SLABIO_CONFIG": "slabio.toml", "SLABIO_PROFILE_PATH": "profile"}
    for seconds in (4, 20):  # A busy machine may not come to that candidate in the shorter time.
        report = json.loads(
            tune(
                folder, *SMALL, "--block", "256,256", "--seconds", seconds, "--json", ranks=2, env=env
            ).stdout
        )
        spoilt = candidates(report, "chunking.size")["[256, 256]"]
        if spoilt["remark"] != "not tried: no time":
            break
    assert words in spoilt["remark"]
    assert not spoilt["chosen"]
    assert report["settings"]["chunking.size"]["base"] == "100"
    assert {"slabio.toml", "SLABIO_CHUNKING_SIZE"} < set(report["sources"])
    assert tomllib.loads((folder / "slabio.toml").read_text())["sync"] == {"checkpoints": 7}


def test_a_base_that_fails_ends_the_run_and_keeps_the_old_file(folder):
    env = preloading("spoil_writes", SPOIL_BYTES=300 * 300 * 4, SPOIL_FAILS=1)
    done = tune(folder, *SMALL, "--block", "300,300", "--config", "slabio.toml", ranks=2, env=env, status=1)
    assert "No space left" in done.stderr
    assert (folder / "slabio.toml").read_text() == OLD


LONG = [BUILD / "bin" / "slabio", "tune", ".", "--shape", "4096,4096", "--seconds", "100"]


def test_an_interruption_leaves_nothing_and_keeps_the_old_file(folder):
    done = interrupt(LONG, folder, signal.SIGINT)
    assert (done.returncode, "interrupted; no settings were written" in done.stderr) == (1, True)
    assert (folder / "slabio.toml").read_text() == OLD


def test_so_does_one_of_its_launcher_whose_status_is_its_own(folder):
    interrupt([MPIEXEC, "-n", "2", *LONG], folder, signal.SIGTERM)
    assert {file.name: file.read_text() for file in folder.iterdir()} == {"slabio.toml": OLD}


@pytest.mark.parametrize(
    ("call", "status", "words"),
    [
        ("absent --shape 9,9", 1, "absent: No such file"),
        ("slabio.toml --shape 9,9", 1, "Not a directory"),
        (". --shape 9,9 -o absent/out.toml", 1, "absent/out.toml"),
        (". --shape 9,9 -o .", 1, "is a directory"),
        (". --like slabio.toml -o -", 1, "not a NetCDF"),
        (".", 2, "--shape or --like"),
        (". --shape 9,9 --like a.nc", 2, "excludes"),
        (". --shape 9,9 --block 3", 2, "dimensions"),
        (". --shape 9,9 --bands 3,3", 2, "--k-grid"),
        (". --shape 9,9 --seconds 0", 2, "above 0"),
        (". --shape 9,9 -o out.json", 2, "TOML"),
    ],
)
def test_bad_calls_are_refused_before_any_trial(folder, call, status, words):
    done = run("slabio", "tune", *call.split(), cwd=folder, status=status)
    assert words in done.stderr
    assert "tuning [" not in done.stderr
    assert (folder / "slabio.toml").read_text() == OLD
