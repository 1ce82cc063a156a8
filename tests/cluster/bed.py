"""Two compute nodes and a file server on one machine, with real GlusterFS and MooseFS between them.

It runs in namespaces of its own (.ci/cluster), which are the server and the launcher's host. So nothing is
left when it ends, however it ends, and no packet can leave. Each node has namespaces inside those, and its
own client of each file system.

    python bed.py MOUNT ARG...    runs `mpiexec ARG...` on both nodes, in that mount
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from nodes import NODES, SERVER, Nodes

# MooseFS is coherent, but a sync flushes only its own descriptor, and a dead node's locks stay. On GlusterFS
# as it comes, an open file does not see other nodes' writes. "cto" is GlusterFS with close-to-open caching,
# like NFS.
MOUNTS = ("moose", "gluster", "cto")
GLUSTER_CACHES = "write-behind read-ahead io-cache quick-read open-behind stat-prefetch readdir-ahead"
# Waiting ranks spin, and must not starve the servers.
FIRST = ["nice", "-n", "-5"]


class Bed(Nodes):
    namespaces = (*Nodes.namespaces, "--net", "--ipc", "--pid")
    mpi_settings = {
        "UCX_TLS": "tcp,self",
        "UCX_NET_DEVICES": "lan",
        "OMP_NUM_THREADS": "1",
        "MPIR_CVAR_CH4_PROGRESS_THROTTLE": "1",
        "MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT": "256",
    }

    def __init__(self, folder):
        if os.getppid() != 1:
            raise RuntimeError("the test bed changes mounts and networks: start it through .ci/cluster")
        super().__init__(Path(folder), "192.168.219", MOUNTS)
        for private in ("/run", "/var/lib/glusterd", "/var/log/glusterfs"):
            self.do("mount", "-t", "tmpfs", "private", private)
        self.do("ip", "link", "add", "lan", "type", "bridge")
        self.plug_in(SERVER)
        self.serve_moose()
        self.serve_gluster()
        for node in NODES:
            self.boot(node)

    def plug_in(self, node):
        self.do("ip", "address", "add", f"{self.addresses[node]}/24", "dev", "lan", node=node)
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

    def equip(self, node, init, mounts):
        # A dead node's network can linger for minutes, and would answer in place of the new one.
        subprocess.run(["ip", "link", "delete", f"to-{node}"], capture_output=True, check=False)
        hardware = f"02:00:00:00:00:{list(self.addresses).index(node):02x}"
        far_end = ["name", "lan", "address", hardware, "mtu", 9000, "netns", init]
        self.do("ip", "link", "add", f"to-{node}", "mtu", 9000, "type", "veth", "peer", *far_end)
        self.do("ip", "link", "set", f"to-{node}", "master", "lan", "up")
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
