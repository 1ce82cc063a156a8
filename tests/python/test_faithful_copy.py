"""Within a family, `slabio copy` gives what netCDF4-python or h5py sees in the original."""

import json

import h5py
import netCDF4
import numpy as np
import pytest

from arrays import stored
from likeness import differences, seen_by_h5py, seen_by_netcdf4
from programs import every_format, info, run

DEFLATE = {"SLABIO_COMPRESSION_CODEC": "deflate"}


def several_unlimited_dimensions(file):
    for name in ("time", "level", "unused"):
        file.createDimension(name, None)
    file.createVariable("v", "f4", ("time", "level"))[:] = np.arange(12).reshape(3, 4)
    file.createVariable("short", "i2", "time")[0] = 1
    file.createVariable("turned", "i4", ("level", "time"), fill_value=-1)[:] = 5


def bytes_with_and_without_a_fill_mode(file):
    file.createDimension("x", 3)
    file.createVariable("filled", "i1", "x")[:] = [1, -127, 3]
    if file.data_model == "NETCDF4":
        file.createVariable("bare", "u1", "x", fill_value=False)[:] = [1, 255, 3]


def kinds_of_text_and_names(file):
    file.createDimension("n", 2)
    file.createDimension("m", 3)
    file.setncatts({"chars": "é", "none": "", "no_numbers": np.array([], "i4")})
    file.createVariable("n", "f8", ("n", "m"))[:] = 1
    file.createVariable("m", "i4", "n")[:] = 2
    file.createVariable("complex", "f4", "m")[:] = 3
    if file.data_model == "NETCDF4":
        file.setncattr_string("string", "one")
        file.setncattr_string("strings", ["one", ""])


def own_types_and_byte_orders(file):
    file.createDimension("n", 2)
    pair = file.createCompoundType(np.dtype([("re", "f4"), ("im", "f4")]), "pair")
    file.createVariable("z", pair, "n")[:] = np.array([(1, 2), (3, 4)], pair.dtype)
    file.createEnumType("u1", "unused", {"no": 0, "yes": 1})
    file.createGroup("g").createVariable("big", ">i4", "n", endian="big")[:] = [1, 2]


def attribute_forms(file):
    file["field/x"] = np.zeros((2, 3))
    attributes = file["field"].attrs
    attributes.update(one=np.array([7], "i4"), scalar=np.int32(7), big=np.array([1, 2], ">i2"))
    attributes.update(labels=np.array([b"x", b"y"]), fixed=np.bytes_("a"), varying="b", list=["c"])
    attributes.update(none=h5py.Empty("f4"), empty=np.zeros(0))
    attributes.create("ascii", "d", dtype=h5py.string_dtype("ascii"))
    file["field/x"].attrs.update(CLASS=np.bytes_("IMAGE"), NAME="its own", _FillValue=np.int8(-1))
    file.create_dataset("numbered", data=[1]).attrs["CLASS"] = 3


def own_fill_values(file):
    file.create_dataset("v", (4,), "i4", fillvalue=-99)[0] = 1
    file.create_dataset("sparse", (300, 300), "f4", fillvalue=0.5, chunks=(10, 10))[7, 7] = 2
    file.create_dataset("never_written", (3,), "u2")


def limits_to_growth(file):
    file.create_dataset("grows", data=np.ones((4, 2)), maxshape=(None, 2))
    file["as_long"] = np.ones(4)
    file.create_dataset("bounded", data=np.ones((3, 2), "i2"), maxshape=(9, None))
    file.create_dataset("empty", (0, 5), "f4", maxshape=(7, 5))


def types_and_second_names(file):
    file["later"] = np.dtype(">f8")
    file["later"].attrs["note"] = "of a type"
    file.create_dataset("before", data=[1.0, 2.0], dtype=file["later"])
    file["z"] = np.array([(1, 2)], [("real", "f8"), ("imag", "f8")])
    file["group/again"] = file["before"]
    file["letter"] = np.array([b"a", b"b"])


