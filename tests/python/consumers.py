"""The docs' programs in each language, built outside the tree and run."""

import os
from pathlib import Path
from typing import NamedTuple

from arrays import stored
from pages import code_blocks
from programs import CMAKE, MPIFORT, SOURCE, run

WARNINGS = ["-Wall", "-Wextra", "-Werror"]

FORTRAN_ID = os.environ.get("TEST_FORTRAN_ID")
FORTRAN_FLAGS = {"GNU": ["-std=f2018", *WARNINGS], "IntelLLVM": ["-stand", "f18"]}
# The docs' programs use MPI's modules, which only the compiler that built them can read.
LACKS_MPI_MODULES = os.environ.get("TEST_HAS_MPI_F08") == "0"


class Language(NamedTuple):
    page: str  # whose first block is the program that writes kernel.nc
    tag: str  # of its code blocks
    suffix: str
    wrapper: str
    flags: list[str]
    package: str = "slabio"
    target: str = "slabio"


# By CMake's names. Open MPI's own C++ header has warnings.
LANGUAGES = {
    "CXX": Language(
        "README.md",
        "cpp",
        "cpp",
        os.environ["TEST_MPICXX"],
        ["-std=c++20", *WARNINGS, "-Wconversion", "-DOMPI_SKIP_MPICXX"],
    ),
    "C": Language("docs/c.md", "c", "c", os.environ["TEST_MPICC"], ["-std=c99", *WARNINGS, "-Wconversion"]),
}
if MPIFORT:
    LANGUAGES["Fortran"] = Language(
        "docs/fortran.md",
        "fortran",
        "f90",
        MPIFORT,
        FORTRAN_FLAGS.get(FORTRAN_ID, []),
        "slabio-fortran",
        "fortran",
    )


def write_app(folder, language, text=None):
    own = LANGUAGES[language]
    source = folder / f"app.{own.suffix}"
    folder.mkdir(exist_ok=True)
    text = text or code_blocks(own.page, own.tag)[0]
    if language == "Fortran" and LACKS_MPI_MODULES:
        text = (SOURCE / "examples" / "mpi_modules.f90").read_text() + text
    source.write_text(text)
    return source


def write_project(folder, language, lists):
    """`lists` is for C++, as the docs give it."""
    source = write_app(folder, language)
    lists = lists.replace("app CXX", f"app {language}").replace("app.cpp", source.name)
    (folder / "CMakeLists.txt").write_text(
        lists.replace("slabio::slabio", f"slabio::{LANGUAGES[language].target}")
    )


def configure_user(prefix, folder, status=0, flags=()):
    return run(
        CMAKE, "-S", folder, "-B", folder / "build", f"-DCMAKE_PREFIX_PATH={prefix}", *flags, status=status
    )


def build_with_cmake(prefix, folder, language):
    write_project(folder, language, code_blocks("docs/building.md", "cmake")[0])
    configure_user(prefix, folder, flags=[f"-DCMAKE_{language}_FLAGS={' '.join(LANGUAGES[language].flags)}"])
    run(CMAKE, "--build", folder / "build")
    return folder / "build" / "app"


def compile_with_pkg_config(prefix, language, source, *more_flags, status=0):
    own = LANGUAGES[language]
    found = {"PKG_CONFIG_PATH": str(next(Path(prefix).rglob("slabio.pc")).parent)}
    libraries = run("pkg-config", "--cflags", "--libs", own.package, env=found).stdout.split()
    flags = [*own.flags, *more_flags]
    return run(own.wrapper, *flags, source, "-o", "app", *libraries, cwd=source.parent, status=status)


def build_with_pkg_config(prefix, folder, language, text=None):
    compile_with_pkg_config(prefix, language, write_app(folder, language, text))
    return folder / "app"


def check_app(app, file_format="auto"):
    """All three write the same file."""
    run(app, ranks=2, cwd=app.parent, env={"SLABIO_FILE_FORMAT": file_format})
    assert stored(app.parent / "kernel.nc", "kernel")[::96, 0, 0].tolist() == list(range(0, 960, 96))
