"""Runs clang-tidy on the units of a build folder, but for those that have passed with the same inputs.

usage: tidy.py BUILD CACHE
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TIDY = "clang-tidy-14"
# The analyser follows each function for a limited number of steps.
OPTIONS = [
    "--quiet",
    *(f"--extra-arg={word}" for word in ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=20000"]),
]


@dataclass
class Unit:
    file: str
    directory: str
    command: str


def output_of(command: list[str], folder: str = ".") -> str:
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout


def files_read_by(unit: Unit) -> list[Path]:
    words = shlex.split(unit.command)
    del words[words.index("-o") : words.index("-o") + 2]
    rule = output_of([*words, "-M", "-MT", "unit"], unit.directory)
    return [Path(unit.directory, name) for name in shlex.split(rule.replace("\\\n", " "))[1:]]


def digest_of(unit: Unit, version: str) -> str:
    """Of all that the verdict depends on. It is the same in any checkout."""
    files = [*files_read_by(unit), Path(__file__), ROOT / ".clang-tidy"]
    digest = hashlib.sha256()
    for part in [version.encode(), unit.command.encode(), *(file.read_bytes() for file in files)]:
        digest.update(part.replace(bytes(ROOT), b"") + b"\0")
    return digest.hexdigest()


def passes(unit: Unit, build: Path, cache: Path, version: str) -> bool:
    mark = cache / digest_of(unit, version)
    if not mark.exists():
        checks = (
            "-clang-analyzer-*" if "_tests.dir/" in unit.file else ""
        )  # It is lost in GoogleTest's macros.
        command = [TIDY, "-p", str(build), f"--checks={checks}", *OPTIONS, unit.file]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        print(re.sub(r"(?m)^\d+ warnings? generated.*\n", "", done.stdout + done.stderr), end="", flush=True)
        if done.returncode != 0:
            return False
    mark.touch()
    return True


def main(build: Path, cache: Path) -> int:
    entries = json.loads((build / "compile_commands.json").read_text())
    # Clang 14 cannot read the headers of CUDA 12 and later, so .cu files are left to nvcc's warnings.
    units = [
        Unit(entry["file"], entry["directory"], entry["command"])
        for entry in entries
        if entry["file"].endswith((".c", ".cpp", ".cxx"))
    ]
    if not units:
        sys.exit(f"{build} has nothing to check")
    cache.mkdir(parents=True, exist_ok=True)
    version = output_of([TIDY, "--version"]).split("Host CPU")[0]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(lambda unit: passes(unit, build, cache, version), units))
    print(f"{verdicts.count(True)} of {len(units)} units pass")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
