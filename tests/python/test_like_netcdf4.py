"""The Python package stores and reads what netCDF4-python does, for the same arrays and attributes."""

import itertools

import netCDF4
import numpy as np
import pytest

import slabio
from programs import every_format

# Those of netCDF4-python's casts, and of the attributes that it passes over.
pytestmark = pytest.mark.filterwarnings(
    "ignore::RuntimeWarning", "ignore:WARNING", "ignore::DeprecationWarning"
)

NUMBERS = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]
FORMATS = ["nc", "h5", "cdf5"]
MASK = [0, 1, 0, 0, 0, 1]


def attribute_sets(kind):
    own = np.dtype(kind).type
    return [
        {},
        {"_FillValue": own(7)},
        {"missing_value": own(9)},
        {"missing_value": 9.0, "_FillValue": own(7)},
        {"missing_value": np.array([9, 3], kind)},
        {"missing_value": 0.1},
        {"valid_min": own(2), "valid_max": own(50)},
        {"valid_range": np.array([1, 20], kind), "valid_max": own(2), "_FillValue": own(7)},
        {"scale_factor": 0.5},
        {"add_offset": np.int8(-3)},
        {"scale_factor": 1.0, "add_offset": 0.0},
        {"scale_factor": np.float32(0.3), "add_offset": np.float32(-0.15), "_FillValue": own(127)},
        {"scale_factor": 0.7, "add_offset": np.float32(-1), "missing_value": own(126), "valid_max": own(30)},
        {"_Unsigned": "true"},
        {"_Unsigned": "true", "_FillValue": np.array(-1).astype(kind)[()], "scale_factor": np.float32(0.5)},
        *([{"_FillValue": own("nan")}, {"missing_value": own("nan")}] if kind[0] == "f" else []),
    ]


def value_sets(kind):
    plain = np.array([0, 3, 1.5, 2.7, 20, 36.3])
    arrays = [plain.astype(each) for each in [*NUMBERS, "f2", ">i2", ">f8", bool]]
    arrays += [np.array([-1.7, 9, 7, 200, 3.5, 100]), np.array([1, 2, 3, 2**40, 5, 1e300])]
    arrays += [np.full(6, netCDF4.default_fillvals[kind], kind)]
    return [
        *arrays,
        *(np.ma.array(each, mask=MASK) for each in arrays),
        20,
        20.0,
        True,
        [*range(6)],
        np.ma.masked,
    ]


def same(ours, theirs):
    return (ours.dtype, ours.shape, repr(ours.tolist())) == (
        theirs.dtype,
        theirs.shape,
        repr(theirs.tolist()),
    )


def stock_variable(file, name, kind, dimensions, attrs):
    variable = file.createVariable(name, kind, dimensions, fill_value=attrs.get("_FillValue"))
    variable.setncatts({key: value for key, value in attrs.items() if key != "_FillValue"})
    return variable


def add_every_type_with_every_attribute(file):
    """Along a dimension x of ten cells, of which the last stays unwritten."""
    file.createDimension("x", 10)
    for kind in NUMBERS:
        for number, attrs in enumerate(attribute_sets(kind)):
            variable = stock_variable(file, f"{kind}_{number}", kind, "x", attrs)
            variable.set_auto_maskandscale(False)
            variable[:9] = np.array([0, 1, 3, 7, 9, 51, 126, 127, -1]).astype(kind)


def comes_back(variable, values):
    """Whether netCDF4-python has kept the values, to within a step of the packing, and just their mask."""
    back, wanted = variable[:], np.ma.array(values) + np.zeros(6)
    return (np.ma.getmaskarray(back) == np.ma.getmaskarray(wanted)).all() and np.ma.allclose(
        back, wanted, atol=1
    )


