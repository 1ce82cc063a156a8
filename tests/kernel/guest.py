"""A Linux kernel of our own, which runs as a process (User-Mode Linux).

It sees this machine's files read-only, and has no network but its loopback.

    python guest.py COMMAND...    runs that in a guest with an empty disk at /run/ext4
"""

import contextlib
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
HOST_FOLDER = Path("/run/host")  # the guest's name for `Machine.folder`
CANNOT_BOOT = 77
DISK_BYTES = 512 << 20
MAKERS = {"ext4": ["mkfs.ext4", "-q", "-b", "4096", "-E", "lazy_itable_init=0"], "xfs": ["mkfs.xfs", "-q"]}
INHERITED = ("PATH", "PYTHON", "TEST_", "PYTEST_", "LD_LIBRARY_PATH", "HDF5_")
# The guest has one processor, so a rank that waits must not spin. It has no device for MPI to look for.
SETTINGS = {
    "TMPDIR": "/dev/shm",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MPIR_CVAR_CH4_PROGRESS_THROTTLE": "1",
    "MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT": "16",
    "MPIR_CVAR_CH4_SHM_POSIX_IQUEUE_NUM_CELLS": "16",
    "UCX_TLS": "posix,self",
    "UCX_POSIX_USE_PROC_LINK": "no",
    "UCX_MEM_EVENTS": "no",
}


class CannotBoot(Exception):
    """Such as where ptrace is forbidden."""


class Machine:
    """Disks that outlast its boots, each mounted at /run/ and its file system's name."""

    def __init__(self, folder: Path, file_systems: list[str]) -> None:
        self.folder = folder
        self.file_systems = file_systems
        for name in file_systems:
            with (folder / name).open("wb") as image:
                image.truncate(DISK_BYTES)
            subprocess.run([*MAKERS[name], folder / name], check=True)

    @contextlib.contextmanager
    def boot(self, command: list[str], seconds: float) -> Iterator[Iterator[str]]:
        """Gives the lines that the command prints. Leaving the block cuts the power, as does the time-out."""
        settings = {name: value for name, value in os.environ.items() if name.startswith(INHERITED)}
        script = ["set -e", f"cd {HERE}"]
        script += [f"export {name}={shlex.quote(value)}" for name, value in (settings | SETTINGS).items()]
        arguments = ["mem=2G", "rootfstype=hostfs", "rootflags=/", "ro", f"init={HERE / 'init.sh'}"]
        arguments += [
            f"STATE={self.folder}",
            f"uml_dir={self.folder}",
            "con=null",
            "con0=null,fd:1",
            "loglevel=0",
        ]
        for letter, name in zip("ab", self.file_systems, strict=False):
            arguments.append(f"ubd{letter}={self.folder / name}")
            script.append(f"mkdir /run/{name}; mount -t {name} /dev/ubd{letter} /run/{name}")
        (self.folder / "script").write_text("\n".join([*script, shlex.join(command), ""]))
        (self.folder / "status").unlink(missing_ok=True)

        with subprocess.Popen(
            ["linux.uml", "root=/dev/root", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | {"TMPDIR": "/dev/shm"},  # for the guest's memory
            text=True,
            errors="replace",
            start_new_session=True,  # Each of the guest's processes is one of the host's, in this group.
        ) as kernel:
            assert kernel.stdout is not None

            def cut_power() -> None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(kernel.pid, signal.SIGKILL)

            timer = threading.Timer(seconds, cut_power)
            timer.start()
            try:
                said = ""
                while "the guest is up" not in (line := kernel.stdout.readline()):
                    said += line
                    if not line:
                        raise CannotBoot(said)
                yield (line for line in kernel.stdout if not line.startswith(("sysrq:", "reboot:")))
            finally:
                timer.cancel()
                cut_power()
                kernel.stdout.read()  # until all have ended

    def status(self) -> int:
        """Of the last boot's command; 124 if that did not end."""
        path = self.folder / "status"
        return int(path.read_text()) if path.exists() else 124


def main(command: list[str]) -> int:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(Path(folder), ["ext4"])
        try:
            with machine.boot(command, 7200 if "TEST_EFFORT" in os.environ else 600) as lines:
                for line in lines:
                    print(line, end="", flush=True)
        except CannotBoot as failure:
            print(failure, file=sys.stderr)
            return CANNOT_BOOT
        return machine.status()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
