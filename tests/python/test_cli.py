import json
import tomllib

import h5py
import netCDF4
import numpy as np
import pytest

from programs import KILLED, info, run

SYNC_DEFAULTS = {
    "mode": "min_blocks",
    "checkpoints": 20,
    "checksums": True,
    "warn_after": 20,
    "background": "auto",
    "min_interval": 0,
    "max_interval": 600,
}


@pytest.mark.parametrize("command", ["", "info", "copy", "verify", "find", "map", "chunks", "config", "tune"])
def test_every_command_has_help(command):
    assert "--help" in run("slabio", *command.split(), "--help").stdout


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ([], "chunks"),
        (["frobnicate"], "frobnicate"),
        (["info"], "FILE"),
        (["copy", "only-one.nc"], "OUT"),
        (["chunks", "--shape", "10,x", "--type", "float32"], "--shape"),
        (["chunks", "--shape", "10,-3", "--type", "float32"], "--shape"),
        (["chunks", "--shape", "10", "--type", "complx64"], 'did you mean "complex64"'),
    ],
)
def test_wrong_call_exits_with_2(arguments, named):
    assert named in run("slabio", *arguments, status=2).stderr


def test_failure_exits_with_1_and_is_told_once(tmp_path):
    (tmp_path / "notes.nc").write_text("not a data file")
    for name, cause in [("absent.nc", "no such file"), ("notes.nc", "not a NetCDF or HDF5 file")]:
        done = run("slabio", "info", name, ranks=2, status=1, cwd=tmp_path)
        assert done.stderr.count(f"{name}: {cause}") == 1


def test_chunks_gives_the_shape_and_the_reason():
    def chunks(*arguments):
        return json.loads(run("slabio", "chunks", "--type", "complex64", "--json", *arguments).stdout)

    assert chunks("--shape", "147456,147456") == {"chunks": [512, 512], "reason": "a matrix gets 512 × 512"}
    assert chunks("--shape", "147456,147456", "--block", "96,96")["chunks"] == [2688, 96]
    assert chunks("--shape", "100,100")["chunks"] is None
    rule = ["--size", "bands_sqrt_k", "--bands", "3,3", "--k-grid", "4,4,4"]
    assert chunks("--shape", "576,576", *rule)["chunks"] == [72, 72]
    assert run("slabio", "chunks", "--shape", "576x576", "--type", "float").stdout.startswith("288 × 288: ")


def test_config_prints_the_defaults_as_comments():
    text = run("slabio", "config").stdout
    assert not any(tomllib.loads(text).values())
    assert tomllib.loads(text.replace("# ", "")) == {
        "file": {
            "format": "auto",
            "fill": "auto",
            "dimension_scales": True,
            "early_allocation": False,
            "header_room": "16 KiB",
            "coherent": "auto",
            "lock_timeout": 20,
        },
        "chunking": {"size": "auto"},
        "sync": SYNC_DEFAULTS,
        "stats": {"level": "on", "threads": "auto", "actual_range": False},
        "write": {"buffer": "64 MiB", "route": "auto", "aggregators": "auto", "transport": "auto"},
        "compression": {"codec": "none", "level": "auto", "shuffle": True, "significant_bits": 0},
        "profile": {"path": ""},
        "mpi_hints": {},
    }


def test_config_lays_the_environment_over_the_file(tmp_path):
    file = tmp_path / "slabio.toml"
    file.write_text(
        '[sync]\nchecksums = true\ncheckpoints = 3\n[variables."BSE_*"]\nchunking.size = [8, 4]\n'
    )
    settings = tomllib.loads(run("slabio", "config", file, env={"SLABIO_SYNC_CHECKPOINTS": "9"}).stdout)
    assert settings["sync"] == {"checksums": True, "checkpoints": 9}
    assert settings["variables"] == {"BSE_*": {"chunking": {"size": [8, 4]}}}


def test_bad_settings_are_an_error_on_every_rank(tmp_path):
    (tmp_path / "slabio.toml").write_text('[stats]\nlevle = "on"\n')
    done = run("bse_kernel", ranks=3, status=1, cwd=tmp_path, env={"SLABIO_CONFIG": "slabio.toml"})
    assert done.stderr.count('slabio.toml:2: unknown setting "stats.levle"; did you mean "stats.level"?') == 3
    assert not (tmp_path / "kernel.nc").exists()


