"""The README and the docs: their code compiles and runs, their settings load, their links lead somewhere."""

import re
import sys
import tomllib
from itertools import pairwise

import numpy as np
import pytest

from arrays import stored
from consumers import LANGUAGES, build_with_pkg_config, check_app, compile_with_pkg_config, write_app
from pages import PAGES, anchors_of, blocks_of, code_blocks, links_of, prose_of
from programs import HAS_PACKAGE, SOURCE, run

BLOCKS = [block for page in PAGES for block in blocks_of(page)]
GUIDE = "docs/guide.md"
LANGUAGE_OF = {"cpp": "CXX", "c": "C", "fortran": "Fortran"}
UNCHECKED_TAGS = {"", "sh", "text", "json", "mermaid"}
LOOKS_LIKE_SOURCE = re.compile(r"\);|slabio::|^ *(#include|call |use |\[[a-z_]+\]$)", re.MULTILINE)


def is_program(block):
    start = re.compile(r"^ *(int main\(|program )", re.MULTILINE)
    return block.tag in LANGUAGE_OF and bool(start.search(block.text))


OTHER_PROGRAMS = [block for block in BLOCKS if is_program(block) and block.page != GUIDE]


def skip_unless_built(tag):
    if LANGUAGE_OF[tag] not in LANGUAGES:
        pytest.skip("there is no Fortran module")
    return LANGUAGE_OF[tag]


def writes_the_kernel(app):
    check_app(app)
    check_app(app)  # resumes it


def sums_a_column_into_the_neighbour(app):
    assert sorted(run(app, ranks=3).stdout.splitlines()) == ["1 6 6", "2 6 6", "3 6 6"]


def brings_a_kernel_back_in(app):
    run("bse_kernel", "in.nc", cwd=app.parent)
    run("yambo_bse", "in.nc", "ndb.BS_PAR_Q1", ranks=2, cwd=app.parent)
    lower = np.tril(stored(app.parent / "in.nc", "BSE_RESONANT").astype(float) @ [1, 1j])
    whole = (lower + np.tril(lower, -1).conj().T).T
    weighted = (np.arange(1, len(whole) + 1) @ whole).imag
    lines = run(app, ranks=3, cwd=app.parent).stdout.splitlines()
    assert len(lines) == 3
    for first, last, total in map(str.split, lines):
        assert float(total) == pytest.approx(weighted[int(first) - 1 : int(last)].sum(), rel=1e-4)


PROGRAMS = {
    ("README.md", "cpp"): writes_the_kernel,
    ("docs/fortran.md", "fortran"): writes_the_kernel,
    ("docs/c.md", "c"): writes_the_kernel,
    ("docs/combining.md", "cpp"): sums_a_column_into_the_neighbour,
    ("docs/yambo.md", "fortran"): brings_a_kernel_back_in,
}


def test_no_block_escapes():
    """Each program has its check above, and no code hides under another tag or in an indented block."""
    assert sorted((block.page, block.tag) for block in OTHER_PROGRAMS) == sorted(PROGRAMS)
    assert [block.page for block in BLOCKS if block.tag == "cmake"] == ["docs/building.md"] * 2  # consumers
    for block in BLOCKS:
        assert block.tag in {*LANGUAGE_OF, "toml", "cmake", "python", *UNCHECKED_TAGS}, block
        assert block.tag not in UNCHECKED_TAGS or not LOOKS_LIKE_SOURCE.search(block.text), block
    for page in PAGES:
        prose = prose_of(page)
        assert not re.search("```|~~~", prose), page
        assert not LOOKS_LIKE_SOURCE.search("\n".join(re.findall(r"^    .*", prose, re.MULTILINE))), page


@pytest.mark.parametrize("block", OTHER_PROGRAMS, ids=str)
def test_a_program_does_what_its_page_says(prefix, tmp_path, block):
    app = build_with_pkg_config(prefix, tmp_path, skip_unless_built(block.tag), block.text)
    PROGRAMS[block.page, block.tag](app)


def test_the_guides_programs_print_what_it_shows(prefix, tmp_path):
    """In one folder and in order, since they read one another's files."""
    programs = [pair for pair in pairwise(blocks_of(GUIDE)) if is_program(pair[0])]
    assert len(programs) == len(code_blocks(GUIDE, "cpp")) > 0
    for program, output in programs:
        app = build_with_pkg_config(prefix, tmp_path, "CXX", program.text)
        done = run(app, ranks=3, cwd=tmp_path)
        assert (output.tag, done.stdout, done.stderr) == ("text", output.text, ""), program


def in_scaffold(number, block):
    """With a marker by which the compiler's messages name the page and its line."""
    marked = f'# {block.line} "{SOURCE / block.page}"\n{block.text}'
    return marked if block.tag == "fortran" else f"void fragment_{number}(void) {{\n{marked}}}\n"


@pytest.mark.parametrize("tag", LANGUAGE_OF)
def test_the_fragments_compile(prefix, tmp_path, tag):
    language = skip_unless_built(tag)
    fragments = [block for block in BLOCKS if block.tag == tag and not is_program(block)]
    assert fragments
    scaffold = SOURCE / "tests" / "python" / "manual" / f"fragments.{LANGUAGES[language].suffix}"
    before, after = re.split(r".* FRAGMENTS\n", scaffold.read_text())
    text = before + "".join(in_scaffold(*each) for each in enumerate(fragments)) + after
    source = write_app(tmp_path, language, text)
    warns = "-Wall" in LANGUAGES[language].flags
    compile_with_pkg_config(prefix, language, source, "-c", *(["-Wno-unused"] if warns else []))


@pytest.mark.skipif(not HAS_PACKAGE, reason="there is no Python package")
@pytest.mark.parametrize("block", [block for block in BLOCKS if block.tag == "python"], ids=str)
def test_python_runs(tmp_path, block):
    run("stencil", "heat.nc", 3, cwd=tmp_path)
    done = run(sys.executable, "-c", block.text, ranks=2 if "mpi4py" in block.text else None, cwd=tmp_path)
    written = set(tmp_path.glob("*.nc")) - {tmp_path / "heat.nc"}
    assert (done.stderr, bool(done.stdout or written)) == ("", True)
    for path in written:
        run("slabio", "verify", path)


@pytest.mark.parametrize("block", [block for block in BLOCKS if block.tag == "toml"], ids=str)
def test_settings_load(tmp_path, block):
    tomllib.loads(block.text)  # slabio alone would also take words without quotes.
    (tmp_path / "slabio.toml").write_text(block.text)
    assert run("slabio", "config", tmp_path / "slabio.toml").stdout != run("slabio", "config").stdout


def test_the_table_of_settings_has_every_key_with_its_default():
    sections = tomllib.loads(run("slabio", "config").stdout.replace("# ", ""))
    defaults = {
        f"{section}.{key}": str(value).lower()
        for section, keys in sections.items()
        for key, value in keys.items()
    }
    rows = re.findall(r"^\| `(\w+\.\w+)` \| `(.*?)` \|", prose_of("docs/settings.md"), re.MULTILINE)
    assert {key: value.strip('"').lower() for key, value in rows} == defaults


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for path, anchor in links_of(page):
        assert path.exists()
        assert not anchor or anchor in anchors_of(path), f"{path.name}#{anchor}"


def test_the_readme_links_to_every_page():
    assert {SOURCE / page for page in PAGES[1:]} <= {path for path, _ in links_of("README.md")}
