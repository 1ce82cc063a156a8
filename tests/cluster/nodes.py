"""Compute nodes on one machine, each in namespaces of its own and with its own clients, and jobs on them.

The caller's namespaces are the file server and the launcher's host. tests/cluster and tests/kernel add the
network and the file systems.
"""

import abc
import contextlib
import itertools
import os
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from programs import BUILD

SERVER = "server"
NODES = ("n1", "n2")
WITNESS = "witness"  # a node that takes no part in any job


class Nodes(abc.ABC):
    namespaces: tuple[str, ...] = ("--mount", "--uts")
    mpi_settings: Mapping[str, str] = {}

    def __init__(self, folder: Path, network: str, mounts: Sequence[str]) -> None:
        """`network` is the first three parts of each address."""
        self.folder = folder
        self.mounts = mounts
        self.addresses = {name: f"{network}.{n}" for n, name in enumerate((SERVER, *NODES, WITNESS), 1)}
        self.nodes_of_jobs: Sequence[str] = NODES
        self.running: dict[str, tuple[subprocess.Popen[bytes], int]] = {}
        self.folder_numbers = itertools.count()
        for mount in mounts:
            self.mount_point(mount).mkdir(parents=True)
        hosts = "".join(f"{address} {name}\n" for name, address in self.addresses.items())
        for name, text in (("hosts", f"127.0.0.1 localhost\n{hosts}"), ("resolv.conf", "")):
            (folder / name).write_text(text)
            self.do("mount", "--bind", folder / name, f"/etc/{name}")
        # Hydra calls it as ssh, with -x first and words for a shell.
        (folder / "ssh").write_text(
            "#!/bin/sh\n"
            '[ "$1" != -x ] || { node=$2; shift 2; set -- "$node" sh -c "$*"; }\n'
            f'read -r init <"{folder}/$1.pid" || exit 255\n'
            "shift\n"
            f'exec nsenter --target "$init" {" ".join(self.namespaces)} --wdns="$PWD" "$@"\n'
        )
        (folder / "ssh").chmod(0o755)
        self.do("hostname", SERVER)

    @abc.abstractmethod
    def equip(self, node: str, init: int, mounts: Sequence[str]) -> None:
        """Gives a new node, whose first process is `init`, its network and these mounts."""

    def mount_point(self, mount: str) -> Path:
        return self.folder / "mnt" / mount

    def new_folder(self, mount: str) -> Path:
        path = self.mount_point(mount) / f"test{next(self.folder_numbers)}"
        self.do("mkdir", path, node=NODES[0])
        return path

    def boot(self, node: str, mounts: Sequence[str] = ()) -> None:
        """The node comes up with empty caches, and by default with all mounts."""
        self.crash(node)
        init = "echo; while :; do sleep 1000 & wait; done"  # A shell, since it must reap the orphans.
        command = ["unshare", *self.namespaces, "--fork", "--mount-proc", "sh", "-c", init]
        outer = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        assert outer.stdout is not None
        with outer.stdout:
            outer.stdout.readline()
        inner = int(subprocess.check_output(["pgrep", "--parent", str(outer.pid)]))
        self.running[node] = outer, inner
        (self.folder / f"{node}.pid").write_text(f"{inner}\n")
        self.do("hostname", node, node=node)
        self.equip(node, inner, mounts or self.mounts)

    def crash(self, node: str) -> None:
        """With a namespace for processes, all that runs there dies at once."""
        if node in self.running:
            outer, inner = self.running.pop(node)
            (self.folder / f"{node}.pid").unlink()
            os.kill(inner, signal.SIGKILL)
            outer.wait(60)

    def close(self) -> None:
        for node in list(self.running):
            self.crash(node)

    def on(self, node: str, *command: object) -> list[str]:
        """The command line that runs a command on a node."""
        return [*([] if node == SERVER else [str(self.folder / "ssh"), node]), *map(str, command)]

    def do(self, *command: object, node: str = SERVER, seconds: int = 60) -> str:
        """Gives the output, which goes by way of a file, since a daemon would hold a pipe open."""
        log = self.folder / "last-command"
        with log.open("w") as output:
            pipes: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            done = subprocess.run(self.on(node, *command), **pipes, timeout=seconds, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"{command} failed:\n{log.read_text()}")
        return log.read_text()

    def witness(self, mount: str, *command: object) -> str:
        """Runs a command on a node that has never seen the files."""
        self.boot(WITNESS, [mount])
        return self.do(*command, node=WITNESS, seconds=200)

    def mpiexec(self, *arguments: object, nodes: Sequence[str] = (), seconds: int = 200) -> list[str]:
        """The command line of a job. Ranks are dealt to the nodes in turn."""
        settings = [word for pair in self.mpi_settings.items() for word in ("-genv", *pair)]
        launcher = ["-launcher", "ssh", "-launcher-exec", self.folder / "ssh", "-localhost", SERVER]
        hosts = ["-hosts", ",".join(nodes or self.nodes_of_jobs)]
        return list(
            map(str, ["timeout", "-k", 3, seconds, "mpiexec", *launcher, *hosts, *settings, *arguments])
        )

    @contextlib.contextmanager
    def start(
        self, program: str, *arguments: object, ranks: int = 2, env: Mapping[str, object] = {}, **options: Any
    ) -> Iterator[subprocess.Popen[str]]:
        """A job of one of the built programs, or of one with a full path."""
        settings = {"SLABIO_FILE_LOCK_TIMEOUT": 1, **env}
        exports = [word for pair in settings.items() for word in ("-genv", *pair)]
        command = self.mpiexec(*exports, "-n", ranks, BUILD / "bin" / program, *arguments, **options)
        pipes: dict[str, Any] = {
            "stdin": subprocess.PIPE,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        }
        with subprocess.Popen(command, text=True, **pipes) as job:
            try:
                yield job
            finally:
                job.terminate()

    def run(self, program: str, *arguments: object, status: int = 0, **options: Any) -> str:
        """The same, to its end. Gives all that the job printed."""
        with self.start(program, *arguments, **options) as job:
            output, _ = job.communicate()
        assert job.returncode == status, output
        return output