@pytest.mark.parametrize(("kind", "extension"), list(zip(NUMBERS, itertools.cycle(FORMATS))))
def test_numbers(tmp_path, kind, extension):
    values, schema, path = value_sets(kind), slabio.Schema(), tmp_path / f"ours.{extension}"
    dimensions = schema.dimension("case", len(values)), schema.dimension("x", 6)
    variables = {f"v{number}": attrs for number, attrs in enumerate(attribute_sets(kind))}
    for name, attrs in variables.items():
        schema.variable(name, kind, dimensions, attrs=attrs, fill_value=False)
    compared = []
    with slabio.Writer(None, path, schema) as writer, netCDF4.Dataset(tmp_path / "stock.nc", "w") as stock:
        stock.createDimension("x", 6)
        for name, attrs in variables.items():
            variable = stock_variable(stock, name, kind, "x", attrs)
            is_packed = {"scale_factor", "add_offset"} & set(attrs)
            own = {kind, kind.replace("i", "u") if "_Unsigned" in attrs else kind}
            for case, each in enumerate(values):
                if is_packed and isinstance(each, np.ndarray) and each.dtype.str[1:] in own:
                    continue  # The one difference: see test_only_the_stored_type_passes_unscaled.
                variable.set_auto_maskandscale(True)
                try:
                    variable[:] = each
                except (RuntimeError, OverflowError):
                    continue
                try:
                    writer.put(name, case, each)
                except slabio.InvalidArgumentError:
                    assert not comes_back(variable, each) or attrs.get("missing_value") == 0.1, (attrs, each)
                    continue
                unpacked = variable[:]
                variable.set_auto_maskandscale(False)
                compared.append((name, case, variable[:], unpacked, writer.get(name, case)))
    assert len(compared) > 350
    with netCDF4.Dataset(path) as raw, slabio.open(path) as file:
        raw.set_auto_maskandscale(False)
        for name, case, stored, unpacked, gotten in compared:
            about = variables[name], values[case]
            assert same(raw[name][case], stored), about
            assert same(file[name].unpacked(case), unpacked), about
            assert same(file[name][case], gotten), about


@pytest.mark.parametrize("model", ["NETCDF4", "NETCDF3_64BIT_DATA"])
def test_reading_netcdf4s_own_files(tmp_path, model):
    with netCDF4.Dataset(tmp_path / "in.nc", "w", format=model) as file:
        add_every_type_with_every_attribute(file)
        for name, fill in [("letters", None), ("dashes", b"-")]:
            file.createVariable(name, "S1", "x", fill_value=fill)[:3] = np.array([b"a", b"", b"-"])
    with netCDF4.Dataset(tmp_path / "in.nc") as theirs, slabio.open(tmp_path / "in.nc") as ours:
        for name, variable in theirs.variables.items():
            assert same(ours[name].unpacked(), variable[:]), name
            assert repr(ours[name].attrs) == repr(variable.__dict__)
            if not {"scale_factor", "add_offset", "_Unsigned"} & set(variable.ncattrs()):
                assert same(ours[name][:].filled(), variable[:].filled()) or variable.dtype.itemsize == 1, (
                    name
                )


def test_zeros_in_compounds_and_enumerations_are_data(tmp_path):
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as file:
        file.createDimension("x", 2)
        pair = file.createCompoundType(np.dtype([("r", "f4"), ("i", "f4")]), "pair")
        file.createVariable("z", pair, "x")[:] = np.array([(1, 0), (0, 2)], pair.dtype)
        file.createVariable("sky", file.createEnumType("u1", "cloud", {"clear": 0, "grey": 1}), "x")[:] = [
            0,
            1,
        ]
    file = slabio.open(tmp_path / "in.nc")
    assert (file["z"][:].tolist(), file["sky"][:].tolist()) == ([1, 2j], [0, 1])


def test_packing_in_single_precision_rounds_as_numpy_does(tmp_path):
    values = np.random.default_rng(1).uniform(250, 310, 100_000).astype("f4")
    attrs = {"scale_factor": np.float32(0.001), "add_offset": np.float32(280)}
    schema = slabio.Schema()
    schema.variable("v", "i2", schema.dimension("x", values.size), attrs=attrs)
    with (
        slabio.Writer(None, tmp_path / "a.nc", schema) as writer,
        netCDF4.Dataset(tmp_path / "b.nc", "w") as stock,
    ):
        stock.createDimension("x", values.size)
        variable = stock_variable(stock, "v", "i2", "x", attrs)
        for each in (values, values.astype("f8")):
            writer.put("v", each)
            variable.set_auto_maskandscale(True)
            variable[:] = each
            variable.set_auto_maskandscale(False)
            assert (writer.get("v") == variable[:]).all()