def test_info_shows_statistics_exactly_and_says_why_there_are_none(tmp_path):
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as file:
        file.createDimension("n", 3)
        file.createVariable("big", "u8", ["n"])[:] = np.array([2**63 + 1, 2**63 + 3, 2**63 + 2], "u8")
        file.createVariable("odd", "f8", ["n"])[:] = [np.nan, -np.inf, 0.1]
    foreign = info(tmp_path / "in.nc")["variables"]["big"]
    assert (foreign["written_fraction"], foreign["stats"]["min"]) == (1, None)
    assert "another program" in foreign["stats"]["reason"]

    run("slabio", "copy", tmp_path / "in.nc", tmp_path / "out.nc")
    variables = info(tmp_path / "out.nc")["variables"]
    ranges = {name: [v["stats"][key] for key in ("min", "max", "nan_count")] for name, v in variables.items()}
    assert ranges == {"big": [2**63 + 1, 2**63 + 3, 0], "odd": ["-inf", 0.1, 1]}
    assert "-inf to 0.1, 1 NaN" in run("slabio", "info", tmp_path / "out.nc").stdout


def test_info_never_gives_the_range_of_some_blocks_as_the_variables(tmp_path):
    path = tmp_path / "matrix.nc"
    run("scenario", "write", path, 4, 50, status=KILLED, env={"SLABIO_STATS_LEVEL": "GpuOnly"})
    stats = info(path)["variables"]["matrix"]["stats"]
    assert (stats["quality"], stats["max"]) == ("absent", None)
    assert 'from host memory with stats.level = "gpu_only"' in run("slabio", "info", path).stdout

    run("scenario", "write", path, 4, 100)
    stats = info(path)["variables"]["matrix"]["stats"]
    assert [stats[key] for key in ("quality", "min", "max", "nan_count")] == ["partial", None, None, None]
    assert 1 < stats["scanned_blocks"]["min"] < stats["scanned_blocks"]["max"] == 1600
    assert "gpu_only" in stats["reason"]
    assert "unknown; in the scanned blocks alone" in run("slabio", "info", path).stdout
    with netCDF4.Dataset(path) as file:
        assert "actual_range" not in file["matrix"].ncattrs()


def test_a_setting_profiles_any_program(tmp_path):
    run(
        "scenario", "write", "m.nc", 4, 100, ranks=2, cwd=tmp_path, env={"SLABIO_PROFILE_PATH": "{file}.json"}
    )
    ranks = json.loads((tmp_path / "m.nc.json").read_text())["ranks"]
    assert [(each["rank"], each["blocks"]) for each in ranks] == [(0, 60), (1, 40)]
    assert sum(each["bytes"]["put"] for each in ranks) == 40 * 40 * 8


@pytest.mark.parametrize("command", ["info", "map", "find", "verify", "copy"])
def test_control_characters_of_a_file_are_escaped(tmp_path, command):
    name = "é\x1b[2J\x9b\nv"
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file.create_dataset(f"{name}/{name}", (4,), "f4", chunks=(2,)).attrs.update(
            {name: name, "bytes": np.bytes_(b"\xff\x1b")}
        )
        file[f"{name}!"] = h5py.ExternalLink("other.h5", "/")
    done = run("slabio", "copy", "in.h5", "out.h5", "--skip-unreadable", cwd=tmp_path)
    if command == "verify":
        with h5py.File(tmp_path / "out.h5") as file:
            dataset = file[f"{name}/{name}"].id
            offset = dataset.get_offset() or dataset.get_chunk_info(0).byte_offset
        with (tmp_path / "out.h5").open("r+b") as file:
            file.seek(offset)
            file.write(b"damage")
    if command != "copy":
        arguments = {"map": [f"{name}/{name}"], "find": [name, "--nan"]}.get(command, [])
        done = run(
            "slabio", command, "out.h5", *arguments, cwd=tmp_path, status=int(command in ("find", "verify"))
        )
    output = done.stdout + done.stderr
    assert "é\\x1b[2J\\x9b\\nv" in output
    assert not {"\x1b", "\x9b"} & set(output)


def test_groups_too_deep_are_refused_at_once(tmp_path):
    with h5py.File(tmp_path / "deep.h5", "w") as file:
        file.create_group("/".join("g" * 3000))
    assert "more than 512 deep" in run("slabio", "info", tmp_path / "deep.h5", status=1, seconds=20).stderr
