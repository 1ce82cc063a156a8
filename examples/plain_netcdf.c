// A plain NetCDF program, for `slabio run`. Its ranks hold tiles of a field in turns, as a block-cyclic
// layout deals them.
//
//     mpiexec -n 2 plain_netcdf
//     mpiexec -n 2 slabio run plain_netcdf
#include <mpi.h>
#include <netcdf.h>
#include <netcdf_par.h>
#include <stdio.h>

enum { tile = 64, tiles = 64 };

static void check(int status) {
    if (status != NC_NOERR) {
        (void)fprintf(stderr, "%s\n", nc_strerror(status));
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const double start = MPI_Wtime();

    int file = 0;
    int dimensions[2];
    int field = 0;
    check(nc_create_par("field.nc", NC_NETCDF4, MPI_COMM_WORLD, MPI_INFO_NULL, &file));
    check(nc_def_dim(file, "y", (size_t)tiles * tile, &dimensions[0]));
    check(nc_def_dim(file, "x", (size_t)tiles * tile, &dimensions[1]));
    check(nc_def_var(file, "field", NC_FLOAT, 2, dimensions, &field));
    check(nc_enddef(file));

    float values[tile * tile];
    for (int number = rank; number < tiles * tiles; number += ranks) {
        for (int i = 0; i < tile * tile; ++i) {
            values[i] = (float)(number + i);
        }
        const size_t corner[] = {(size_t)(number / tiles) * tile, (size_t)(number % tiles) * tile};
        check(nc_put_vara_float(file, field, corner, (size_t[]){tile, tile}, values));
    }
    check(nc_sync(file));
    check(nc_close(file));

    if (rank == 0) {
        printf("wrote field.nc in %.3f s\n", MPI_Wtime() - start);
    }
    MPI_Finalize();
    return 0;
}
