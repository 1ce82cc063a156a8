"""What the field's files hold beside arrays of numbers: `slabio info`, and `copy` across families."""

import h5py
import netCDF4
import numpy as np
import pytest

from arrays import stored
from likeness import differences, seen_by_netcdf4
from programs import every_format, info, run
from test_faithful_copy import links_and_references, strings, strings_and_user_types, types_that_no_schema_has


def hdf5_with(path, *makers):
    with h5py.File(path, "w") as file:
        for make in makers:
            make(file)
    return path


def named(stderr):
    """The first name in each line."""
    return {line.split('"')[1] for line in stderr.splitlines() if '"' in line}


def test_info_lists_all_that_an_hdf5_file_holds(tmp_path):
    path = hdf5_with(tmp_path / "in.h5", strings, types_that_no_schema_has, links_and_references)
    with h5py.File(path, "a") as file:
        file["table"].attrs["units"] = "kg"
        names = set(file) | {"group/v", "group/loop"}
    found, text = info(path), run("slabio", "info", path).stdout
    listed = {name for key in ("variables", "strings", "others", "groups") for name in found[key]}
    assert (listed | named("\n".join(found["unreadable"]))) - {
        "",
        "first",
        "position",
        "matrix",
        "actual_range",
    } == names
    assert [name for name in names if name not in text] == []
    assert found["others"]["table"] == {
        "description": "compound {id, label, at}, 1",
        "attributes": {"units": ["kg"]},
    }
    assert found["strings"]["grid"] == {
        "dimensions": ["", ""],
        "shape": [2, 2],
        "fixed_length": 3,
        "attributes": {},
    }
    assert 'object "latest": it is a soft link to "/group/v"' in found["unreadable"]
    assert found["groups"][""]["attributes"] == {"flag": [1]}
    assert "bool mask(" in text


def test_info_lists_what_netcdf_passes_over(tmp_path):
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as file:
        strings_and_user_types(file)
    with h5py.File(tmp_path / "in.nc", "a") as file:
        file.create_dataset("cell", data=[file["v"].ref], dtype=h5py.ref_dtype)
    found = info(tmp_path / "in.nc")
    assert (list(found["variables"]), list(found["strings"])) == (["v", "sky"], ["station", "log"])
    assert set(found["others"]) == {"cloud", "row", "list", "table", "ragged", "cell"}
    assert named("\n".join(found["unreadable"])) == {"best", "table", "ragged", "cell"}


def test_a_file_that_netcdf_cannot_open_is_read_all_the_same(tmp_path):
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as file:
        file.createVariable("v", "i4")[...] = 3
    with h5py.File(tmp_path / "in.nc", "a") as file:
        file["nowhere"] = h5py.SoftLink("/gone")
    with pytest.raises(OSError, match="NetCDF"):
        netCDF4.Dataset(tmp_path / "in.nc")
    assert [info(tmp_path / "in.nc")["format"], *info(tmp_path / "in.nc")["variables"]] == ["netcdf4", "v"]
    with h5py.File(tmp_path / "in.nc", "a") as file:
        file["shapeless"] = h5py.Empty("f4")
    assert [info(tmp_path / "in.nc")["format"], *info(tmp_path / "in.nc")["variables"]] == ["hdf5", "v"]


@pytest.mark.parametrize("extension", ["nc", "cdf5"])
def test_names_that_an_old_netcdf_shortened_in_place(tmp_path, extension):
    path, out = tmp_path / "in.nc", tmp_path / f"out.{extension}"
    with netCDF4.Dataset(path, "w", format="NETCDF3_CLASSIC") as file:
        file.longname = "x"
        file.createVariable("variable", "i4")[...] = 1
    path.write_bytes(
        path.read_bytes().replace(b"longname", b"short\0\0\0").replace(b"variable", b"v" + bytes(7))
    )
    assert info(path)["groups"][""]["attributes"] == {"short": "x"}
    run("slabio", "copy", path, out)
    assert differences(seen_by_netcdf4, path, out) == []


