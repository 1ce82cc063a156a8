"""Linux's NFS server and its clients, inside the guest.

The server has the exported folders at the paths where the clients mount them, so it can take part in a job.
"""

import os
from collections.abc import Sequence
from pathlib import Path

from nodes import NODES, Nodes

VERSIONS = {"nfs3": "3", "nfs4": "4.2"}


class NfsBed(Nodes):
    def __init__(self) -> None:
        if not Path("/dev/ubda").exists():
            raise RuntimeError("the test bed starts an NFS server: run it in its guest, through .ci/kernel")
        super().__init__(Path("/run/ext4"), "127.0.0", list(VERSIONS))
        self.serve()
        for node in NODES:
            self.boot(node)

    def serve(self) -> None:
        modules = self.folder / "lib" / "modules" / os.uname().release
        modules.parent.mkdir(parents=True)
        modules.symlink_to(Path("/usr/lib/uml/modules") / modules.name)
        self.do("modprobe", "--all", "--dirname", self.folder, "nfsd", "nfsv3", "nfsv4")
        self.do("mount", "-t", "nfsd", "nfsd", "/proc/fs/nfsd")
        self.do("mount", "-t", "tmpfs", "tmpfs", "/var/lib/nfs")
        for name in ("/run/rpcbind", "/var/lib/nfs/sm", "/var/lib/nfs/sm.bak", "/var/lib/nfs/v4recovery"):
            Path(name).mkdir()
        Path("/var/lib/nfs/etab").touch()
        self.do("rpcbind")
        self.do("rpc.statd", "--no-notify")
        options = "rw,sync,no_root_squash,no_subtree_check,fsid=0"
        self.do("exportfs", "-i", "-o", options, f"127.0.0.0/8:{self.folder / 'mnt'}")
        self.do("rpc.mountd")
        self.do("rpc.nfsd", 4)
        for grace in ("nfsd/v4_end_grace", "lockd/nlm_end_grace"):  # No client has locks to reclaim.
            Path("/proc/fs", grace).write_text("Y\n")

    def equip(self, node: str, init: int, mounts: Sequence[str]) -> None:
        """Each node calls the server by another address, or the kernel would make one client of them all."""
        for mount in mounts:
            exported = self.mount_point(mount) if VERSIONS[mount] == "3" else f"/{mount}"
            source = f"{self.addresses[node]}:{exported}"
            options = f"vers={VERSIONS[mount]},nosharecache"
            self.do("mount", "-t", "nfs", "-o", options, source, self.mount_point(mount), node=node)