@pytest.mark.parametrize("kind", ["i2", "i8", "f4", "f8"])
def test_only_the_stored_type_passes_unscaled(tmp_path, kind):
    own = np.dtype(kind).type
    values = [20, 20.0, np.uint8(20), [20], np.float16(20), own(20), np.ma.array([20], kind), np.ma.masked]
    schema = slabio.Schema()
    schema.variable("v", kind, schema.dimension("x", len(values)), fill_value=-1)
    with slabio.Writer(None, tmp_path / "a.nc", schema) as writer:
        writer.put("v", 20)
        writer.attribute("v", "scale_factor", 0.25)
        writer.put_all(("v", slice(place, place + 1), each) for place, each in enumerate(values))
        assert writer.get("v").tolist() == [80] * 5 + [20, 20, None]
    variable = slabio.open(tmp_path / "a.nc")["v"]
    assert np.asarray(variable, kind).tolist() == [80] * 5 + [20, 20, -1]
    other = "f8" if kind == "f4" else "f4"
    np.testing.assert_array_equal(np.asarray(variable, other), [20] * 5 + [5, 5, np.nan])
    with pytest.raises(ValueError, match="it is packed"):
        np.asarray(variable, "i4")


@pytest.mark.parametrize(
    ("kind", "attrs", "values", "words"),
    [
        ("u1", {}, np.ma.array([1, 2], mask=[0, 1]), "needs a fill value"),
        ("u1", {"scale_factor": 2}, [1, np.nan], "needs a fill value"),
        (bool, {}, np.ma.array([True, True], mask=[0, 1]), "needs a fill value"),
        ("f4", {"missing_value": 1e20}, np.ma.masked, "missing_value is no float32"),
        ("i2", {"missing_value": -9, "scale_factor": 2}, [0, -18.4], "number 1 is -18.4"),
        ("i2", {"missing_value": -9, "scale_factor": 2}, np.float32([0, -18.5]), "number 1 is -18.5"),
        ("i2", {"_FillValue": -9}, [-9, -9.5], "number 1 is -9.5"),
        ("i2", {"scale_factor": 0}, np.float32(1), "nothing can be packed"),
        ("c8", {}, [1, 1e300], r"number 1 is 1e\+300"),
        ("i4", {}, np.datetime64("2001"), "no type datetime64"),
        ("S2", {}, ["a", "abc"], "3 bytes"),
        ("S2", {"_Encoding": "ascii"}, ["a", "é"], "cannot encode"),
    ],
)
def test_what_would_be_lost_is_refused(tmp_path, kind, attrs, values, words):
    schema = slabio.Schema()
    schema.variable("v", kind, schema.dimension("x", 2), attrs=attrs)
    settings = {} if kind == "bool" else {"file.fill": "none"}  # Bytes then have no fill value.
    writer = slabio.Writer(None, tmp_path / "a.nc", schema, settings=settings)
    with writer, pytest.raises(ValueError, match=words):
        writer.put("v", values)
    assert slabio.open(tmp_path / "a.nc")["v"].written_fraction == 0


def test_what_is_masked_or_skipped_may_be_out_of_range(tmp_path):
    schema = slabio.Schema()
    schema.variable("v", "u8", schema.dimension("x", 2))
    with slabio.Writer(None, tmp_path / "a.nc", schema) as writer:
        writer.put("v", slabio.IndexMap([1, -1, 0]), np.ma.array([2**62 + 1, -5, -6], mask=[0, 0, 1]))
    with netCDF4.Dataset(tmp_path / "a.nc") as file:
        assert file["v"][:].tolist() == [None, 2**62 + 1]


@every_format
def test_complex_numbers_are_two_real_ones_alike(tmp_path, extension):
    schema = slabio.Schema()
    schema.variable(
        "z", "c8", schema.dimension("x", 3), fill_value=-9, attrs={"scale_factor": 2, "add_offset": 1}
    )
    with slabio.Writer(None, tmp_path / f"a.{extension}", schema) as writer:
        writer.put("z", np.ma.array([5 + 3j, 1, 7], mask=[0, 1, 0]))
    variable = slabio.open(tmp_path / f"a.{extension}")["z"]
    assert np.asarray(variable).tolist() == [2 + 1j, -9 - 9j, 3 - 0.5j]
    assert variable.unpacked().tolist() == [5 + 3j, None, 7]


