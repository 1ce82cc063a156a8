// Short NetCDF programs for two ranks, which know nothing of slabio. Rank 0 prints what each finds.
//
//     netcdf_scenes SCENE FILE
#include <mpi.h>
#include <netcdf.h>
#include <netcdf_par.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { rows = 1024, columns = 2048 };

static int rank;
static int file;
static int field;
static const char* path;

static void check(int status) {
    if (status != NC_NOERR) {
        printf("failed: %s\n", nc_strerror(status));
        MPI_Abort(MPI_COMM_WORLD, 3);
    }
}

static void tell(const char* what, int number) {
    if (rank == 0) {
        printf("%s %d\n", what, number);
    }
}

static void create(int access) {
    int dimensions[2];
    check(nc_create_par(path, NC_NETCDF4, MPI_COMM_WORLD, MPI_INFO_NULL, &file));
    check(nc_def_dim(file, "y", rows, &dimensions[0]));
    check(nc_def_dim(file, "x", columns, &dimensions[1]));
    check(nc_def_var(file, "field", NC_INT, 2, dimensions, &field));
    check(nc_def_var_chunking(file, field, NC_CHUNKED, (size_t[]){256, columns}));
    check(nc_var_par_access(file, field, access));
    check(nc_enddef(file));
}

/// To a square of cells.
static int put(size_t row, size_t column, size_t side, int value) {
    int* values = malloc((side * side + 1) * sizeof *values);
    for (size_t i = 0; i < side * side; ++i) {
        values[i] = value;
    }
    const int status = nc_put_vara_int(file, field, (size_t[]){row, column}, (size_t[]){side, side}, values);
    free(values);
    return status;
}

static int get(size_t row, size_t column) {
    int value = 0;
    check(nc_get_var1_int(file, field, (size_t[]){row, column}, &value));
    return value;
}

static void barrier(void) {
    MPI_Barrier(MPI_COMM_WORLD);
}

static void get_after_barrier(void) {
    create(NC_INDEPENDENT);
    check(rank == 1 ? put(0, 0, 2, 5) : NC_NOERR);
    barrier();
    tell("value", rank == 0 ? get(1, 1) : 0);
    tell("sync", nc_sync(file));
}

static void get_before_barrier(void) {
    create(NC_INDEPENDENT);
    tell("value", get(1, 1));
    barrier();
    check(rank == 1 ? put(0, 0, 2, 5) : NC_NOERR);
    check(nc_sync(file));
    barrier();
    tell("value", get(1, 1));
}

static void overwrite_after_barrier(void) {
    create(NC_INDEPENDENT);
    check(rank == 1 ? put(0, 0, 2, 5) : NC_NOERR);
    barrier();
    check(rank == 0 ? put(0, 0, 2, 6) : NC_NOERR);
}

static void shared_edges(void) {
    create(NC_COLLECTIVE);
    check(put(0, 3 * (size_t)rank, 4, 7));
    check(put(0, 3 * (size_t)(1 - rank), 1, 8 + rank));
    tell("value", get(0, 0) * 100 + get(0, 3) * 10 + get(3, 3));
}

static void different_calls(void) {
    create(NC_COLLECTIVE);
    check(put(0, (size_t)rank, 1, 4));
    tell("put", rank == 0 ? put(1, 0, 1, 5) : 0);
}

static void one_bad_argument(void) {
    create(NC_COLLECTIVE);
    tell("put", put(0, rank == 0 ? columns : 0, 1, 4));
    barrier();
}

/// The other rank takes some of the values, and is in a barrier by the time that they are synced.
static void lone_sync(void) {
    create(NC_INDEPENDENT);
    for (size_t column = 0; column < 8; column += 2) {
        check(put(0, column + (size_t)rank, 1, 1));
        check(rank == 0 ? put(0, columns / 2, rows, 9) : NC_NOERR);
        barrier();
    }
    if (rank == 0) {
        check(nc_sync(file));
        (void)raise(SIGKILL);
    }
    barrier();
}