def scales(file):
    file["v"] = np.ones((2, 3))
    for name, axis, length in [("y", 0, 2), ("other/y", 0, 2), ("edges", 1, 4)]:
        file[name] = np.arange(length)
        file[name].make_scale(f"the {name}")
        file["v"].dims[axis].attach_scale(file[name])
    file["v"].dims[1].label = "x"


def strings(file):
    file["title"], file["note"] = np.bytes_("run 1"), "of varying length"
    file.create_dataset("names", data=["a", "", "bé"], maxshape=(None,), compression="gzip", fillvalue="-")
    file["grid"] = np.array([[b"ab", b"c"], [b"", b"def"]])
    file["names"].make_scale()
    file["v"] = [1, 2, 3]
    file["v"].dims[0].attach_scale(file["names"])


def types_that_no_schema_has(file):
    file["row"] = np.dtype([("id", "i4"), ("label", h5py.string_dtype()), ("at", "f4", 3)])
    file.create_dataset("table", data=np.array([(1, "a", [1, 2, 3])], file["row"].dtype), dtype=file["row"])
    file["mask"], file["none"], file["half"] = [True, False], h5py.Empty("f4"), np.float16([1.5])
    file["blob"], file["deep"] = np.void(b"\1\2"), np.ones((1,) * 9)
    file.create_dataset("colour", data=[2, 1], dtype=h5py.enum_dtype({"red": 1, "blue": 2}, ">i2"))
    file.create_dataset("ragged", (2,), h5py.vlen_dtype("i2"))[0] = [1, 2, 3]
    file.create_dataset("pairs", data=np.ones(3000, "i4,f8"), compression="gzip")
    file.attrs.update(position=np.array([0.5], np.longdouble), matrix=np.eye(2), flag=True)
    file["mask"].attrs["actual_range"] = np.eye(2)


def links_and_references(file):
    file["group/v"] = np.arange(6.0)
    file["latest"], file["nowhere"] = h5py.SoftLink("/group/v"), h5py.SoftLink("/gone")
    file["twin"], file["group/loop"] = file["group"], file["group"]
    references = [file["group"].ref, file["group/v"].ref, h5py.Reference()]
    file.create_dataset("a_cell", data=references, dtype=h5py.ref_dtype)
    file.create_dataset("region", (1,), h5py.regionref_dtype)[0] = file["group/v"].regionref[1:4]
    file.attrs["first"] = file["a_cell"].ref
    layout = h5py.VirtualLayout((6,), "f8")
    layout[:] = h5py.VirtualSource(".", "group/v", (6,))
    file.create_virtual_dataset("virtual", layout)


def two_names_with_steps(file):
    """Only one of them gets the dimension of the steps, and so they would get different chunks."""
    values = np.arange(6 * 700 * 221, dtype="i4").reshape(6, 700, 221, 1)
    file["a/frames"] = file.create_dataset("b/frames", data=values, maxshape=(None, 700, 221, 1))