def test_strings_and_booleans_go_from_hdf5_to_netcdf_and_back(tmp_path):
    with h5py.File(hdf5_with(tmp_path / "in.h5", strings), "a") as file:
        file["mask"] = [True, False]
        file["note"].attrs["author"] = "me"
    assert run("slabio", "copy", "in.h5", "out.nc", ranks=2, cwd=tmp_path).stderr == ""
    with netCDF4.Dataset(tmp_path / "out.nc") as file:
        assert (file["title"][...], file["note"][...], file["note"].author) == (
            "run 1",
            "of varying length",
            "me",
        )
        assert (file["names"][:].tolist(), file["v"].dimensions) == (["a", "", "bé"], ("names",))
        assert (file["grid"][:].tolist(), file["mask"].getncattr("dtype")) == (
            [["ab", "c"], ["", "def"]],
            "bool",
        )
    run("slabio", "copy", "out.nc", "back.h5", cwd=tmp_path)
    with h5py.File(tmp_path / "back.h5") as file:
        assert (file["mask"].dtype, file["mask"][:].tolist()) == (bool, [True, False])
        assert file["grid"].asstr()[:].tolist() == [["ab", "c"], ["", "def"]]


def awkward_for_netcdf(file):
    file["kept"] = np.array([5], "i4")
    file["kept"].attrs.update({"phase": 1j, "ends in a blank ": 1, "units": "m"})
    file["-minus"] = file["-group/inner"] = [1.0]
    file["empty"], file["also_empty"] = np.zeros((2, 0)), np.zeros((0, 0))
    file.create_dataset("packed", data=np.arange(5000) // 9, compression="lzf")
    file["alias"] = h5py.SoftLink("/kept")


@pytest.mark.parametrize("extension", ["nc", "cdf5"])
def test_across_families_a_refusal_names_each_object_and_can_be_passed(tmp_path, extension):
    source = hdf5_with(tmp_path / "in.h5", awkward_for_netcdf, strings, types_that_no_schema_has)
    out = tmp_path / f"out.{extension}"
    refused = named(run("slabio", "copy", source, out, ranks=2, status=1).stderr)
    assert not out.exists()
    assert refused >= {"phase", "ends in a blank ", "-minus", "-group", "packed", "alias", "table", "matrix"}
    assert ({"title", "empty"} <= refused) == (extension == "cdf5")
    told = named(run("slabio", "copy", source, out, "--skip-unreadable", ranks=2).stderr)
    assert told >= refused | {"colour"}
    assert (stored(out, "kept").tolist(), stored(out, "colour").tolist()) == ([5], [2, 1])
    assert info(out)["variables"]["kept"]["attributes"] == {"units": ["m"] if extension == "nc" else "m"}


@every_format
def test_what_refers_to_other_files_is_told_of(tmp_path, extension):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        for name in ("there", "gone"):
            file.create_dataset(name, data=[3, 4], external=tmp_path / f"{name}.raw")
        layout = h5py.VirtualLayout((2,), "i8")
        layout[:] = h5py.VirtualSource("other.h5", "there", (2,))
        file.create_virtual_dataset("virtual", layout)
        file["link"] = h5py.ExternalLink("other.h5", "/there")
    (tmp_path / "gone.raw").unlink()
    out = tmp_path / f"out.{extension}"
    done = run("slabio", "copy", tmp_path / "in.h5", out, status=int(extension != "h5"))
    assert named(done.stderr) == {"gone", "virtual", "link"}
    run("slabio", "copy", tmp_path / "in.h5", out, "--skip-unreadable")
    (tmp_path / "there.raw").unlink()
    assert info(out)["variables"]["there"]["stats"]["max"] == 4
    run("slabio", "verify", out)


def test_a_second_name_has_the_statistics_and_the_holes_of_the_first(tmp_path):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["second"] = file.create_dataset("first", data=[1.0, -9.0, 4.0])
        file["first"].attrs["_FillValue"] = -9.0
    run("slabio", "copy", "in.h5", "out.h5", "--fill-is-missing", cwd=tmp_path)
    first, second = info(tmp_path / "out.h5")["variables"].values()
    assert {**first, "attributes": None} == {**second, "attributes": None}
    assert (first["written_fraction"], first["stats"]["max"]) == (2 / 3, 4)


def test_a_damaged_heap_of_strings_is_an_error_and_no_hang(tmp_path):
    path = hdf5_with(tmp_path / "in.h5", lambda file: file.create_dataset("names", data=["a", "b"]))
    content = bytearray(path.read_bytes())
    heap = content.index(b"GCOL")
    content[heap + 16 : heap + 32] = bytes(16)
    path.write_bytes(content)
    for out in ("out.h5", "out.nc"):
        assert '"names"' in run("slabio", "copy", path, tmp_path / out, status=1, seconds=20).stderr
        assert not (tmp_path / out).exists()