static void reopen(void) {
    check(nc_open_par(path, NC_WRITE, MPI_COMM_WORLD, MPI_INFO_NULL, &file));
    int sum = 0;
    for (size_t row = 0; row < rows; row += 64) {
        sum += get(row, columns - 1);
    }
    tell("sum", sum);
    tell("hole", get(rows - 1, 0));
}

/// Each rank puts to a chunk that `shared_edges` leaves out.
static void go_on(void) {
    check(nc_open_par(path, NC_WRITE, MPI_COMM_WORLD, MPI_INFO_NULL, &file));
    check(put(256 * (size_t)(1 + rank), 0, 1, 1 + rank));
    check(nc_close(file));
    check(nc_open(path, NC_NOWRITE, &file));
    tell("value", get(0, 0) * 100 + get(256, 0) * 10 + get(512, 0));
}

static void attributes(void) {
    create(NC_INDEPENDENT);
    check(nc_put_att_text(file, NC_GLOBAL, "late", 1, "a"));
    check(nc_close(file));
    check(nc_open(path, NC_NOWRITE, &file));
    int number = 0;
    char name[NC_MAX_NAME + 1];
    check(nc_inq_natts(file, &number));
    tell("count", number);
    check(nc_inq_attname(file, NC_GLOBAL, 0, name));
    check(nc_inq_attid(file, NC_GLOBAL, name, &number));
    tell(name, number);
}

static void refusals(void) {
    tell("no folder", nc_create_par("nowhere/a.nc", NC_NETCDF4, MPI_COMM_WORLD, MPI_INFO_NULL, &file));
    tell("no file", nc_open_par(path, NC_WRITE, MPI_COMM_WORLD, MPI_INFO_NULL, &file));
    check(nc_create_par(path, NC_NETCDF4, MPI_COMM_WORLD, MPI_INFO_NULL, &file));
    (void)nc_abort(file);
    barrier();
    tell("aborted", nc_open_par(path, NC_WRITE, MPI_COMM_WORLD, MPI_INFO_NULL, &file));
    create(NC_INDEPENDENT);
    int other = 0;
    tell("exists", nc_create_par(path, NC_NETCDF4 | NC_NOCLOBBER, MPI_COMM_WORLD, MPI_INFO_NULL, &other));
}

static void own_attributes(void) {
    create(NC_INDEPENDENT);
    check(put(0, (size_t)rank, 1, 4));
    check(nc_put_att_int(file, NC_GLOBAL, "rank", NC_INT, 1, &rank));
    check(nc_enddef(file));
    tell("value", get(0, 1));
}

/// Stock alone loses `field` or `inner` here. The attributes keep the coordinates from their dimensions'
/// places.
static void late_coordinates(void) {
    int group = 0;
    int id = 0;
    create(NC_INDEPENDENT);
    check(put(0, (size_t)rank, 1, 4));
    check(nc_def_grp(file, "group", &group));
    check(nc_def_var(group, "inner", NC_INT, 1, (int[]){0}, &id));
    check(nc_enddef(file));
    check(nc_def_var(file, "y", NC_INT, 1, (int[]){0}, &id));
    check(nc_def_var(file, "words", NC_STRING, 0, NULL, &id));  // Now stock has the file.
    check(nc_put_att_int(file, NC_GLOBAL, "a", NC_INT, 64, (int[64]){0}));
    check(nc_close(file));
    check(nc_open_par(path, NC_WRITE, MPI_COMM_WORLD, MPI_INFO_NULL, &file));
    check(nc_def_var(file, "x", NC_INT, 1, (int[]){1}, &id));
    check(nc_put_att_int(file, NC_GLOBAL, "b", NC_INT, 64, (int[64]){0}));
    check(nc_enddef(file));
    tell("value", get(0, 1));
}

