"""Stripes, in a folder that is made to look as if it were on a parallel file system."""

import os

import h5py
import numpy as np
import pytest

from programs import run

LUSTRE, GPFS, NFS = 0x0BD00BD0, 0x47504653, 0x6969
# Every file system is of the kind MAGIC, and has blocks of 2 MiB.
DISGUISE = """
#define _GNU_SOURCE
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>
int statfs(const char* path, struct statfs* system) {
    const int result = syscall(SYS_statfs, path, system);
    system->f_type = atol(getenv("MAGIC"));
    return result;
}
int fstat(int descriptor, struct stat* status) {
    const int result = syscall(SYS_fstat, descriptor, status);
    status->st_blksize = 2 << 20;
    return result;
}
"""
# It tells when MPI is asked to create the file.
SPY = """
#include <mpi.h>
#include <stdio.h>
#include <string.h>
int MPI_File_open(MPI_Comm comm, const char* path, int mode, MPI_Info info, MPI_File* file) {
    char value[MPI_MAX_INFO_VAL + 1] = "";
    int is_there = 0;
    if (strstr(path, ".slabio-new") != NULL && (mode & MPI_MODE_CREATE) != 0) {
        MPI_Info_get(info, "striping_unit", MPI_MAX_INFO_VAL, value, &is_there);
        printf("created with stripes of '%s'\\n", value);
    }
    return PMPI_File_open(comm, path, mode, info, file);
}
"""


@pytest.fixture(scope="module")
def disguised_as(tmp_path_factory):
    folder = tmp_path_factory.mktemp("disguise")
    (folder / "disguise.c").write_text(DISGUISE + SPY)
    run(os.environ["TEST_MPICC"], "-shared", "-fPIC", "-w", "disguise.c", "-o", "disguise.so", cwd=folder)
    return lambda magic: {"LD_PRELOAD": str(folder / "disguise.so"), "MAGIC": str(magic)}


@pytest.mark.parametrize(
    ("magic", "told"), [(GPFS, "stripes of 2048 KiB"), (LUSTRE, "no stripes"), (NFS, "no stripes")]
)
def test_block_size_is_taken_for_the_stripe_size_only_where_it_is_that(tmp_path, disguised_as, magic, told):
    env = disguised_as(magic) | {"SLABIO_FILE_LOCK_TIMEOUT": "1"}
    assert told in run("slabio", "check", tmp_path, env=env).stdout


@pytest.mark.parametrize("extension", ["h5", "cdf5"])
def test_only_the_users_own_hints_take_part_in_creating_a_file(tmp_path, disguised_as, extension):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["v"] = np.ones(2**20, "f4")
    env = disguised_as(GPFS)
    copying = ("slabio", "copy", tmp_path / "in.h5")
    assert "created with" not in run(*copying, tmp_path / f"plain.{extension}", env=env).stdout
    if extension == "cdf5":  # The array still starts on a stripe.
        assert (tmp_path / "plain.cdf5").read_bytes().index(np.ones(4, ">f4").tobytes()) == 2 << 20
    for name, value, stripes in [("striping_factor", "4", ""), ("striping_unit", "1048576", "1048576")]:
        hinted = env | {f"SLABIO_MPI_HINTS_{name}": value}
        output = run(*copying, tmp_path / f"{name}.{extension}", env=hinted).stdout
        assert f"created with stripes of '{stripes}'" in output