def a_filter_that_only_h5py_has(file):
    file.create_dataset("v", data=np.arange(5000) // 9, compression="lzf")


def strings_and_user_types(file):
    file.createDimension("station", 2)
    file.createDimension("time", None)
    file.createVariable("station", str, "station", fill_value="?")[:] = np.array(["a", "bc"], object)
    file.createVariable("log", str, "time")[1] = "second"
    file.createVariable("v", "f4", ("time", "station"))[:] = np.ones((3, 2))
    cloud = file.createEnumType("u1", "cloud", {"clear": 0, "grey": 1, "unknown": 255})
    file.createVariable("sky", cloud, "station", fill_value=255)[0] = 1
    row = file.createCompoundType(np.dtype([("id", "i4"), ("mass", "f8")], align=True), "row")
    file.createVariable("table", row, "station")[:] = np.array([(1, 2), (3, 4)], row.dtype)
    file.best = np.array((1, 2), row.dtype)
    file.createVariable("ragged", file.createVLType("i4", "list"), "station")[0] = np.arange(3, dtype="i4")


def copied(original, copy, **options):
    done = run("slabio", "copy", original, copy, **options)
    assert done.stderr == ""
    assert json.loads(run("slabio", "verify", copy, "--json").stdout)["sound"]
    return copy


@pytest.mark.parametrize(
    ("make", "kind", "extension"),
    [
        (several_unlimited_dimensions, "NETCDF4", "nc"),
        (own_types_and_byte_orders, "NETCDF4", "nc"),
        (strings_and_user_types, "NETCDF4", "nc"),
        *[
            (make, *route)
            for make in (bytes_with_and_without_a_fill_mode, kinds_of_text_and_names)
            for route in [("NETCDF4", "nc"), ("NETCDF3_CLASSIC", "nc"), ("NETCDF3_CLASSIC", "cdf5")]
        ],
    ],
)
def test_netcdf(tmp_path, make, kind, extension):
    with netCDF4.Dataset(tmp_path / "in.nc", "w", format=kind) as file:
        make(file)
    copy = copied(tmp_path / "in.nc", tmp_path / f"out.{extension}", ranks=2)
    assert differences(seen_by_netcdf4, tmp_path / "in.nc", copy) == []
    again = copied(copy, tmp_path / "again.nc", env=DEFLATE)
    assert differences(seen_by_netcdf4, tmp_path / "in.nc", again) == []


@pytest.mark.parametrize(
    "make",
    [
        attribute_forms,
        own_fill_values,
        limits_to_growth,
        types_and_second_names,
        scales,
        strings,
        types_that_no_schema_has,
        links_and_references,
        two_names_with_steps,
        a_filter_that_only_h5py_has,
    ],
)
def test_hdf5(tmp_path, make):
    with h5py.File(tmp_path / "in.h5", "w", userblock_size=512, track_order=make is scales) as file:
        make(file)
    with (tmp_path / "in.h5").open("r+b") as file:
        file.write(b"another program's header")
    copy = copied(tmp_path / "in.h5", tmp_path / "out.h5", ranks=2)
    assert differences(seen_by_h5py, tmp_path / "in.h5", copy) == []
    again = copied(copy, tmp_path / "again.h5", env=DEFLATE)
    assert differences(seen_by_h5py, tmp_path / "in.h5", again) == []


def test_the_comparison_sees_what_a_copy_across_families_changes(tmp_path):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        own_fill_values(file)
    copy = copied(tmp_path / "in.h5", tmp_path / "out.nc")
    assert ("/", "names") in set(differences(seen_by_h5py, tmp_path / "in.h5", copy))


def test_a_datasets_own_fill_value_is_not_in_its_range(tmp_path):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        own_fill_values(file)
    stats = info(copied(tmp_path / "in.h5", tmp_path / "out.h5"))["variables"]["v"]["stats"]
    assert [stats[key] for key in ("min", "max", "count")] == [1, 1, 1]


def test_a_record_dimension_as_older_netcdf_left_it(tmp_path):
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as file:
        file.createDimension("row", None)
        file.createVariable("v", "f4", "row")[:] = [1, 2, 3]
    with h5py.File(tmp_path / "in.nc", "a") as file:
        file["row"].resize((0,))
        for owner in (file, file["v"], file["row"]):
            for name in [name for name in owner.attrs if name.startswith(("_NC", "_Netcdf4"))]:
                del owner.attrs[name]
    copy = copied(tmp_path / "in.nc", tmp_path / "out.nc")
    assert differences(seen_by_netcdf4, tmp_path / "in.nc", copy) == []
    assert [info(copy)[key] for key in ("format", "unlimited", "steps")] == ["netcdf4", "row", 3]


@pytest.mark.parametrize("chunks", [300, 2])
def test_chunks_that_were_never_written_nor_filled_stay_missing(tmp_path, chunks):
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as file:
        file.createDimension("x", 6000)
        file.createVariable("before", "i4", "x")[:] = 77
        options = {"fill_value": False, "zlib": True, "chunksizes": (chunks,)}
        file.createVariable("never", "i4", "x", **options)
        file.createVariable("partly", "i4", "x", **options)[600:2100] = 5
        file.createVariable("contiguous", "i4", "x", fill_value=False)
    assert "is incomplete" in run("slabio", "copy", "in.nc", "out.nc", cwd=tmp_path).stderr
    for name in ("in.nc", "out.nc"):
        variables = info(tmp_path / name)["variables"]
        assert [each["written_fraction"] for each in variables.values()] == [1, 0, 0.25, 0]
    assert [variables["partly"]["stats"][key] for key in ("min", "max", "count")] == [5, 5, 1500]


def test_a_variable_that_is_shorter_than_two_unlimited_dimensions_is_filled_up(tmp_path):
    """NetCDF-C itself leaves some of those cells uninitialised."""
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as file:
        several_unlimited_dimensions(file)
        file.createVariable("corner", "i4", ("level", "time"), fill_value=-1)[:2, :2] = 5
    copy = copied(tmp_path / "in.nc", tmp_path / "out.nc")
    assert stored(copy, "corner").tolist() == [[5, 5, -1], [5, 5, -1], [-1, -1, -1], [-1, -1, -1]]


def with_odd_fill_values(path):
    """As in ECMWF's older files, such as xarray's tutorial has."""
    with netCDF4.Dataset(path, "w", format="NETCDF3_64BIT_OFFSET") as file:
        file.createDimension("x", 2)
        for name, kind, fill in [("packed", "i2", np.nan), ("x", "f4", np.nan), ("depth", "f4", -9999.0)]:
            file.createVariable(name, kind, "x").setncattr("_FillVa1ue", fill)
            file[name][:] = [0, -9999]
    path.write_bytes(path.read_bytes().replace(b"Va1ue", b"Value"))
    return path


def masks(path):
    with netCDF4.Dataset(path) as file:
        return {name: variable[:].tolist() for name, variable in file.variables.items()}


@every_format
@pytest.mark.filterwarnings("ignore:WARNING", "ignore:invalid value")
def test_a_fill_value_of_another_type_is_converted_or_left_out(tmp_path, extension):
    original, copy = with_odd_fill_values(tmp_path / "in.nc"), tmp_path / f"out.{extension}"
    lines = run("slabio", "copy", original, copy).stderr.splitlines()
    assert [(line.split('"')[3], "left out" in line) for line in lines] == [
        ("depth", False),
        ("packed", True),
        ("x", False),
    ]
    assert masks(copy) == masks(original) == {"packed": [0, -9999], "x": [0, -9999], "depth": [0, None]}


@pytest.mark.parametrize("env", [{}, DEFLATE], ids=["plain", "deflate"])
def test_bytes_keep_their_masks_across_families(tmp_path, env):
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as file:
        bytes_with_and_without_a_fill_mode(file)
    there = copied(tmp_path / "in.nc", tmp_path / "out.h5", env=env)
    back = copied(there, tmp_path / "back.nc", env=env)
    assert masks(there) == masks(back) == {"filled": [1, None, 3], "bare": [1, 255, 3]}


def test_a_datasets_own_fill_value_stays_masked_or_is_told_of(tmp_path):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        own_fill_values(file)
        file["bytes"] = np.uint8([1, 255])
        del file["never_written"]
    assert info(copied(tmp_path / "in.h5", tmp_path / "out.nc"))["variables"]["v"]["stats"]["count"] == 1
    told = run("slabio", "copy", "in.h5", "out.cdf5", cwd=tmp_path).stderr
    assert '"v": cells that hold -99 are no longer masked' in told
    assert '"bytes": cells that hold 255 are now masked' in told


def test_what_cdf5_changes_is_told(tmp_path):
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as file:
        bytes_with_and_without_a_fill_mode(file)
        pair = file.createCompoundType(np.dtype([("r", "f4"), ("i", "f4")]), "pair")
        file.createVariable("z", pair, "x")[:] = np.zeros(3, pair.dtype)
    lines = run("slabio", "copy", "in.nc", "out.cdf5", cwd=tmp_path).stderr.splitlines()
    assert [line.split('"')[1] for line in lines] == ["bare", "z"]
