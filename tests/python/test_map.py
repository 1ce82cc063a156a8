"""`slabio map` draws from the records alone, whatever became of the writer."""

import subprocess
from xml.etree import ElementTree

import netCDF4
import numpy as np
import pytest

from arrays import SCENARIO_MATRIX
from programs import KILLED, SOURCE, command_for, every_format, info, run

SVG = "{http://www.w3.org/2000/svg}"


def svg_of(path, *arguments):
    return ElementTree.fromstring(run("slabio", "map", path, *arguments, "-o", "-").stdout)


def words_in(svg):
    return [text.text for text in svg.iter(f"{SVG}text")]


def painted(svg, side):
    """What lies on top at each cell of a square map: a class, a colour, or nothing."""

    def corners(rect):
        x, y, width, height = (float(rect.get(key)) for key in ("x", "y", "width", "height"))
        return np.array([[y, x], [y + height, x + width]])

    first, last = corners(svg.find(f"{SVG}rect[@class='frame']"))
    cells = np.full((side, side), "", object)
    for rect in svg.find(f"{SVG}g[@id='map']").iter(f"{SVG}rect"):
        (top, left), (bottom, right) = np.rint((corners(rect) - first) / (last - first) * side).astype(int)
        cells[top:bottom, left:right] = rect.get("class") or rect.get("fill")
    if (outline := svg.find(f"{SVG}clipPath/{SVG}polygon")) is not None:
        x, y = map(float, outline.get("points").split()[-1].split(","))
        cells[(np.tri(side) if y > x else np.tri(side).T) == 0] = ""
    return cells


def rows_in(text):
    return [line.split("|")[1] for line in text.splitlines() if line.endswith("|")]


@every_format
def test_greater_blocks_are_lighter(tmp_path, extension):
    path = tmp_path / f"matrix.{extension}"
    run("scenario", "write", path, 4, 100, ranks=2)
    run("slabio", "map", path, "matrix", "-o", tmp_path / "map.svg", ranks=2)
    svg = ElementTree.parse(tmp_path / "map.svg").getroot()
    greens = [int(colour[3:5], 16) for colour in painted(svg, 10).flat]
    assert greens == sorted(greens)
    assert len(set(greens)) >= 10
    assert {"matrix", "124", "1.6e+03", "missing", "has NaN"} <= set(words_in(svg))
    rows = rows_in(run("slabio", "map", path, "matrix").stdout)
    assert (rows[0], rows[-1]) == ("·" * 64, "█" * 64)


