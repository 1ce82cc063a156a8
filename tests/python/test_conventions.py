"""Statistics, `find` and `actual_range` leave out what netCDF4-python masks."""

import json
import shutil
import warnings

import netCDF4
import numpy as np
import pytest

from programs import SOURCE, every_format, info, run

F4, I2, I1 = np.float32, np.int16, np.int8
VARIABLES = {
    "missing": ("f4", {"missing_value": F4(-99)}),
    "several_missing": ("f8", {"missing_value": np.array([-99, 0, 7, 100], "i4"), "_FillValue": 99.0}),
    "missing_that_the_type_lacks": ("f4", {"missing_value": np.array([-99, 0.1])}),
    "missing_as_text": ("i4", {"missing_value": "-99"}),
    "valid_range": ("i2", {"valid_range": np.array([-5, 50], "i2"), "valid_min": I2(0)}),
    "valid_min": ("f4", {"valid_min": F4(0)}),
    "valid_max": ("i8", {"valid_max": np.int32(-3)}),
    "nothing_valid": ("f4", {"valid_min": F4(200)}),
    "unsigned": ("i1", {"_Unsigned": "true"}),
    "unsigned_masked": ("i2", {"_Unsigned": "true", "_FillValue": I2(-1), "valid_max": I2(-20)}),
    "unsigned_long": ("i8", {"_Unsigned": "True"}),
    "packed": ("i2", {"scale_factor": F4(0.1), "add_offset": F4(273.15), "missing_value": I2(-99)}),
    "packed_backwards": ("i1", {"scale_factor": -0.5, "_Unsigned": "true"}),
    **{f"default_{dtype}": (dtype, {}) for dtype in ("i1", "u1", "i2", "u4", "i8", "f4")},
    "default_beside_a_fill_value": ("i2", {"_FillValue": I2(7)}),
}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("conventions") / "in.nc"
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("x", 2000)
        for name, (dtype, attributes) in VARIABLES.items():
            variable = file.createVariable(name, dtype, "x", fill_value=attributes.get("_FillValue", False))
            variable.set_auto_maskandscale(False)
            variable[:] = (np.arange(2000) % 200 - 99).astype(dtype)
            variable[1234] = netCDF4.default_fillvals[dtype]
            for key in attributes.keys() - {"_FillValue"}:
                variable.setncattr(key, attributes[key])
    return path


def as_netcdf4_sees(path, name):
    """Its values unpacked, and as they are stored; both masked."""
    with netCDF4.Dataset(path) as file, warnings.catch_warnings(action="ignore"):
        unpacked = file[name][:]
        file[name].set_auto_maskandscale(False)
        values = file[name][:]
        if "_Unsigned" in file[name].ncattrs():
            values = values.view(values.dtype.str.replace("i", "u"))
        return unpacked, np.ma.array(values, mask=np.ma.getmaskarray(unpacked))


@every_format
def test_statistics_and_actual_range(original, tmp_path, extension):
    path = tmp_path / f"out.{extension}"
    run("slabio", "copy", original, path, ranks=2, env={"SLABIO_STATS_ACTUAL_RANGE": "true"})
    variables = info(path)["variables"]
    for name in VARIABLES:
        unpacked, values = as_netcdf4_sees(path, name)
        ends = [values.min().item(), values.max().item()] if values.count() else [None, None]
        stats = variables[name]["stats"]
        assert [stats[key] for key in ("min", "max", "count", "quality")] == [
            *ends,
            values.count(),
            "exact",
        ], name
        with netCDF4.Dataset(path) as file:
            told = getattr(file[name], "actual_range", None)
        if values.count() == 0:
            assert told is None
        else:
            assert told.tobytes() == np.array([unpacked.min(), unpacked.max()], unpacked.dtype).tobytes(), (
                name
            )
            assert name.startswith("unsigned") or told.dtype == unpacked.dtype, name


@pytest.mark.parametrize(
    "name", ["several_missing", "valid_range", "unsigned_masked", "unsigned_long", "default_u4"]
)
def test_find_with_statistics_and_without(original, tmp_path, name):
    run("slabio", "copy", original, tmp_path / "out.nc")
    _, values = as_netcdf4_sees(original, name)
    wanted = [
        {"cell": [i], "value": values[i].item()} for i in np.flatnonzero((values > 5).filled(False)).tolist()
    ]
    for path in (original, tmp_path / "out.nc"):
        found = run("slabio", "find", path, name, "--above", 5, "--limit", 5000, "--json").stdout
        assert json.loads(found)["matches"] == wanted


@pytest.mark.parametrize(("missing", "quality"), [(1600.0, "partial"), (-1.0, "exact")])
def test_an_earlier_versions_statistics_count_only_where_no_masked_value_is_in_them(
    tmp_path, missing, quality
):
    path = shutil.copy(SOURCE / "tests" / "data" / "version1" / "complete.nc", tmp_path)
    with netCDF4.Dataset(path, "a") as file:
        file["matrix"].missing_value = missing
    assert info(path)["variables"]["matrix"]["stats"]["quality"] == quality
    run("slabio", "verify", path)
    found = json.loads(run("slabio", "find", path, "matrix", "--above", 1598, "--json").stdout)
    assert [match["value"] for match in found["matches"]] == [
        each for each in (1599, 1600) if each != missing
    ]
