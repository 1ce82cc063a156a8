"""Two compute nodes and a file server on one machine, with real GlusterFS and MooseFS between them.

It runs in namespaces of its own (.ci/cluster), which are the server and the launcher's host. So nothing is
left when it ends, however it ends, and no packet can leave. Each node has namespaces inside those, and its
own client of each file system.

    python bed.py MOUNT ARG...    runs `mpiexec ARG...` on both nodes, in that mount
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

SERVER = "server"
NODES = ("n1", "n2")
WITNESS = "witness"  # a node that takes no part in any job
ADDRESSES = {name: f"192.168.219.{number}" for number, name in enumerate((SERVER, *NODES, WITNESS), 1)}
# MooseFS is coherent, but a sync flushes only its own descriptor, and a dead node's locks stay. On GlusterFS
# as it comes, an open file does not see other nodes' writes. "cto" is GlusterFS with close-to-open caching,
# like NFS.
MOUNTS = ("moose", "gluster", "cto")
GLUSTER_CACHES = "write-behind read-ahead io-cache quick-read open-behind stat-prefetch readdir-ahead"
# Waiting ranks spin, and must not starve the servers.
FIRST = ["nice", "-n", "-5"]
MPI_SETTINGS = {
    "UCX_TLS": "tcp,self",
    "UCX_NET_DEVICES": "lan",
    "OMP_NUM_THREADS": "1",
    "MPIR_CVAR_CH4_PROGRESS_THROTTLE": "1",
    "MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT": "256",
}


class Bed:
    def __init__(self, folder):
        if os.getppid() != 1:
            raise RuntimeError("the test bed changes mounts and networks: start it through .ci/cluster")
        self.folder = Path(folder)
        self.nodes = {}
        self.cables = 0
        self.make_server()
        self.serve_moose()
        self.serve_gluster()
        for node in NODES:
            self.boot(node)

    def do(self, *command, node=None):
        """Its output goes to a file, since a daemon would hold a pipe open."""
        log = self.folder / "last-command"
        with log.open("w") as output:
            done = subprocess.run(
                self.on(node, *command),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                timeout=60,
                check=False,
            )
        if done.returncode != 0:
            raise RuntimeError(f"{command} failed:\n{log.read_text()}")

    def on(self, node, *command):
        """The command line that runs a command on a node, or else on the server."""
        return [*([str(self.folder / "ssh"), node] if node else []), *map(str, command)]

    def mpiexec(self, *arguments, nodes=NODES, seconds=120):
        """The command line of a job. Ranks are dealt to the nodes in turn."""
        settings = [word for pair in MPI_SETTINGS.items() for word in ("-genv", *pair)]
        launcher = ["-launcher", "ssh", "-launcher-exec", self.folder / "ssh", "-localhost", SERVER]
        words = ["timeout", "-k", 3, seconds, "mpiexec", *launcher, "-hosts", ",".join(nodes), *settings]
        return [str(word) for word in (*words, *arguments)]

    def mount_point(self, mount):
        return self.folder / "mnt" / mount

    def make_server(self):
        for mount in MOUNTS:
            self.mount_point(mount).mkdir(parents=True)
        hosts = "".join(f"{address} {name}\n" for name, address in ADDRESSES.items())
        for name, text in (("hosts", f"127.0.0.1 localhost\n{hosts}"), ("resolv.conf", "")):
            (self.folder / name).write_text(text)
            self.do("mount", "--bind", self.folder / name, f"/etc/{name}")
        for private in ("/run", "/var/lib/glusterd", "/var/log/glusterfs"):
            self.do("mount", "-t", "tmpfs", "private", private)
        # Hydra calls it as ssh, with -x first and words for a shell.
        (self.folder / "ssh").write_text(
            "#!/bin/sh\n"
            '[ "$1" != -x ] || { node=$2; shift 2; set -- "$node" sh -c "$*"; }\n'
            f'init=$(cat "{self.folder}/$1.pid") || exit 255\n'
            "shift\n"
            'exec nsenter --target "$init" --net --mount --uts --ipc --pid --wdns="$PWD" "$@"\n'
        )
        (self.folder / "ssh").chmod(0o755)
        self.do("hostname", SERVER)
        self.do("ip", "link", "add", "lan", "type", "bridge")
        self.plug_in(None)

    def plug_in(self, node):
        self.do("ip", "address", "add", f"{ADDRESSES[node or SERVER]}/24", "dev", "lan", node=node)
        for link in ("lo", "lan"):
            self.do("ip", "link", "set", link, "up", node=node)

    def serve_moose(self):
        home = self.folder / "moose"
        for part in ("master", "chunks", "disk"):
            (home / part).mkdir(parents=True)
        shutil.copy("/var/lib/mfs/metadata.mfs.empty", home / "master" / "metadata.mfs")
        for name, text in {"exports": "* / rw,admin,maproot=0", "disks": home / "disk", "racks": ""}.items():
            (home / name).write_text(f"{text}\n")
        servers = {
            "mfsmaster": {
                "DATA_PATH": home / "master",
                "EXPORTS_FILENAME": home / "exports",
                "TOPOLOGY_FILENAME": home / "racks",
            },
            "mfschunkserver": {
                "DATA_PATH": home / "chunks",
                "HDD_CONF_FILENAME": home / "disks",
                "HDD_TEST_SPEED": 0,
                "MASTER_HOST": SERVER,
            },
        }
        for server, own in servers.items():
            settings = own | {"WORKING_USER": "root", "NICE_LEVEL": -5, "DISABLE_OOM_KILLER": 0}
            (home / server).write_text("".join(f"{key} = {value}\n" for key, value in settings.items()))
            self.do(server, "-c", home / server, "start")

    def serve_gluster(self):
        self.do(*FIRST, "glusterd")
        volume = ("gluster", "--mode=script", "volume")
        for name in ("gluster", "cto"):
            self.do(*volume, "create", name, f"{SERVER}:{self.folder}/brick-{name}", "force")
        no_caches = [word for cache in GLUSTER_CACHES.split() for word in (f"performance.{cache}", "off")]
        self.do(*volume, "set", "cto", *no_caches)
        for name in ("gluster", "cto"):
            self.do(*volume, "start", name)

    def boot(self, node, mounts=MOUNTS):
        """The node comes up with empty caches."""
        self.crash(node)
        spaces = ["--net", "--mount", "--uts", "--ipc", "--pid", "--fork", "--mount-proc"]
        init = "echo; while :; do sleep 1000 & wait; done"  # A shell, since it must reap the orphans.
        outer = subprocess.Popen(
            ["unshare", *spaces, "sh", "-c", init], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        with outer.stdout:
            outer.stdout.readline()
        inner = int(Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text())
        self.nodes[node] = outer, inner
        (self.folder / f"{node}.pid").write_text(str(inner))
        self.cables += 1
        cable = f"cable{self.cables}"
        hardware = f"02:00:00:00:00:{list(ADDRESSES).index(node):02x}"
        far_end = ["name", "lan", "address", hardware, "mtu", 9000, "netns", inner]
        self.do("ip", "link", "add", cable, "mtu", 9000, "type", "veth", "peer", *far_end)
        self.do("ip", "link", "set", cable, "master", "lan", "up")
        self.do("hostname", node, node=node)
        self.do("mount", "-t", "tmpfs", "private", "/dev/shm", node=node)
        self.do("mount", "-t", "sysfs", "private", "/sys", node=node)  # MPI looks for networks there.
        self.plug_in(node)
        for mount in mounts:
            self.mount(node, mount)

    def mount(self, node, mount):
        point = self.mount_point(mount)
        if mount == "moose":
            self.do("mfsmount", point, "-H", SERVER, "-o", "mfsnice=-5,mfsallowoomkiller", node=node)
            self.do("mfssetgoal", 1, point, node=node)
            self.do("mfssettrashtime", 0, point, node=node)
            return
        options = [
            f"--volfile-server={SERVER}",
            f"--volfile-id={mount}",
            f"--log-file={self.folder}/{node}.log",
        ]
        if mount == "cto":
            options += ["--fopen-keep-cache=off", "--direct-io-mode=disable"]
            options += ["--attribute-timeout=3", "--entry-timeout=3"]
        self.do(*FIRST, "glusterfs", *options, point, node=node)

    def crash(self, node):
        """All that runs there dies at once, its clients and their caches included."""
        if node in self.nodes:
            outer, inner = self.nodes.pop(node)
            (self.folder / f"{node}.pid").unlink()
            os.kill(inner, signal.SIGKILL)
            outer.wait(60)

    def close(self):
        for node in list(self.nodes):
            self.crash(node)


def main(mount, *arguments):
    bed = Bed(tempfile.mkdtemp())
    command = bed.mpiexec("-wdir", bed.mount_point(mount), *arguments, seconds=3600)
    status = subprocess.run(command, check=False).returncode
    bed.close()
    return status


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in MOUNTS:
        sys.exit(f"usage: .ci/cluster mpiexec {'|'.join(MOUNTS)} ARG...")
    sys.exit(main(*sys.argv[1:]))