def test_missing_and_nan_blocks_are_marked_as_in_the_readme(tmp_path):
    path = tmp_path / "kernel.nc"
    run("kernel_stats", path, ranks=2)
    cells = painted(svg_of(path, "kernel"), 24)
    assert np.argwhere(cells == "nan").tolist() == [[700 // 48, 300 // 48]]
    assert np.argwhere(cells == "missing").tolist() == np.argwhere(np.tri(24))[262:].tolist()
    assert ((cells == "") == (np.tri(24) == 0)).all()
    assert (cells == painted(ElementTree.parse(SOURCE / "docs" / "map.svg").getroot(), 24)).all()
    assert (painted(svg_of(path, "kernel", "--axes", "1,0"), 24) == cells.T).all()

    text = run("slabio", "map", path, "kernel").stdout
    rows = rows_in(text)
    assert rows[700 // 36][300 // 36 * 2] == "N"
    assert rows[-1] == "/" * 64
    assert "\x1b" not in text


def test_the_data_is_not_read(tmp_path):
    path = tmp_path / "matrix.h5"
    run("scenario", "write", path, 4, 100)
    before = run("slabio", "map", path, "matrix").stdout
    content = path.read_bytes()
    row = SCENARIO_MATRIX[7, :4].tobytes()
    assert row in content
    path.write_bytes(content.replace(row, np.full(4, np.nan).tobytes()))
    assert run("slabio", "map", path, "matrix").stdout == before


@every_format
def test_killed_job(tmp_path, extension):
    path = tmp_path / f"matrix.{extension}"
    run("scenario", "write", path, 4, 50, ranks=2, status=KILLED)
    fraction = info(path)["variables"]["matrix"]["written_fraction"]
    svg = svg_of(path, "matrix")
    assert 0 < (painted(svg, 10) != "missing").sum() == round(100 * fraction) < 100
    assert any("running, or died" in words for words in words_in(svg))


@every_format
def test_running_job(tmp_path, extension):
    path = tmp_path / f"matrix.{extension}"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command_for("scenario", ["pause", path]), **pipes) as job:
        assert job.stdout.readline() == "paused\n"
        missing = painted(svg_of(path, "matrix"), 10) == "missing"
        job.communicate("\n")
    assert missing.ravel().tolist() == [False] * 50 + [True] * 50
    assert (job.returncode, info(path)["variables"]["matrix"]["written_fraction"]) == (0, 1)


def test_blocks_without_statistics_get_no_magnitude(tmp_path):
    path = tmp_path / "matrix.nc"
    run("scenario", "write", path, 4, 50, status=KILLED, env={"SLABIO_STATS_LEVEL": "off"})
    unscanned = round(100 * info(path)["variables"]["matrix"]["written_fraction"])
    run("scenario", "write", path, 4, 100)
    svg = svg_of(path, "matrix")
    assert (painted(svg, 10) == "unscanned").sum() == unscanned > 0
    assert "no statistics" in words_in(svg)
    assert any('stats.level = "off"' in words for words in words_in(svg))


def test_steps_lie_behind_one_another_unless_one_is_chosen(tmp_path):
    path = tmp_path / "field.nc"
    run("scenario", "steps", path, 9)
    assert {"shows all of time", "459"} <= set(words_in(svg_of(path, "field")))
    assert {"shows time = 1", "159"} <= set(words_in(svg_of(path, "field", "--step", 1)))
    assert {"shows all of y", "time", "x"} <= set(words_in(svg_of(path, "field", "--axes", "time,x")))


def test_any_name_shape_and_value_is_drawn(tmp_path):
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as file:
        file.createDimension("a<b", 2)
        file.createVariable("x&y", "f8", ["a<b"])[:] = [1, np.inf]
        file.createVariable("scalar", "i2")[...] = -3
        file.createVariable("void", "f4", ["a<b"])[:] = np.nan
    run("slabio", "copy", tmp_path / "in.nc", tmp_path / "out.nc")
    for name, words in [("x&y", "has an infinity"), ("scalar", "3"), ("void", "only NaN or the fill value")]:
        assert {name, words} <= set(words_in(svg_of(tmp_path / "out.nc", name)))
        assert words in run("slabio", "map", tmp_path / "out.nc", name).stdout
    assert "another program" in run("slabio", "map", tmp_path / "in.nc", "x&y").stdout


@pytest.mark.parametrize(
    ("arguments", "status", "named"),
    [
        (["matrx"], 1, 'the nearest name is "matrix"'),
        (["matrix", "--step", 0], 1, "there is no step 0"),
        (["matrix", "--axes", "0,depth"], 1, '"depth" is not one of the dimensions'),
        (["matrix", "--axes", "1,1"], 1, "the same dimension"),
        (["matrix", "-o", "map.png"], 2, "must end in .svg"),
        (["matrix", "-o", "absent/map.svg"], 1, "absent/map.svg"),
        (["matrix", "-o", "link.svg"], 1, "is the file that is to be drawn"),
    ],
)
def test_bad_call_names_its_cause_and_harms_nothing(tmp_path, arguments, status, named):
    run("scenario", "write", tmp_path / "matrix.nc", 20, 100)
    (tmp_path / "link.svg").symlink_to("matrix.nc")
    before = (tmp_path / "matrix.nc").read_bytes()
    assert named in run("slabio", "map", "matrix.nc", *arguments, status=status, cwd=tmp_path).stderr
    assert (tmp_path / "matrix.nc").read_bytes() == before
    assert len(list(tmp_path.iterdir())) == 2