/// Each step has four chunks.
static void compressed_steps(void) {
    int dimensions[2];
    check(nc_create_par(path, NC_NETCDF4, MPI_COMM_WORLD, MPI_INFO_NULL, &file));
    check(nc_def_dim(file, "time", NC_UNLIMITED, &dimensions[0]));
    check(nc_def_dim(file, "x", 4, &dimensions[1]));
    check(nc_def_var(file, "field", NC_INT, 2, dimensions, &field));
    check(nc_def_var_chunking(file, field, NC_CHUNKED, (size_t[]){2, 1}));
    check(nc_def_var_deflate(file, field, 0, 1, 1));
    check(nc_var_par_access(file, field, NC_COLLECTIVE));
    check(put(0, 2 * (size_t)rank, 2, 1 + rank));
    check(nc_rename_dim(file, dimensions[1], "y"));  // Now stock has the file.
    check(put(2, 2 * (size_t)rank, 2, 3 + rank));
    tell("value", get(1, 0) * 1000 + get(0, 3) * 100 + get(2, 1) * 10 + get(3, 2));
}

/// NetCDF-C hands a classic file to PnetCDF.
static void classic(void) {
    int dimensions[2];
    int series = 0;
    check(nc_create_par(path, NC_64BIT_OFFSET, MPI_COMM_WORLD, MPI_INFO_NULL, &file));
    check(nc_set_fill(file, NC_FILL, NULL));
    check(nc_def_dim(file, "y", 4, &dimensions[0]));
    check(nc_def_dim(file, "x", 4, &dimensions[1]));
    check(nc_def_var(file, "field", NC_SHORT, 2, dimensions, &field));
    check(nc_enddef(file));
    check(put(0, 2 * (size_t)rank, 2, 1 + rank));
    check(nc_redef(file));
    check(nc_def_dim(file, "time", NC_UNLIMITED, &dimensions[0]));
    check(nc_def_var(file, "series", NC_DOUBLE, 2, dimensions, &series));
    check(nc_enddef(file));
    for (size_t record = 0; record < 4; ++record) {
        check(nc_var_par_access(file, series, record % 2 == 0 ? NC_COLLECTIVE : NC_INDEPENDENT));
        check(nc_put_vara_int(file, series, (size_t[]){record, 2 * (size_t)rank}, (size_t[]){1, 2},
                              (int[]){rank, (int)record}));
    }
    check(nc_close(file));
    check(nc_open_par(path, NC_WRITE, MPI_COMM_WORLD, MPI_INFO_NULL, &file));
    int count = 0;
    size_t records = 0;
    check(nc_inq_natts(file, &count));
    check(nc_inq_dimlen(file, dimensions[0], &records));
    tell("attributes", count);
    tell("records", (int)records);
    tell("value", get(1, 3));
    tell("hole", get(3, 3));
}

static void children(void) {
    create(NC_INDEPENDENT);
    check(nc_sync(file));
    (void)fflush(stdout);
    tell("status",
         rank == 0 ? system("echo child | tr a-z A-Z") : 0);  // NOLINT(cert-env33-c): that is the test
}

int main(int argc, char** argv) {
#define SCENE(name) \
    { #name, name }
    static const struct {
        const char* name;
        void (*play)(void);
    } scenes[] = {SCENE(get_after_barrier),
                  SCENE(get_before_barrier),
                  SCENE(overwrite_after_barrier),
                  SCENE(shared_edges),
                  SCENE(different_calls),
                  SCENE(one_bad_argument),
                  SCENE(lone_sync),
                  SCENE(reopen),
                  SCENE(go_on),
                  SCENE(attributes),
                  SCENE(refusals),
                  SCENE(own_attributes),
                  SCENE(late_coordinates),
                  SCENE(compressed_steps),
                  SCENE(classic),
                  SCENE(children)};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    path = argv[2];
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; ++i) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
        }
    }
    tell("close", nc_close(file));
    MPI_Finalize();
    return 0;
}