@every_format
@pytest.mark.parametrize("attrs", [{}, {"_Encoding": "latin-1"}], ids=["utf-8", "latin-1"])
def test_strings_of_every_length(tmp_path, extension, attrs):
    encoding, schema, wanted = attrs.get("_Encoding", "utf-8"), slabio.Schema(), {}
    atom = schema.dimension("atom", 4)
    words = [["H", "O", "C", "N"], ["", "", "", ""], ["He", "", "é", "C"], ["abcd", "a", "bc", "def"]]
    forms = [list, np.array, lambda each: np.array(each, object), lambda each: np.ma.array(each, mask=False)]
    with slabio.Writer(None, tmp_path / f"a.{extension}", schema) as writer:
        cases = list(itertools.product(words, [str, lambda word: word.encode(encoding)], forms))
        ways = ["together", "each", "rows", "slices", "characters", "repeated"]
        for number, way in itertools.product(range(len(cases)), ways):
            schema.variable(f"{way}{number}", "S4", atom, attrs=attrs)
        writer.define(schema)
        for number, (texts, kind, form) in enumerate(cases):
            values = form([kind(each) for each in texts])
            writer.put(f"together{number}", values)
            writer.put(f"repeated{number}", values[0])
            characters = np.array([each.encode(encoding) for each in texts], "S4").view("S1").reshape(4, 4)
            writer.put(f"characters{number}", characters)
            for place in range(4):
                writer.put(f"each{number}", place, values[place])
                writer.put(f"rows{number}", np.s_[place, :], values[place])
                writer.put(f"slices{number}", np.s_[place : place + 1], values[place : place + 1])
            wanted |= {f"{way}{number}": texts[:1] * 4 if way == "repeated" else texts for way in ways}
    with (
        netCDF4.Dataset(tmp_path / f"a.{extension}") as theirs,
        slabio.open(tmp_path / f"a.{extension}") as ours,
    ):
        for name, texts in wanted.items():
            stock = theirs[name][:] if attrs else netCDF4.chartostring(theirs[name][:])
            assert stock.tolist() == ours[name].strings().tolist() == texts, name


def test_characters(tmp_path):
    letters = np.array([[b"a", b"b", b""], [b"d", b"e", b"f"]])
    cases = [
        (..., letters),
        (..., letters.astype("U1")),
        (..., np.ma.array(letters, mask=np.eye(2, 3))),
        (..., letters[1]),
        (1, [b"x", b"y", b"z"]),
        (np.s_[:, 1], [b"p", b"q"]),
        (np.s_[..., 0], "r"),
        (np.s_[:, :], b"s"),
        (np.s_[0, 1:], b"t"),
        (0, np.ma.masked),
    ]
    schema = slabio.Schema()
    schema.variable("v", "S1", [schema.dimension("y", 2), schema.dimension("x", 3)], fill_value=b"-")
    with (
        slabio.Writer(None, tmp_path / "a.nc", schema) as writer,
        netCDF4.Dataset(tmp_path / "b.nc", "w") as stock,
    ):
        stock.createDimension("y", 2)
        stock.createDimension("x", 3)
        variable = stock.createVariable("v", "S1", ("y", "x"), fill_value=b"-")
        for key, values in cases:
            writer.put("v", key, values)
            variable[key] = values
            assert same(writer.get("v"), variable[:]), (key, values)
        with pytest.raises(ValueError, match="may be strings or characters"):
            writer.put("v", 0, b"H")


def test_strings_of_varying_length_have_their_encoding(tmp_path):
    schema = slabio.Schema()
    schema.dimension("x", 2)
    with slabio.Writer(None, tmp_path / "a.nc", schema) as writer:
        writer.put_strings("names", "x", ["é"], attrs={"_Encoding": "latin-1"})
        writer.put_strings("names", "x", ["ü"], first=1)
        with pytest.raises(ValueError, match="cannot be masked"):
            writer.put_strings("names", "x", np.ma.array(["a", "b"], mask=[0, 1]))
    with netCDF4.Dataset(tmp_path / "a.nc") as theirs:
        assert (
            theirs["names"][:].tolist() == slabio.open(tmp_path / "a.nc")["names"][:].tolist() == ["é", "ü"]
        )
